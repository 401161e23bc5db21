// Package caller makes the context that an export is given. It runs in the kernel.
package caller

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A Context ends if the caller stops waiting during the call. After the call it
// never ends, so goroutines that outlive the call may keep it.
type Context struct {
	err  error
	done chan struct{} // nil until it is asked for
	// first begins the list of what waits for the end. Only AfterFunc links their code.
	first  *waiter
	notify func(*Context)
}

type waiter struct {
	f          func() // nil once it has been started or stopped
	prev, next *waiter
}

// Begin returns the context of a call that is starting.
func Begin() *Context {
	c := new(Context)
	rt.SetCaller(c)
	return c
}

// End says that the export has returned.
func End() { rt.SetCaller(nil) }

// End ends a context that has not ended.
func (c *Context) End() {
	if c.err == nil {
		c.Leave(false)
	}
}

// Leave implements [rt.Client].
func (c *Context) Leave(deadline bool) {
	c.err = context.Canceled
	if deadline {
		c.err = context.DeadlineExceeded
	}
	if c.notify != nil {
		c.notify(c)
	}
}

// Deadline reports none. The host watches the time, so a plugin needs no clock.
func (*Context) Deadline() (_ time.Time, ok bool) { return time.Time{}, false }

// Value finds nothing, since the caller's values stay in the host.
func (*Context) Value(any) any { return nil }

// Err implements [context.Context].
func (c *Context) Err() error {
	rt.AskAfter(c)
	return c.err
}

// Done implements [context.Context].
func (c *Context) Done() <-chan struct{} {
	if c.done == nil {
		c.done, c.notify = make(chan struct{}), (*Context).wake
		rt.Watch(c)
		if c.err != nil {
			close(c.done)
		}
	}
	rt.AskAfter(c)
	return c.done
}

func (c *Context) wake() {
	close(c.done)
	for w := c.first; w != nil; w = w.next {
		go w.f()
		w.f = nil
	}
	c.first = nil
}

// AfterFunc spares package context a goroutine for each context that is derived from c.
func (c *Context) AfterFunc(f func()) (stop func() bool) {
	c.Done()
	if c.err != nil {
		go f()
		return func() bool { return false }
	}
	w := &waiter{f: f, next: c.first}
	if w.next != nil {
		w.next.prev = w
	}
	c.first = w
	return func() bool { return c.remove(w) }
}

func (c *Context) remove(w *waiter) bool {
	if w.f == nil {
		return false
	}
	if w.prev == nil {
		c.first = w.next
	} else {
		w.prev.next = w.next
	}
	if w.next != nil {
		w.next.prev = w.prev
	}
	*w = waiter{}
	return true
}

// String names the context, as the standard ones do.
func (*Context) String() string { return "cordon.Call" }
