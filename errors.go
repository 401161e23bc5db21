package cordon

import (
	"errors"
	"fmt"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// An Error is a refusal, a limit or a failure. Its fields may hold a plugin's
// text, which the methods Error and Traceback escape.
type Error struct {
	Code Code
	// Pos is "file:line" or "file:line:col", if it has a place in the source.
	Pos string
	// Message names the cause, and Remedy says what to do about it.
	Message, Remedy string
	// Stack is where the plugin was, innermost call first.
	Stack []Frame
	// Goroutines says where each goroutine waits in a deadlock.
	Goroutines []Goroutine
	// Cause is the underlying error, if there is one.
	Cause error

	// origin is shared by all reports of one failure.
	origin *diag.Error
}

// A Frame is one call in a plugin's stack.
type Frame struct {
	Function string
	File     string
	Line     int
}

// A Goroutine is a parked goroutine of a plugin.
type Goroutine struct {
	ID int
	// Waiting is the reason, such as "chan receive".
	Waiting string
	Stack   []Frame
}

// At sets the position and returns e.
func (e *Error) At(pos string) *Error {
	e.Pos = pos
	return e
}

// Fix sets the remedy and returns e.
func (e *Error) Fix(format string, args ...any) *Error {
	e.Remedy = fmt.Sprintf(format, args...)
	return e
}

// Error returns one line: the position, the code, the message and the remedy.
// An error with a stack takes its position from the innermost frame.
func (e *Error) Error() string { return e.summary().Error() }

// summary holds what one line says of e.
func (e *Error) summary() *diag.Error {
	top := e.Stack[:min(1, len(e.Stack))]
	return &diag.Error{Code: diag.Code(e.Code), Pos: e.Pos, Message: e.Message, Remedy: e.Remedy, Stack: innerFrames(top), Cause: e.Cause}
}

// Traceback returns the stack, or those of the goroutines, in Go's style.
func (e *Error) Traceback() string {
	goroutines := convertAll(e.Goroutines, func(g Goroutine) diag.Goroutine {
		return diag.Goroutine{ID: g.ID, Waiting: g.Waiting, Stack: innerFrames(g.Stack)}
	})
	return (&diag.Error{Stack: innerFrames(e.Stack), Goroutines: goroutines}).Traceback()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// Is reports whether target is e's code, or another report of the same failure.
func (e *Error) Is(target error) bool {
	if other, ok := target.(*Error); ok {
		return other != nil && e.origin != nil && other.origin == e.origin
	}
	return target == error(e.Code)
}

// An ErrorList is every reason that a package or a configuration was refused.
// [errors.Is] and [errors.As] look at each.
type ErrorList []*Error

// Error returns one line for each error, but only a few for each dependency of a plugin.
func (l ErrorList) Error() string { return diag.List(convertAll(l, (*Error).summary)).Error() }

// Unwrap returns the errors.
func (l ErrorList) Unwrap() []error { return convertAll(l, func(e *Error) error { return e }) }

// Err returns l as an error, or nil if it is empty.
func (l ErrorList) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// A PublicError is an error of a binding's that the plugin may read. Any other
// reaches the plugin as a fixed code and message.
type PublicError struct {
	// Code and Message are all that the plugin sees. Code may be empty.
	Code, Message string
	// Cause, which may be nil, is only for the host's caller and the audit log.
	Cause error
}

// Public marks the whole of err's text as fit for a plugin to read. Public(nil) is nil.
func Public(err error) error {
	if err == nil {
		return nil
	}
	return &PublicError{Message: err.Error(), Cause: err}
}

// Error returns the message, and the cause's if that adds to it.
func (e *PublicError) Error() string {
	if e.Cause == nil || e.Cause.Error() == e.Message {
		return e.Message
	}
	return e.Message + ": " + e.Cause.Error()
}

// Unwrap returns the cause.
func (e *PublicError) Unwrap() error { return e.Cause }

// A PluginError is the error that an export returned. It is the cause of an
// [Error] whose code is [ErrKernelError]. The plugin chooses both fields, which
// are cut at 256 bytes and at 4 KiB.
type PluginError struct {
	Code, Message string
}

// Error returns the message, with control characters escaped.
func (e *PluginError) Error() string { return diag.Escape(e.Message) }

// A PanicError is the cause of an [Error] whose code is [ErrBindingPanic].
type PanicError struct {
	Value any
	Stack []byte // the host's, as [debug.Stack] gives it
}

// Error returns the value as text, without the stack.
func (e *PanicError) Error() string { return fmt.Sprint("panic: ", e.Value) }

// Unwrap returns the value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// publicText returns what a plugin may know of an error, or nil. What was public
// within another plugin's call, which the binding made, was meant for that plugin.
func publicText(err error) *sandbox.PublicText {
	public, ok := errors.AsType[*PublicError](err)
	if !ok {
		return nil
	}
	if nested, ok := errors.AsType[*Error](err); ok && errors.Is(nested, public) {
		return nil
	}
	return &sandbox.PublicText{Code: public.Code, Message: public.Message}
}
