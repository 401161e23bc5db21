package sandbox

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
)

// A HostCall is a call of a binding, as its function sees it. The public one describes its methods.
type HostCall struct {
	call *Call
	link *link
	// own is the context of an async call. A plain call uses its Call's.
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
	stop     *diag.Error // ends the run, whatever the function returns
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

// RunID identifies the call that led here.
func (h *HostCall) RunID() string { return h.call.id() }

// Plugin returns the plugin that is calling.
func (h *HostCall) Plugin() *Plugin { return h.call.plugin }

// Params returns what the binding's validator accepted.
func (h *HostCall) Params() any { return h.link.params }

// ChargeFuel spends more fuel, once the function has returned.
func (h *HostCall) ChargeFuel(fuel int64) (err error) {
	h.owe(func(d *debt) {
		d.fuel = addFuel(d.fuel, fuel, 1)
		if d.fuel > h.fuel.Load() {
			err = diag.Errorf(diag.LimitFuel, "binding %s needs more fuel than the call has left", h.link.ID)
		}
	})
	return err
}

// ChargeOutput counts bytes against the call's output.
func (h *HostCall) ChargeOutput(bytes int64) error {
	most := h.call.maxOutput()
	if bytes <= most && h.call.output.Add(bytes) <= most {
		return nil
	}
	return h.stopWith(diag.Errorf(diag.LimitOutput, "the call's output exceeds %s", bytesize.Format(most)).
		Fix("write less, or raise the limit with WithMaxOutput"))
}

// ReserveMemory counts host memory until the plugin has taken the results.
func (h *HostCall) ReserveMemory(bytes int64) error {
	if err := h.call.instance.hold(h.link, bytes); err != nil {
		return h.stopWith(err)
	}
	h.owe(func(d *debt) { d.reserved += bytes })
	return nil
}

// Audit writes an event in place of the runtime's.
func (h *HostCall) Audit(e audit.Event) error {
	if h.call.plugin.host.sink == nil {
		return nil
	}
	h.owe(func(d *debt) { d.audited = true })
	err := h.call.auditBinding(h.link, &e)
	switch {
	case err == nil:
		return nil
	case h.link.Safety >= SideEffecting:
		return h.stopWith(err)
	default:
		return err
	}
}

// RunContext returns a context that outlasts a caller who hangs up, and ends
// with the run. It need not have the caller's values.
func (h *HostCall) RunContext() context.Context { return h.call.limit() }

// Sleep waits for d, or until the call must end, or the first time that its caller hangs up.
func (h *HostCall) Sleep(d time.Duration) {
	c, limit := h.call, h.own
	var hangUp <-chan struct{}
	if limit == nil {
		limit = c.limit()
	}
	if c.told && h.own == nil && !c.woken.Load() {
		hangUp = c.ctx.Done()
	}
	select {
	case <-time.After(d):
	case <-limit.Done():
	case <-hangUp:
		c.woken.Store(true)
	}
}

func (h *HostCall) stopWith(err *diag.Error) error {
	stop := *err // the engine adds a stack to this one
	h.owe(func(d *debt) { d.stop = &stop })
	return err
}

func (h *HostCall) owe(change func(*debt)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.owed)
	h.dirty.Store(true)
}

// collect returns the debt and forgets it.
func (h *HostCall) collect() (d debt) {
	h.mu.Lock()
	defer h.mu.Unlock()
	d, h.owed = h.owed, debt{}
	h.dirty.Store(false)
	return d
}

// addFuel returns sum + n*each, or more than any budget if that overflows. None is negative.
func addFuel(sum, n, each int64) int64 {
	if sum|n|each >= 1<<31 && each > 0 && n > (math.MaxInt64-sum)/each {
		return math.MaxInt64
	}
	return sum + n*each
}
