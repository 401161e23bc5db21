package servertest

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// strict quarantines a plugin at its first failure.
var strict = cordon.WithQuarantine(1, time.Hour, time.Hour)

func TestCallerWhoHangsUpEndsOnlyThePluginsContext(t *testing.T) {
	for order, want := range map[string]string{
		"wait":    "",
		"receive": "receive\ncontext canceled",
		"select":  "select\ncontext canceled",
		"derive":  "derive\ncontext canceled",
		"poll":    "poll\ncontext canceled",
		"fetch":   "fetch\ncontext canceled",
		"kept":    "kept",
		"sleep":   "5s",
	} {
		t.Run(order, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				client := r.start("p", keeper(), strict, cordon.WithPolicy(policy.WithMaxHostCalls(20)))
				r.counts(client, "v3#1")
				check(t, r.do(client, "keep"))
				ctx, cancel := context.WithCancel(r.ctx)
				start, result := time.Now(), r.begin(ctx, client, order)
				cancel()
				same(t, []any{result(), time.Since(start)}, "[call.canceled 0s]")
				seen, err := r.Plugin("p").Call(r.ctx, "Seen")
				check(t, err)
				same(t, seen[0], want)
				if waited := time.Since(start); order != "sleep" && waited > time.Millisecond {
					t.Errorf("the plugin took %v to notice", waited)
				}
				r.counts(client, "v3#2")
				r.logged("")
			})
		})
	}
}

func TestPluginSeesItsCallersDeadlinePass(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", keeper())
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		same(t, r.begin(ctx, client, "derive")(), "call.canceled")
		same(t, fmt.Sprint(r.Plugin("p").Call(r.ctx, "Seen")), "[derive\ncontext deadline exceeded] <nil>")

		// No one can end this context.
		_, err := client.Do(context.Background(), "receive")
		wantError(t, err, cordon.ErrKernelDeadlock)
	})
}

func TestAbandonedCallKeepsItsOwnLimits(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", keeper(), strict, cordon.WithPolicy(policy.WithWallTime(2*time.Second)))
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		same(t, r.begin(ctx, client, "sleep")(), "call.canceled")
		time.Sleep(time.Second)
		synctest.Wait()
		r.logged("p:state-lost:limit.time p:quarantined:limit.time")
	})
}

func TestRestartOutlastsItsCallers(t *testing.T) {
	for _, mode := range []cordon.InstallOption{{}, cordon.WithDetachedInstances(true), cordon.WithDetachedInstances(false)} {
		bubble(t, func(t *testing.T, r *rig) {
			r.act = func(ctx context.Context) error {
				select {
				case <-time.After(150 * time.Millisecond):
				case <-ctx.Done():
				}
				return ctx.Err()
			}
			client := r.start("p", keeper(), settings(`{"OnStart": "act"}`), mode)
			wantError(t, r.do(client, "panic"), cordon.ErrKernelPanic)
			r.take()
			for _, want := range []string{"call.canceled 100ms", "v3 50ms", "v3 0s"} {
				ctx, cancel := context.WithTimeout(r.ctx, 100*time.Millisecond)
				start := time.Now()
				same(t, fmt.Sprint(r.begin(ctx, client, want)(), " ", time.Since(start)), want)
				cancel()
			}
			r.logged("p>v3 50ms p>v3 0s")
		})
	}
}

func TestLargeValuesCostAPluginNothing(t *testing.T) {
	r := newRig(t)
	client := r.start("p", keeper(), strict, cordon.WithPolicy(policy.WithMemory(4<<20).WithMaxResultSize(1<<20)))
	r.counts(client, "v3#1")
	before := r.status("p").Usage
	for _, size := range []int{4<<20 - 10_000, 4<<20 - 100_000, 5 << 20, 100 << 20} {
		_, err := r.Plugin("p").Call(r.ctx, "Size", make([]byte, size))
		wantError(t, err, cordon.ErrCallArgument, "pass less")
	}
	after := r.status("p").Usage
	same(t, []any{after.Fuel - before.Fuel, after.Failures, after.Refusals}, "[0 map[] map[call.argument:4]]")
	_, err := r.Plugin("p").Call(r.ctx, "Make", 2<<20)
	wantError(t, err, cordon.ErrLimitOutput)
	r.counts(client, "v3#2")
	r.logged("")

	// An argument that fits may still be more than the plugin can work on.
	_, err = r.Plugin("p").Call(r.ctx, "Double", make([]byte, 2<<20))
	wantError(t, err, cordon.ErrLimitMemory)
	r.logged("p:state-lost:limit.memory")
}

func TestUnknownExportHasNoNameForObservers(t *testing.T) {
	var names []string
	r := newRig(t, cordon.WithObserver(cordon.Observer{CallEnd: func(_ context.Context, c cordon.CallInfo, _ cordon.CallReport) {
		names = append(names, c.Export)
	}}))
	check(t, r.Install(r.ctx, "p", small()))
	for _, name := range []string{"Add", "typed-by-a-user"} {
		_, _ = r.Plugin("p").Call(r.ctx, name, 1, 2)
	}
	same(t, fmt.Sprintf("%q", names), `["(start)" "Add" ""]`)
}

func TestBindingThatPanicsIsNotThePluginsFault(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", keeper(), strict)
		r.act = func(context.Context) error { runtime.Goexit(); return nil }
		_, err := client.Do(r.ctx, "act")
		wantError(t, err, cordon.ErrBindingPanic, "Goexit")
		r.logged("p:state-lost:binding.panic")
	})
}

// frame publishes an event under a deadline.
func (r *rig) frame(orders map[int]string) string {
	ctx, cancel := context.WithTimeout(r.ctx, 16*time.Millisecond)
	defer cancel()
	d, _ := town.PublishChat(ctx, r.Server, town.Chat{Orders: orders})
	return summary(d)
}

func TestStuckSubscriberTakesNoEventFromTheRest(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start("stuck", keeper(), cordon.WithPolicy(policy.WithWallTime(100*time.Millisecond)))
		r.start("good", one())
		r.start("last", two())
		r.act = func(context.Context) error { time.Sleep(100 * time.Millisecond); return nil }
		outcomes := map[string]int{}
		for range 60 {
			next := time.After(16 * time.Millisecond)
			outcomes[r.frame(map[int]string{3: "act"})]++
			<-next
		}
		same(t, outcomes, "map[2 stuck:call.canceled:5 2 stuck:server.busy:30 2 stuck:server.quarantined:25]")
		same(t, r.status("stuck").Usage.Refusals, "map[server.busy:30 server.quarantined:25]")
	})
}

func TestSlowSubscriberStillHasTheWholeDeadline(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start("high", one())
		r.start("low", two())
		for delay, want := range map[time.Duration]string{time.Millisecond: "1high", 12 * time.Millisecond: "2high", time.Second: "1low high:call.canceled"} {
			r.act = func(context.Context) error { time.Sleep(delay); return nil }
			ctx, cancel := context.WithTimeout(r.ctx, 16*time.Millisecond)
			_, d, err := town.AskBid(ctx, r.Server, town.Bid{Order: "act"})
			cancel()
			check(t, err)
			same(t, summary(d), want)
			time.Sleep(time.Minute)
			synctest.Wait() // sleeping does not order the handler's reading of act before the next change of it
		}
	})
}

func TestEveryMissIsReported(t *testing.T) {
	r := newRig(t)
	r.start("a", one())
	r.start("b", two())
	ctx, cancel := context.WithCancel(r.ctx)
	r.act = func(context.Context) error { cancel(); return nil }
	d, err := town.PublishChat(ctx, r.Server, town.Chat{Orders: map[int]string{1: "act"}})
	wantError(t, err, cordon.ErrCallCanceled)
	same(t, summary(d), "0 a:call.canceled b:call.canceled")
	same(t, r.status("b").Usage.Refusals, "map[call.canceled:1]")
}

func TestRankComesBeforePriority(t *testing.T) {
	r := newRig(t)
	r.start("pushy", keeper())
	r.start("modest", one())
	r.start("guard", two(), cordon.WithRank(1))
	check(t, r.Install(r.ctx, "guard", two()))
	r.take()
	_, err := town.PublishChat(r.ctx, r.Server, town.Chat{Orders: map[int]string{1: "x", 2: "x", 3: "x"}})
	check(t, err)
	r.logged("guard>x pushy>x modest>x")
}
