package cordon_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/testdata/api"
)

// A typed call with no options takes a shorter way, which these compare with the usual one.

// A twin is an export on two instances. The second's calls have an option.
type twin[In, Out any] [2]*cordon.Func[In, Out]

func twinOf[In, Out any](t *testing.T, instances [2]*cordon.Instance, name string) (f twin[In, Out]) {
	for i, in := range instances {
		var err error
		f[i], err = cordon.Lookup[In, Out](in, name)
		check(t, err)
	}
	return f
}

func (f twin[In, Out]) call(t *testing.T, args In) (used cordon.Usage) {
	t.Helper()
	got, want := fmt.Sprintln(f[0].Call(t.Context(), args)), fmt.Sprintln(f[1].Call(t.Context(), args, cordon.WithUsage(&used)))
	if got != want {
		t.Fatalf("%v: got %s, want %s", args, got, want)
	}
	return used
}

func twins(t *testing.T, name string, policy cordon.Policy, opts ...cordon.HostOption) [2]*cordon.Instance {
	plugin := load(t, built(name), policy, opts...)
	return [2]*cordon.Instance{instantiate(t, plugin), instantiate(t, plugin)}
}

type number struct{ N int }

func TestShortCallsLeaveTheSameHeap(t *testing.T) {
	both := twins(t, "compute", roomy)
	filter := twinOf[struct{ api.Event }, struct{ Kept bool }](t, both, "Filter")
	fail := twinOf[struct{ Code, Message string }, number](t, both, "Fail")
	bytes := twinOf[number, struct{ B []byte }](t, both, "Bytes")
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string { return strings.Repeat("hit", 400)[:random.IntN(1+[]int{3, 40, 1200}[random.IntN(3)])] }
	for round := range 40 {
		for range 200 {
			filter.call(t, struct{ api.Event }{api.Event{Name: text(), Damage: 20}})
			fail.call(t, struct{ Code, Message string }{text(), text()})
			bytes.call(t, number{random.IntN(9)})
		}
		// What an allocation pays the collector depends on all that came before.
		var used [2]cordon.Usage
		for i, in := range both {
			call(t, in, "Allocate", 3, false, cordon.WithUsage(&used[i]))
		}
		if used[0] != used[1] {
			t.Fatalf("round %d: used %+v, want %+v", round, used[0], used[1])
		}
	}
}

func TestShortCallsCarryEveryNumber(t *testing.T) {
	type numbers struct {
		A int8
		B uint64
		C float32
	}
	f := twinOf[numbers, numbers](t, twins(t, "echo", roomy, cordon.WithBindings(mirror())), "Numbers")
	for _, n := range []numbers{{}, {-128, math.MaxUint64, -1.5}, {127, 1 << 32, float32(math.Inf(1))}} {
		f.call(t, n)
	}
	got, err := f[0].Call(t.Context(), numbers{C: math.Float32frombits(0xffc01234)})
	check(t, err)
	equal(t, math.Float32bits(got.C), math.Float32bits(float32(math.NaN())))
}

func TestShortCallsMeetTheSameLimits(t *testing.T) {
	type sizes struct {
		Key   string
		Times int
	}
	// The first call of each instance compiles and finds a buffer, so it is never short.
	run := func(policy cordon.Policy) (cordon.Usage, error) {
		both := twins(t, "client", policy, newStore().option())
		f := twinOf[sizes, number](t, both, "Sizes")
		f.call(t, sizes{"k", 0})
		return f.call(t, sizes{strings.Repeat("k", 100), 50}), both[0].Err()
	}
	used, err := run(roomy)
	check(t, err)
	_, err = run(roomy.WithFuel(used.Fuel).WithMaxHostCalls(50))
	check(t, err)
	_, err = run(roomy.WithFuel(used.Fuel - 1))
	wantError(t, err, cordon.ErrLimitFuel)
	_, err = run(roomy.WithMaxHostCalls(49))
	wantError(t, err, cordon.ErrLimitHostCalls)
}

func TestShortCallsEndLikeOthers(t *testing.T) {
	both := twins(t, "compute", roomy)
	square := twinOf[number, number](t, both, "Square")
	square.call(t, number{3})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := square[0].Call(ctx, number{3})
	wantError(t, err, cordon.ErrCallCanceled)
	square.call(t, number{4})
	square.call(t, number{-1})
	wantError(t, both[0].Err(), cordon.ErrKernelPanic)
	square.call(t, number{3})

	both = twins(t, "compute", roomy)
	square = twinOf[number, number](t, both, "Square")
	square.call(t, number{3})
	check(t, both[0].Close())
	_, err = square[0].Call(t.Context(), number{3})
	wantError(t, err, cordon.ErrCallClosed)
}

func TestShortCallsLeaveWorkToTheBackground(t *testing.T) {
	both := twins(t, "async", roomy, remote(func(_ context.Context, n int) (int, error) { return 2 * n, nil }))
	begin, collect := twinOf[number, struct{}](t, both, "Begin"), twinOf[struct{}, number](t, both, "Collect")
	many := twinOf[number, number](t, both, "Many")
	for n := range 50 {
		begin.call(t, number{n})
		many.call(t, number{n % 5})
		collect.call(t, struct{}{})
	}
	check(t, both[0].Err())
}
