package cordon

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/sandbox"
)

// A HostCall is a call of a binding, as its function sees it. It is good until
// the function returns. The methods of a nil HostCall do nothing, so the
// function also works when a test or the host calls it directly.
type HostCall sandbox.HostCall

func (c *HostCall) inner() *sandbox.HostCall { return (*sandbox.HostCall)(c) }

// HostCallFrom returns the call that a binding's context belongs to, or nil.
func HostCallFrom(ctx context.Context) *HostCall { return (*HostCall)(sandbox.HostCallFrom(ctx)) }

// RunID identifies the call of an export that led here, as audit events do.
func (c *HostCall) RunID() string {
	if c == nil {
		return ""
	}
	return c.inner().RunID()
}

// Plugin returns the plugin that is calling. One that is installed on a [Server]
// is the server's to close.
func (c *HostCall) Plugin() *Plugin {
	if c == nil {
		return nil
	}
	return (*Plugin)(c.inner().Plugin())
}

// Params returns the grant's parameters, as [Binding.Validate] accepted them,
// or nil if there is no validator. Calls share them, so do not change them.
func (c *HostCall) Params() any {
	if c == nil {
		return nil
	}
	return c.inner().Params()
}

// ChargeFuel spends more fuel, for work that [Cost] cannot foresee. It returns
// [ErrLimitFuel] if there is not enough. The function should then return
// without doing the work, and the run ends whatever it returns.
func (c *HostCall) ChargeFuel(fuel int64) error {
	if c == nil || fuel <= 0 {
		return nil
	}
	return publish(c.inner().ChargeFuel(fuel))
}

// ChargeOutput counts bytes that the function is about to write to a console or
// a log. It returns [ErrLimitOutput] if they do not fit the call's budget. The
// function should then write nothing, and the run ends whatever it returns.
func (c *HostCall) ChargeOutput(bytes int64) error {
	if c == nil || bytes <= 0 {
		return nil
	}
	return publish(c.inner().ChargeOutput(bytes))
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
	return publish(c.inner().ReserveMemory(bytes))
}

// Audit writes an event in place of the one that the runtime would write. It
// takes Resource, Fields and Message from e, and Outcome, Effects, Start and
// Duration if they are set; the runtime fills in the rest and redacts the text.
//
// It returns [ErrAuditFailed] if the sink fails. If the binding has side
// effects the run then ends, so a function that audits first never acts unrecorded.
func (c *HostCall) Audit(e AuditEvent) error {
	if c == nil {
		return nil
	}
	return publish(c.inner().Audit(audit.Event{
		Resource: e.Resource, Fields: e.Fields, Message: e.Message,
		Outcome: audit.Outcome(e.Outcome), Effects: ir.Effects(e.Effects), Start: e.Start, Duration: e.Duration,
	}))
}

// RunContext returns a context that ends only with the run. That of a binding also ends
// when a server's caller hangs up, so use this one for work that the plugin must
// still be able to do, such as saving. It need not have the caller's values.
func (c *HostCall) RunContext() context.Context {
	if c == nil {
		return context.Background()
	}
	return c.inner().RunContext()
}

// Sleep waits for d on the plugin's behalf, or until the run must end. When a
// server's caller hangs up, it returns early once, so that the plugin can notice.
// Later sleeps take their time, although the binding's context has ended.
func (c *HostCall) Sleep(d time.Duration) {
	if c != nil {
		c.inner().Sleep(d)
	}
}
