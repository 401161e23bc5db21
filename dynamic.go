package cordon

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
	"github.com/cordon/cordon/internal/marshal"
)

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
	args, opts := splitOptions(args)
	return in.plugin.callDynamic(ctx, in, name, args, opts)
}

// A caller runs an export of a plugin: it is an instance, or a server's job.
type caller interface {
	call(ctx context.Context, export int, x engine.Exchange, s settings) error
}

// splitOptions takes the options off the end of a list of arguments.
func splitOptions(args []any) ([]any, []CallOption) {
	n := len(args)
	for n > 0 && reflect.TypeOf(args[n-1]) == reflect.TypeFor[CallOption]() {
		n--
	}
	var opts []CallOption
	for _, opt := range args[n:] {
		opts = append(opts, opt.(CallOption))
	}
	return args[:n], opts
}

func (p *Plugin) callDynamic(ctx context.Context, in caller, name string, args []any, opts []CallOption) ([]any, error) {
	x, err := p.newDynamicCall(name, args, opts)
	if err != nil {
		return nil, err
	}
	if x.load = x.LoadAny; x.settings.results != nil {
		if err := x.linkResults(); err != nil {
			return nil, err
		}
	}
	if err := in.call(ctx, x.export, x, x.settings); err != nil {
		return nil, err
	}
	for i, dst := range x.settings.results {
		reflect.ValueOf(dst).Elem().Set(reflect.ValueOf(x.values[i]))
	}
	return x.values, nil
}

// WithResults makes [Instance.Call] store the results through pointers, one for
// each result but the error. They are unchanged if the call fails.
func WithResults(pointers ...any) CallOption {
	return CallOption{results: append([]any{}, pointers...)}
}

func errResultsOption() error {
	return diag.Errorf(ErrCallArgument, "WithResults is only for Instance.Call")
}

// CallJSON is [Instance.Call] with each argument and result as JSON. Values have
// the forms of package encoding/json, and obey its tags. NaN, the infinities and
// complex numbers are strings, and a duration may be one.
//
// A type that has JSON or text methods of its own is refused before the call, unless
// it is a time, a [json.RawMessage] or a [json.Number]: with [ErrCallArgument] for
// an argument that has a value of it, and [ErrCallSignature] for a result that could.
func (in *Instance) CallJSON(ctx context.Context, name string, args []json.RawMessage, opts ...CallOption) ([]json.RawMessage, error) {
	return in.plugin.callJSON(ctx, in, name, args, opts)
}

func (p *Plugin) callJSON(ctx context.Context, in caller, name string, args []json.RawMessage, opts []CallOption) ([]json.RawMessage, error) {
	x, err := p.newDynamicCall(name, make([]any, len(args)), opts)
	if err != nil {
		return nil, err
	}
	if x.settings.results != nil {
		return nil, errResultsOption()
	}
	for i, text := range args {
		if x.args[i], err = jsondoc.Parse(text); err != nil {
			return nil, diag.Errorf(ErrCallArgument, "argument %d is not JSON: %v", i+1, err).Fix("a string needs double quotes")
		}
	}
	for i := range x.values {
		if err := x.CheckJSON(x.sig.Results[i], fmt.Sprint("result ", i+1)); err != nil {
			return nil, diag.Errorf(ErrCallSignature, "%v", err)
		}
	}
	x.load = func(id ir.TypeID, addr engine.Addr) (any, error) { return x.AppendJSON(nil, id, addr) }
	if err := in.call(ctx, x.export, x, x.settings); err != nil {
		return nil, err
	}
	results := make([]json.RawMessage, len(x.values))
	for i, text := range x.values {
		results[i] = text.([]byte)
	}
	return results, nil
}

// A dynamicCall is the exchange of one call that has no plan.
type dynamicCall struct {
	*marshal.Dynamic
	plugin       *Plugin
	export       int
	sig          *ir.Type
	failure      *marshal.ErrorSlot
	settings     settings
	args, values []any
	// Results are copied by codecs if there are any, and otherwise by load.
	codecs []*marshal.Codec
	load   func(ir.TypeID, engine.Addr) (any, error)
}

func (p *Plugin) newDynamicCall(name string, args []any, opts []CallOption) (_ *dynamicCall, err error) {
	c := p.code
	x := &dynamicCall{Dynamic: marshal.NewDynamic(c.kernel, c.layouts), plugin: p, args: args}
	x.settings.budget = p.budget()
	if err := x.settings.apply(opts); err != nil {
		return nil, err
	}
	if x.export, err = c.findExport("", name); err != nil {
		return nil, err
	}
	x.sig = c.kernel.Under(c.kernel.Funcs[c.kernel.Exports[x.export].Func].Sig)
	if len(args) != len(x.sig.Params) {
		return nil, x.withSignature(diag.Errorf(ErrCallArgument, "wrong number of arguments: got %d, want %d", len(args), len(x.sig.Params)))
	}
	var values int
	if values, x.failure, err = x.Results(x.sig.Results); err != nil {
		return nil, diag.Errorf(ErrKernelValue, "%v", err)
	}
	x.values = make([]any, values)
	return x, nil
}

// withSignature makes the export's signature the remedy, unless err has one.
func (x *dynamicCall) withSignature(err *Error) error {
	if k := x.plugin.code.kernel; err.Remedy == "" {
		e := &k.Exports[x.export]
		return err.Fix("%s is %s", e.FullName(), marshal.Signature(k, k.Funcs[e.Func].Sig))
	}
	return err
}

func (x *dynamicCall) linkResults() error {
	pointers := x.settings.results
	if len(pointers) != len(x.values) {
		return x.withSignature(diag.Errorf(ErrCallSignature, "wrong number of results in WithResults: got %d, want %d", len(pointers), len(x.values)))
	}
	x.codecs = make([]*marshal.Codec, len(pointers))
	for i, p := range pointers {
		dst, name := reflect.ValueOf(p), fmt.Sprint("result ", i+1)
		if dst.Kind() != reflect.Pointer || dst.IsNil() {
			return diag.Errorf(ErrCallArgument, "WithResults needs a pointer that is not nil for %s, and has %T", name, p)
		}
		err := marshal.Check(dst.Type().Elem(), name)
		if err == nil {
			x.codecs[i], err = x.Value(x.sig.Results[i], dst.Type().Elem(), name)
		}
		if err != nil {
			return x.withSignature(diag.Errorf(ErrCallSignature, "%v", err))
		}
	}
	return nil
}

func (x *dynamicCall) Put(m *engine.Memory, args engine.Addr) error {
	x.Copier = marshal.Copier{Mem: m, Limit: x.plugin.inboundLimit()}
	for i, offset := range x.plugin.code.layouts.Tuple(x.sig.Params).Offsets {
		if err := x.StoreAny(x.sig.Params[i], args+offset, x.args[i], fmt.Sprint("argument ", i+1)); err != nil {
			return x.withSignature(argumentError(err))
		}
	}
	return nil
}

func (x *dynamicCall) Take(m *engine.Memory, results engine.Addr) (err error) {
	x.Copier = marshal.Copier{Mem: m, Limit: x.plugin.limits[maxResultSize]}
	if x.failure != nil && x.failure.Failed(m, results) {
		return returnedError(&x.Copier, x.failure, results)
	}
	offsets := x.plugin.code.layouts.Tuple(x.sig.Results).Offsets
	for i := range x.values {
		if x.codecs != nil {
			x.values[i], err = x.LoadNew(x.codecs[i], results+offsets[i])
		} else {
			x.values[i], err = x.load(x.sig.Results[i], results+offsets[i])
		}
		if err != nil {
			return resultError(&x.Copier, err)
		}
	}
	return nil
}
