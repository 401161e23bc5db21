package cordon

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Source is somewhere that plugins come from, such as a directory (see package
// dirsource) or a remote store.
type Source interface {
	// Watch calls apply with each plugin that the source has, and then with each
	// change, one at a time. It returns when ctx ends, or when it cannot go on.
	// To repeat a change does no harm.
	Watch(ctx context.Context, apply func(SourceChange)) error
}

// A ResumableSource can tell a server what went while nobody was following it.
// Its values must be comparable, and equal if they stand for the same place.
type ResumableSource interface {
	Source
	// Resume is Watch for a server that already has plugins from this source. It
	// also reports, as removed, each of those names that the source no longer has.
	Resume(ctx context.Context, names []string, apply func(SourceChange)) error
}

// A SourceChange is what a source now has under a name.
type SourceChange struct {
	Name string
	// Removed says that it has nothing.
	Removed bool
	Package []byte
	// Settings is JSON, as for [Server.Configure], or nil if the source has none.
	Settings []byte
	// Err says that the source could not read what it has. The plugin stays as it
	// is, and it is for the source to try again.
	Err error
}

// Follow installs, replaces, configures and uninstalls plugins as a source
// changes. It returns nil when ctx ends or the server shuts down, and otherwise
// the source's error. The plugins stay either way, and a later Follow of the
// source takes them up again.
//
// A change that cannot be made, such as a half-copied package, leaves the plugin
// as it was, and is a [NoticeRejected]. If the cause may pass, as when a start hook
// fails, the change is tried again after a second, and then ever less often.
func (s *Server) Follow(ctx context.Context, source Source, opts ...InstallOption) error {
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
		fallback: config.settings.text, retries: map[string]*retry{},
	}
	if f.stopping() {
		return nil
	}
	names := s.followed.inherit(f)
	defer f.end()
	if resumable, ok := source.(ResumableSource); ok && len(names) > 0 {
		err = resumable.Resume(watching, names, f.receive)
	} else {
		err = source.Watch(watching, f.receive)
	}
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
	opts     []InstallOption
	fallback []byte // the settings of a plugin for which the source has none

	mu      sync.Mutex        // held throughout a change
	retries map[string]*retry // nil once Follow has returned
}

// A retry is a rejected change that waits to be tried again.
type retry struct {
	change SourceChange
	wait   time.Duration
	timer  *time.Timer
	code   Code // of the last rejection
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
func (f *follower) receive(c SourceChange) {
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
	if status, _ := f.server.Plugin(name).Status(); status.Hash == r.hash && status.Version == r.version {
		f.attempt(r.change, r)
	}
}

// attempt makes a change, or else reports it and plans a retry. A retry that
// fails as the last attempt did is not reported again.
func (f *follower) attempt(c SourceChange, last *retry) {
	if f.retries == nil || f.stopping() {
		return
	}
	err := f.apply(c)
	if err == nil || f.stopping() {
		return
	}
	status, _ := f.server.Plugin(c.Name).Status()
	status.Name = c.Name
	if c.Err == nil && mayPass(err) {
		next := &retry{change: c, wait: firstRetry, code: CodeOf(err), hash: status.Hash, version: status.Version}
		if last == nil {
			// The source may use its buffers again.
			next.change.Package, next.change.Settings = slices.Clone(c.Package), slices.Clone(c.Settings)
		} else {
			next.wait = min(2*last.wait, longestRetry)
		}
		next.timer = time.AfterFunc(next.wait, func() { f.repeat(next) })
		f.retries[c.Name] = next
	}
	if last == nil || last.code != CodeOf(err) {
		f.server.notify(Notice{Kind: NoticeRejected, Status: status, Err: err})
	}
}

// mayPass reports whether the same change could succeed later. Settings could,
// since a plugin may ask a binding about them.
func mayPass(err error) bool {
	code := CodeOf(err)
	family, _, _ := strings.Cut(string(code), ".")
	switch family {
	case "package", "verify", "link", "policy":
		return false
	}
	return code != ErrCallArgument && code != ErrCallClosed
}

func (f *follower) apply(c SourceChange) error {
	switch {
	case c.Err != nil:
		return c.Err
	case c.Removed:
		return f.remove(c.Name)
	}
	s := f.server
	status, installed := s.Plugin(c.Name).Status()
	had := s.followed.lookup(c.Name)
	has := claim{follower: f, hash: digest(c.Package)}
	text := c.Settings
	if text != nil {
		has.settings = digest(text)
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
	if err != nil && CodeOf(err) != ErrServerUnknown {
		return err
	}
	s.followed.forget(name, f)
	return nil
}
