package server

import (
	"context"
	"slices"
	"strings"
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
	Err      error
}

// Follow installs, replaces, configures and uninstalls plugins as a source changes.
func (s *Server) Follow(ctx context.Context, source Source, opts []Option) error {
	config, err := s.defaults.with(opts)
	if err != nil {
		return err
	}
	// A shutdown ends the watch at once, but lets a change finish, as it does an Install.
	watching, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.closing, stop)()
	f := &follower{
		server: s, ctx: ctx, source: source, opts: slices.Clip(opts),
		fallback: config.Settings.Text(), retries: map[string]*retry{},
	}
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

// The first and the longest wait before a rejected change is tried again.
const (
	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
)

// A follower is one call of Follow.
type follower struct {
	server   *Server
	ctx      context.Context
	source   Source
	opts     []Option
	fallback []byte // the settings of a plugin for which the source has none

	mu      sync.Mutex        // held throughout a change
	retries map[string]*retry // nil once Follow has returned
}

// A retry is a rejected change that waits to be tried again.
type retry struct {
	change Change
	wait   time.Duration
	timer  *time.Timer
	code   diag.Code // of the last rejection
	// hash and version are the plugin's at that time. Others mean that the host has stepped in.
	hash    string
	version int
}

// stopping asks the server itself, since the watch hears of a shutdown a moment later.
func (f *follower) stopping() bool { return f.ctx.Err() != nil || f.server.closing.Err() != nil }

// end waits for a retry that is under way, and drops the others.
func (f *follower) end() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.retries {
		r.timer.Stop()
	}
	f.retries = nil
}

// receive takes a change from the source, in place of any that awaits a retry.
func (f *follower) receive(c Change) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if earlier := f.retries[c.Name]; earlier != nil {
		earlier.timer.Stop()
		delete(f.retries, c.Name)
	}
	f.attempt(c, nil)
}

func (f *follower) repeat(r *retry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := r.change.Name
	if f.retries[name] != r {
		return
	}
	delete(f.retries, name)
	if status, _ := f.server.statusOf(name); status.Hash == r.hash && status.Version == r.version {
		f.attempt(r.change, r)
	}
}

// attempt makes a change, or else reports it and plans a retry. A retry that
// fails as the last attempt did is not reported again.
func (f *follower) attempt(c Change, last *retry) {
	if f.retries == nil || f.stopping() {
		return
	}
	err := f.apply(c)
	if err == nil || f.stopping() {
		return
	}
	status, _ := f.server.statusOf(c.Name)
	status.Name = c.Name
	if c.Err == nil && mayPass(err) {
		next := &retry{change: c, wait: firstRetry, code: diag.CodeOf(err), hash: status.Hash, version: status.Version}
		if last == nil {
			// The source may use its buffers again.
			next.change.Package, next.change.Settings = slices.Clone(c.Package), slices.Clone(c.Settings)
		} else {
			next.wait = min(2*last.wait, longestRetry)
		}
		next.timer = time.AfterFunc(next.wait, func() { f.repeat(next) })
		f.retries[c.Name] = next
	}
	if last == nil || last.code != diag.CodeOf(err) {
		f.server.notify(Notice{Kind: Rejected, Status: status, Err: err})
	}
}

// mayPass reports whether the same change could succeed later. Settings could,
// since a plugin may ask a binding about them.
func mayPass(err error) bool {
	code := diag.CodeOf(err)
	family, _, _ := strings.Cut(string(code), ".")
	switch family {
	case "package", "verify", "link", "policy":
		return false
	}
	return code != diag.CallArgument && code != diag.CallClosed
}

func (f *follower) apply(c Change) error {
	switch {
	case c.Err != nil:
		return c.Err
	case c.Removed:
		return f.remove(c.Name)
	}
	s := f.server
	status, installed := s.statusOf(c.Name)
	had := s.followed.lookup(c.Name)
	has := claim{follower: f, hash: sandbox.Hash(c.Package)}
	text := c.Settings
	if text != nil {
		has.settings = sandbox.Hash(text)
	} else if had.settings != "" {
		text = f.fallback
	}
	var err error
	switch {
	case !installed || status.Hash != has.hash:
		opts := f.opts
		if text != nil {
			opts = append(opts, WithSettings(text))
		}
		_, err = s.install(f.ctx, c.Name, c.Package, opts)
	case has.settings != had.settings:
		err = s.Configure(f.ctx, c.Name, text)
	}
	if err == nil {
		s.followed.record(c.Name, has)
	}
	return err
}

// remove uninstalls a plugin, if it is the source's.
func (f *follower) remove(name string) error {
	s := f.server
	if s.followed.lookup(name).follower != f {
		return nil
	}
	// Its calls drain by themselves, so that they hold up no other change.
	_, err := s.withdraw(f.ctx, name)
	if err != nil && diag.CodeOf(err) != diag.ServerUnknown {
		return err
	}
	s.followed.forget(name, f)
	return nil
}
