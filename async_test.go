package cordon_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

func remote(fetch func(context.Context, int) (int, error)) cordon.HostOption {
	return cordon.WithBindings(cordon.Binding{
		ID: "host.api.Remote.Fetch", Capability: "remote.fetch", Effects: cordon.Network, Audit: cordon.AuditCalls, Async: true, Func: fetch,
	})
}

func TestAsyncNeedsThePolicysLeave(t *testing.T) {
	host := newHost(t, remote(func(context.Context, int) (int, error) { return 0, nil }))
	_, err := host.Load(t.Context(), built("async"), cordon.NewPolicy().Grant("*", cordon.AllEffects))
	wantError(t, err, cordon.ErrPolicyAsync, "AllowAsync()")
}

func TestAsyncCallsOverlap(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(10)
	var sink recorder
	in := start(t, "async", grantAll, cordon.WithAuditSink(&sink), remote(func(ctx context.Context, n int) (int, error) {
		arrived.Done()
		arrived.Wait() // for ever, unless all ten run at once
		return 2 * n, cordon.HostCallFrom(ctx).ChargeFuel(1_000_000)
	}))
	var u cordon.Usage
	equal[any](t, call(t, in, "Many", 10, cordon.WithUsage(&u))[0], 110)
	equal(t, u.HostCalls, 10)
	equal(t, u.Fuel/1_000_000, 10)
	events := sink.take(t, called, called, called, called, called, called, called, called, called, called, summary)
	equal(t, events[10].Sequence, 11)
}

func TestAsyncFailure(t *testing.T) {
	in := start(t, "async", grantAll, remote(func(_ context.Context, n int) (int, error) {
		if n == 0 {
			panic(errSecret)
		}
		return 0, errSecret
	}))
	for n := range 2 {
		err := failure(t, in, "One", n)
		returned, _ := errors.AsType[*cordon.PluginError](err)
		if !errors.Is(err, errSecret) || returned == nil || returned.Message != "the host call failed" {
			t.Errorf("got %v, of which the plugin saw %v", err, returned)
		}
	}
}

func TestDeadlineHoldsIfAnAsyncBindingNeverReturns(t *testing.T) {
	release, late := make(chan bool), make(chan bool)
	sink := cordon.AuditFunc(func(_ context.Context, e cordon.AuditEvent) error {
		if e.Kind == called {
			close(late)
		}
		return nil
	})
	in := start(t, "async", grantAll, cordon.WithAuditSink(sink), remote(func(context.Context, int) (int, error) {
		<-release
		return 1, nil
	}))
	wantError(t, failure(t, in, "One", 1, cordon.WithBudget(cordon.Budget{WallTime: 50 * time.Millisecond})), cordon.ErrLimitTime)
	check(t, in.Close())
	close(release)
	<-late // the result is dropped, but the call is on record
	wantError(t, in.Err(), cordon.ErrLimitTime)
}

func TestAsyncContextEndsWithTheInstance(t *testing.T) {
	for _, code := range []cordon.Code{cordon.ErrCallCanceled, cordon.ErrCallClosed} {
		started, ended := make(chan bool), make(chan bool)
		in := start(t, "async", grantAll.WithWallTime(time.Hour), remote(func(ctx context.Context, _ int) (int, error) {
			close(started)
			<-ctx.Done()
			close(ended)
			return 0, ctx.Err()
		}))
		ctx, cancel := context.WithCancel(t.Context())
		wait := inBackground(func() error { _, err := in.Call(ctx, "One", 1); return err })
		if <-started; code == cordon.ErrCallClosed {
			check(t, in.Close())
			wantError(t, wait(), code)
			cancel()
		} else {
			cancel()
			wantError(t, wait(), code)
		}
		<-ended
	}
}

func TestAsyncCallOutlivesItsRun(t *testing.T) {
	release := make(chan bool)
	in := start(t, "async", grantAll, remote(func(ctx context.Context, n int) (int, error) {
		<-release
		return n, ctx.Err()
	}))
	ctx, cancel := context.WithCancel(t.Context())
	_, err := in.Call(ctx, "Begin", 7)
	check(t, err)
	cancel()
	close(release)
	equal[any](t, call(t, in, "Collect")[0], 7)
}

func TestFailingSinkStopsAPluginThatTakesNoReplies(t *testing.T) {
	pkg := assembled(t, `
		extern test.f func(), capability a.b.c, effects Cpu|Allocates|Time|Network, async
		func Fire() {
			_ = start test.f
		}
		export Fire = Fire`)
	b := oneBinding()
	b.Async = true
	failing := cordon.WithAuditSink(cordon.AuditFunc(func(context.Context, cordon.AuditEvent) error { return errors.New("disk full") }))
	in := instantiate(t, load(t, pkg, grantAll, cordon.WithBindings(b), failing))
	var err error
	for ; err == nil; time.Sleep(time.Millisecond) { // at the latest, until too many replies wait
		err = failure(t, in, "Fire")
	}
	wantError(t, err, cordon.ErrAuditFailed, "disk full")
}

func TestAsyncCallsAreBounded(t *testing.T) {
	pkg := assembled(t, `
		extern test.f func(string), async
		func Flood(s string) {
			loop again:
				_ = start test.f s
				br again
			end
		}
		export Flood = Flood`)
	block := cordon.WithBindings(cordon.Binding{ID: "test.f", Async: true, Func: func(ctx context.Context, _ string) { <-ctx.Done() }})
	plugin := load(t, pkg, grantAll.WithMaxGoroutines(100).WithMemory(4<<20).WithMaxArgumentSize(1<<20), block)
	wantError(t, failure(t, instantiate(t, plugin), "Flood", ""), cordon.ErrLimitGoroutines)
	wantError(t, failure(t, instantiate(t, plugin), "Flood", string(make([]byte, 512<<10))), cordon.ErrLimitMemory, "async")
}

func TestReservedResultsAreBounded(t *testing.T) {
	var arrived sync.WaitGroup
	in := start(t, "async", grantAll.WithMemory(32<<20), remote(func(ctx context.Context, n int) (int, error) {
		err := cordon.HostCallFrom(ctx).ReserveMemory(10 << 20)
		arrived.Done()
		arrived.Wait()
		return n, err
	}))
	for range 3 { // a reply that is taken frees its share
		arrived.Add(3)
		equal[any](t, call(t, in, "Many", 3)[0], 6)
	}
	arrived.Add(4)
	wantError(t, failure(t, in, "Many", 4), cordon.ErrLimitMemory, "32MiB")
}
