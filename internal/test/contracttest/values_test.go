package contracttest

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/test/contracttest/plugin"
	"github.com/cordon/cordon/internal/test/contracttest/zoo"
)

// fill sets v at random. References are nil, empty or full, and end when depth does.
func fill(r *rand.Rand, v reflect.Value, depth int) {
	t := v.Type()
	number := func() float64 { return []float64{0, math.Inf(-1), r.NormFloat64(), 1e30 * r.Float64()}[r.IntN(4)] }
	switch {
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		zones := []*time.Location{time.UTC, time.FixedZone("CEST", 7200), time.FixedZone("", -12600), time.FixedZone("", 0)}
		instants := []time.Time{{}, time.Unix(0, 0), time.Unix(r.Int64N(1<<40)-1<<39, r.Int64N(1e9))}
		v.Set(reflect.ValueOf(instants[r.IntN(3)].In(zones[r.IntN(4)])).Convert(t))
		if r.IntN(4) == 0 {
			v.SetZero()
		}
	case v.CanInt():
		v.SetInt(int64(r.Uint64()))
	case v.CanUint():
		v.SetUint(r.Uint64())
	case v.CanFloat():
		v.SetFloat(number())
	case v.CanComplex():
		v.SetComplex(complex(number(), number()))
	case t.Kind() == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case t.Kind() == reflect.String:
		v.SetString([]string{"", "a", "Wien", "\xff\x00", "日本"}[r.IntN(5)])
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			fill(r, v.Field(i), depth)
		}
	case t.Kind() == reflect.Array:
		for i := range t.Len() {
			fill(r, v.Index(i), depth)
		}
	case depth == 0 || r.IntN(5) == 0:
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		fill(r, v.Elem(), depth-1)
	case t.Kind() == reflect.Slice:
		n := r.IntN(4)
		v.Set(reflect.MakeSlice(t, n, n))
		for i := range n {
			fill(r, v.Index(i), depth-1)
		}
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range r.IntN(4) {
			key, elem := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			fill(r, key, depth-1)
			fill(r, elem, depth-1)
			v.SetMapIndex(key, elem)
		}
	}
}

func TestEveryTypeCrossesBothWays(t *testing.T) {
	t.Run("plain", func(t *testing.T) { relayRandomValues(t, engine.Options{}, 300) })
	t.Run("collecting always", func(t *testing.T) { relayRandomValues(t, engine.Options{CollectAlways: true}, 15) })
}

func relayRandomValues(t *testing.T, opts engine.Options, seeds uint64) {
	host := &fakeHost{}
	keeper := newKeeper(t, must(newHost(t, zoo.HostBindings(host)).Load(t.Context(), must(keeperPackage())(t), everything, cordon.LoadOption(sandbox.WithEngineOptions(opts))))(t))
	for seed := range seeds {
		var v zoo.All
		fill(rand.New(rand.NewPCG(seed, 0)), reflect.ValueOf(&v).Elem(), int(seed%5))
		back, err := keeper.Relay(t.Context(), v)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for who, got := range map[string]zoo.All{"the binding": host.echoed, "the caller": back} {
			for field, want := range reflect.ValueOf(v).Fields() {
				if got := reflect.ValueOf(got).FieldByIndex(field.Index); !reflect.DeepEqual(got.Interface(), want.Interface()) {
					t.Fatalf("seed %d: %s got %s = %#v, want %#v", seed, who, field.Name, got, want)
				}
			}
		}
		if got, want := must(keeper.Digest(t.Context(), v))(t), new(plugin.Keeper).Digest(v); got != want {
			t.Fatalf("seed %d: the sandbox sees %x and native Go %x", seed, got, want)
		}
	}
}

func TestDeepValues(t *testing.T) {
	keeper := newKeeper(t, loadKeeper(t, &fakeHost{}))
	var v zoo.All
	for range 900 {
		v.Node, v.Chain, v.Tree = &zoo.Node{Next: v.Node}, &zoo.Chain{Next: v.Chain}, zoo.Tree{"": v.Tree}
	}
	if back := must(keeper.Relay(t.Context(), v))(t); !reflect.DeepEqual(back, v) {
		t.Error("a value 900 levels deep came back changed")
	}
}

func TestCyclicValues(t *testing.T) {
	plugin := loadKeeper(t, &fakeHost{})
	for _, kind := range []string{"result", "pointer", "branches", "map", "slice", "plain"} {
		if _, err := newKeeper(t, plugin).Cycle(t.Context(), kind); !errors.Is(err, cordon.ErrKernelValue) {
			t.Errorf("%s: got %v, want kernel.value", kind, err)
		}
	}
}
