package cordon

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

// maxPluginName bounds the bytes of a plugin's name.
const maxPluginName = 256

// Install loads a package, starts an instance of it and makes it the plugin of
// that name. If any step fails, nothing changes.
//
// If the name is taken, the package replaces that plugin in one step: calls that
// are running finish on the old version, and all others run on the new. No state
// carries over. The new version must suit every typed client of the old.
func (s *Server) Install(ctx context.Context, name string, pkg []byte, opts ...InstallOption) error {
	idle, err := s.install(ctx, name, pkg, opts)
	if idle != nil {
		await(ctx, idle.gone)
	}
	return err
}

// install returns the old version if it had no calls, and so is retiring already.
func (s *Server) install(ctx context.Context, name string, pkg []byte, opts []InstallOption) (idle *version, err error) {
	if name == "" || len(name) > maxPluginName || diag.Escape(name) != name {
		return nil, diag.Errorf(ErrCallArgument, "%.60q is not a plugin's name", name).Fix("use 1 to %d bytes of printable text", maxPluginName)
	}
	var notice Notice
	err = s.change(ctx, name, func(ctx context.Context, t *tenant) error {
		config := s.defaults
		if notice.Kind = NoticeInstalled; t == nil {
			t = &tenant{server: s, name: name, gone: make(chan struct{}), routes: map[routeKey]bool{}}
		} else {
			notice.Kind, config = NoticeReplaced, t.latest().config
			config.settings = t.latest().settings.Load()
		}
		config, err := config.with(opts)
		if err != nil {
			return err
		}
		v, err := t.prepare(ctx, pkg, config)
		if err != nil {
			return err
		}
		if idle, err = s.promote(v); err != nil {
			v.close(ctx)
			return err
		}
		notice.Status = t.status()
		return nil
	})
	if err == nil {
		s.notify(notice)
	}
	return idle, err
}

// A change is an installation, a configuration or a removal that is under way.
type change struct {
	done chan struct{}
	// notices, which the server's mutex guards, are those of calls that ended meanwhile.
	notices []Notice
}

// change runs work on the plugin of a name, or on nil if there is none, once no
// other change to that name is under way. A shutdown's deadline ends its context.
func (s *Server) change(ctx context.Context, name string, work func(context.Context, *tenant) error) error {
	if err := s.gate.enter(ctx); err != nil {
		return err
	}
	defer s.gate.leave()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.aborted, cancel)()

	mine := &change{done: make(chan struct{})}
	s.mu.Lock()
	for s.changing[name] != nil {
		other := s.changing[name]
		s.mu.Unlock()
		if !await(ctx, other.done) {
			return errCanceled(ctx)
		}
		s.mu.Lock()
	}
	s.changing[name] = mine
	t := s.installed[name]
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		delete(s.changing, name)
		s.mu.Unlock()
		close(mine.done)
		for _, n := range mine.notices {
			s.notify(n)
		}
	}()
	return work(ctx, t)
}

// prepare returns a version that has one instance ready, but takes no calls yet.
func (t *tenant) prepare(ctx context.Context, pkg []byte, config installConfig) (_ *version, err error) {
	plugin, err := t.server.host.Load(ctx, pkg, config.policy, WithName(t.name))
	if err != nil {
		return nil, err
	}
	v, ready := newVersion(t, plugin, config), false
	defer func() {
		if !ready {
			v.close(ctx)
		}
	}()
	if v.handlers, err = t.server.subscribe(plugin); err != nil {
		return nil, err
	}
	t.mu.Lock()
	err = t.checkRoutes(v)
	t.mu.Unlock()
	if err != nil {
		return nil, err
	}
	err = t.chore(ctx, "(start)", func(ctx context.Context, report *CallReport) error {
		w, err := v.startWorker(ctx, report)
		if err == nil {
			v.idle = append(v.idle, w)
		}
		return err
	})
	if ready = err == nil; !ready {
		return nil, err
	}
	return v, nil
}

// checkRoutes refuses a version that would break a client. The caller holds t.mu.
func (t *tenant) checkRoutes(v *version) error {
	var errs ErrorList
	for key := range t.routes {
		if _, _, err := v.plugin.code.lookup(key); err != nil {
			errs = append(errs, recode(err, CodeOf(err), "the new version of "+t.name+" would break a client: ").
				Fix("keep that export as it was, or uninstall the plugin first"))
		}
	}
	slices.SortFunc(errs, func(a, b *Error) int { return strings.Compare(a.Message, b.Message) })
	return errs.Err()
}

// promote makes a version the one that takes calls. It returns the old one if that is retiring already.
func (s *Server) promote(v *version) (idle *version, err error) {
	t := v.tenant
	s.mu.Lock()
	defer s.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	// A client may have been made while the version was starting.
	if err := t.checkRoutes(v); err != nil {
		return nil, err
	}
	old := t.current
	s.installed[t.name], s.live[t] = t, true
	t.current, t.versions = v, append(t.versions, v)
	t.installs++
	t.dispatch()
	s.reindex(t, old, v)
	if old != nil && old.retireIfDone() {
		return old, nil
	}
	return nil, nil
}

// Uninstall removes a plugin at once. It then waits while the calls that were
// running or queued finish, the stop hooks run, and all is freed. If ctx ends
// first, it interrupts them and returns [ErrCallCanceled].
//
// Called from one of the plugin's own bindings, it does not wait.
func (s *Server) Uninstall(ctx context.Context, name string) error {
	t, err := s.withdraw(ctx, name)
	if err != nil || t.isCalling(ctx, true) || await(ctx, t.gone) {
		return err
	}
	t.interrupt()
	return errCanceled(ctx)
}

// withdraw is Uninstall without the wait.
func (s *Server) withdraw(ctx context.Context, name string) (removed *tenant, err error) {
	err = s.change(ctx, name, func(_ context.Context, t *tenant) error {
		if removed = t; t == nil {
			return errNotInstalled(name)
		}
		s.remove(t)
		return nil
	})
	return removed, err
}

// remove takes a tenant out of service, unless that has been done.
func (s *Server) remove(t *tenant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.removed {
		return
	}
	t.removed = true
	delete(s.installed, t.name)
	s.reindex(t, t.current, nil)
	t.current.retireIfDone()
}

// A Review says what a package would ask of a server.
type Review struct {
	// Manifest is all that the package offers and needs.
	Manifest Manifest
	// Replaces reports whether a plugin of that name is installed.
	Replaces bool

	// The rest is what it needs that the installed version does not, or all that
	// it needs if there is none. A binding or a subscription counts if it differs at all.
	Capabilities  []string
	Effects       Effects
	Bindings      []Requirement
	Subscriptions []Subscription
}

// Review verifies a package, and compares it with the plugin of a name. It runs
// none of the package's code, and does not consult a policy.
func (s *Server) Review(ctx context.Context, name string, pkg []byte) (Review, error) {
	m, err := s.host.Inspect(ctx, pkg)
	if err != nil {
		return Review{}, err
	}
	old, replaces := s.Plugin(name).Manifest()
	return Review{
		Manifest: m, Replaces: replaces,
		Capabilities:  without(m.Capabilities, old.Capabilities),
		Effects:       m.Effects &^ old.Effects,
		Bindings:      without(m.Bindings, old.Bindings),
		Subscriptions: without(m.Subscriptions, old.Subscriptions),
	}, nil
}

func without[T comparable](all, some []T) (rest []T) {
	known := map[T]bool{}
	for _, v := range some {
		known[v] = true
	}
	for _, v := range all {
		if !known[v] {
			rest = append(rest, v)
		}
	}
	return rest
}

// List describes the installed plugins, in order of name.
func (s *Server) List() []PluginStatus {
	s.mu.RLock()
	installed := maps.Clone(s.installed)
	s.mu.RUnlock()
	list := make([]PluginStatus, 0, len(installed))
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		list = append(list, installed[name].status())
	}
	return list
}
