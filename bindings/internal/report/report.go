// Package report tells a plugin and the audit log how an operation ended.
//
// The web and files bindings return a failure as a value and write their own
// event, because the runtime's event cannot tell a denial from a fault.
package report

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cordon/cordon"
)

// A Failure is all that a plugin learns of an error. Code is empty after success.
type Failure struct{ Code, Message string }

// Errorf returns an error whose code and text the plugin may read.
func Errorf(code, format string, args ...any) *cordon.PublicError {
	return &cordon.PublicError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Done audits an operation that began at e.Start. If err is not nil, it must
// hold a [cordon.PublicError], whose cause goes only to the audit log.
func Done(call *cordon.HostCall, e cordon.AuditEvent, err error) (f Failure) {
	e.Duration = time.Since(e.Start)
	if err != nil {
		f = Failure{string(cordon.ErrBindingFailed), "the host call failed"}
		if public, ok := errors.AsType[*cordon.PublicError](err); ok {
			f = Failure{public.Code, public.Message}
		}
		e.Outcome, e.Message = cordon.OutcomeFailed, f.Code+": "+err.Error()
		switch _, kind, _ := strings.Cut(f.Code, "."); kind {
		case "denied", "limit", "quota":
			e.Outcome = cordon.OutcomeDenied
		}
	}
	_ = call.Audit(e) // if this matters, the runtime ends the run
	return f
}

// Config gives a mistake in setting up a binding the code that NewHost's have.
func Config(cause error) error {
	return &cordon.Error{Code: cordon.ErrHostConfig, Message: cause.Error(), Cause: cause}
}
