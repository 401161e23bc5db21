package sandbox

import (
	"context"
	"iter"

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

// An Enclosure describes the run that host code is inside.
type Enclosure struct {
	// Lease will end after the run. It is nil if there is none.
	Lease Lease
	// Background says that the run is background work, and no doing of that lease's caller.
	Background bool
}

// Inside reports whether the caller is inside a run of one of the plugin's instances.
func (p *Plugin) Inside(ctx context.Context) (_ Enclosure, inside bool) {
	if c := enclosing(ctx, func(c *Call) bool { return c.plugin == p }); c != nil {
		return c.enclosure(), true
	}
	in, inside := p.instances.find((*Instance).onGoroutine)
	if !inside || in.entered == nil {
		return Enclosure{}, inside
	}
	c := in.entered
	return Enclosure{c.sponsor, c.export == backgroundExport || c.engine.InNested()}, true
}

func (in *Instance) inside(ctx context.Context) bool {
	return in.onGoroutine() || enclosing(ctx, func(c *Call) bool { return c.instance == in }) != nil
}

// enclosing returns the innermost call that matches, and that cannot go on until the code with this context has.
func enclosing(ctx context.Context, match func(*Call) bool) *Call {
	for h := HostCallFrom(ctx); h != nil; h = HostCallFrom(h.call.ctx) {
		// An async binding of a concurrent plugin holds no turn.
		if c := h.call; !c.ended.Load() && (h.own == nil || !c.plugin.concurrent) && match(c) {
			return c
		}
	}
	return nil
}

// A Holder is a run that keeps its instance while it waits for host code.
type Holder struct {
	Enclosure
	Instance *Instance
	// Board is that of its plugin, or nil.
	Board Switchboard
	call  *Call
}

// Waits reports whether the run still lasts.
func (h *Holder) Waits() bool { return !h.call.ended.Load() }

// Holders yields the runs that the code with a context is inside, innermost first.
func Holders(ctx context.Context) iter.Seq[Holder] {
	return func(yield func(Holder) bool) {
		enclosing(ctx, func(c *Call) bool { return !yield(Holder{c.enclosure(), c.instance, c.plugin.board, c}) })
	}
}

func (c *Call) enclosure() Enclosure { return Enclosure{c.sponsor, c.export == backgroundExport} }

// onGoroutine reports whether this goroutine is running the instance's call.
func (in *Instance) onGoroutine() bool {
	e := in.engine.Load()
	return in.turn.heldBy(goroutine.Current()) || e != nil && e.Helping()
}
