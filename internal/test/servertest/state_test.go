package servertest

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

func TestFinishedInstanceIsReplaced(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one(), hooks)
	r.counts(client, "v1#1")
	wantError(t, r.do(client, "error"), cordon.ErrKernelError)
	r.counts(client, "v1#2")
	wantError(t, r.do(client, "panic"), cordon.ErrKernelPanic)
	r.logged("p:state-lost:kernel.panic")
	same(t, r.status("p").Usage.Memory, "0")
	r.counts(client, "v1#1")
	r.logged("p>start")
}

func TestPoolIsBounded(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), hooks, cordon.WithPooledInstances(3))
		var results []func() string
		for range 5 {
			results = append(results, r.begin(r.ctx, client, "wait"))
		}
		s := r.status("p")
		same(t, []int{s.Instances, s.Running, s.Queued}, "[3 3 2]")
		close(r.release)
		for _, result := range results {
			same(t, result(), "v1")
		}
		check(t, r.Uninstall(r.ctx, "p"))
		r.logged("p>start p>start p>stop p>stop p>stop p:uninstalled")
	})
}

func TestFreshInstances(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one(), hooks, cordon.WithFreshInstances(2))
	r.counts(client, "v1#1")
	r.counts(client, "v1#1")
	r.logged("p>stop p>start p>stop")
	wantError(t, r.do(client, "spin"), cordon.ErrLimitFuel)
	r.logged("p>start")
	same(t, r.status("p").Usage.Memory, "0")
}

func TestStopHookHasABudget(t *testing.T) {
	r := newRig(t)
	r.start("p", one(), settings(`{"OnStop": "spin"}`))
	check(t, r.Uninstall(r.ctx, "p"))
	r.logged("p:stop-failed:limit.fuel p:uninstalled")

	client := r.start("p", one(), settings(`{"OnStop": "spin"}`), cordon.WithFreshInstances(1), cordon.WithQuarantine(1, time.Hour, time.Hour))
	r.counts(client, "v1#1")
	r.logged("p:stop-failed:limit.fuel p:quarantined:limit.fuel")
}

func TestCallerGivesUp(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		strict := cordon.WithQuarantine(1, time.Hour, time.Hour)
		plain, detached := r.start("plain", one(), strict, cordon.WithDetachedInstances(false)), r.start("detached", one(), strict, cordon.WithDetachedInstances(true))
		r.counts(plain, "v1#1")
		r.counts(detached, "v1#1")
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		a, b, queued := r.begin(ctx, plain, "wait"), r.begin(ctx, detached, "wait"), r.begin(ctx, detached, "never")
		same(t, a()+" "+b()+" "+queued(), "limit.time call.canceled call.canceled")
		r.logged("plain:state-lost:limit.time")
		r.counts(plain, "v1#1")

		same(t, r.status("detached").Running, "1")
		close(r.release)
		synctest.Wait()
		r.counts(detached, "v1#2")
		u := r.status("detached").Usage
		same(t, []any{u.Calls, u.HostCalls, u.Failures, u.Refusals}, "[3 1 map[] map[call.canceled:1]]")
	})
}

func TestBindingCallsItsOwnPlugin(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one())
		r.start("q", two())
		for _, foreign := range []bool{false, true} {
			r.act = func(ctx context.Context) error {
				if foreign {
					ctx = r.ctx
				}
				d, err := town.PublishChat(ctx, r.Server, town.Chat{})
				same(t, []any{d.Handled, len(d.Failures), d.Deferred}, "[1 0 [p]]")
				// An answer cannot wait for the end of the call that asks.
				_, d, _ = town.AskBid(ctx, r.Server, town.Bid{Least: 3})
				same(t, []any{d.Handled, len(d.Failures), d.Failures[0].Plugin}, "[1 1 p]")
				wantError(t, d.Failures[0].Err, cordon.ErrCallReentrant)
				return err
			}
			check(t, r.do(client, "act"))
		}
	})
}

func TestBindingEndsItsGoroutine(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one())
		r.act = func(context.Context) error { runtime.Goexit(); return nil }
		r.begin(r.ctx, client, "act")
		r.logged("p:state-lost:binding.panic")
		r.counts(client, "v1#1")
	})
}
