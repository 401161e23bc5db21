package server

import (
	"context"
	"errors"
	"slices"

	"github.com/cordon/cordon/internal/diag"
)

// errWithdrawn is the cause with which Uninstall cancels a change.
var errWithdrawn = errors.New("the plugin was uninstalled")

// A change is an installation or a configuration. Those of one name take turns.
type change struct {
	server   *Server
	name     string
	installs bool
	turn     chan struct{} // closes when the changes before it have ended

	// ctx ends with the caller's until unlink is called, at a shutdown's deadline, and when the name is uninstalled.
	ctx           context.Context
	cancel        context.CancelCauseFunc
	unlink, unarm func() bool

	// old is the version that it found, or nil, and next the one that it is installing.
	old, next *version
	// founded is the tenant that it made, if the name had none.
	founded *tenant
	// report holds what initializing next has used, until that is billed.
	report Report
	// idle is old, if that had no calls when it was replaced.
	idle *version

	// The server's mutex guards the rest.
	promoted bool
	notices  []Notice // for when it ends
}

// beginChange waits for the changes that came before. The caller must end the one that it returns.
func (s *Server) beginChange(ctx context.Context, name string, installs bool) (*change, error) {
	if ctx.Err() != nil {
		return nil, diag.Canceled(ctx)
	}
	if err := s.gate.enter(ctx); err != nil {
		return nil, err
	}
	// A stop hook's call of a provider opens the gate again, but the plugins are going by then.
	if s.gate.hasEmptied() {
		s.gate.leave()
		return nil, diag.Closed("server")
	}
	c := &change{server: s, name: name, installs: installs, turn: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	c.unlink = context.AfterFunc(ctx, func() { c.cancel(context.Cause(ctx)) })
	c.unarm = context.AfterFunc(s.aborted, func() { c.cancel(nil) })

	s.mu.Lock()
	earlier := s.changes[name]
	behindInstall := slices.ContainsFunc(earlier, func(other *change) bool { return other.installs })
	if len(earlier) == 0 {
		close(c.turn)
	}
	s.changes[name] = append(earlier, c)
	s.mu.Unlock()

	var err error
	switch {
	case behindInstall && slices.ContainsFunc(s.tenantsNamed(name), func(t *tenant) bool { return t.isCalling(ctx) }):
		err = diag.Errorf(diag.CallReentrant, "a binding of plugin %s would change it, while an installation may be waiting for that call", name).
			Fix("make the change after the call returns")
	case !await(c.ctx, c.turn) || !c.hold():
		err = c.explain(diag.Canceled(c.ctx))
	}
	if err != nil {
		c.end()
		return nil, err
	}
	return c, nil
}

// hold keeps the installed version from retiring, unless the change has been canceled.
func (c *change) hold() bool {
	s := c.server
	s.mu.RLock()
	defer s.mu.RUnlock()
	if c.ctx.Err() != nil {
		return false
	}
	if t := s.installed[c.name]; t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		c.old, t.current.held = t.current, true
	}
	return true
}

// explain replaces the error of a change that failed because its name was uninstalled.
func (c *change) explain(err error) error {
	if err != nil && errors.Is(context.Cause(c.ctx), errWithdrawn) {
		return diag.Errorf(diag.ServerUnknown, "plugin %q was uninstalled meanwhile", c.name)
	}
	return err
}

// announce makes a notice for when the change ends.
func (c *change) announce(kind NoticeKind, t *tenant, err error) {
	n := Notice{kind, t.status(), err}
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.notices = append(c.notices, n)
}

// abandonNext frees a version that was not promoted, after its stop hook if it had started.
func (c *change) abandonNext() {
	v := c.next
	if v == nil || c.promoted {
		return
	}
	c.next = nil
	if c.report != (Report{}) {
		_ = v.tenant.runLifecycle(c.ctx, "(start)", func(_ context.Context, report *Report) error {
			*report = c.report
			return diag.Canceled(c.ctx)
		})
	}
	v.close(c.ctx)
}

// end lets the next change begin, and then tells the observers, who may begin one.
func (c *change) end() {
	s := c.server
	defer func() {
		if c.founded != nil && !c.promoted {
			s.forget(c.founded)
		}
		s.mu.Lock()
		changes := s.changes[c.name]
		first := changes[0] == c
		changes = slices.DeleteFunc(changes, func(other *change) bool { return other == c })
		if old := c.old; old != nil {
			old.tenant.mu.Lock()
			old.held = false
			old.retireIfDone()
			old.tenant.mu.Unlock()
		}
		s.changes[c.name] = changes
		if len(changes) == 0 {
			delete(s.changes, c.name)
		} else if first {
			close(changes[0].turn)
		}
		s.mu.Unlock()

		c.unlink()
		c.unarm()
		c.cancel(nil)
		defer s.gate.leave()
		for _, n := range c.notices {
			s.notify(n)
		}
	}()
	c.abandonNext()
}
