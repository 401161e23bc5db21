// Package audit records what plugins do.
//
// Each run has a [Trail], which numbers its events, makes their text safe and
// gives them to the host's [Sink]. That text may be a plugin's, and is untrusted.
package audit

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/signature"
)

// A Sink is the host's. It may fail or panic.
type Sink func(context.Context, Event) error

// An Event is one record. The public AuditEvent describes its fields.
type Event struct {
	RunID    string
	Sequence int64
	Kind     Kind
	Start    time.Time
	Duration time.Duration
	Outcome  Outcome

	Subject
	Export           string
	Caller, Provider string

	Binding, Capability string
	Effects             ir.Effects
	Resource            string
	Fields              map[string]string

	Code    diag.Code
	Message string
	Usage   Usage
}

// A Subject identifies a plugin in its events.
type Subject struct {
	Plugin, PackageHash, PolicyHash string
	Signers                         []signature.Signer
}

// A Kind says what an event reports.
type Kind string

// The kinds.
const (
	BindingCall Kind = "BindingCall"
	Refusal     Kind = "Refusal"
	Limit       Kind = "Limit"
	RunSummary  Kind = "RunSummary"
)

// An Outcome says how the subject of an event ended.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "failed"
	Denied  Outcome = "denied"
	Stopped Outcome = "stopped"
)

// Usage is what a run used.
type Usage struct {
	Fuel      int64
	HostCalls int64
	Allocated int64 // bytes
	Output    int64 // bytes
	Memory    int64 // the instance's size in bytes when the call ended
	Recording int64 // fuel
}

// Add counts another run. Memory is the largest of them.
func (u *Usage) Add(more Usage) {
	u.Fuel += more.Fuel
	u.HostCalls += more.HostCalls
	u.Allocated += more.Allocated
	u.Output += more.Output
	u.Recording += more.Recording
	u.Memory = max(u.Memory, more.Memory)
}

// Describe sets the outcome, code and message of an event from an error.
func (e *Event) Describe(err error) {
	if err == nil {
		e.Outcome = OK
		return
	}
	e.Code, e.Message = diag.CodeOf(err), err.Error()
	if d, ok := errors.AsType[*diag.Error](err); ok {
		e.Message = d.Message
		if d.Pos != "" {
			e.Message = d.Pos + ": " + d.Message
		}
	}
	switch class, _, _ := strings.Cut(string(e.Code), "."); {
	case class == "limit" || e.Code == diag.CallCanceled || e.Code == diag.CallClosed:
		e.Outcome = Stopped
	case class == "policy" || class == "link" || class == "verify" || class == "package":
		e.Outcome = Denied
	default:
		e.Outcome = Failed
	}
}
