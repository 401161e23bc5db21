package cordon_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/testdata/api"
)

func TestInstancesKeepTheirOwnState(t *testing.T) {
	plugin := load(t, built("compute"), cordon.Policy{})
	var first, second cordon.Usage
	a, b := instantiate(t, plugin, cordon.WithInitUsage(&first)), instantiate(t, plugin, cordon.WithInitUsage(&second))
	if first.Fuel == 0 || second.Fuel != 0 {
		t.Errorf("initialization took %d fuel and then %d, want it to run only once", first.Fuel, second.Fuel)
	}
	call(t, a, "Count")
	equal[any](t, call(t, a, "Count")[0], 2)
	equal[any](t, call(t, b, "Count")[0], 1)
	equal[any](t, call(t, instantiate(t, plugin), "Count")[0], 1)
	equal[any](t, call(t, b, "Square", 999)[0], 999*999)
}

func TestInitializationThatCallsTheHostRunsEachTime(t *testing.T) {
	calls, b := 0, oneBinding()
	b.Func = func() {
		if calls++; calls == 3 {
			panic("boom")
		}
	}
	plugin := load(t, assembled(t, oneExtern+"\ninit F"), grantAll, cordon.WithBindings(b))
	equal(t, calls, 0)
	instantiate(t, plugin)
	instantiate(t, plugin)
	_, err := plugin.NewInstance(t.Context())
	wantError(t, err, cordon.ErrBindingPanic)
}

func TestLimitsFinishTheInstance(t *testing.T) {
	var p cordon.Policy
	host := newHost(t, newStore().option())
	for _, test := range []struct {
		code   cordon.Code
		policy cordon.Policy
		plugin string
		export string
		fits   []any
		over   []any
	}{
		{cordon.ErrLimitFuel, p.WithFuel(1e6), "compute", "Fib", []any{10}, []any{40}},
		{cordon.ErrLimitTime, p.WithFuel(1e18).WithWallTime(200 * time.Millisecond), "compute", "Fib", []any{10}, []any{90}},
		{cordon.ErrLimitMemory, p.WithMemory(4 << 20), "compute", "Allocate", []any{1000, false}, []any{100, true}},
		{cordon.ErrLimitMemory, p.WithMaxAllocated(1 << 20), "compute", "Allocate", []any{10, false}, []any{20, false}},
		{cordon.ErrLimitStack, p.WithMaxCallDepth(1000), "compute", "Recurse", []any{400}, []any{2000}},
		{cordon.ErrLimitStack, p.WithMemory(256 << 20), "compute", "Recurse", []any{100_000}, []any{-1}},
		{cordon.ErrLimitGoroutines, p.WithMaxGoroutines(5), "parker", "Park", []any{5}, []any{1}},
		{cordon.ErrLimitOutput, grantAll.WithMaxArgumentSize(100), "client", "Get", []any{"k"}, []any{strings.Repeat("k", 101)}},
		{cordon.ErrLimitHostCalls, grantAll.WithMaxHostCalls(3), "client", "Sizes", []any{"k", 3}, []any{"k", 4}},
		{cordon.ErrLimitHostCalls, grantAll.WithMaxHostCalls(0), "client", "Sizes", []any{"k", 0}, []any{"k", 1}},
	} {
		t.Run(string(test.code)+"/"+test.export, func(t *testing.T) {
			plugin, err := host.Load(t.Context(), built(test.plugin), test.policy)
			check(t, err)
			in := instantiate(t, plugin)
			call(t, in, test.export, test.fits...)
			wantError(t, failure(t, in, test.export, test.over...), test.code)
			wantError(t, in.Err(), test.code)
			wantError(t, failure(t, in, test.export, test.fits...), cordon.ErrCallFinished, string(test.code))
			call(t, instantiate(t, plugin), test.export, test.fits...)
		})
	}
}

func TestBudgetAndUsage(t *testing.T) {
	in := start(t, "compute", cordon.NewPolicy().WithFuel(200_000))
	var u, again cordon.Usage
	call(t, in, "Fib", 25, cordon.WithBudget(cordon.Budget{Fuel: 1e9}), cordon.WithUsage(&u))
	if u.Fuel <= 200_000 || u.Memory == 0 {
		t.Fatalf("the call used %+v", u)
	}
	call(t, in, "Fib", 25, cordon.WithBudget(cordon.Budget{Fuel: u.Fuel}), cordon.WithUsage(&again))
	equal(t, again, u)
	wantError(t, failure(t, in, "Fib", 1, cordon.WithBudget(cordon.Budget{Fuel: -1})), cordon.ErrCallArgument)
	wantError(t, failure(t, in, "Fib", 25, cordon.WithUsage(&u)), cordon.ErrLimitFuel)
	equal(t, u.Fuel, 200_000)
}

func TestReturnedErrorAndPanic(t *testing.T) {
	in := start(t, "compute", cordon.Policy{})
	err := failure(t, in, "Fail", "limit.fuel", "a\nb")
	wantError(t, err, cordon.ErrKernelError, `a\nb`)
	equal(t, errors.Is(err, cordon.ErrLimitFuel), false)
	returned, _ := errors.AsType[*cordon.PluginError](err)
	equal(t, *returned, cordon.PluginError{Code: "limit.fuel", Message: "a\nb"})
	check(t, in.Err())

	err = failure(t, in, "Panic", "boom")
	wantError(t, err, cordon.ErrKernelPanic, "boom", "compute.go:")
	if e, _ := errors.AsType[*cordon.Error](err); !strings.HasSuffix(e.Stack[0].Function, "compute.Panic") {
		t.Errorf("the stack is %+v", e.Stack)
	}
	wantError(t, in.Err(), cordon.ErrKernelPanic)
}

func TestExportNames(t *testing.T) {
	in := start(t, "compute", cordon.Policy{})
	for name, want := range map[string]any{"north.Side": "north", "South.Side": "south", "Only": "only"} {
		equal(t, call(t, in, name)[0], want)
	}
	wantError(t, failure(t, in, "Side"), cordon.ErrCallExport, "one of north.Side, south.Side")
	wantError(t, failure(t, in, "fib"), cordon.ErrCallExport, `"fib"`, "Fib, Filter", "north.Only")
	wantError(t, failure(t, in, "south.Only"), cordon.ErrCallExport)

	side, err := cordon.Lookup[struct{}, struct{ side string }](in.Extension("south"), "Side")
	check(t, err)
	out, err := side.Call(t.Context(), struct{}{})
	check(t, err)
	equal(t, out.side, "south")
	_, err = cordon.Lookup[struct{}, struct{ n int }](in.Extension("south"), "Count")
	wantError(t, err, cordon.ErrCallExport)
}

func TestLookupChecksTypes(t *testing.T) {
	in := start(t, "compute", cordon.Policy{})
	_, err := cordon.Lookup[struct{ n int32 }, struct{ n int }](in, "Fib")
	wantError(t, err, cordon.ErrCallSignature, "parameter 1 is int in the plugin and int32 in the host", "func(int) int")
	_, err = cordon.Lookup[struct{ n int }, struct{}](in, "Fib")
	wantError(t, err, cordon.ErrCallSignature, "number of results")
	_, err = cordon.Lookup[int, int](in, "Fib")
	wantError(t, err, cordon.ErrCallSignature, "must be structs")

	fail, err := cordon.Lookup[struct{ code, message string }, struct{ n int }](in, "Fail")
	check(t, err)
	out, err := fail.Call(t.Context(), struct{ code, message string }{"", "no"})
	wantError(t, err, cordon.ErrKernelError, "no")
	equal(t, out.n, 0)
}

func TestTypedCallDoesNotAllocate(t *testing.T) {
	filter, err := cordon.Lookup[struct{ e api.Event }, struct{ keep bool }](start(t, "compute", cordon.Policy{}), "Filter")
	check(t, err)
	equal(t, testing.AllocsPerRun(1000, func() {
		out, err := filter.Call(t.Context(), struct{ e api.Event }{api.Event{Name: "hit", Damage: 11}})
		if err != nil || !out.keep {
			t.Fatal(out, err)
		}
	}), 0)
}

func TestConcurrentCallersTakeTurns(t *testing.T) {
	in := start(t, "compute", cordon.Policy{})
	count, err := cordon.Lookup[struct{}, struct{ n int }](in, "Count")
	check(t, err)
	var seen sync.Map
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 500 {
				out, err := count.Call(t.Context(), struct{}{})
				if _, twice := seen.LoadOrStore(out.n, true); twice || err != nil {
					t.Errorf("got %d again, or the error %v", out.n, err)
				}
			}
		})
	}
	callers.Wait()
	equal[any](t, call(t, in, "Count")[0], 4001)
}

// gated returns a store whose Get says that it has begun, and waits to be released or for its context.
func gated() (s *store, begun, release chan bool) {
	s, begun, release = newStore(), make(chan bool, 16), make(chan bool)
	s.get.Func = func(ctx context.Context, _ string) (string, error) {
		begun <- true
		select {
		case <-release:
			return "released", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	return s, begun, release
}

func TestCancellationBeforeACallStartsIsHarmless(t *testing.T) {
	s, begun, release := gated()
	in := start(t, "client", grantAll, s.option())
	wait := inBackground(func() error { return failure(t, in, "Get", "k") })
	<-begun
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := in.Call(ctx, "Sizes", "k", 1)
	wantError(t, err, cordon.ErrCallCanceled)
	equal(t, errors.Is(err, context.DeadlineExceeded), true)
	close(release)
	check(t, wait())

	_, err = in.Call(ctx, "Sizes", "k", 1)
	wantError(t, err, cordon.ErrCallCanceled)
	call(t, in, "Sizes", "k", 1)
}

func TestCancellationDuringACall(t *testing.T) {
	for _, detached := range []bool{false, true} {
		s, begun, release := gated()
		var opts []cordon.InstanceOption
		if detached {
			opts = append(opts, cordon.WithDetachedCalls())
		}
		in := instantiate(t, load(t, built("client"), grantAll, s.option()), opts...)
		get, err := cordon.Lookup[struct{ key string }, struct{ value string }](in, "Get")
		check(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		wait := inBackground(func() error { _, err := get.Call(ctx, struct{ key string }{"k"}); return err })
		<-begun
		cancel()
		err = wait()
		wantError(t, err, cordon.ErrCallCanceled)
		equal(t, errors.Is(err, context.Canceled), true)
		close(release)
		var u cordon.Usage
		out, err := get.Call(t.Context(), struct{ key string }{"k"}, cordon.WithUsage(&u))
		if !detached {
			wantError(t, err, cordon.ErrCallFinished)
		} else if err != nil || out.value != "released" || u.HostCalls != 1 {
			t.Errorf("got %q, %v and %+v", out.value, err, u)
		}
	}
}

func deeply(n int, work func() error) error {
	if n == 0 {
		return work()
	}
	return deeply(n-1, work)
}

func TestBindingCannotCallItsOwnInstance(t *testing.T) {
	var in *cordon.Instance
	again := func(ctx context.Context) error { _, err := in.Call(ctx, "Sizes", "k", 0); return err }
	s := newStore()
	s.put.Func = func(ctx context.Context, how, _ string) error {
		switch how {
		case "with its context":
			return again(ctx)
		case "from another goroutine":
			return inBackground(func() error { return again(ctx) })()
		case "from far down":
			return deeply(200, func() error { return again(context.Background()) })
		}
		return again(context.Background())
	}
	in = start(t, "client", grantAll, s.option())
	for _, how := range []string{"with its context", "from another goroutine", "with another context", "from far down"} {
		err := deeply(100*strings.Count(how, "far"), func() error { return failure(t, in, "Put", how, "") })
		if !errors.Is(err, cordon.ErrCallReentrant) {
			t.Errorf("%s: got %v", how, err)
		}
	}
	check(t, in.Err())
}

func TestBindingMayWaitForAnotherInstance(t *testing.T) {
	s, begun, release := gated()
	var busy *cordon.Instance
	s.put.Func = func(_, _ string) error {
		time.AfterFunc(50*time.Millisecond, func() { close(release) })
		return failure(t, busy, "Sizes", "k", 1)
	}
	plugin := load(t, built("client"), grantAll, s.option())
	busy = instantiate(t, plugin)
	wait := inBackground(func() error { return failure(t, busy, "Get", "k") })
	<-begun
	call(t, instantiate(t, plugin), "Put", "k", "v")
	check(t, wait())
}

func TestCloseCascadesAndInterrupts(t *testing.T) {
	for level := range 3 {
		s, begun, _ := gated()
		host := newHost(t, s.option())
		plugin, err := host.Load(t.Context(), built("client"), grantAll.WithWallTime(time.Hour))
		check(t, err)
		in := instantiate(t, plugin)
		running := inBackground(func() error { return failure(t, in, "Peek", "k") })
		<-begun
		waiting := inBackground(func() error { return failure(t, in, "Peek", "k") })
		closer := []func() error{in.Close, plugin.Close, host.Close}[level]
		check(t, closer())
		check(t, closer())
		for _, err := range []error{running(), waiting(), in.Err(), failure(t, in, "Peek", "k")} {
			wantError(t, err, cordon.ErrCallClosed)
		}
		_, err = plugin.NewInstance(t.Context())
		equal(t, errors.Is(err, cordon.ErrCallClosed), level >= 1)
		_, err = host.Load(t.Context(), built("client"), grantAll)
		equal(t, errors.Is(err, cordon.ErrCallClosed), level >= 2)
	}
}

func TestCloseStopsALoopAndParkedGoroutines(t *testing.T) {
	pkg := built("parker")
	before := runtime.NumGoroutine()
	in := instantiate(t, load(t, pkg, cordon.NewPolicy().WithFuel(1e18).WithWallTime(time.Hour)))
	call(t, in, "Park", 100)
	wait := inBackground(func() error { return failure(t, in, "Spin") })
	time.Sleep(10 * time.Millisecond)
	check(t, in.Close())
	wantError(t, wait(), cordon.ErrCallClosed)
	if after := runtime.NumGoroutine(); after > before+10 {
		t.Errorf("there were %d goroutines, and now there are %d", before, after)
	}
}

func TestBindingClosesItsOwnHost(t *testing.T) {
	var host *cordon.Host
	s := newStore()
	s.size.Func = func(string) int {
		check(t, host.Close())
		return 0
	}
	host = newHost(t, s.option())
	plugin, err := host.Load(t.Context(), built("client"), grantAll)
	check(t, err)
	wantError(t, failure(t, instantiate(t, plugin), "Sizes", "k", 1_000_000), cordon.ErrCallClosed)
	equal(t, host.CacheStats().Packages, 0)
}

func TestEverythingAtOnce(t *testing.T) {
	var sink recorder
	host := newHost(t, newStore().option(), cordon.WithAuditSink(&sink), cordon.WithCacheSize(0))
	pkg := built("client")
	var workers sync.WaitGroup
	for i := range 6 {
		workers.Go(func() {
			for range 3 {
				plugin, err := host.Load(t.Context(), pkg, grantAll)
				if err != nil {
					t.Error(err)
					return
				}
				var users sync.WaitGroup
				for range 3 {
					users.Go(func() {
						in, err := plugin.NewInstance(t.Context())
						for err == nil {
							err = failure(t, in, "Get", "k")
						}
						if !errors.Is(err, cordon.ErrCallClosed) && !errors.Is(err, cordon.ErrPolicyRevoked) {
							t.Error(err)
						}
					})
				}
				if time.Sleep(time.Millisecond); i%2 == 0 {
					_ = plugin.Revoke("store.read")
				}
				_ = plugin.Close()
				users.Wait()
			}
		})
	}
	workers.Wait()
	equal(t, host.CacheStats().Packages, 0)
}
