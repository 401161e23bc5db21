package cordon_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/testdata/api"
)

func mirror() cordon.Binding {
	return cordon.Binding{
		ID: "host.api.Mirror.Reflect", Capability: "test.mirror", Effects: cordon.Allocates,
		Func: func(e api.Everything, rest ...string) (api.Everything, []string) { return e, rest },
	}
}

// fill sets v to a random value, in which a slice, map or pointer may be nil.
func fill(t *rapid.T, v reflect.Value, depth int) {
	length := func() int { return rapid.IntRange(-1, max(4-depth, 0)).Draw(t, "length") }
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		zone := rapid.SampledFrom([]*time.Location{time.UTC, time.FixedZone("IST", 19800), time.FixedZone("", -3600)}).Draw(t, "zone")
		v.Set(reflect.ValueOf(time.Unix(rapid.Int64Range(-6e10, 2e11).Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nano")).In(zone)))
	case kind == reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "bool"))
	case v.CanInt():
		v.SetInt(rapid.Int64().Draw(t, "int"))
	case v.CanUint():
		v.SetUint(rapid.Uint64().Draw(t, "uint"))
	case v.CanFloat():
		v.SetFloat(rapid.Float64().Draw(t, "float"))
	case v.CanComplex():
		v.SetComplex(complex(rapid.Float64().Draw(t, "real"), rapid.Float64().Draw(t, "imag")))
	case kind == reflect.String:
		v.SetString(rapid.String().Draw(t, "string"))
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field, depth)
		}
	case kind == reflect.Pointer && depth < 5 && length() >= 0:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), depth+1)
	case kind == reflect.Slice || kind == reflect.Array:
		if n := length(); kind == reflect.Slice && n >= 0 {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for i := range v.Len() {
			fill(t, v.Index(i), depth+1)
		}
	case kind == reflect.Map:
		n := length()
		if n >= 0 {
			v.Set(reflect.MakeMap(v.Type()))
		}
		for range n {
			key, elem := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(t, key, depth+1)
			fill(t, elem, depth+1)
			v.SetMapIndex(key, elem)
		}
	}
}

func drawEverything(t *rapid.T) (e api.Everything) {
	fill(t, reflect.ValueOf(&e).Elem(), 0)
	return e
}

func same(t *rapid.T, got, want any, err error) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("error %v\ngot  %#v\nwant %#v", err, got, want)
	}
}

func TestEveryTypeCrossesBothWays(t *testing.T) {
	type both struct {
		e    api.Everything
		rest []string
	}
	type digest struct {
		sum  int64
		text string
	}
	host := newHost(t, cordon.WithBindings(mirror()))
	for name, opts := range map[string]engine.Options{"usual": {}, "collect always": {CollectAlways: true}} {
		t.Run(name, func(t *testing.T) {
			plugin, err := host.Load(t.Context(), built("echo"), grantAll.WithFuel(1e12), cordon.LoadOption(sandbox.WithEngineOptions(opts)))
			check(t, err)
			in := instantiate(t, plugin)
			relay, err := cordon.Lookup[both, both](in, "Relay")
			check(t, err)
			sum, err := cordon.Lookup[struct{ e api.Everything }, digest](in, "Digest")
			check(t, err)
			rapid.Check(t, func(t *rapid.T) {
				args := both{drawEverything(t), []string{"", "not UTF-8: \xff\x00"}}
				got, err := relay.Call(t.Context(), args)
				same(t, got, args, err)

				e := args.e
				want := digest{int64(e.Int8) + int64(e.Uint16) + e.Int64 + int64(e.Grid[1][2]) + int64(e.ID[15]) + e.When.UnixNano(), strings.Join(e.Words, "")}
				for _, p := range e.Points {
					want.sum += int64(p.X) * p.Y
				}
				for word, n := range e.Counts {
					want.sum += int64(len(word) * n)
				}
				read, err := sum.Call(t.Context(), struct{ e api.Everything }{e})
				same(t, read, want, err)
			})
		})
	}
}

// What a dynamic call gives, in either form, is an argument that stands for the same value.
func TestDynamicFormsRoundTrip(t *testing.T) {
	in := start(t, "echo", grantAll, cordon.WithBindings(mirror()))
	rapid.Check(t, func(t *rapid.T) {
		e := drawEverything(t)
		e.ByPoint, e.ByID = nil, nil // such keys have no form in a map[any]any
		if e.Twice != nil && *e.Twice == nil {
			e.Twice = nil // both are nil
		}
		loose, err := in.Call(t.Context(), "Echo", e)
		same(t, nil, nil, err)
		var got api.Everything
		_, err = in.Call(t.Context(), "Echo", loose[0], cordon.WithResults(&got))
		same(t, got, e, err)
	})
}

func TestJSONAgreesWithPackageJSON(t *testing.T) {
	type Extra struct{ Rank, Size uint8 }
	type Base struct {
		ID int `json:"id"`
	}
	type document struct {
		Base
		Title string `json:"title"`
		*Extra
		Note    string         `json:"note,omitempty"`
		Hidden  int            `json:"-"`
		Data    []byte         `json:"data"`
		Scores  map[int]string `json:"scores"`
		Parent  *document      `json:"parent,omitempty"`
		At      time.Time      `json:"at"`
		Timeout time.Duration
		Pair    [2]float64
	}
	in := start(t, "echo", grantAll, cordon.WithBindings(mirror()))
	rapid.Check(t, func(t *rapid.T) {
		var d document
		fill(t, reflect.ValueOf(&d).Elem(), 0)
		var text strings.Builder
		enc := json.NewEncoder(&text)
		enc.SetEscapeHTML(false)
		same(t, nil, nil, enc.Encode(d))
		results, err := in.CallJSON(t.Context(), "Doc", []json.RawMessage{[]byte(text.String())})
		same(t, fmt.Sprintf("%s", results), "["+strings.TrimSpace(text.String())+"]", err)
	})
}

func TestJSONArguments(t *testing.T) {
	in := start(t, "echo", grantAll, cordon.WithBindings(mirror()))
	callJSON := func(name string, args ...string) (string, error) {
		var raw []json.RawMessage
		for _, arg := range args {
			raw = append(raw, []byte(arg))
		}
		results, err := in.CallJSON(t.Context(), name, raw)
		return fmt.Sprintf("%s", results), err
	}
	for _, test := range []struct{ want, name, args string }{
		{`[-128 18446744073709551615 0.1]`, "Numbers", `-128 18446744073709551615 0.1`},
		{`[100 1000 "NaN"]`, "Numbers", `1e2 1000.0 "NaN"`},
		{`"Timeout":1500000000`, "Doc", `{"timeout":"1.5s"}`},
		{`"Complex64":"(1+2i)"`, "Echo", `{"Complex64":"1+2i"}`},
		{`"ByPoint":{"{\"X\":1,\"Y\":0}":null}`, "Echo", `{"ByPoint":{"{\"X\":1}":null}}`},
		{`[null]`, "Tree", `null`},
	} {
		if got, err := callJSON(test.name, strings.Fields(test.args)...); err != nil || !strings.Contains(got, test.want) {
			t.Errorf("%s %s: got %s and %v, want %s", test.name, test.args, got, err, test.want)
		}
	}
	for _, test := range []struct{ want, name, args string }{
		{"got 1, want 3; Numbers is func(int8, uint64, float32) (int8, uint64, float32)", "Numbers", `1`},
		{"argument 1 must be int8, not 128", "Numbers", `128 0 0`},
		{"argument 2 must be uint64, not -1", "Numbers", `0 -1 0`},
		{"argument 1 must be int8, not 1.5", "Numbers", `1.5 0 0`},
		{"argument 3 must be float32, not 1e99", "Numbers", `0 0 1e99`},
		{`not the string "1"`, "Numbers", `"1" 0 0`},
		{"not null", "Numbers", `null 0 0`},
		{"argument 1 is not JSON", "Doc", `Vienna`},
		{`argument 1.parent has the field "titel"`, "Doc", `{"parent":{"titel":""}}`},
		{"argument 1.Pair must be [2]float64, not a list of 1", "Doc", `{"Pair":[1]}`},
		{"argument 1.scores[key] must be int", "Doc", `{"scores":{"x":""}}`},
		{"argument 1.scores[7] must be string, not true", "Doc", `{"scores":{"7":true}}`},
		{"argument 1.at must be time.Time", "Doc", `{"at":"yesterday"}`},
	} {
		_, err := callJSON(test.name, strings.Fields(test.args)...)
		wantError(t, err, cordon.ErrCallArgument, test.want)
	}
	check(t, in.Err())
}

func TestDynamicArguments(t *testing.T) {
	in := start(t, "echo", grantAll, cordon.WithBindings(mirror()))
	equal(t, fmt.Sprintf("%#v", call(t, in, "Numbers", -1, 2.0, 3)), "[]interface {}{-1, 0x2, 3}")
	wantError(t, failure(t, in, "Numbers", 300, 0, 0), cordon.ErrCallArgument, "must be int8, not 300")
	wantError(t, failure(t, in, "Numbers", "1", 0, 0), cordon.ErrCallArgument, "argument 1 is int8 in the plugin and string in the host")
	wantError(t, failure(t, in, "Numbers", nil, 0, 0), cordon.ErrCallArgument, "not nil")
	wantError(t, failure(t, in, "Tree", func() {}), cordon.ErrCallArgument, "argument 1 has type func()")
	wantError(t, failure(t, in, "Tree", nil, cordon.WithResults(new(int))), cordon.ErrCallSignature, "result 1")
	wantError(t, failure(t, in, "Tree", nil, cordon.WithResults()), cordon.ErrCallSignature, "got 0, want 1")
	wantError(t, failure(t, in, "Tree", nil, cordon.WithResults(1)), cordon.ErrCallArgument, "needs a pointer")
	wantError(t, failure(t, in, "Echo", api.Everything{ByPoint: map[api.Point]*api.Point{}}), cordon.ErrKernelValue, "needs a Go type")
}

func TestNaNsHaveOneForm(t *testing.T) {
	in := start(t, "echo", grantAll, cordon.WithBindings(mirror()))
	odd := math.Float32frombits(0xffc12345)
	var got api.Everything
	call(t, in, "Echo", api.Everything{Scalars: api.Scalars{Float64: float64(odd)}, Floats: []float32{odd}}, cordon.WithResults(&got))
	equal(t, math.Float64bits(got.Float64), math.Float64bits(math.NaN()))
	equal(t, math.Float32bits(got.Floats[0]), math.Float32bits(float32(math.NaN())))
}

func TestHostMapOrderIsInvisible(t *testing.T) {
	plugin := load(t, built("echo"), grantAll, cordon.WithBindings(mirror()))
	table := map[int]bool{}
	for i := range 100 {
		table[i*7919] = true
	}
	runs := map[string]bool{}
	for range 5 {
		var u cordon.Usage
		keys := call(t, instantiate(t, plugin), "Order", maps.Clone(table), cordon.WithUsage(&u))
		runs[fmt.Sprint(keys, u)] = true
	}
	equal(t, len(runs), 1)
}

func TestCopyingIsCharged(t *testing.T) {
	in := start(t, "echo", grantAll, cordon.WithBindings(mirror()))
	for _, e := range []api.Everything{{Bytes: make([]byte, 8<<20)}, {Words: slices.Repeat([]string{""}, 100_000)}} {
		var u cordon.Usage
		call(t, in, "Digest", e, cordon.WithUsage(&u))
		if u.Fuel < 100_000 {
			t.Errorf("copying took %d fuel", u.Fuel)
		}
	}
}

func TestCyclicAndDeepValues(t *testing.T) {
	cycle := &api.Tree{}
	cycle.Next = cycle
	chain := func(n int) (t *api.Tree) {
		for range n {
			t = &api.Tree{Next: t}
		}
		return t
	}
	loop := []any{nil}
	loop[0] = map[string]any{"Children": loop}

	in := start(t, "echo", grantAll, cordon.WithBindings(mirror()))
	for _, arg := range []any{cycle, chain(1001), loop[0]} {
		wantError(t, failure(t, in, "Tree", arg), cordon.ErrCallArgument, "cyclic, or nested more than 1000 deep")
	}
	var got *api.Tree
	call(t, in, "Tree", chain(1000), cordon.WithResults(&got))
	equal(t, reflect.DeepEqual(got, chain(1000)), true)

	in = start(t, "compute", grantAll)
	wantError(t, failure(t, in, "Cycle"), cordon.ErrKernelValue, "cyclic")
	wantError(t, failure(t, in, "Cycle", cordon.WithResults(&got)), cordon.ErrKernelValue, "cyclic")
	_, err := in.CallJSON(t.Context(), "Cycle", nil)
	wantError(t, err, cordon.ErrKernelValue, "cyclic")

	s := newStore()
	s.tree.Func = func(*api.Tree) *api.Tree { return cycle }
	plugin := load(t, built("client"), grantAll, s.option())
	wantError(t, failure(t, instantiate(t, plugin), "Grow", true), cordon.ErrKernelValue, "an argument of binding", "cyclic")
	wantError(t, failure(t, instantiate(t, plugin), "Grow", false), cordon.ErrBindingFailed, "a result of binding", "cyclic")
}

func TestAliasesCountEachTime(t *testing.T) {
	plugin := load(t, built("compute"), grantAll.WithMaxResultSize(1<<20))
	var got *api.Tree
	wantError(t, failure(t, instantiate(t, plugin), "Shared", 60, cordon.WithResults(&got)), cordon.ErrLimitOutput, "1MiB")
	_, err := instantiate(t, plugin).CallJSON(t.Context(), "Shared", []json.RawMessage{[]byte("60")})
	wantError(t, err, cordon.ErrLimitOutput)
}

func TestForgedValuesAndTypes(t *testing.T) {
	in := instantiate(t, load(t, assembled(t, `
		package wire "cordon/wire"
		type wire.Map struct{ Keys []int; Values []int }
		type wire.Time struct{ Unix int64; Nano int64; Offset int64; Zone string }
		func Lopsided(keys []int, values []int) wire.Map {
			m wire.Map = compose keys values
			return m
		}
		func Zone(n int64, name string) wire.Time {
			t wire.Time = compose n n n name
			return t
		}
		func Empties(n int) []struct{} {
			s []struct{} = makeslice n n
			return s
		}
		export Lopsided = Lopsided
		export Zone = Zone
		export Empties = Empties`), cordon.Policy{}))
	wantError(t, failure(t, in, "Lopsided", []int{1, 2}, []int{1}), cordon.ErrKernelValue, "malformed")
	wantError(t, failure(t, in, "Lopsided", nil, []int{1}, cordon.WithResults(new(map[int]int))), cordon.ErrKernelValue, "malformed")
	wantError(t, failure(t, in, "Zone", math.MinInt64, ""), cordon.ErrKernelValue, "malformed")
	wantError(t, failure(t, in, "Empties", 1<<30), cordon.ErrLimitOutput)
}

func TestLinkingIsBounded(t *testing.T) {
	var text strings.Builder
	const n = 5000
	for i := range n {
		fmt.Fprintf(&text, "type T%d struct{ Next *T%d; Children []T%d }\n", i, (i+1)%n, (i+2)%n)
	}
	text.WriteString("func F(t T0) {\n}\nexport F = F")
	in := instantiate(t, load(t, assembled(t, text.String()), cordon.Policy{}))
	_, err := cordon.Lookup[struct{ t api.Tree }, struct{}](in, "F")
	wantError(t, err, cordon.ErrCallSignature, "too deeply nested")
}
