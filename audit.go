package cordon

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/audit"
)

// An AuditSink records what plugins do. It must be safe for concurrent use.
//
// Record is called on the path of a call, so it should be quick. Its context
// has the caller's values and never ends. If it fails or panics on an event of
// a binding with side effects, the call fails with [ErrAuditFailed]; other
// failures are ignored.
type AuditSink interface {
	Record(ctx context.Context, e AuditEvent) error
}

// AuditFunc makes an [AuditSink] of a function.
type AuditFunc func(ctx context.Context, e AuditEvent) error

// Record calls f.
func (f AuditFunc) Record(ctx context.Context, e AuditEvent) error { return f(ctx, e) }

// An AuditEvent is one record of the audit log. Its text is redacted, bounded and
// escaped, so that it holds no line break or control character.
type AuditEvent struct {
	// RunID identifies a run: one call of an export, one initialization, one turn of
	// background work, or one refused load.
	RunID string
	// Sequence numbers the events of a run, from 1.
	Sequence int64
	Kind     AuditKind
	Start    time.Time
	Duration time.Duration
	Outcome  Outcome

	Plugin                  string
	PackageHash, PolicyHash string
	// Signers are those of the package, as in its [Manifest].
	Signers []Signer
	// Export is the export that was called, "init" or "background".
	Export string
	// Caller is set in each event of a run that serves another plugin's call of a [Service].
	// Provider is set in that plugin's own event of the call.
	Caller, Provider string

	// These are set if the event concerns one binding.
	Binding, Capability string
	Effects             Effects
	Resource            string
	Fields              map[string]string

	// Code and Message give the whole cause of an outcome that is not OK.
	Code    Code
	Message string

	// Usage is set in a summary.
	Usage Usage
}

func innerSink(sink AuditSink) audit.Sink {
	if sink == nil {
		return nil
	}
	return func(ctx context.Context, e audit.Event) error {
		return sink.Record(ctx, AuditEvent{
			RunID: e.RunID, Sequence: e.Sequence, Kind: AuditKind(e.Kind), Start: e.Start, Duration: e.Duration, Outcome: Outcome(e.Outcome),
			Plugin: e.Plugin, PackageHash: e.PackageHash, PolicyHash: e.PolicyHash, Signers: publishSigners(e.Signers), Export: e.Export,
			Binding: e.Binding, Capability: e.Capability, Effects: Effects(e.Effects), Resource: e.Resource, Fields: e.Fields,
			Caller: e.Caller, Provider: e.Provider, Code: Code(e.Code), Message: e.Message, Usage: Usage(e.Usage),
		})
	}
}

// An AuditKind says what an [AuditEvent] reports. More kinds may be added.
type AuditKind string

// The kinds of event.
const (
	KindBindingCall AuditKind = "BindingCall" // a binding was called
	KindRefusal     AuditKind = "Refusal"     // a load or a host call was refused
	KindLimit       AuditKind = "Limit"       // a limit stopped a run
	KindRunSummary  AuditKind = "RunSummary"  // a run ended
)

// An Outcome says how the subject of an [AuditEvent] ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK      Outcome = "ok"
	OutcomeFailed  Outcome = "failed"
	OutcomeDenied  Outcome = "denied"
	OutcomeStopped Outcome = "stopped" // by a limit, a cancellation or Close
)

// SlogSink returns a sink that logs each event with its kind as the message:
// at level Info if its outcome is OK, and otherwise at Warn. It reports the
// handler's errors. A nil logger stands for [slog.Default].
func SlogSink(logger *slog.Logger) AuditSink {
	if logger == nil {
		logger = slog.Default()
	}
	return AuditFunc(func(ctx context.Context, e AuditEvent) error {
		level := slog.LevelInfo
		if e.Outcome != OutcomeOK {
			level = slog.LevelWarn
		}
		if !logger.Enabled(ctx, level) {
			return nil
		}
		record := slog.NewRecord(e.Start, level, string(e.Kind), 0)
		record.AddAttrs(e.attrs()...)
		return logger.Handler().Handle(ctx, record)
	})
}

// fingerprints lists those of the signers that are trusted, or of the others.
func (e *AuditEvent) fingerprints(trusted bool) string {
	var list []string
	for _, s := range e.Signers {
		if s.Trusted == trusted {
			list = append(list, s.Fingerprint)
		}
	}
	return strings.Join(list, ",")
}

func (e *AuditEvent) attrs() []slog.Attr {
	attrs := []slog.Attr{
		slog.String("run", e.RunID), slog.Int64("seq", e.Sequence),
		slog.String("outcome", string(e.Outcome)), slog.Duration("duration", e.Duration),
	}
	for _, text := range [][2]string{
		{"plugin", e.Plugin}, {"package", e.PackageHash}, {"policy", e.PolicyHash}, {"export", e.Export},
		{"trustedSigners", e.fingerprints(true)}, {"untrustedSigners", e.fingerprints(false)},
		{"binding", e.Binding}, {"capability", e.Capability}, {"effects", e.Effects.String()},
		{"caller", e.Caller}, {"provider", e.Provider}, {"resource", e.Resource}, {"code", string(e.Code)}, {"message", e.Message},
	} {
		if text[1] != "" {
			attrs = append(attrs, slog.String(text[0], text[1]))
		}
	}
	// A group keeps a field from passing for one of the attributes above.
	var fields []slog.Attr
	for _, name := range slices.Sorted(maps.Keys(e.Fields)) {
		fields = append(fields, slog.String(name, e.Fields[name]))
	}
	attrs = append(attrs, slog.GroupAttrs("fields", fields...))
	if u := e.Usage; e.Kind == KindRunSummary {
		attrs = append(attrs, slog.GroupAttrs("usage",
			slog.Int64("fuel", u.Fuel), slog.Int64("hostCalls", u.HostCalls), slog.Int64("allocated", u.Allocated),
			slog.Int64("output", u.Output), slog.Int64("memory", u.Memory)))
	}
	return attrs
}
