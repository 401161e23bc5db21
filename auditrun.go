package cordon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/redact"
)

func (p *Plugin) identify() {
	p.identity.plugin, p.identity.policyHash = redact.Name(p.name), p.policy.Hash()
}

// record completes an event, makes its text safe, and gives it to the sink.
func (r *run) record(e *AuditEvent) (err error) {
	a, p := &r.audit, r.plugin
	a.once.Do(func() {
		a.ctx, a.id = context.WithoutCancel(r.parent), r.id()
		if r.instance != nil {
			if a.export = "init"; r.export != initExport {
				a.export = redact.Name(p.code.kernel.Exports[r.export].FullName())
			}
		}
	})
	e.RunID, e.Sequence, e.Export = a.id, r.sequence.Add(1), a.export
	e.Plugin, e.PackageHash, e.PolicyHash = p.identity.plugin, p.identity.packageHash, p.identity.policyHash
	if e.Resource != "" || e.Message != "" {
		e.Resource, e.Message = redact.Text(e.Resource), redact.Text(e.Message)
	}
	if fields := e.Fields; fields != nil {
		e.Fields = make(map[string]string, len(fields))
		for name, value := range fields {
			e.Fields[redact.Text(name)] = redact.Field(name, value)
		}
	}
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("panic: %v", v)
		}
	}()
	return p.host.sink.Record(a.ctx, *e)
}

// describe sets the outcome, code and message of an event from an error.
func (e *AuditEvent) describe(err error) {
	if e.Outcome = OutcomeOK; err == nil {
		return
	}
	e.Code, e.Message = CodeOf(err), err.Error()
	if d, ok := errors.AsType[*Error](err); ok {
		e.Message = d.Message
		if d.Pos != "" {
			e.Message = d.Pos + ": " + d.Message
		}
	}
	switch class, _, _ := strings.Cut(string(e.Code), "."); {
	case class == "limit" || e.Code == ErrCallCanceled || e.Code == ErrCallClosed:
		e.Outcome = OutcomeStopped
	case class == "policy" || class == "link" || class == "verify" || class == "package":
		e.Outcome = OutcomeDenied
	default:
		e.Outcome = OutcomeFailed
	}
}

// auditCall writes an event of a binding's call.
func (r *run) auditCall(l *link, e *AuditEvent) *Error {
	e.Kind, e.Binding, e.Capability = KindBindingCall, l.ID, l.Capability
	e.Effects = cmp.Or(e.Effects&l.Effects, l.Effects)
	switch e.Outcome {
	case "":
		e.Outcome = OutcomeOK
	case OutcomeOK, OutcomeDenied, OutcomeStopped:
	default:
		e.Outcome = OutcomeFailed
	}
	if e.Start.IsZero() {
		e.Start = time.Now()
	}
	if err := r.record(e); err != nil {
		return causedBy(diag.Errorf(ErrAuditFailed, "the audit sink could not record a call of binding %s: %v", l.ID, err), err)
	}
	return nil
}

// auditOutcome writes the runtime's own event for a call.
func (l *link) auditOutcome(r *run, o *outcome) {
	if r.plugin.host.sink == nil {
		return
	}
	var e AuditEvent
	if l.audited {
		e.Resource, e.Start, e.Duration = o.resource, r.start.Add(o.start), time.Since(r.start)-o.start
	}
	if o.failure != nil {
		e.describe(o.failure)
	}
	if err := r.auditCall(l, &e); err != nil && l.Safety >= SideEffecting {
		o.stop = cmp.Or(o.stop, err)
	}
}

// serveSummary writes the events that end a run, and returns the run's error.
// [Instance.onStack] finds it by its name and its receiver.
//
//go:noinline
func (in *Instance) serveSummary(r *run, usage Usage, err error) error {
	defer runtime.KeepAlive(in)
	duration := time.Since(r.start)
	for i, l := range in.plugin.links {
		calls := in.links[i].calls
		if l.Audit != AuditSummary || calls.run != r.number || calls.n == 0 {
			continue
		}
		e := AuditEvent{Resource: l.Resource, Start: r.start, Duration: duration, Fields: map[string]string{"calls": strconv.FormatInt(calls.n, 10)}}
		if failure := r.auditCall(l, &e); failure != nil && l.Safety >= SideEffecting && err == nil {
			err = failure
		}
	}
	summary := AuditEvent{Kind: KindRunSummary, Start: r.start, Duration: duration, Usage: usage}
	summary.describe(err)
	if isLimit := strings.HasPrefix(string(summary.Code), "limit."); isLimit || summary.Outcome == OutcomeDenied {
		e := AuditEvent{Kind: KindRefusal, Start: r.start.Add(duration)}
		if isLimit {
			e.Kind = KindLimit
		}
		if l := r.refused; l != nil {
			e.Binding, e.Capability, e.Effects = l.ID, l.Capability, l.Effects
		}
		e.describe(err)
		_ = r.record(&e) // the run has failed already
	}
	_ = r.record(&summary) // it reports no side effect
	return err
}

// auditRefusal writes an event for each reason that a load failed. If about is
// not empty, it gives the extern that each concerns.
func (p *Plugin) auditRefusal(ctx context.Context, start time.Time, err error, about []*ir.Extern) {
	p.identify()
	r := &run{plugin: p, idPrefix: newID(), parent: ctx}
	reasons := []error{err}
	if list, ok := errors.AsType[ErrorList](err); ok {
		reasons = list[:min(len(list), maxRefusals)].Unwrap()
	}
	for i, reason := range reasons {
		e := AuditEvent{Kind: KindRefusal, Start: start, Duration: time.Since(start)}
		if e.describe(reason); i < len(about) {
			e.Binding, e.Capability, e.Effects = redact.Name(about[i].ID), redact.Name(about[i].Capability), about[i].Effects
		}
		_ = r.record(&e) // the load has failed already
	}
}
