package servertest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

func TestTickerRunsWithNoCall(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		p := l.serve(pkg, onStart("every 16ms count ticks"))
		pass(120 * 16 * time.Millisecond)
		runs := l.summaries("background")
		l.obey(p, "read ticks", "120")
		same(t, len(runs), "121") // the first starts the ticker
		var fuel int64
		for _, r := range l.reports {
			fuel += r.Usage.Fuel
		}
		usage := l.status("p").Usage
		if usage.Fuel != fuel || usage.Calls != 1 || fuel < 120*runs[60].Usage.Fuel || runs[60].Usage.Fuel == 0 {
			t.Errorf("the plugin was billed %+v, observers were told of %d fuel, and a tick took %d", usage, fuel, runs[60].Usage.Fuel)
		}
	})
}

func TestInstanceRunsItsBackground(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		in := l.instance(pkg, policy)
		l.obey(in, "after 1h note late;go fetch 1s note fetched;go note soon", "")
		pass(0)
		l.logged("soon")
		pass(time.Second)
		l.logged("fetched")
		l.summaries("")
		pass(time.Hour - 2*time.Second)
		same(t, len(l.summaries("background")), "0")
		pass(time.Second)
		l.logged("late")
		l.obey(in, "after 1s note closed", "")
		check(t, in.Close())
		pass(time.Minute)
		l.logged("")
	})
}

func TestDueWorkPrecedesACallWithoutAllowAsync(t *testing.T) {
	for _, pkg := range []func() []byte{syncService, syncOverlap} {
		inLab(t, func(t *testing.T, l *lab) {
			for _, d := range []doer{l.instance(pkg(), synchronous), l.serve(pkg(), cordon.WithPolicy(synchronous))} {
				l.obey(d, "every 16ms count ticks;go note left", "")
				pass(time.Second)
				l.logged("")
				same(t, try(l.ctx, d, "b", "note own"), "")
				l.logged("left own@b")
				for frame := range 120 {
					pass(16 * time.Millisecond)
					l.obey(d, "read ticks", fmt.Sprint(frame+1))
				}
			}
		})
	}
}

func TestBackgroundSpendsNoCallersBudget(t *testing.T) {
	for _, pkg := range []func() []byte{syncService, syncOverlap} {
		inLab(t, func(t *testing.T, l *lab) {
			small := cordon.WithBudget(cordon.Budget{Fuel: 100_000, HostCalls: 1})
			for _, d := range []doer{l.instance(pkg(), synchronous), l.serve(pkg(), cordon.WithPolicy(synchronous))} {
				l.obey(d, "every 1ms compute 100000;serve locked compute 100000", "")
				l.obey(d, "go note x;go note y", "")
				for range 100 {
					pass(time.Millisecond)
					l.obey(d, "ask;note own", "", small)
				}
				if log := l.take(); !strings.HasPrefix(log, "x y own@a own@a") {
					t.Errorf("the log begins %.40s", log)
				}
			}
		})
	}
}

func TestWorkerSeesNoCaller(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		p := l.serve(pkg, onStart("serve note worked"))
		l.obey(p, "note before;ask;note after", "")
		l.logged("before@a worked after@a")
		// An iterator works for whoever pulls from it.
		same(t, try(l.ctx, p, "b", "pull"), "0")
		same(t, try(l.ctx, p, "c", "pull"), "1")
		l.logged("pulled@b pulled@c")
	})
}

func TestTickerGoesOnThroughALongCall(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		// All of the ticks together take far more than one budget.
		p := l.serve(pkg, onStart("every 100ms compute 100000;every 100ms count ticks"))
		pass(0)
		l.obey(p, "sleep 5050ms read ticks", "50")
		l.obey(p, "fetch 4s read ticks", "90")
		l.obey(p, "go raise;await", "")
		l.logged("")
	})
}

func TestLeftTimerWakesNoOne(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		p := l.serve(pkg)
		l.obey(p, "hold 1s;held", "0")
		pass(time.Minute)
		same(t, len(l.summaries("background")), "0")
		l.obey(p, "held", "1")
	})
}

func TestBackgroundMeetsLimits(t *testing.T) {
	for orders, code := range map[string]cordon.Code{
		"spin": cordon.ErrLimitFuel, "yield": cordon.ErrLimitFuel, "allocate 100000000": cordon.ErrLimitMemory, "panic": cordon.ErrKernelPanic,
	} {
		forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
			in := l.instance(pkg, policy)
			l.obey(in, "after 1s "+orders, "")
			pass(time.Second)
			wantError(t, in.Err(), code)
			same(t, l.summaries("background")[0].Code, string(code))

			in = l.instance(pkg, policy)
			if got := try(l.ctx, in, "a", "serve "+orders+";sleep 1s;go block"); got != "" && got != string(code) {
				t.Fatalf("got %s", got)
			}
			try(l.ctx, in, "a", "ask")
			wantError(t, in.Err(), code)
		})
	}
}

func TestFailingServiceRestartsUntilQuarantined(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		l.serve(pkg, onStart("note started;after 1s panic"), cordon.WithQuarantine(2, time.Hour, time.Hour))
		pass(time.Minute)
		l.logged("started state-lost:kernel.panic started state-lost:kernel.panic quarantined:kernel.panic")
		pass(time.Hour)
		l.logged("started state-lost:kernel.panic quarantined:kernel.panic")
	})
}

func TestTickerMakesUpForNoFailedCall(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		p := l.serve(pkg, onStart("every 1ms count ticks"), cordon.WithQuarantine(2, time.Hour, time.Hour))
		for _, want := range []string{"limit.fuel", "limit.fuel", "server.quarantined"} {
			l.obey(p, "spin", want)
			pass(1050 * time.Millisecond)
		}
	})
}

func TestFailedBackgroundCostsTheNextCallerNothing(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		p := l.serve(syncService(), cordon.WithPolicy(synchronous))
		l.obey(p, "count n;go panic", "")
		l.obey(p, "count n", "1")
		l.logged("state-lost:kernel.panic")
	})
}

func TestBackgroundIsThrottled(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		const rate = 2_000_000
		l.serve(pkg, onStart("every 1ms compute 100000"), cordon.WithFuelRate(rate))
		pass(10 * time.Second)
		if fuel := l.status("p").Usage.Fuel; fuel < 9*rate || fuel > 12*rate {
			t.Errorf("it spent %d fuel in ten seconds", fuel)
		}
	})
}

func TestUpgradeEndsTheOldBackground(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		l.serve(pkg, onStart("every 1s note old"))
		pass(1500 * time.Millisecond)
		l.serve(pkg, onStart("every 1s note new"))
		pass(time.Second)
		l.logged("old new")
		wantError(t, l.Install(l.ctx, "p", pkg, onStart("panic")), cordon.ErrServerStart)
		pass(time.Second)
		if log := l.take(); !strings.HasPrefix(log, "new") {
			t.Errorf("after a failed upgrade it logged %q", log)
		}
		check(t, l.Uninstall(l.ctx, "p"))
		pass(time.Minute)
		l.logged("")
	})
}

func TestBackgroundOnALogicalClock(t *testing.T) {
	logical := policy.Grant(clock.Capability, cordon.Time, cordon.GrantParams(clock.Grant{Start: time.Unix(1e9, 0)}))
	inLab(t, func(t *testing.T, l *lab) {
		p := l.serve(service(), cordon.WithPolicy(logical), onStart("every 1s count ticks"))
		pass(time.Hour)
		l.obey(p, "read ticks", "0")
		l.obey(p, "sleep 10500ms read ticks", "10")
	})
}

func TestPluginHearsItsOwnEvent(t *testing.T) {
	forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
		p := l.serve(pkg)
		for _, dropContext := range []bool{false, true} {
			l.act = func(ctx context.Context) error {
				if dropContext {
					ctx = context.Background()
				}
				event := town.Chat{Orders: map[int]string{0: "note heard"}}
				d, err := cordon.Publish(ctx, l.Server, event)
				event.Orders[0] = "note changed"
				l.record(fmt.Sprint(d.Deferred, d.Handled, d.Failures))
				return err
			}
			l.obey(p, "note act;note returned", "")
			l.logged("[p] 0 [] returned@a heard@a")
		}
		l.obey(p, "after 1s note act", "")
		pass(time.Second)
		l.logged("[p] 0 [] heard")
	})
}

func TestEventOfTheBackgroundSeesNoCaller(t *testing.T) {
	for _, pkg := range []func() []byte{syncService, syncOverlap} {
		inLab(t, func(t *testing.T, l *lab) {
			p := l.serve(pkg(), cordon.WithPolicy(synchronous))
			for _, dropContext := range []bool{false, true} {
				l.act = func(ctx context.Context) error {
					if dropContext {
						ctx = context.Background()
					}
					_, err := cordon.Publish(ctx, l.Server, town.Chat{Orders: map[int]string{0: "note heard"}})
					return err
				}
				// The work runs before the second call, and then while it waits.
				for _, left := range []string{"go note act", "after 1s note act"} {
					l.obey(p, left, "")
					same(t, try(l.ctx, p, "b", "sleep 2s note own"), "")
					l.logged("own@b heard")
				}
			}
		})
	}
}

func TestOwnEventsAreBoundedInSize(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		large, deferred := strings.Repeat("x", 1<<20), 0
		l.act = func(ctx context.Context) error {
			d, err := cordon.Publish(ctx, l.Server, town.Chat{Orders: map[int]string{1: large}})
			deferred += len(d.Deferred)
			for _, f := range d.Failures {
				wantError(t, f.Err, cordon.ErrCallReentrant, "more than its memory limit")
			}
			return err
		}
		l.obey(l.serve(service(), cordon.WithPolicy(policy.WithMemory(8<<20))), strings.Repeat("note act;", 20), "")
		same(t, deferred, "7")
	})
}

func TestChainOfOwnEventsIsBounded(t *testing.T) {
	for orders, want := range map[string]int{"note act": 8, "note act;note act;note act;note act": 1024} {
		forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
			deferred, cut := 0, 0
			l.act = func(ctx context.Context) error {
				d, err := cordon.Publish(ctx, l.Server, town.Chat{Orders: map[int]string{0: orders}})
				deferred += len(d.Deferred)
				for _, f := range d.Failures {
					wantError(t, f.Err, cordon.ErrCallReentrant, "keeps causing")
					cut++
				}
				return err
			}
			l.obey(l.serve(pkg), orders, "")
			if deferred != want || cut == 0 || l.status("p").Usage.Calls != int64(want)+1 {
				t.Errorf("%d events were deferred and %d cut, want %d", deferred, cut, want)
			}
		})
	}
}
