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
// that name. If any step fails, the name keeps what it had.
//
// If the name is taken, the package replaces that plugin. No memory carries over,
// and the new version must suit every typed client of the old. Versions of a
// plugin with a single instance never overlap: calls wait while the old one
// finishes and stops, and the new one starts. If that fails, the old one starts
// again with its state. Otherwise running calls finish on the old version, while
// all others run on the new.
//
// Called from a binding of the single instance that it replaces, Install returns
// once the package has loaded. A later failure is then a [NoticeRejected].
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
	c, err := s.beginChange(ctx, name, true)
	if err != nil {
		return nil, err
	}
	handedOver := false
	defer func() {
		if !handedOver {
			c.end()
		}
	}()
	if err := c.load(pkg, opts); err != nil {
		return nil, c.explain(err)
	}
	if c.old == nil || !c.old.config.single() && !c.next.config.single() {
		err := c.startAndPromote()
		return c.idle, c.explain(err)
	}
	// Initialization that calls the host may read what the old version has yet to save.
	if !c.next.plugin.initCallsHost(c.ctx) {
		if err := c.initialize(); err != nil {
			return nil, c.explain(err)
		}
	}
	handedOver = true
	return c.handOverInBackground(ctx)
}

// load makes the version that is to come, which has no instance yet.
func (c *change) load(pkg []byte, opts []InstallOption) error {
	s, config := c.server, c.server.defaults
	t := &tenant{server: s, name: c.name, gone: make(chan struct{}), routes: map[routeKey]bool{}}
	if c.old != nil {
		t, config = c.old.tenant, c.old.config
		config.settings = c.old.settings.Load()
	}
	config, err := config.with(opts)
	if err != nil {
		return err
	}
	served := LoadOption{func(p *Plugin) { p.ledger, p.served = &t.ledger, true }}
	plugin, err := s.host.Load(c.ctx, pkg, config.policy, WithName(t.name), served)
	if err != nil {
		return err
	}
	v := newVersion(t, plugin, config)
	c.next = v
	if v.handlers, err = s.subscribe(plugin); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.versions = append(t.versions, v)
	return t.checkRoutes(v)
}

// initialize gives the next version an instance, and leaves the start hook for later.
func (c *change) initialize() error {
	v := c.next
	w, err := v.newWorker(c.ctx, v.settings.Load(), &c.report)
	if err != nil {
		return v.tenant.chore(c.ctx, "(start)", func(_ context.Context, report *CallReport) error {
			*report, c.report = c.report, CallReport{}
			return err
		})
	}
	v.idle = append(v.idle, w)
	return nil
}

// startAndPromote starts the next version, and makes it the one that takes calls.
func (c *change) startAndPromote() error {
	v := c.next
	err := v.tenant.chore(c.ctx, "(start)", func(ctx context.Context, report *CallReport) error {
		*report, c.report = c.report, CallReport{}
		if len(v.idle) > 0 {
			return v.start(ctx, v.idle[0], report)
		}
		w, err := v.startWorker(ctx, report)
		if err == nil {
			v.idle = append(v.idle, w)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := c.promote(); err != nil {
		return err
	}
	if c.old == nil {
		c.announce(NoticeInstalled, v.tenant, nil)
	} else {
		c.announce(NoticeReplaced, v.tenant, nil)
	}
	return nil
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

func (c *change) promote() error {
	s, v, old := c.server, c.next, c.old
	t := v.tenant
	s.mu.Lock()
	defer s.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.ctx.Err() != nil {
		return errCanceled(c.ctx)
	}
	// A client may have been made while the version was starting.
	if err := t.checkRoutes(v); err != nil {
		return err
	}
	if old != nil && old.plugin.code.hash == v.plugin.code.hash {
		v.fuel = old.fuel // a debt belongs to the code that ran it up
	}
	if old != nil && old.running == 0 {
		c.idle = old
	}
	s.installed[t.name], s.live[t] = t, true
	t.current, c.promoted = v, true
	t.installs++
	t.dispatch()
	s.reindex(t, old, v)
	return nil
}

// Uninstall removes a plugin at once, and cancels any installation or
// configuration of it that is under way. It then waits while the calls that were
// running or queued finish, the stop hooks run, and all is freed. If ctx ends
// first, it interrupts them and returns [ErrCallCanceled].
//
// Called from one of the plugin's own bindings, it does not wait.
func (s *Server) Uninstall(ctx context.Context, name string) error {
	t, err := s.withdraw(ctx, name)
	if t == nil || t.isCalling(ctx, true) || await(ctx, t.gone) {
		return err
	}
	t.interrupt()
	return errCanceled(ctx)
}

// withdraw is Uninstall without the wait. It returns no tenant if there was only a first installation to cancel.
func (s *Server) withdraw(ctx context.Context, name string) (*tenant, error) {
	if err := s.gate.enter(ctx); err != nil {
		return nil, err
	}
	defer s.gate.leave()
	s.mu.Lock()
	defer s.mu.Unlock()
	installing := false
	for _, c := range s.changes[name] {
		installing = installing || c.installs && c.ctx.Err() == nil
		c.cancel(errWithdrawn)
	}
	t := s.installed[name]
	if t != nil {
		s.remove(t)
	} else if !installing {
		return nil, errNotInstalled(name)
	}
	return t, nil
}

// remove takes a tenant out of service, unless that has been done. The caller holds s.mu.
func (s *Server) remove(t *tenant) {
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
