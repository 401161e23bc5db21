package sandbox

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/redact"
)

func (p *Plugin) identify() {
	p.subject.Plugin, p.subject.PolicyHash = redact.Name(p.name), p.policy.Hash()
}

func (c *Call) openTrail() {
	p, export := c.plugin, "init"
	if c.export == backgroundExport {
		export = "background"
	} else if c.export != initExport {
		export = redact.Name(p.code.Kernel().Exports[c.export].FullName())
	}
	c.trail.Open(c.ctx, p.host.sink, p.file(), c.id(), export)
	if c.caller != "" {
		c.trail.Caller = redact.Name(c.caller)
	}
}

// auditBinding writes an event of a binding's call.
func (c *Call) auditBinding(l *link, e *audit.Event) *diag.Error {
	e.Kind, e.Binding, e.Capability = audit.BindingCall, l.ID, l.Capability
	e.Effects = cmp.Or(e.Effects&l.Effects, l.Effects)
	switch e.Outcome {
	case "":
		e.Outcome = audit.OK
	case audit.OK, audit.Denied, audit.Stopped:
	default:
		e.Outcome = audit.Failed
	}
	if e.Start.IsZero() {
		e.Start = time.Now()
	}
	if err := c.trail.Record(e); err != nil {
		return diag.WithCause(diag.Errorf(diag.AuditFailed, "the audit sink could not record a call of binding %s: %v", l.ID, err), err)
	}
	return nil
}

// auditOutcome writes the runtime's own event for a call.
func (c *Call) auditOutcome(l *link, o *outcome) {
	if c.plugin.host.sink == nil {
		return
	}
	var e audit.Event
	if o.provider != "" {
		e.Provider = redact.Name(o.provider)
	}
	if l.audited {
		e.Resource, e.Start, e.Duration = o.resource, c.trail.Start().Add(o.start), time.Since(c.trail.Start())-o.start
	}
	if o.failure != nil {
		e.Describe(o.failure)
	}
	if err := c.auditBinding(l, &e); err != nil && l.Safety >= SideEffecting {
		o.stop = cmp.Or(o.stop, err)
	}
}

// auditSummary writes the events that end a call, and returns its error.
func (c *Call) auditSummary(err error) error {
	duration := time.Since(c.trail.Start())
	for i, l := range c.plugin.links {
		calls := c.counts.links[i]
		if l.Audit != AuditSummary || calls.call != c.number || calls.n == 0 {
			continue
		}
		e := audit.Event{Resource: l.Resource, Start: c.trail.Start(), Duration: duration, Fields: map[string]string{"calls": strconv.FormatInt(calls.n, 10)}}
		if calls.provider != nil {
			e.Provider = redact.Name(*calls.provider)
		}
		if failure := c.auditBinding(l, &e); failure != nil && l.Safety >= SideEffecting && err == nil {
			err = failure
		}
	}
	summary := audit.Event{Kind: audit.RunSummary, Start: c.trail.Start(), Duration: duration, Usage: c.usage}
	summary.Describe(err)
	if isLimit := strings.HasPrefix(string(summary.Code), "limit."); isLimit || summary.Outcome == audit.Denied {
		e := audit.Event{Kind: audit.Refusal, Start: c.trail.Start().Add(duration)}
		if isLimit {
			e.Kind = audit.Limit
		}
		if l := c.refused; l != nil {
			e.Binding, e.Capability, e.Effects = l.ID, l.Capability, l.Effects
		}
		e.Describe(err)
		_ = c.trail.Record(&e) // the run has failed already
	}
	_ = c.trail.Record(&summary) // it reports no side effect
	return err
}

// auditRefusal writes an event for each reason that a load failed. If about is
// not empty, it gives the extern that each concerns.
func (p *Plugin) auditRefusal(ctx context.Context, start time.Time, err error, about []*ir.Extern) {
	if p.host.sink == nil {
		return
	}
	p.identify()
	var trail audit.Trail
	trail.Open(ctx, p.host.sink, &p.subject, audit.RunID(audit.NewID(), 0), "")
	reasons := []error{err}
	if list, ok := errors.AsType[diag.List](err); ok {
		reasons = list[:min(len(list), MaxRefusals)].Unwrap()
	}
	for i, reason := range reasons {
		e := audit.Event{Kind: audit.Refusal, Start: start, Duration: time.Since(start)}
		e.Describe(reason)
		if i < len(about) {
			e.Binding, e.Capability, e.Effects = redact.Name(about[i].ID), redact.Name(about[i].Capability), about[i].Effects
		}
		_ = trail.Record(&e) // the load has failed already
	}
}
