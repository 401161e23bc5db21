package sandbox

import (
	"context"
	"sync/atomic"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/goroutine"
)

// The stages of a detached call.
const (
	preparing int32 = iota
	dropped         // its caller left first, so the export is not called
	running
	answered // while its caller was still there
)

// A detachment is a call on a goroutine of its own, which its caller can walk away from.
type detachment struct {
	engine.Exchange
	stage atomic.Int32
	// put closes when the arguments have been copied, and done when the call has ended.
	put, done chan struct{}
}

func (d *detachment) Put(run *engine.Run, args engine.Addr) error {
	defer close(d.put)
	return d.Exchange.Put(run, args)
}

// runDetached is run for a call that keeps its turn and its lease until it really ends.
func (c *Call) runDetached(export int, x engine.Exchange) error {
	ctx := c.ctx
	d := &detachment{Exchange: x, put: make(chan struct{}), done: make(chan struct{})}
	c.detached, c.told, c.err = true, c.hangUp == Tell, engine.ErrGoexit
	if c.instance != nil {
		c.instance.turn.pass(inTransit)
	}
	go c.perform(d, export)
	select {
	case <-d.done:
	case <-ctx.Done():
	}
	// What a plugin returns after its context has ended may rest on bindings that gave up.
	if ctx.Err() != nil && d.stage.Load() != answered {
		if d.stage.CompareAndSwap(preparing, dropped) {
			return diag.Canceled(ctx)
		}
		if c.hangUp != Stop {
			c.leave(d)
			return diag.Canceled(ctx)
		}
		<-d.done
	}
	c.report()
	return c.err
}

// perform is the body of the call's goroutine.
func (c *Call) perform(d *detachment, export int) {
	goroutine.GrowStack()
	ctx := c.ctx
	defer close(d.done)
	defer c.release()
	if c.instance != nil {
		c.instance.turn.pass(goroutine.Current())
	}
	err := c.acquire()
	if err == nil && c.caller != "" {
		err = c.lease.Admit()
	}
	if err != nil {
		c.err = err
		return
	}
	if !d.stage.CompareAndSwap(preparing, running) {
		c.err = diag.Canceled(ctx)
		return
	}
	if c.hangUp == Ignore {
		c.ctx = context.WithoutCancel(ctx)
	}
	c.err = c.execute(export, d)
	if ctx.Err() == nil {
		d.stage.Store(answered)
	}
}

// leave lets the caller go. It may then change its arguments, so they must have been copied.
func (c *Call) leave(d *detachment) {
	select {
	case <-d.put:
	case <-d.done:
	}
	if c.lease != nil {
		c.lease.Abandoned()
	}
}
