package store_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings"
	"github.com/cordon/cordon/bindings/store"
)

var (
	timed           = building("timed.go")
	concurrentTimed = building("timed.go", "package timed", "//cordon:concurrent\npackage timed")
	hourly          = building("timed.go", "every 5s", "every 1h")

	timedPolicy = policy.Grant(cordon.ScheduleRun, cordon.Time).WithWallTime(time.Minute).AllowAsync()
)

// bubble runs a test whose clock begins at midnight in UTC.
func bubble(t *testing.T, test func(*testing.T)) {
	timed()
	concurrentTimed()
	hourly()
	synctest.Test(t, test)
}

// lasting is a back end that outlives its stores.
type lasting struct{ store.Backend }

func (lasting) Close() error { return nil }

// after lets time pass, and compares the notes that the plugin has made since it was last asked.
func (r *rig) after(d time.Duration, want string) {
	r.Helper()
	time.Sleep(d)
	synctest.Wait()
	var got []string
	for _, e := range must(r.data.List(context.Background(), "p", "note/")) {
		got = append(got, strings.TrimPrefix(string(e.Value), "00:"))
		must(r.data.DeleteKey(context.Background(), "p", e.Key))
	}
	if slices.Sort(got); strings.Join(got, ", ") != want {
		r.Errorf("the notes are %q, want %q", strings.Join(got, ", "), want)
	}
}

func (r *rig) wantFailures(want ...string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.EqualFunc(r.notices, want, func(n cordon.Notice, want string) bool { return strings.Contains(n.Err.Error(), want) }) {
		r.Errorf("got %d notices, want %q", len(r.notices), want)
		for _, n := range r.notices {
			r.Log(n.Err)
		}
	}
	r.notices = nil
}

func TestSchedulesRunOnceForThePlugin(t *testing.T) {
	bubble(t, func(t *testing.T) {
		for _, pkg := range [][]byte{timed(), concurrentTimed()} {
			time.Sleep(time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)))
			r := newRig(t, store.Memory(), timedPolicy)
			r.install("p", pkg, cordon.WithPooledInstances(4))
			r.after(12*time.Second, "00:05 tick, 00:10 tick")
			if u := r.List()[0].Usage; u.Calls != 2 || u.Fuel < 200_000 {
				t.Errorf("it was billed %d calls and %d fuel", u.Calls, u.Fuel)
			}
			r.install("p", pkg) // which does not put the next one off
			r.after(4*time.Second, "00:15 tick")

			// A slow one skips those that fall within it, in the next version too.
			check(t, r.data.Replace(t.Context(), "p", store.Data{Entries: []store.Entry{{Key: "slow"}}}))
			r.after(10*time.Second, "00:20 tick")
			r.install("p", pkg)
			r.after(35*time.Second, "00:35 tick, 00:50 tick, 01:00 night")
			check(t, r.Uninstall(t.Context(), "p"))
			r.after(time.Minute, "")
			r.wantFailures()
			r.close()
		}
	})
}

func TestRestart(t *testing.T) {
	bubble(t, func(t *testing.T) {
		backend := lasting{store.Memory()}
		r := newRig(t, backend, timedPolicy)
		p := r.install("p", hourly())
		check(t, do(p, "Set", "soon", 10*time.Second, false))
		check(t, do(p, "Set", "late", 50*time.Hour, false))
		r.after(time.Second, "")
		r.close()
		time.Sleep(49*time.Hour + 30*time.Minute - time.Second)

		r = newRig(t, backend, timedPolicy)
		r.install("p", hourly())
		r.after(time.Minute, "01:30:00 night, 01:30:00 soon!#1, 01:30:00 tick")
		r.after(time.Hour, "02:00:00 late!#1, 02:00:00 tick")
		r.install("p", timed()) // a new schedule begins anew
		r.after(6*time.Second, "02:31:05 tick")
	})
}

func TestAlarms(t *testing.T) {
	bubble(t, func(t *testing.T) {
		r := newRig(t, store.Memory(), timedPolicy.Grant(cordon.ScheduleRun, cordon.Time, cordon.GrantParams(store.ScheduleGrant{MinInterval: bindings.Duration(500 * time.Millisecond)})))
		p := r.install("p", hourly())
		wantCode(t, do(p, "Set", "undone", 0, true), cordon.ErrKernelError, "undone")
		check(t, do(p, "Set", "fail", 2*time.Second, false))
		r.after(10*time.Second, "00:02 fail!#1, 00:03 fail!#2, 00:05 fail!#3")
		r.wantFailures("not yet", "not yet")
		check(t, do(p, "Set", "panic", 0, false))
		r.after(10*time.Second, "00:10 panic!#1, 00:11 panic!#2, 00:13 panic!#3")
		r.wantFailures("kernel.panic", "kernel.panic")
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			check(t, do(p, "Set", name, time.Second, false))
		}
		r.after(10*time.Second, "00:21 a!#1, 00:21 b!#1, 00:22 c!#1, 00:22 d!#1, 00:23 e!#1")
		if left := must(r.data.Export(t.Context(), "p")).Alarms; len(left) > 0 {
			t.Errorf("%v are left", left)
		}
	})
}

// Two hosts share a back end, and one loses it half way through a call, as if it had died.
func TestATaskMovesFromADeadHost(t *testing.T) {
	bubble(t, func(t *testing.T) {
		backend := lasting{store.Memory()}
		cut := &faulty{Backend: backend}
		first, second := newRig(t, cut, timedPolicy), newRig(t, backend, timedPolicy)
		check(t, first.data.Import(t.Context(), "p", store.Data{Entries: []store.Entry{{Key: "slow"}}}))
		first.install("p", timed())
		first.after(6*time.Second, "00:05 tick")
		second.install("p", timed())
		second.after(6*time.Second, "") // past the first lease, which has been renewed
		cut.fail(errors.New("cut off"))
		second.after(5*time.Second, "00:17 tick")
		first.wantFailures("cut off")
		second.wantFailures()
	})
}

func TestARefusedCallStaysDue(t *testing.T) {
	bubble(t, func(t *testing.T) {
		r := newRig(t, store.Memory(), timedPolicy)
		p := r.install("p", hourly(), cordon.WithQuarantine(1, 90*time.Second, time.Hour))
		check(t, do(p, "Set", "panic", 0, false))
		synctest.Wait()
		check(t, r.data.Replace(t.Context(), "p", store.Data{}))
		r.install("p", hourly())
		check(t, do(p, "Set", "panic once", time.Second, false))
		r.after(2*time.Second, "00:01 panic once!#1")
		r.after(90*time.Second, "01:31 night, 01:31 panic once!#2")
	})
}

func TestARefusedAlarmKeepsItsPlaceAndItsAttempts(t *testing.T) {
	bubble(t, func(t *testing.T) {
		r := newRig(t, store.Memory(), timedPolicy)
		p := r.install("p", hourly(), cordon.WithQuarantine(1, 20*time.Second, time.Hour))
		check(t, do(p, "Set", "a", 2*time.Second, false))
		check(t, do(p, "Set", "b", 3*time.Second, false))
		wantCode(t, do(p, "Panic"), cordon.ErrKernelPanic, "")
		r.after(50*time.Second, "00:20 a!#1, 00:21 b!#1")
		r.wantFailures("quarantine")
	})
}

func TestAnAlarmMovesFromAHostThatHasGone(t *testing.T) {
	bubble(t, func(t *testing.T) {
		backend := lasting{store.Memory()}
		first, second := newRig(t, backend, timedPolicy), newRig(t, backend, timedPolicy)
		second.install("p", hourly())
		synctest.Wait()
		check(t, do(first.install("p", hourly()), "Set", "a", 70*time.Second, false))
		first.close()
		second.after(2*time.Minute, "01:00 night, 01:10 a!#1")
	})
}

// That is so while an upgrade spreads from one host to the next.
func TestHostsWithDifferentSchedulesStallNeither(t *testing.T) {
	for _, other := range [][]byte{building("timed.go", "every 5s", "every 6s")(), building("timed.go", "every 5s", "every 6s", "func Tick", "func Tock")()} {
		bubble(t, func(t *testing.T) {
			backend := lasting{store.Memory()}
			first, second := newRig(t, backend, timedPolicy), newRig(t, backend, timedPolicy)
			first.install("p", timed())
			synctest.Wait()
			second.install("p", other)
			time.Sleep(29 * time.Second)
			if a, b := first.List()[0].Usage.Calls, second.List()[0].Usage.Calls; a < 4 || a > 5 || b != 4 {
				t.Errorf("they made %d and %d calls", a, b)
			}
		})
	}
}

func TestSchedulesNeedConsent(t *testing.T) {
	r, ctx := newRig(t, store.Memory(), policy), t.Context()
	wantCode(t, r.Install(ctx, "p", timed()), cordon.ErrPolicyDenied, "schedule.run")
	with := func(params any) cordon.InstallOption {
		return cordon.WithPolicy(policy.Grant(cordon.ScheduleRun, cordon.Time, cordon.GrantParams(params)))
	}
	least := func(d time.Duration) cordon.InstallOption {
		return with(store.ScheduleGrant{MinInterval: bindings.Duration(d)})
	}
	wantCode(t, r.Install(ctx, "p", timed(), least(6*time.Second)), cordon.ErrPolicyGrant, "Tick would run again after 5s")
	wantCode(t, r.Install(ctx, "p", timed(), least(25*time.Hour)), cordon.ErrPolicyGrant, "Nightly would run again after 24h")
	wantCode(t, r.Install(ctx, "p", timed(), with(map[string]string{"interval": "1s"})), cordon.ErrPolicyGrant, "minInterval")
	bare := must(cordon.NewServer(r.host, timedPolicy))
	wantCode(t, bare.Install(ctx, "p", timed()), cordon.ErrLinkMissing, "WithScheduler")
	check(t, bare.Shutdown(ctx))

	r.install("p", hourly(), least(time.Hour))
	review := must(r.Review(ctx, "p", timed()))
	want := []cordon.Schedule{
		{Export: "Nightly", Role: cordon.RoleCron, When: "1 1 * * * Europe/Vienna"}, {Export: "Ring", Role: cordon.RoleAlarm}, {Export: "Tick", Role: cordon.RoleEvery, When: "5s"},
	}
	if !slices.Equal(review.Manifest.Schedules, want) || !slices.Equal(review.Schedules, want[2:]) || !slices.Contains(review.Manifest.Capabilities, cordon.ScheduleRun) {
		t.Errorf("the review is %+v", review)
	}
}

func TestTheGrantIsCheckedForEachCall(t *testing.T) {
	bubble(t, func(t *testing.T) {
		r := newRig(t, store.Memory(), timedPolicy.Grant(cordon.ScheduleRun, cordon.Time, cordon.GrantQuota(1)))
		r.install("p", timed())
		r.after(11*time.Second, "00:05 tick")
		r.wantFailures("policy.quota")
	})
}
