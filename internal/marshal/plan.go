package marshal

import (
	"errors"
	"fmt"
	"slices"

	"reflect"

	"github.com/cordon/cordon/internal/ir"
)

// A Plan says how the values of one function cross.
type Plan struct {
	Args, Results *Codec
	First         *Codec     // of the first parameter by itself, if there is one
	Failure       *ErrorSlot // nil if the plugin's side has no error
}

// Plan links a signature to the fields of a Go frame, leaving the error aside.
func (l *Linker) Plan(sig *ir.Type, params, results []reflect.StructField) (_ *Plan, err error) {
	p := &Plan{}
	var values int
	if values, p.Failure, err = l.Results(sig.Results); err != nil {
		return nil, err
	}
	if len(sig.Params) != len(params) {
		return nil, fmt.Errorf("the number of parameters is %d in the plugin and %d in the host", len(sig.Params), len(params))
	}
	if values != len(results) {
		return nil, fmt.Errorf("the number of results, apart from an error, is %d in the plugin and %d in the host", values, len(results))
	}
	if p.Args, err = l.Tuple(sig.Params, params, "parameter"); err != nil {
		return nil, err
	}
	if len(params) > 0 {
		p.First = l.codecs[pair{sig.Params[0], params[0].Type}]
	}
	p.Results, err = l.Tuple(sig.Results, results, "result")
	return p, err
}

// FrameFields returns the fields of the structs that stand for a function's parameters and results.
func FrameFields(in, out reflect.Type) (params, results []reflect.StructField, err error) {
	if in.Kind() != reflect.Struct || out.Kind() != reflect.Struct {
		return nil, nil, errors.New("the types In and Out must be structs, with a field for each parameter and each result")
	}
	return slices.Collect(in.Fields()), slices.Collect(out.Fields()), nil
}

// CheckFrame refuses parameters and results whose types cannot cross.
func CheckFrame(params, results []reflect.StructField) error {
	for i, f := range params {
		if err := Check(f.Type, fmt.Sprint("parameter ", i+1)); err != nil {
			return err
		}
	}
	for i, f := range results {
		if err := Check(f.Type, fmt.Sprint("result ", i+1)); err != nil {
			return err
		}
	}
	return nil
}
