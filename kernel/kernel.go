// Package kernel is what a Cordon plugin imports to reach its host.
//
// [Host] returns a service that the host offers, and [Error] is how the
// service's methods fail. The package also compiles natively, so that editors,
// go vet and go test work on a plugin; package kerneltest supplies the services there.
package kernel

import (
	"context"
	"errors"
)

// Host returns the service T, an interface marked //cordon:service. It is the
// host's own, or that of a plugin which the host lets provide it.
//
// Asking grants nothing. Each method of T that the plugin calls becomes a
// binding in its manifest, which the host checks before any of its code runs.
func Host[T any](ctx context.Context) T { return service[T](ctx) }

// Caller returns the host's name for the plugin whose call of a provided service is
// being served. It is empty in any other call, and in background work.
func Caller(ctx context.Context) string { return caller(ctx) }

// A Verdict is what the handler of a chain says of its event: [Pass], or the reason for a [Veto].
type Verdict string

// Pass lets the event go on to the next handler.
const Pass Verdict = ""

// Veto ends a chain, and tells the host why.
func Veto(reason string) Verdict {
	if reason == "" {
		return "no reason was given"
	}
	return Verdict(reason)
}

// GoroutineID returns the number of the calling goroutine, as a deadlock's report
// gives it. In the sandbox, calls from the host run on goroutine 1.
func GoroutineID() int { return goroutineID() }

// An Error is an error that crosses the boundary. Every error of a service's
// method is one. An export may return or wrap one to give its caller a code.
type Error struct {
	// Code is "binding.failed" or "binding.panic", unless the host chose its own.
	Code string
	// Message is a fixed text, unless the host made its own public.
	Message string
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// Is reports whether target is an Error with the same code, so that a contract
// can declare the errors of its methods as variables.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other != nil && other.Code != "" && other.Code == e.Code
}

// Code returns the code of the first [Error] that err is or wraps, or "".
func Code(err error) string {
	if e, ok := errors.AsType[*Error](err); ok && e != nil {
		return e.Code
	}
	return ""
}
