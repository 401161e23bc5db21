package servertest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

func TestQueue(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client, other := r.start("p", one(), cordon.WithQueue(2, 3*time.Second)), r.start("q", two())
		running, first := r.begin(r.ctx, client, "wait"), r.begin(r.ctx, client, "first")
		time.Sleep(time.Second)
		second := r.begin(r.ctx, client, "second")
		start := time.Now()
		wantError(t, r.do(client, ""), cordon.ErrServerBusy, "queue of 2")
		r.counts(other, "v2#1")
		same(t, time.Since(start), "0s")
		same(t, first(), "server.busy")
		same(t, time.Since(start), "2s")

		third := r.begin(r.ctx, client, "third")
		close(r.release)
		same(t, running()+second()+third(), "v1v1v1")
		r.logged("p>second p>third")
		u := r.status("p").Usage
		same(t, []any{u.Calls, u.Refusals, u.Busy, u.Waited}, "[3 map[server.busy:2] 3s 2s]")
	})
}

func TestFuelRate(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		const rate = 10_000_000
		client, other := r.start("p", two(), cordon.WithFuelRate(rate)), r.start("q", two())
		time.Sleep(time.Hour) // saves up no more than a second
		var each cordon.Usage
		var spent int64
		for end := time.Now().Add(10 * time.Second); time.Now().Before(end); {
			var used cordon.Usage
			if _, err := client.Do(r.ctx, "work", cordon.WithUsage(&used)); err == nil {
				each, spent = used, spent+used.Fuel
			} else {
				wantError(t, err, cordon.ErrServerThrottled, "try again in")
				check(t, r.do(other, ""))
				time.Sleep(cordon.RetryAfter(err))
			}
		}
		if off := spent - 11*rate; each.Fuel == 0 || off < 0 || off > each.Fuel {
			t.Errorf("spent %d in calls of %d, want a burst and ten seconds' worth", spent, each.Fuel)
		}
	})
}

func TestQuarantine(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", two(), cordon.WithQuarantine(3, time.Second, 5*time.Second))
		fail := func(times int) {
			t.Helper()
			for range times {
				wantError(t, r.do(client, "spin"), cordon.ErrLimitFuel)
			}
		}
		rests := func(want string) {
			t.Helper()
			err := r.do(client, "")
			wantError(t, err, cordon.ErrServerQuarantined, "limit.fuel")
			same(t, cordon.RetryAfter(err), want)
			same(t, time.Until(r.status("p").QuarantinedUntil), want)
			time.Sleep(cordon.RetryAfter(err))
			same(t, r.status("p").QuarantinedUntil.IsZero(), "true")
		}
		for range 10 {
			wantError(t, r.do(client, "error"), cordon.ErrKernelError)
		}
		fail(3)
		r.logged("p:state-lost:limit.fuel p:state-lost:limit.fuel p:state-lost:limit.fuel p:quarantined:limit.fuel")
		rests("1s")
		for _, want := range []string{"2s", "4s", "5s", "5s"} {
			fail(1)
			rests(want)
		}

		// Successes clear the record, but one between failures does not.
		for range 30 {
			check(t, r.do(client, ""))
		}
		fail(2)
		check(t, r.do(client, ""))
		fail(1)
		rests("1s")

		fail(1)
		check(t, r.Install(r.ctx, "p", one()))
		r.counts(client, "v1#1")
	})
}

func TestQuarantineEmptiesTheQueue(t *testing.T) {
	var r *rig
	evict := cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		if n.Kind == cordon.NoticeQuarantined {
			check(t, r.Uninstall(r.ctx, n.Status.Name))
		}
	}})
	bubble(t, func(t *testing.T, rig *rig) {
		r = rig
		client := r.start("p", two(), cordon.WithQuarantine(1, time.Hour, time.Hour), cordon.WithPolicy(policy.WithWallTime(time.Second)))
		slow, queued := r.begin(r.ctx, client, "wait"), r.begin(r.ctx, client, "")
		same(t, slow()+" "+queued(), "limit.time server.quarantined")
		r.logged("p:state-lost:limit.time p:quarantined:limit.time p:uninstalled")
	}, evict)
}

func TestStartThatKeepsFailing(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one(), cordon.WithQuarantine(3, time.Hour, time.Hour))
	check(t, r.Configure(r.ctx, "p", []byte(`{"OnStart": "error"}`)))
	wantError(t, r.do(client, "panic"), cordon.ErrKernelPanic)
	wantError(t, r.do(client, ""), cordon.ErrServerStart)
	wantError(t, r.do(client, ""), cordon.ErrServerStart)
	wantError(t, r.do(client, ""), cordon.ErrServerQuarantined)
}

func TestMemoryCeiling(t *testing.T) {
	const ceiling = 11 << 20
	r := newRig(t, cordon.WithMemoryCeiling(ceiling), cordon.WithInstallDefaults(cordon.WithQuarantine(1, time.Hour, time.Hour)))
	hog, good := r.start("hog", two()), r.start("good", two())
	r.counts(good, "v2#1")
	for range 3 {
		check(t, r.do(hog, "grow"))
		check(t, r.do(hog, "grow"))
		check(t, r.do(good, "litter")) // 16 MiB of garbage is collected in what room is left
		wantError(t, r.do(hog, "grow"), cordon.ErrServerMemory, "11MiB")
		r.logged("hog:state-lost:server.memory")
	}
	r.counts(good, "v2#2")
	if u := r.status("hog").Usage; u.Memory != 0 || u.PeakMemory < 8<<20 || u.PeakMemory > ceiling {
		t.Errorf("the hog has %d bytes, and had %d", u.Memory, u.PeakMemory)
	}

	// All of the room comes back.
	r = newRig(t, cordon.WithMemoryCeiling(64<<10))
	for range 3 {
		check(t, r.Install(r.ctx, "a", small()))
		wantError(t, r.Install(r.ctx, "b", small()), cordon.ErrServerMemory)
		check(t, r.Uninstall(r.ctx, "a"))
	}
}

func TestUsageAddsUp(t *testing.T) {
	type key struct{}
	var total cordon.Usage
	var final cordon.PluginUsage
	var calls []string
	observer := func(id int) cordon.ServerOption {
		return cordon.WithObserver(cordon.Observer{
			CallStart: func(ctx context.Context, _ cordon.CallInfo) context.Context { return context.WithValue(ctx, key{}, id) },
			CallEnd: func(ctx context.Context, c cordon.CallInfo, r cordon.CallReport) {
				if ctx.Value(key{}) != id {
					t.Errorf("observer %d got the context of %v", id, ctx.Value(key{}))
				}
				if id == 0 {
					total.Fuel, total.HostCalls, calls = total.Fuel+r.Usage.Fuel, total.HostCalls+r.Usage.HostCalls, append(calls, c.Export)
				}
			},
			Notice: func(n cordon.Notice) { final = n.Status.Usage },
		})
	}
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), hooks)
		before := r.status("p").Usage.Fuel
		var used cordon.Usage
		r.act = func(ctx context.Context) error {
			time.Sleep(time.Second)
			same(t, ctx.Value(key{}), "1")
			return nil
		}
		_, err := client.Do(r.ctx, "act", cordon.WithUsage(&used))
		check(t, err)
		same(t, []bool{used.Fuel > 0, r.status("p").Usage.Fuel == before+used.Fuel}, "[true true]")
		_, err = client.Do(r.ctx, "spin", cordon.WithBudget(cordon.Budget{Fuel: 1000}))
		same(t, errors.Is(err, cordon.ErrLimitFuel), "true")
		wantError(t, r.do(client, "error"), cordon.ErrKernelError)
		check(t, r.Configure(r.ctx, "p", []byte("{}")))
		check(t, r.Uninstall(r.ctx, "p"))

		same(t, calls, "[(start) Do Do Do (settings) (stop)]")
		same(t, []any{final.Calls, final.Failures, final.Memory, final.PeakMemory > 0}, "[3 map[kernel.error:1 limit.fuel:1] 0 true]")
		same(t, []bool{final.Fuel == total.Fuel, final.HostCalls == total.HostCalls}, "[true true]")
		if median, most := final.Latency(0.5), final.Latency(1); median > time.Microsecond || most < time.Second || most > 1250*time.Millisecond {
			t.Errorf("the median is %v and the maximum %v, for two calls of no time and one of 1s", median, most)
		}
	}, observer(0), observer(1))
}
