package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"reflect"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
	"github.com/cordon/cordon/internal/marshal"
)

// CallDynamic runs an export by name, with Go values of any suitable shape. If
// pointers is not nil, the results take their types and are stored through them.
func CallDynamic(ctx context.Context, t Target, name string, args, pointers []any, opts Options) ([]any, error) {
	results, err := callByName(ctx, t, name, args, opts, func(x *dynamicExchange) error {
		x.load = x.LoadAny
		if pointers == nil {
			return nil
		}
		return x.linkResults(pointers)
	})
	if err != nil {
		return nil, err
	}
	for i, dst := range pointers {
		reflect.ValueOf(dst).Elem().Set(reflect.ValueOf(results[i]))
	}
	return results, nil
}

// CallJSON runs an export by name, with each argument and result as JSON.
func CallJSON(ctx context.Context, t Target, name string, args []json.RawMessage, opts Options) ([]json.RawMessage, error) {
	values, err := callByName(ctx, t, name, make([]any, len(args)), opts, func(x *dynamicExchange) error { return x.useJSON(args) })
	if err != nil {
		return nil, err
	}
	results := make([]json.RawMessage, len(values))
	for i, text := range values {
		results[i] = text.([]byte)
	}
	return results, nil
}

func callByName(ctx context.Context, t Target, name string, args []any, opts Options, prepare func(*dynamicExchange) error) ([]any, error) {
	c, err := t.Begin(ctx, Name{Export: name, Unchecked: true}, opts)
	if err != nil {
		return nil, err
	}
	defer c.End()
	export, err := c.plugin.code.FindExport("", name)
	if err != nil {
		return nil, c.Refuse(err)
	}
	x, err := newDynamicExchange(c.plugin, export, args)
	if err == nil {
		err = prepare(x)
	}
	if err != nil {
		return nil, c.Refuse(err)
	}
	if err := c.run(export, x); err != nil {
		return nil, err
	}
	return x.values, nil
}

// HasRole reports whether the plugin has an export with a role.
func (p *Plugin) HasRole(role ir.Role) bool { return p.exportFor(role) >= 0 }

// RoleOf returns the role of the export with a name, or "".
func (p *Plugin) RoleOf(name string) ir.Role {
	export, err := p.code.FindExport("", name)
	if err != nil {
		return ""
	}
	return p.code.Kernel().Exports[export].Role
}

func (p *Plugin) exportFor(role ir.Role) int {
	return slices.IndexFunc(p.code.Kernel().Exports, func(e ir.Export) bool { return e.Role == role })
}

// perform runs the export that has a role, if there is one, under the policy's budget.
func (in *Instance) perform(ctx context.Context, role ir.Role, settings any) (used audit.Usage, err error) {
	export := in.plugin.exportFor(role)
	if export < 0 {
		return used, nil
	}
	var args []any
	if settings != nil {
		args = []any{settings}
	}
	x, err := newDynamicExchange(in.plugin, export, args)
	if err != nil {
		return used, err
	}
	x.Strict, x.argumentName, x.values = true, "settings", nil
	c, err := in.begin(ctx, &Options{Usage: &used}, false)
	if err != nil {
		return used, err
	}
	defer c.End()
	err = c.run(export, x)
	used.Add(c.background)
	if e := in.engine.Load(); e != nil {
		in.serving.Store(e.Waiting())
	}
	return used, err
}

// A dynamicExchange moves the values of one call that has no plan.
type dynamicExchange struct {
	*marshal.Dynamic
	plugin       *Plugin
	export       int
	sig          *ir.Type
	failure      *marshal.ErrorSlot
	args, values []any
	argumentName string // for messages, if it is not empty
	// Results are copied by codecs if there are any, and otherwise by load.
	codecs []*marshal.Codec
	load   func(ir.TypeID, engine.Addr) (any, error)
}

func newDynamicExchange(p *Plugin, export int, args []any) (*dynamicExchange, error) {
	k := p.code.Kernel()
	x := &dynamicExchange{Dynamic: marshal.NewDynamic(k, p.code.Layouts()), plugin: p, export: export, sig: k.Under(p.code.Signature(export)), args: args}
	if len(args) != len(x.sig.Params) {
		return nil, x.withSignature(diag.Errorf(diag.CallArgument, "wrong number of arguments: got %d, want %d", len(args), len(x.sig.Params)))
	}
	values, failure, err := x.Results(x.sig.Results)
	if err != nil {
		return nil, diag.Errorf(diag.KernelValue, "%v", err)
	}
	x.values, x.failure = make([]any, values), failure
	return x, nil
}

// useJSON takes the arguments from JSON, and has the results written as JSON.
func (x *dynamicExchange) useJSON(args []json.RawMessage) (err error) {
	for i, text := range args {
		if x.args[i], err = jsondoc.Parse(text); err != nil {
			return diag.Errorf(diag.CallArgument, "argument %d is not JSON: %v", i+1, err).Fix("a string needs double quotes")
		}
	}
	for i := range x.values {
		if err := x.CheckJSON(x.sig.Results[i], fmt.Sprint("result ", i+1)); err != nil {
			return diag.Errorf(diag.CallSignature, "%v", err)
		}
	}
	x.load = func(id ir.TypeID, addr engine.Addr) (any, error) { return x.AppendJSON(nil, id, addr) }
	return nil
}

// withSignature makes the export's signature the remedy, unless err has one.
func (x *dynamicExchange) withSignature(err *diag.Error) error {
	if k := x.plugin.code.Kernel(); err.Remedy == "" {
		e := &k.Exports[x.export]
		return err.Fix("%s is %s", e.FullName(), marshal.Signature(k, k.Funcs[e.Func].Sig))
	}
	return err
}

func (x *dynamicExchange) linkResults(pointers []any) error {
	if len(pointers) != len(x.values) {
		return x.withSignature(diag.Errorf(diag.CallSignature, "wrong number of results in WithResults: got %d, want %d", len(pointers), len(x.values)))
	}
	x.codecs = make([]*marshal.Codec, len(pointers))
	for i, p := range pointers {
		dst, name := reflect.ValueOf(p), fmt.Sprint("result ", i+1)
		if dst.Kind() != reflect.Pointer || dst.IsNil() {
			return diag.Errorf(diag.CallArgument, "WithResults needs a pointer that is not nil for %s, and has %T", name, p)
		}
		err := marshal.Check(dst.Type().Elem(), name)
		if err == nil {
			x.codecs[i], err = x.Value(x.sig.Results[i], dst.Type().Elem(), name)
		}
		if err != nil {
			return x.withSignature(diag.Errorf(diag.CallSignature, "%v", err))
		}
	}
	return nil
}

func (x *dynamicExchange) Put(run *engine.Run, args engine.Addr) error {
	x.Begin(run, x.plugin.inboundLimit())
	for i, offset := range x.plugin.code.Layouts().Tuple(x.sig.Params).Offsets {
		if err := x.StoreAny(x.sig.Params[i], args+offset, x.args[i], cmp.Or(x.argumentName, fmt.Sprint("argument ", i+1))); err != nil {
			return x.explain(argumentError(err))
		}
	}
	return nil
}

func (x *dynamicExchange) Take(run *engine.Run, results engine.Addr) (err error) {
	x.Begin(run, x.plugin.maxResults)
	if x.failure != nil && x.failure.Failed(run.Heap(), results) {
		return returnedError(&x.Copier, x.failure, results)
	}
	offsets := x.plugin.code.Layouts().Tuple(x.sig.Results).Offsets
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

// explain adds the signature to a mistake in an argument that a caller wrote.
func (x *dynamicExchange) explain(err *diag.Error) error {
	if x.argumentName != "" {
		return err
	}
	return x.withSignature(err)
}
