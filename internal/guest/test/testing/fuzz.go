package testing

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/cordon/cordon/internal/guest/test/harness"
)

// An F is the argument of a fuzz target, which runs only on its seeds.
type F struct {
	common
	added, files []harness.Seed
	fuzzed       bool
}

// Add adds a seed.
func (f *F) Add(args ...any) {
	for _, arg := range args {
		if !fuzzable(arg) {
			panic("testing: unsupported type to Add " + reflect.TypeOf(arg).String())
		}
	}
	f.added = append(f.added, harness.Seed{Name: "seed#" + strconv.Itoa(len(f.added)), Values: slices.Clone(args)})
}

func fuzzable(v any) bool {
	switch v.(type) {
	case []byte, string, bool, float32, float64, int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64:
		return true
	}
	return false
}

// Fuzz runs ff, a function of a *T and a seed's values, as a subtest for each seed.
func (f *F) Fuzz(ff any) {
	if f.fuzzed {
		panic("testing: F.Fuzz called more than once")
	}
	f.fuzzed = true
	if f.failed {
		return
	}
	fn := reflect.ValueOf(ff)
	params := fuzzedTypes(fn)
	seeds := slices.Concat(f.added, f.files)
	for _, seed := range seeds {
		var types []reflect.Type
		for _, v := range seed.Values {
			types = append(types, reflect.TypeOf(v))
		}
		if len(types) != len(params) {
			f.Fatalf("wrong number of values in corpus entry: %d, want %d", len(types), len(params))
		} else if !slices.Equal(types, params) {
			f.Fatalf("mismatched types in corpus entry: %v, want %v", types, params)
		}
	}
	for _, seed := range seeds {
		f.runTest(seed.Name, func(t *T) {
			args := []reflect.Value{reflect.ValueOf(t)}
			for _, v := range seed.Values {
				args = append(args, reflect.ValueOf(v))
			}
			fn.Call(args)
		})
	}
}

// fuzzedTypes returns those of fn's parameters after the first.
func fuzzedTypes(fn reflect.Value) []reflect.Type {
	if fn.Kind() != reflect.Func {
		panic("testing: F.Fuzz must receive a function")
	}
	params := slices.Collect(fn.Type().Ins())
	if len(params) < 2 || params[0] != reflect.TypeFor[*T]() {
		panic("testing: fuzz target must receive at least two arguments, where the first argument is a *T")
	}
	if fn.Type().NumOut() > 0 {
		panic("testing: fuzz target must not return a value")
	}
	for _, t := range params[1:] {
		if !fuzzable(reflect.Zero(t).Interface()) {
			panic("testing: unsupported type for fuzzing " + t.String())
		}
	}
	return params[1:]
}
