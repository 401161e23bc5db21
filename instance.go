package cordon

import (
	"context"
	"encoding/json"

	"github.com/cordon/cordon/internal/sandbox"
)

// An Instance is a running plugin. It keeps its state between calls, and runs
// one call at a time: other callers wait their turn, or until their context ends.
// If the plugin declares //cordon:concurrent, other calls enter while one waits,
// and neither a cancellation nor time that passes in waiting finishes the instance.
//
// Goroutines and timers that outlive a call go on in background runs, each with the
// policy's budget: when they are due under [Policy.AllowAsync], and otherwise just
// before the next call, or while that waits.
//
// A limit, a refused host call, an unrecovered panic or a cancellation during a
// call finishes the instance, since its state may be half-written. An error that
// the export returns does not, nor do arguments or results that are too large.
type Instance struct{ inner *sandbox.Instance }

func (in *Instance) target() (sandbox.Target, string) { return in.inner, "" }

// Call runs an export without generated code. The name is that of a function or
// a method, or "extension.Method" or "Type.Method" where that is ambiguous. A
// command's export is "main". Any [CallOption] values come after the arguments.
//
// An argument is a Go value of the parameter's shape, a value of the forms
// below, or any number within the parameter's range. One for an integer must be
// whole, and one for a float is rounded.
//
// Results that are booleans, numbers, strings, []byte, times or durations have
// those types. Other slices and arrays are []any; structs, and maps with string
// keys, are map[string]any; other maps are map[any]any; a pointer is nil or what
// it points to. [WithResults] gives them your own types instead. If the export
// returns an error, so does Call, with the code [ErrKernelError].
func (in *Instance) Call(ctx context.Context, name string, args ...any) ([]any, error) {
	return callDynamic(ctx, in.inner, name, args)
}

// CallJSON is [Instance.Call] with each argument and result as JSON. Values have
// the forms of package encoding/json, and obey its tags. NaN, the infinities and
// complex numbers are strings, and a duration may be one.
//
// A type that has JSON or text methods of its own is refused before the call, unless
// it is a time, a [json.RawMessage] or a [json.Number]: with [ErrCallArgument] for
// an argument that has a value of it, and [ErrCallSignature] for a result that could.
func (in *Instance) CallJSON(ctx context.Context, name string, args []json.RawMessage, opts ...CallOption) ([]json.RawMessage, error) {
	return callJSON(ctx, in.inner, name, args, opts)
}

// Extension returns the methods of one extension, by its name or its type's.
// It tells apart extensions that implement the same contract.
func (in *Instance) Extension(name string) Target { return extension{in.inner, name} }

// Err returns the error that finished the instance, or an [ErrCallClosed] once
// it is closed, or nil if it can still be called.
func (in *Instance) Err() error { return publish(in.inner.Err()) }

// Close ends any running call with [ErrCallClosed], waits for it, and frees the
// instance's memory and goroutines. Called from the instance's own binding, it
// does not wait, and the instance is freed when that call ends.
func (in *Instance) Close() error {
	in.inner.Close()
	return nil
}
