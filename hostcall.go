package cordon

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
)

// A HostCall is a call of a binding, as its function sees it. It is good until
// the function returns. The methods of a nil HostCall do nothing, so the
// function also works when a test or the host calls it directly.
type HostCall struct {
	run  *run
	link *link
	// own is the context of an async call. A plain call uses its run's.
	own  context.Context
	fuel atomic.Int64 // what the run had left when the call began

	dirty atomic.Bool // whether the function has changed owed
	mu    sync.Mutex
	owed  debt
}

// A debt is what a function did that the run must account for when it returns.
type debt struct {
	fuel     int64
	reserved int64
	audited  bool
	stop     *Error // ends the run, whatever the function returns
}

type hostCallKey struct{}

// HostCallFrom returns the call that a binding's context belongs to, or nil.
func HostCallFrom(ctx context.Context) *HostCall {
	if c, ok := ctx.(*bindingContext); ok {
		return (*HostCall)(c)
	}
	c, _ := ctx.Value(hostCallKey{}).(*HostCall)
	return c
}

// RunID identifies the call of an export that led here, as audit events do.
func (c *HostCall) RunID() string {
	if c == nil {
		return ""
	}
	return c.run.id()
}

// Plugin returns the plugin that is calling. One that is installed on a [Server]
// is the server's to close.
func (c *HostCall) Plugin() *Plugin {
	if c == nil {
		return nil
	}
	return c.run.plugin
}

// Params returns the grant's parameters, as [Binding.Validate] accepted them,
// or nil if there is no validator. Calls share them, so do not change them.
func (c *HostCall) Params() any {
	if c == nil {
		return nil
	}
	return c.link.params
}

// ChargeFuel spends more fuel, for work that [Cost] cannot foresee. It returns
// [ErrLimitFuel] if there is not enough. The function should then return
// without doing the work, and the run ends whatever it returns.
func (c *HostCall) ChargeFuel(fuel int64) error {
	if c == nil || fuel <= 0 {
		return nil
	}
	var err error
	c.owe(func(d *debt) {
		if d.fuel = addFuel(d.fuel, fuel, 1); d.fuel > c.fuel.Load() {
			err = diag.Errorf(ErrLimitFuel, "binding %s needs more fuel than the call has left", c.link.ID)
		}
	})
	return err
}

// ChargeOutput counts bytes that the function is about to write to a console or
// a log. It returns [ErrLimitOutput] if they do not fit the call's budget. The
// function should then write nothing, and the run ends whatever it returns.
func (c *HostCall) ChargeOutput(bytes int64) error {
	if c == nil || bytes <= 0 {
		return nil
	}
	r := c.run
	if bytes <= r.maxOutput && r.output.Add(bytes) <= r.maxOutput {
		return nil
	}
	return c.stopWith(diag.Errorf(ErrLimitOutput, "the call's output exceeds %s", bytesize.Format(r.maxOutput)).
		Fix("write less, or raise the limit with WithMaxOutput"))
}

// ReserveMemory counts host memory that the function is about to allocate for its
// results, until the plugin has taken them. It returns [ErrLimitMemory] if the
// instance's running host calls would hold more than its memory limit. The
// function should then allocate nothing, and the run ends whatever it returns.
//
// An async binding with large results needs it: a plugin can start many calls
// and take none of the replies.
func (c *HostCall) ReserveMemory(bytes int64) error {
	if c == nil || bytes <= 0 {
		return nil
	}
	if err := c.run.instance.hold(c.link, bytes); err != nil {
		return c.stopWith(err)
	}
	c.owe(func(d *debt) { d.reserved += bytes })
	return nil
}

// Audit writes an event in place of the one that the runtime would write. It
// takes Resource, Fields and Message from e, and Outcome, Effects, Start and
// Duration if they are set; the runtime fills in the rest and redacts the text.
//
// It returns [ErrAuditFailed] if the sink fails. If the binding has side
// effects the run then ends, so a function that audits first never acts unrecorded.
func (c *HostCall) Audit(e AuditEvent) error {
	if c == nil || c.run.plugin.host.sink == nil {
		return nil
	}
	c.owe(func(d *debt) { d.audited = true })
	err := c.run.auditCall(c.link, &AuditEvent{
		Resource: e.Resource, Fields: e.Fields, Message: e.Message,
		Outcome: e.Outcome, Effects: e.Effects, Start: e.Start, Duration: e.Duration,
	})
	switch {
	case err == nil:
		return nil
	case c.link.Safety >= SideEffecting:
		return c.stopWith(err)
	default:
		return err
	}
}

// Sleep waits for d on the plugin's behalf, or until the run must end. When a
// server's caller hangs up, it returns early once, so that the plugin can notice.
// Later sleeps take their time, although the binding's context has ended.
func (c *HostCall) Sleep(d time.Duration) {
	if c == nil {
		return
	}
	r, limit := c.run, c.own
	var hangUp <-chan struct{}
	if limit == nil {
		limit = r.limit()
	}
	if r.detached && c.own == nil && !r.woken.Load() {
		hangUp = r.parent.Done()
	}
	select {
	case <-time.After(d):
	case <-limit.Done():
	case <-hangUp:
		r.woken.Store(true)
	}
}

func (c *HostCall) stopWith(err *Error) error {
	stop := *err // the engine adds a stack to this one
	c.owe(func(d *debt) { d.stop = &stop })
	return err
}

func (c *HostCall) owe(change func(*debt)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.owed)
	c.dirty.Store(true)
}

// collect returns the debt and forgets it.
func (c *HostCall) collect() (d debt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	d, c.owed = c.owed, debt{}
	c.dirty.Store(false)
	return d
}

// addFuel returns sum + n*each, or more than any budget if that overflows. None is negative.
func addFuel(sum, n, each int64) int64 {
	if sum|n|each >= 1<<31 && each > 0 && n > (math.MaxInt64-sum)/each {
		return math.MaxInt64
	}
	return sum + n*each
}

// A bindingContext has the caller's values, and ends no later than the run's time.
type bindingContext HostCall

func (c *bindingContext) inner() context.Context {
	if c.own != nil {
		return c.own
	}
	return c.run.context()
}

func (c *bindingContext) Done() <-chan struct{} { return c.inner().Done() }

func (c *bindingContext) Err() error { return c.inner().Err() }

func (c *bindingContext) Deadline() (time.Time, bool) {
	if d, ok := c.run.parent.Deadline(); ok && d.Before(c.run.deadline) {
		return d, true
	}
	return c.run.deadline, true
}

func (c *bindingContext) Value(key any) any {
	switch {
	case key == hostCallKey{}:
		return (*HostCall)(c)
	case key == insideKey{c.run.instance} && !c.run.ended.Load():
		return true
	case c.own != nil || c.run.live.Load() != nil:
		return c.inner().Value(key)
	default:
		return c.run.parent.Value(key)
	}
}
