package server

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

// maxName bounds the bytes of the name of a plugin or a scope.
const maxName = 256

func isName(name string) bool { return name != "" && len(name) <= maxName && diag.Escape(name) == name }

// Install loads a package, starts an instance of it and makes it the plugin of
// that name. If any step fails, the name keeps what it had.
func (s *Server) Install(ctx context.Context, name string, pkg []byte, opts []Option) error {
	idle, err := s.install(ctx, name, pkg, opts)
	if idle != nil {
		await(ctx, idle.gone)
	}
	return err
}

// install returns the old version if it had no calls, and so is retiring already.
func (s *Server) install(ctx context.Context, name string, pkg []byte, opts []Option) (idle *version, err error) {
	if !isName(name) {
		return nil, diag.Errorf(diag.CallArgument, "%.60q is not a plugin's name", name).Fix("use 1 to %d bytes of printable text", maxName)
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
	if err := c.awaitUninstalled(); err != nil {
		return nil, c.explain(err)
	}
	if c.old == nil || !c.old.excludes(c.next) {
		err := c.startAndPromote()
		return c.idle, c.explain(err)
	}
	// Initialization that calls the host may read what the old version has yet to save.
	if !c.next.plugin.InitCallsHost(c.ctx) {
		if err := c.initialize(); err != nil {
			return nil, c.explain(err)
		}
	}
	handedOver = true
	return c.handOverInBackground(ctx)
}

// load makes the version that is to come, which has no instance yet.
func (c *change) load(pkg []byte, opts []Option) error {
	s := c.server
	var t *tenant
	if c.old == nil {
		t = s.newTenant(c.name)
		c.founded = t
	} else {
		t = c.old.tenant
	}
	config, err := s.configure(c.old, opts)
	if err != nil {
		return err
	}
	v, err := loadVersion(c.ctx, t, pkg, config)
	if err != nil {
		return err
	}
	c.next = v
	m := &member{name: t.name, tenant: t, Placement: config.Placement, ties: v.plugin.Ties()}
	if m.handlers, err = s.subscribe(v.plugin); err != nil {
		return err
	}
	v.member.Store(m)
	if err := s.tryWiring(m); err != nil {
		return err
	}
	if err := v.planTimed(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.versions = append(t.versions, v)
	return t.checkClients(v)
}

// initialize gives the next version an instance, and leaves the start hook for later.
func (c *change) initialize() error {
	v := c.next
	w, err := v.newWorker(c.ctx, v.settings.Load(), &c.report)
	if err != nil {
		return v.tenant.runLifecycle(c.ctx, "(start)", func(_ context.Context, report *Report) error {
			*report, c.report = c.report, Report{}
			return err
		})
	}
	v.idle = append(v.idle, w)
	return nil
}

// startAndPromote starts the next version, and makes it the one that takes calls.
func (c *change) startAndPromote() error {
	v := c.next
	err := v.tenant.runLifecycle(c.ctx, "(start)", func(ctx context.Context, report *Report) error {
		*report, c.report = c.report, Report{}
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
		c.announce(Installed, v.tenant, nil)
	} else {
		c.announce(Replaced, v.tenant, nil)
	}
	return nil
}

// checkClients refuses a version that would break a client. The caller holds t.mu.
func (t *tenant) checkClients(v *version) error {
	var errs diag.List
	for key := range t.clients {
		if _, err := v.plugin.Lookup(key); err != nil {
			errs = append(errs, diag.Recode(err, diag.CodeOf(err), "the new version of "+t.name+" would break a client: ").
				Fix("keep that export as it was, or uninstall the plugin first"))
		}
	}
	slices.SortFunc(errs, func(a, b *diag.Error) int { return strings.Compare(a.Message, b.Message) })
	return errs.Err()
}

func (c *change) promote() error {
	s, v, old := c.server, c.next, c.old
	t := v.tenant
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.ctx.Err() != nil {
		return diag.Canceled(c.ctx)
	}
	// Other plugins may have changed while the version was starting, and a client may have been made.
	if err := s.checkWiring(v.member.Load()); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.checkClients(v); err != nil {
		return err
	}
	if old != nil && old.plugin.ContentHash() == v.plugin.ContentHash() {
		v.fuel = old.fuel // a debt belongs to the code that ran it up
	}
	if old != nil && old.running == 0 {
		c.idle = old
	}
	s.installed[t.name] = t
	t.current, c.promoted = v, true
	t.installs++
	t.dispatch()
	s.reindex(s.members[t.name], v.member.Load())
	s.replan(old, v)
	return nil
}

// Uninstall removes a plugin at once, and waits until it is freed, unless the caller is inside it.
// If ctx ends first, it interrupts what is left.
func (s *Server) Uninstall(ctx context.Context, name string) error {
	t, err := s.withdraw(ctx, name, nil)
	if t == nil || t.isCalling(ctx) || await(ctx, t.gone) {
		return err
	}
	t.interrupt()
	return diag.Canceled(ctx)
}

// withdraw is Uninstall without the wait. It returns no tenant if there was only a first installation to cancel, or one that had failed.
// If terms require the plugin, no chain goes on without it.
func (s *Server) withdraw(ctx context.Context, name string, terms *standing) (*tenant, error) {
	if err := s.gate.enter(ctx); err != nil {
		return nil, err
	}
	defer s.gate.leave()
	s.mu.Lock()
	defer s.mu.Unlock()
	_, installing := s.absent[name]
	if delete(s.absent, name); terms != nil && terms.Required {
		s.absent[name] = terms
	}
	// This comes first, so that a change which is canceled does not start the old version again.
	t := s.installed[name]
	if t != nil {
		s.remove(t)
	}
	for _, c := range s.changes[name] {
		installing = installing || c.installs && c.ctx.Err() == nil
		c.cancel(errWithdrawn)
	}
	if t == nil && !installing {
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
	s.reindex(s.members[t.name], nil)
	s.replan(t.current, nil)
	t.current.retireIfDone()
}

// List describes the installed plugins, in order of name.
func (s *Server) List() []Status {
	s.mu.RLock()
	installed := maps.Clone(s.installed)
	s.mu.RUnlock()
	list := make([]Status, 0, len(installed))
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		list = append(list, installed[name].status())
	}
	return list
}
