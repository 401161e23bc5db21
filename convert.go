package cordon

import (
	"errors"
	"fmt"

	"github.com/cordon/cordon/internal/diag"
)

// The root declares its own types, so that their documentation is whole.
// Values are converted as they cross to and from the internal packages.

// publish converts an error and its causes. Those that came from the host stay as they are.
func publish(err error) error {
	switch e := err.(type) { //nolint:errorlint // each link of the chain is converted on its own
	case *diag.Error:
		return publishError(e)
	case diag.List:
		return ErrorList(convertAll(e, publishError))
	case diag.Causes:
		return errors.Join(convertAll(e, publish)...)
	case *diag.Returned:
		return (*PluginError)(e)
	case *diag.Panicked:
		return (*PanicError)(e)
	}
	return err
}

func publishError(e *diag.Error) *Error {
	return &Error{
		Code: Code(e.Code), Pos: e.Pos, Message: e.Message, Remedy: e.Remedy, Stack: publishFrames(e.Stack),
		Goroutines: convertAll(e.Goroutines, func(g diag.Goroutine) Goroutine { return Goroutine{g.ID, g.Waiting, publishFrames(g.Stack)} }),
		Cause:      publish(e.Cause), origin: e,
	}
}

func publishFrames(stack []diag.Frame) []Frame {
	return convertAll(stack, func(f diag.Frame) Frame { return Frame(f) })
}

func innerFrames(stack []Frame) []diag.Frame {
	return convertAll(stack, func(f Frame) diag.Frame { return diag.Frame(f) })
}

// convertAll keeps nil as nil.
func convertAll[From, To any](from []From, convert func(From) To) []To {
	if from == nil {
		return nil
	}
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = convert(v)
	}
	return to
}

func errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
