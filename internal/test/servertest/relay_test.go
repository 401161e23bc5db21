package servertest

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/replay"
	"github.com/cordon/cordon/internal/test/servertest/guild"
)

// These tests have one side do its worst, and check that the other keeps its state.

const (
	tooSlow  = "(binding.failed: the provider did not answer in time)"
	tooLarge = "(binding.failed: the provider failed with limit.output)"
)

func notCalled(code string) string {
	return "(" + code + ": the provider was not called: " + code + ")"
}

func TestAProvidersFailureIsAnError(t *testing.T) {
	eachPair(t, func(t *testing.T, bank, shop func() []byte) {
		r := newGuild(t)
		r.add("bank", bank, provides, cordon.WithQuarantine(3, time.Hour, time.Hour))
		r.add("shop", shop)
		same(t, r.say("shop", "Ask", "panic", 1), "(binding.failed: the provider failed with kernel.panic)")
		same(t, r.say("shop", "Fan", "spin", 1), "map[(binding.failed: the provider failed with limit.fuel):1]")
		same(t, r.say("shop", "Ask", "panic", 2), notCalled("server.quarantined"))
		r.logged("bank:state-lost:kernel.panic bank:state-lost:limit.fuel bank:state-lost:kernel.panic bank:quarantined:kernel.panic")

		// Failures would cost twice this fuel, if the caller paid for all of them.
		same(t, r.say("shop", "Ask", "count", 50, cordon.WithBudget(cordon.Budget{Fuel: 300_000})), notCalled("server.quarantined"))
		same(t, []any{r.say("shop", "Calls"), r.status("shop").Usage.Failures}, "[54 map[]]")
	})
}

func TestAProviderKeepsItsHostsSecrets(t *testing.T) {
	r := newGuild(t)
	r.add("bank", bank, provides)
	r.add("shop", shop)
	r.act = func(context.Context) error { return fmt.Errorf("the password is %s", "swordfish") }
	same(t, r.say("shop", "Ask", "act", 1), "(binding.failed: the host call failed)")
}

func TestASlowProviderCostsItsCallerNoTime(t *testing.T) {
	eachPair(t, func(t *testing.T, bank, shop func() []byte) {
		guildBubble(t, func(t *testing.T, r *rig) {
			r.add("bank", bank, provides, cordon.WithDetachedInstances(false))
			r.add("shop", shop, cordon.WithPolicy(policy.WithWallTime(time.Second)))
			start := time.Now()
			same(t, r.say("shop", "Ask", "wait", 1), tooSlow)
			same(t, time.Since(start), "500ms")
			same(t, r.say("shop", "Fan", "wait", 10), "map["+tooSlow+":10]")

			// However often it asks, the call lasts for twice its limit at most.
			start = time.Now()
			same(t, r.say("shop", "Ask", "wait", 100), tooSlow)
			same(t, time.Since(start), "1s")

			// Its own work has nearly all of its time, and there is some for the provider too.
			r.act = func(context.Context) error {
				time.Sleep(900 * time.Millisecond)
				return nil
			}
			same(t, r.say("shop", "After", "act", "wait"), tooSlow)
			synctest.Wait()
			same(t, r.say("shop", "Calls"), "112")
			r.logged("")
		}, bank, shop)
	})
}

func TestCallsOfAProviderOutlastAHangUp(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides)
		r.add("shop", shop)
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		_, err := r.Plugin("shop").Call(ctx, "After", "wait", "saved")
		wantError(t, err, cordon.ErrCallCanceled)
		synctest.Wait()
		r.logged("bank>saved")
	}, bank, shop)
}

func TestLargeResultsAreErrors(t *testing.T) {
	eachPair(t, func(t *testing.T, bank, shop func() []byte) {
		r := newGuild(t)
		r.add("bank", bank, provides, cordon.WithPolicy(policy.WithFuel(1e9)))
		r.add("shop", shop, cordon.WithPolicy(policy.WithFuel(1e9).WithMemory(4<<20)))
		same(t, r.say("shop", "Ask", "large 1000000", 20), "1000000 bytes")
		// Each size either fits or is refused, whichever limit it nears.
		for _, budget := range []cordon.Budget{{}, {Fuel: 400_000}, {Allocated: 1 << 20}} {
			for _, call := range []func(int) string{
				func(n int) string { return r.say("shop", "Ask", fmt.Sprint("large ", n), 3, cordon.WithBudget(budget)) },
				func(n int) string { return r.say("shop", "Fan", fmt.Sprint("large ", n), 3, cordon.WithBudget(budget)) },
				func(n int) string { return r.say("shop", "Table", n/100, cordon.WithBudget(budget)) },
			} {
				var answers []string
				for size := 2000; size < 8<<20; size += size / 3 {
					answers = append(answers, call(size))
				}
				if strings.Contains(answers[0], tooLarge) || !strings.Contains(answers[len(answers)-1], tooLarge) || strings.Contains(fmt.Sprint(answers), "error") {
					t.Errorf("within %+v, got %q", budget, answers)
				}
			}
		}
		r.logged("")
	})
}

func TestLargeArgumentsAreErrors(t *testing.T) {
	r := newGuild(t)
	r.add("bank", bank, provides, cordon.WithPolicy(policy.WithFuel(1e9).WithMemory(4<<20)))
	r.add("shop", shop, cordon.WithPolicy(policy.WithFuel(1e9)))
	same(t, r.say("shop", "Send", 500_000), "500000")
	for _, size := range []int{1500_000, 3 << 20, 12 << 20} {
		same(t, r.say("shop", "Send", size), notCalled("call.argument"))
	}
	same(t, r.say("bank", "Calls"), "1")
	r.logged("")
}

func TestCallersLeaveAProviderRoomForTheHost(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides, cordon.WithQueue(8, time.Minute), cordon.WithFuelRate(20_000_000))
		r.add("shop", fullShop)
		busy := r.saying("bank", "Act", "wait")
		fan := r.saying("shop", "Fan", "caller", 20)
		host := r.saying("bank", "Calls")
		close(r.release)
		same(t, []string{busy(), fan(), host()}, "[noted map["+notCalled("server.busy")+":16 shop:4] 5]")

		same(t, r.say("shop", "Ask", "work", 50), notCalled("server.throttled"))
		same(t, r.say("bank", "Act", ""), "noted")
	}, bank, fullShop)
}

func TestACallerWaitsThroughAnUpgrade(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides)
		r.add("shop", shop)
		busy := r.saying("bank", "Act", "wait")
		installed := make(chan error)
		go func() { installed <- r.Install(r.ctx, "bank", oldBank()) }()
		synctest.Wait()
		asked := r.saying("shop", "Ask", "count", 1)
		close(r.release)
		same(t, []any{busy(), asked(), <-installed}, "[noted old <nil>]")
	}, bank, oldBank, shop)
}

func TestAProviderCannotCallItsCallerBack(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides)
		r.add("shop", shop)
		start := time.Now()
		r.act = func(ctx context.Context) error {
			_, err := r.Plugin("shop").Call(ctx, "Calls")
			d, _ := guild.PublishPaid(ctx, r.Server, guild.Paid{Note: "paid"})
			r.record(fmt.Sprint(cordon.CodeOf(err), " ", d.Deferred))
			return nil
		}
		same(t, r.say("shop", "Ask", "act", 1), "noted")
		r.logged("call.reentrant [shop] shop>paid")
		same(t, time.Since(start), "0s")
	}, bank, shop)
}

// The shop calls the bank while the bank, for another caller, publishes to the shop. Either may be the second.
func TestCallsThatMeetDoNotWait(t *testing.T) {
	eachPair(t, func(t *testing.T, bank, shop func() []byte) {
		meet := func(test func(*testing.T, *rig)) {
			guildBubble(t, func(t *testing.T, r *rig) {
				r.add("bank", bank, provides)
				r.add("shop", shop)
				r.act = func(ctx context.Context) error {
					d, err := guild.PublishPaid(ctx, r.Server, guild.Paid{Note: "paid"})
					r.record(fmt.Sprint(d.Handled, d.Deferred, d.Failures))
					return err
				}
				start := time.Now()
				test(t, r)
				same(t, time.Since(start), "0s")
			}, bank, shop)
		}
		meet(func(t *testing.T, r *rig) {
			publishing := r.saying("bank", "Act", "wait act")
			asking := r.saying("shop", "Ask", "caller", 1)
			close(r.release)
			same(t, []string{publishing(), asking()}, "[noted shop]")
			r.logged("0 [shop] [] shop>paid")
		})
		meet(func(t *testing.T, r *rig) {
			asking := r.saying("shop", "After", "wait", "caller")
			publishing := r.saying("bank", "Act", "act")
			close(r.release)
			same(t, []string{publishing(), asking()}, "[noted "+notCalled("call.reentrant")+"]")
			synctest.Wait()
			same(t, strings.Contains(r.take(), "1 [] []"), "true")
		})
	})
}

// The event joins the instance that waits for its publisher, although another waits for no plugin.
func TestCallsThatMeetInAPoolDoNotWait(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides)
		r.add("shop", overlapShop, cordon.WithPooledInstances(2))
		published := make(chan struct{})
		r.act = func(ctx context.Context) error {
			if cordon.HostCallFrom(ctx).Plugin().Name() == "shop" {
				<-published
				return nil
			}
			defer close(published)
			d, err := guild.PublishPaid(ctx, r.Server, guild.Paid{Note: "paid"})
			r.record(fmt.Sprint(d.Handled, d.Deferred, d.Failures))
			return err
		}
		start := time.Now()
		publishing := r.saying("bank", "Act", "wait act")
		asking := r.saying("shop", "Ask", "caller", 1)
		busy := r.saying("shop", "After", "act", "caller")
		close(r.release)
		same(t, []any{publishing(), asking(), busy(), time.Since(start)}, "[noted shop shop 0s]")
		r.logged("0 [shop] [] shop>paid")
	}, bank, overlapShop)
}

// The shop has to collect garbage to find room for some of the results, which a replay must do too.
func TestCallsOfAProviderReplay(t *testing.T) {
	var last cordon.CallReport
	r := newGuild(t, cordon.WithObserver(cordon.Observer{CallEnd: func(_ context.Context, _ cordon.CallInfo, report cordon.CallReport) { last = report }}))
	r.add("bank", bank, provides, cordon.WithPolicy(policy.WithFuel(1e9)))
	r.add("shop", shop, cordon.WithPolicy(policy.WithFuel(1e9).WithMemory(1<<20)), cordon.WithRecordedInstances(64<<20))
	var want, got []int64
	for _, order := range []string{"large 500000", "large 2000000", "panic", "count"} {
		r.say("shop", "Ask", order, 3)
		want = append(want, last.Usage.Fuel)
	}
	var file bytes.Buffer
	_, err := last.Recording.WriteTo(&file)
	check(t, err)
	reader, err := record.Open(file.Bytes())
	check(t, err)
	check(t, replay.Run(r.ctx, reader, replay.Options{Timeout: time.Minute, Report: func(c *replay.Call) error {
		got = append(got, c.Fuel)
		return nil
	}}))
	same(t, got[len(got)-len(want):], fmt.Sprint(want))
}

func TestASlowProviderLeavesAStoppableCallerTime(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides)
		r.add("shop", shop, cordon.WithDetachedInstances(false))
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		start := time.Now()
		results, err := r.Plugin("shop").Call(ctx, "Ask", "wait", 100)
		same(t, []any{results, err, time.Since(start)}, "[["+tooSlow+"] <nil> 500ms]")
		r.logged("")
	}, bank, shop)
}

func TestASlowProviderCostsNoTimeThroughTheBackground(t *testing.T) {
	guildBubble(t, func(t *testing.T, r *rig) {
		r.add("bank", bank, provides)
		r.add("shop", pollingShop, cordon.WithPolicy(policy.WithWallTime(time.Second)))
		r.say("shop", "Poll", "wait")
		synctest.Wait()
		start := time.Now()
		same(t, []any{r.say("shop", "Nap", 10), time.Since(start) < 2*time.Second}, "[10 true]")
		r.logged("")
	}, bank, pollingShop)
}

func TestLongErrorsCostACallerLittle(t *testing.T) {
	r := newGuild(t)
	r.add("bank", bank, provides)
	r.add("shop", shop)
	same(t, len(r.say("shop", "Ask", "rant", 1)) > 4000, "true")
	for _, order := range []string{"fail", "rant"} {
		got := r.say("shop", "Ask", order, 100, cordon.WithBudget(cordon.Budget{Allocated: 200_000}))
		same(t, strings.HasPrefix(got, "(binding.failed: "), "true")
	}
	r.logged("")
}

func TestArgumentsLeaveAProviderItsAllocation(t *testing.T) {
	r := newGuild(t)
	r.add("bank", bank, provides, cordon.WithPolicy(policy.WithFuel(1e9).WithMaxAllocated(1<<20)))
	r.add("shop", shop, cordon.WithPolicy(policy.WithFuel(1e9)))
	same(t, r.say("shop", "Ask", "hoard "+strings.Repeat("x", 200_000), 1), "300000")
	same(t, r.say("shop", "Ask", "hoard "+strings.Repeat("x", 850_000), 1), notCalled("call.argument"))
	r.logged("")
}

func TestWaitingCallersLeaveAProviderFuelForTheHost(t *testing.T) {
	eachPair(t, func(t *testing.T, bank, shop func() []byte) {
		guildBubble(t, func(t *testing.T, r *rig) {
			r.add("bank", bank, provides, cordon.WithFuelRate(40_000_000))
			r.add("shop", shop)
			// Only the queue is a place where a bubble sees calls wait.
			busy := func() string { return "" }
			if m, _ := r.Plugin("bank").Manifest(); !m.Concurrent {
				busy = r.saying("bank", "Act", "wait")
			}
			fan := r.saying("shop", "Fan", "work", 100)
			close(r.release)
			busy()
			same(t, strings.Contains(fan(), "server.throttled"), "true")
			same(t, r.say("bank", "Act", ""), "noted")
		}, bank, shop)
	})
}

func TestLargeResultsAreErrorsAtTheCeiling(t *testing.T) {
	r := newGuild(t, cordon.WithMemoryCeiling(16<<20))
	r.add("bank", bank, provides, cordon.WithPolicy(policy.WithFuel(1e9)))
	same(t, r.say("bank", "Keep", 4000_000), "4000000")
	for _, name := range []string{"other", "shop"} {
		r.add(name, fullShop, cordon.WithPolicy(policy.WithFuel(1e9)))
		r.say(name, "Keep", 4800_000)
	}
	same(t, r.say("shop", "Ask", "kept", 3), tooLarge)
	same(t, r.say("shop", "Ask", "large 500000", 1), "500000 bytes")
	same(t, r.say("shop", "Calls"), "4")
	r.logged("")
}

func TestAProviderReplays(t *testing.T) {
	var last cordon.CallReport
	var want, got []int64
	r := newGuild(t, cordon.WithObserver(cordon.Observer{CallEnd: func(_ context.Context, info cordon.CallInfo, report cordon.CallReport) {
		if info.Caller != "" && report.Err == nil {
			last, want = report, append(want, report.Usage.Fuel)
		}
	}}))
	r.add("bank", bank, provides, cordon.WithPolicy(policy.WithFuel(1e9).WithMemory(1<<20)), cordon.WithRecordedInstances(64<<20))
	r.add("shop", shop, cordon.WithPolicy(policy.WithFuel(1e9)))
	for _, size := range []int{200_000, 400_000, 200_000, 900_000, 200_000, 2000_000, 200_000} {
		r.say("shop", "Send", size)
		r.say("shop", "Ask", "caller", 1)
	}
	var file bytes.Buffer
	_, err := last.Recording.WriteTo(&file)
	check(t, err)
	reader, err := record.Open(file.Bytes())
	check(t, err)
	check(t, replay.Run(r.ctx, reader, replay.Options{Timeout: time.Minute, Report: func(c *replay.Call) error {
		got = append(got, c.Fuel)
		return nil
	}}))
	same(t, got[len(got)-2:], fmt.Sprint(want[len(want)-2:]))
}
