package diag

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// CodeOf returns the code of the first [Error] in err's tree, or "" if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

// WithCause sets the cause of e, and returns e.
func WithCause(e *Error, cause error) *Error {
	e.Cause = cause
	return e
}

// Recode returns an error that is caused by err, and has its text and stack after a prefix.
func Recode(err error, code Code, prefix string) *Error {
	whole := Error{Message: err.Error()}
	if e, ok := errors.AsType[*Error](err); ok {
		whole = *e
	}
	whole.Code, whole.Message, whole.Cause = code, prefix+whole.Message, err
	return &whole
}

// Closed returns the error for using what has been closed.
func Closed(what string) *Error { return Errorf(CallClosed, "the %s is closed", what) }

// Canceled returns the error for a context that has ended.
func Canceled(ctx context.Context) *Error {
	cause := context.Cause(ctx)
	err := Errorf(CallCanceled, "%v", cause)
	if !errors.Is(cause, ctx.Err()) {
		cause = errors.Join(cause, ctx.Err())
	}
	return WithCause(err, cause)
}

// Causes is errors.Join in a form that the public API can take apart.
type Causes []error

func (c Causes) Error() string {
	lines := make([]string, len(c))
	for i, err := range c {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the errors.
func (c Causes) Unwrap() []error { return c }

// Returned is the error that an export returned.
type Returned struct{ Code, Message string }

func (e *Returned) Error() string { return Escape(e.Message) }

// Panicked is a panic of a binding's.
type Panicked struct {
	Value any
	Stack []byte
}

func (e *Panicked) Error() string { return fmt.Sprint("panic: ", e.Value) }
