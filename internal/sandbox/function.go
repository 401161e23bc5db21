package sandbox

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cordon/cordon/internal/marshal"
)

var (
	contextType = reflect.TypeFor[context.Context]()
	errorType   = reflect.TypeFor[error]()
)

// A DirectFunc is a value for [Binding.Func] that is called without reflection.
type DirectFunc struct {
	in, out  reflect.Type
	newFrame func() *frame
}

// Direct adapts a function whose structs stand for the parameters and the results.
func Direct[In, Out any](fn func(In) Out) DirectFunc {
	if fn == nil {
		return DirectFunc{}
	}
	type values struct {
		in  In
		out Out
	}
	return DirectFunc{reflect.TypeFor[In](), reflect.TypeFor[Out](), func() *frame {
		v := new(values)
		return &frame{
			in: unsafe.Pointer(&v.in), out: unsafe.Pointer(&v.out),
			call:  func() { v.out = fn(v.in) },
			reset: func() { *v = values{} },
		}
	}}
}

// A frame holds the values of one call of a binding at a time.
type frame struct {
	in, out     unsafe.Pointer
	call, reset func()
}

// reflected adapts a Go function by making up its In and Out.
func reflected(fn reflect.Value) DirectFunc {
	structOf := func(types []reflect.Type) reflect.Type {
		fields := make([]reflect.StructField, len(types))
		for i, t := range types {
			fields[i] = reflect.StructField{Name: fmt.Sprint("V", i), Type: t}
		}
		return reflect.StructOf(fields)
	}
	inType, outType := structOf(slices.Collect(fn.Type().Ins())), structOf(slices.Collect(fn.Type().Outs()))
	call := fn.Call
	if fn.Type().IsVariadic() {
		call = fn.CallSlice
	}
	return DirectFunc{inType, outType, func() *frame {
		in, out := reflect.New(inType).Elem(), reflect.New(outType).Elem()
		args := make([]reflect.Value, in.NumField())
		for i := range args {
			args[i] = in.Field(i)
		}
		return &frame{
			in: in.Addr().UnsafePointer(), out: out.Addr().UnsafePointer(),
			call: func() {
				for i, result := range call(args) {
					out.Field(i).Set(result)
				}
			},
			reset: func() { in.SetZero(); out.SetZero() },
		}
	}}
}

// A function is a binding's Func, taken apart.
type function struct {
	newFrame             func() *frame
	params, results      []reflect.StructField // those that cross
	hasContext, hasError bool
	errorOffset          uintptr
}

func newFunction(v any) (*function, error) {
	if _, raw := v.(RawFunc); raw {
		return new(function), nil
	}
	d, _ := v.(DirectFunc)
	if ask, ok := v.(AskFunc); ok {
		d = DirectFunc{ask.in, ask.out, func() *frame { return ask.newQuestion().frame() }}
	}
	if fn := reflect.ValueOf(v); fn.Kind() == reflect.Func && !fn.IsNil() {
		d = reflected(fn)
	}
	if d.newFrame == nil {
		return nil, fmt.Errorf("its Func must be a function that is not nil, and is %T", v)
	}
	params, results, err := marshal.FrameFields(d.in, d.out)
	if err != nil {
		return nil, err
	}
	fn := &function{newFrame: d.newFrame, params: params, results: results}
	if len(params) > 0 && params[0].Type == contextType {
		fn.hasContext, fn.params = true, params[1:]
	}
	if last := len(results) - 1; last >= 0 && results[last].Type == errorType {
		fn.hasError, fn.errorOffset, fn.results = true, results[last].Offset, results[:last]
	}
	return fn, marshal.CheckFrame(fn.params, fn.results)
}
