package sandbox

import (
	"context"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/goroutine"
)

// Host code is inside a call while that call waits for it. There are two ways to
// tell. A binding's context leads to its call, and that call's context to any
// further out. And code that has dropped its context is still on the call's goroutine.

// Reentrant returns the error for code that would wait for a call that it is inside.
func Reentrant() error {
	return diag.Errorf(diag.CallReentrant, "a binding called the instance that is calling it").
		Fix("make the call after this one returns, or use another instance")
}

// Inside reports whether the caller is inside a call of one of the plugin's instances.
func (p *Plugin) Inside(ctx context.Context) bool {
	return leadsTo(ctx, func(c *Call) bool { return c.plugin == p }) || p.instances.any((*Instance).onGoroutine)
}

func (in *Instance) inside(ctx context.Context) bool {
	return in.onGoroutine() || leadsTo(ctx, func(c *Call) bool { return c.instance == in })
}

func leadsTo(ctx context.Context, match func(*Call) bool) bool {
	for h := HostCallFrom(ctx); h != nil; h = HostCallFrom(h.call.ctx) {
		if !h.call.ended.Load() && match(h.call) {
			return true
		}
	}
	return false
}

// onGoroutine reports whether this goroutine is running the instance's call.
func (in *Instance) onGoroutine() bool {
	e := in.engine.Load()
	return in.turn.heldBy(goroutine.Current()) || e != nil && e.Helping()
}
