package sandbox

import (
	"context"
	"sync/atomic"
	"time"
)

// contexts is the state of the contexts that a call's bindings see.
type contexts struct {
	live, limited   atomic.Pointer[liveContext] // see Call.context and Call.limit
	ended, canceled atomic.Bool
	// hungUp says that the caller left before the call ended, and woken that a sleep was cut short for that.
	hungUp, woken atomic.Bool
}

// A liveContext ends with its run. It takes a timer, so it is made only when a binding looks.
type liveContext struct {
	context.Context
	cancel context.CancelFunc
}

// context ends with the run or with the caller's.
func (c *Call) context() context.Context {
	if live := c.live.Load(); live != nil {
		return live.Context
	}
	return c.derive(&c.live, c.ctx)
}

// limit ends only when the run must.
func (c *Call) limit() context.Context {
	if !c.told {
		return c.context()
	}
	if live := c.limited.Load(); live != nil {
		return live.Context
	}
	return c.derive(&c.limited, context.Background())
}

func (c *Call) derive(slot *atomic.Pointer[liveContext], parent context.Context) context.Context {
	ctx, cancel := context.WithDeadline(parent, c.deadline())
	for !slot.CompareAndSwap(nil, &liveContext{ctx, cancel}) {
		if live := slot.Load(); live != nil {
			cancel()
			return live.Context
		}
	}
	if c.canceled.Load() {
		cancel()
	}
	return ctx
}

// postpone gives later calls of bindings the deadline that a suspended run now has.
func (c *Call) postpone() {
	if c.firstDeadline.IsZero() {
		return
	}
	c.postponed.Store(int64(c.engine.Deadline().Sub(c.firstDeadline)))
	// An async binding may be using the run's own context, which is left to expire.
	c.limited.Store(nil)
	if live := c.live.Swap(nil); live != nil && c.told {
		live.cancel()
	}
}

// cancel ends the contexts of the run's plain bindings.
func (c *Call) cancel() {
	c.canceled.Store(true)
	for _, live := range [...]*liveContext{c.live.Load(), c.limited.Load()} {
		if live != nil {
			live.cancel()
		}
	}
}

func (c *Call) endContexts() {
	if c.told && c.ctx.Err() != nil {
		c.hungUp.Store(true)
	}
	c.ended.Store(true)
	c.cancel()
}

// onHangUp calls f if the caller leaves while the run lasts.
func (c *Call) onHangUp(f func()) (stop func() bool) {
	return context.AfterFunc(c.ctx, func() {
		if !c.ended.Load() || c.hungUp.Load() {
			f()
		}
	})
}

// A bindingContext has the caller's values, and ends no later than the call's time.
type bindingContext HostCall

func (b *bindingContext) inner() context.Context {
	if b.own != nil {
		return b.own
	}
	return b.call.context()
}

func (b *bindingContext) Done() <-chan struct{} { return b.inner().Done() }

func (b *bindingContext) Err() error { return b.inner().Err() }

func (b *bindingContext) Deadline() (time.Time, bool) {
	deadline := b.call.deadline()
	if b.own != nil {
		deadline, _ = b.own.Deadline()
	}
	if d, ok := b.call.ctx.Deadline(); ok && d.Before(deadline) {
		return d, true
	}
	return deadline, true
}

func (b *bindingContext) Value(key any) any {
	switch {
	case key == hostCallKey{}:
		return (*HostCall)(b)
	case b.own != nil || b.call.live.Load() != nil:
		return b.inner().Value(key)
	default:
		return b.call.ctx.Value(key)
	}
}
