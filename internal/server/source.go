package server

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Source is somewhere that plugins come from.
type Source struct {
	// Identity is equal for sources that stand for the same place. It need not be comparable.
	Identity any
	// Watch calls apply with each plugin, and then with each change. The server has those of the names from an earlier watch.
	Watch func(ctx context.Context, names []string, apply func(Change)) error
}

// A Change is what a source now has under a name. The public SourceChange describes its fields.
type Change struct {
	Name     string
	Removed  bool
	Package  []byte
	Settings []byte
	Restart  bool
	Terms    *Terms
	Err      error
	Outcome  func(error) // never nil
}

// Follow installs, replaces, configures and uninstalls plugins as a source changes.
func (s *Server) Follow(ctx context.Context, source Source, opts []Option) error {
	base, err := s.configure(nil, opts)
	if err != nil {
		return err
	}
	// A shutdown ends the watch at once, but lets a change finish, as it does an Install.
	watching, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.closing, stop)()
	f := &follower{server: s, ctx: ctx, source: source, opts: opts, base: base, retries: map[string]*retry{}, rejected: map[string]rejection{}}
	if f.stopping() {
		return nil
	}
	names := s.followed.inherit(f)
	defer f.end()
	err = source.Watch(watching, names, f.receive)
	if f.stopping() {
		return nil
	}
	return err
}

// A follower is one call of Follow.
type follower struct {
	server *Server
	ctx    context.Context
	source Source
	opts   []Option
	base   Config // what those make of the defaults

	mu       sync.Mutex        // held throughout a change
	retries  map[string]*retry // nil once Follow has returned
	rejected map[string]rejection
	// dismissed says that the change which is under way has uninstalled its plugin, for its new policy.
	dismissed bool
	received  time.Time // when the source's latest change ended
}

// An order is a change whose terms have been laid over the follower's options.
type order struct {
	Change
	terms standing
	// digest is that of the terms, or empty if the source has none.
	digest string
	// sound says that the terms can be used, whatever else the source could not read.
	sound bool
	// vacancy has the terms of a plugin that is removed, but still required.
	vacancy *standing
	// unchanged is nil, or for a retry the option that fails if the host has stepped in.
	unchanged Option
}

// stopping asks the server itself, since the watch hears of a shutdown a moment later.
func (f *follower) stopping() bool { return f.ctx.Err() != nil || f.server.closing.Err() != nil }

// receive takes a change from the source, in place of any that awaits a retry.
func (f *follower) receive(c Change) {
	o := order{Change: c, terms: standing{f.base.Policy, f.base.Placement}, sound: c.Err == nil}
	if c.Terms != nil && !c.Removed {
		text, err := c.Terms.Encode()
		terms, refusal := c.Terms.over(&f.base)
		o.terms, o.digest, o.Err, o.Terms = terms, sandbox.Hash(text), cmp.Or(c.Err, err, refusal), nil
		o.sound = err == nil && refusal == nil
	} else if c.Terms != nil && c.Terms.Required {
		terms, _ := c.Terms.over(&f.base)
		o.vacancy = &terms
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropRetry(c.Name)
	f.attempt(o, nil)
	f.repeatWired()
	f.received = time.Now()
}

func (f *follower) apply(o order) error {
	if o.Removed && o.Err == nil {
		return f.remove(o.Name, o.vacancy)
	}
	s := f.server
	status, installed := s.statusOf(o.Name)
	had := s.followed.lookup(o.Name)
	has := claim{follower: f, hash: sandbox.Hash(o.Package), terms: o.digest, pkg: had.pkg}
	if o.Err != nil && (!o.sound || status.Hash != has.hash) {
		return o.Err
	}
	if has.hash != had.hash {
		has.pkg = slices.Clone(o.Package)
	}
	text := o.Settings
	if text != nil {
		has.settings = sandbox.Hash(text)
	} else if had.settings != "" {
		text = f.base.Settings.Text()
	}
	restart := o.Restart && o.Err == nil && has.settings != had.settings
	if !installed || restart || status.Hash != has.hash && !f.resign(o) {
		opts := append([]Option{o.unchanged}, f.opts...)
		if has.terms != "" || had.terms != "" {
			opts = append(opts, o.terms.apply)
		}
		if text != nil {
			opts = append(opts, WithSettings(text))
		}
		if _, err := s.install(f.ctx, o.Name, o.Package, opts); err != nil {
			return err
		}
		s.followed.record(o.Name, has)
		return nil
	}
	// The terms come first, so that no settings can hold them up.
	if has.terms != had.terms {
		if err := f.impose(o); err != nil {
			return err
		}
		s.followed.record(o.Name, claim{f, has.hash, had.settings, has.terms, has.pkg})
	}
	if o.Err != nil {
		return o.Err
	}
	if has.settings != had.settings {
		if err := s.Configure(f.ctx, o.Name, text); err != nil {
			return err
		}
		s.pardon(o.Name)
	}
	s.followed.record(o.Name, has)
	return nil
}

// pardon clears a plugin's record of failures, as installing it again would.
func (s *Server) pardon(name string) {
	t, err := s.find(name)
	if err != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current.health = health{}
	t.current.wakeAfter(0)
}

// resign reports whether a package differs from the installed one only in its signatures, which it then takes.
// So keys can be rotated without a restart of each plugin.
func (f *follower) resign(o order) bool {
	c, err := f.server.beginChange(f.ctx, o.Name, false)
	if err != nil {
		return false
	}
	defer c.end()
	if c.old == nil || !c.old.plugin.Resign(o.Package) {
		return false
	}
	had := f.server.followed.lookup(o.Name)
	had.follower, had.hash, had.pkg = f, c.old.plugin.Hash(), slices.Clone(o.Package)
	f.server.followed.record(o.Name, had)
	c.announce(Rearranged, c.old.tenant, nil)
	return true
}

// remove uninstalls a plugin, if it is the source's.
func (f *follower) remove(name string, vacancy *standing) error {
	s := f.server
	if s.followed.lookup(name).follower != f {
		return nil
	}
	// Its calls drain by themselves, so that they hold up no other change.
	_, err := s.withdraw(f.ctx, name, vacancy)
	if err != nil && diag.CodeOf(err) != diag.ServerUnknown {
		return err
	}
	if vacancy != nil {
		s.followed.record(name, claim{follower: f})
	} else {
		s.followed.forget(name, f)
	}
	return nil
}
