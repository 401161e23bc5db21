package servertest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/replay"
)

// forTargets runs a test on an instance of the concurrent plugin, and on a server's.
func forTargets(t *testing.T, p cordon.Policy, test func(*testing.T, *lab, doer)) {
	t.Run("instance", func(t *testing.T) { inLab(t, func(t *testing.T, l *lab) { test(t, l, l.instance(overlap(), p)) }) })
	t.Run("server", func(t *testing.T) {
		inLab(t, func(t *testing.T, l *lab) { test(t, l, l.serve(overlap(), cordon.WithPolicy(p))) })
	})
}

// together makes calls at once, and returns how long they took.
func together(n int, call func(i int)) time.Duration {
	start := time.Now()
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { call(i) })
	}
	calls.Wait()
	return time.Since(start)
}

func TestThousandCallsTakeTheTimeOfOne(t *testing.T) {
	forTargets(t, policy, func(t *testing.T, l *lab, d doer) {
		for round, wait := range []string{"fetch", "sleep"} {
			took := together(1000, func(int) {
				if got := try(l.ctx, d, "a", "count n;"+wait+" 100ms count n;"); got != "" {
					t.Errorf("got %s", got)
				}
			})
			same(t, took, "100ms")
			same(t, len(l.summaries("Do")), fmt.Sprint(1000+2*round))
			l.obey(d, "read n", fmt.Sprint(2000*(round+1)))
			l.obey(d, "goroutines", "2")
		}
	})
}

func TestOrdinaryPluginKeepsOneCallAtATime(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		p := l.serve(service())
		same(t, together(16, func(int) { try(l.ctx, p, "a", "fetch 100ms") }), "1.6s")
		m, _ := p.Manifest()
		same(t, fmt.Sprint(m.Concurrent, len(m.Exports)), "false 7")
		_, err := p.Call(l.ctx, "_scheduler", 0, 0)
		wantError(t, err, cordon.ErrCallExport)
	})
}

func TestPolicyBoundsCallsInFlight(t *testing.T) {
	forTargets(t, policy.WithMaxConcurrentCalls(4).WithMaxGoroutines(0), func(t *testing.T, l *lab, d doer) {
		same(t, together(10, func(int) { same(t, try(l.ctx, d, "a", "fetch 1s"), "") }), "3s")
	})
	// Their stacks may take half of the memory.
	forTargets(t, policy.WithMemory(4<<20), func(t *testing.T, l *lab, d doer) {
		took := together(250, func(int) {
			if got := try(l.ctx, d, "a", "fetch 1s"); got != "" {
				t.Errorf("got %s", got)
			}
		})
		if took < 3*time.Second || took > 6*time.Second {
			t.Errorf("the calls took %v", took)
		}
	})
}

func TestEachCallHasItsOwn(t *testing.T) {
	limited := policy.Grant("town.host", cordon.HostStateWrite, cordon.GrantMaxCalls(2))
	forTargets(t, limited, func(t *testing.T, l *lab, d doer) {
		var light, heavy cordon.Usage
		a := launch(l.ctx, d, "a", "note 1;sleep 2s note 4", cordon.WithUsage(&light), cordon.WithBudget(cordon.Budget{Fuel: 100_000}))
		b := launch(l.ctx, d, "b", "note 2;sleep 1s compute 100000;note 3", cordon.WithUsage(&heavy))
		same(t, a()+b(), "")
		l.logged("1@a 2@b 3@b 4@a")
		runs := l.summaries("Do")
		if runs[0].Usage != heavy || runs[1].Usage != light || heavy.Fuel < 500_000 || runs[0].RunID == runs[1].RunID {
			t.Errorf("the calls used %+v and %+v, and their summaries are %+v", heavy, light, runs)
		}
		// Another call in between does not renew a bound.
		a = launch(l.ctx, d, "a", "note 1;note 2;sleep 1s note 3")
		l.obey(d, "note 4", "")
		same(t, a(), "limit.hostcalls")
	})
}

func TestValuesSurviveOtherCalls(t *testing.T) {
	forTargets(t, policy.WithMemory(2<<20).WithFuel(1e9), func(t *testing.T, l *lab, d doer) {
		type in struct {
			big    [64]string
			orders string
		}
		echo, err := cordon.Lookup[in, struct{ big [64]string }](d.(cordon.Target), "Echo")
		check(t, err)
		together(20, func(i int) {
			args := in{orders: fmt.Sprintf("allocate 100000;sleep %dms allocate 100000", 20-i)}
			for j := range args.big {
				args.big[j] = fmt.Sprint(i, "/", j)
			}
			if got, err := echo.Call(l.ctx, args); err != nil || got.big != args.big {
				t.Errorf("call %d: got %v, %v", i, got, err)
			}
		})
	})
}

func TestCallsWaitForEachOther(t *testing.T) {
	forTargets(t, policy, func(t *testing.T, l *lab, d doer) {
		a := launch(l.ctx, d, "a", "receive")
		l.obey(d, "send hello", "")
		same(t, a(), "hello")
		same(t, together(5, func(int) { try(l.ctx, d, "a", "locked fetch 1s") }), "5s")
		a = launch(l.ctx, d, "a", "receive")
		l.obey(d, "after 1s send later", "")
		same(t, a(), "later")
	})
}

func TestSpinningCallLetsOthersIn(t *testing.T) {
	l := newLab(t)
	in := l.instance(overlap(), policy.WithFuel(1e12).WithWallTime(time.Minute))
	spinning := make(chan struct{})
	l.act = func(context.Context) error {
		close(spinning)
		return nil
	}
	done := make(chan string)
	go func() { done <- try(l.ctx, in, "a", "note act;await") }()
	<-spinning
	l.obey(in, "raise", "")
	same(t, <-done, "")
}

func TestWaitingCallEndsAlone(t *testing.T) {
	forTargets(t, policy, func(t *testing.T, l *lab, d doer) {
		second := cordon.WithBudget(cordon.Budget{WallTime: time.Second})
		bystander := launch(l.ctx, d, "a", "count n;sleep 8s read n")

		ctx, cancel := context.WithCancel(l.ctx)
		canceled := launch(ctx, d, "a", "receive")
		cancel()
		same(t, canceled(), "call.canceled")
		pass(0)
		l.obey(d, "read context canceled", "1")

		for orders, want := range map[string]string{"receive": "1s", "fetch 1h": "1s", "block": "1.1s", "sleep 2s note woke": "1.1s"} {
			same(t, together(1, func(int) { l.obey(d, orders, "limit.time", second) }), want)
		}
		l.obey(d, "read context deadline exceeded", "1")
		same(t, bystander(), "1")
		l.logged("woke") // in the background
	})
}

func TestRunningIntoALimitEndsEveryCall(t *testing.T) {
	forTargets(t, policy, func(t *testing.T, l *lab, d doer) {
		a, b := launch(l.ctx, d, "a", "count n;receive"), launch(l.ctx, d, "b", "fetch 5s")
		l.obey(d, "sleep 1s spin", "limit.fuel")
		same(t, a()+" "+b(), "call.finished call.finished")
		if _, served := d.(*cordon.Handle); served {
			l.logged("state-lost:limit.fuel")
			l.obey(d, "count n", "1")
		}
	})
}

func TestCloseEndsWaitingCalls(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		in := l.instance(overlap(), policy)
		a, b := launch(l.ctx, in, "a", "block"), launch(l.ctx, in, "b", "fetch 5s")
		same(t, together(1, func(int) {
			check(t, in.Close())
			same(t, a()+" "+b(), "call.closed call.closed")
		}), "0s")
	})
}

func TestNoConcurrentCallSeesItsSettingsChange(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		p := l.serve(overlap(), settings(`{"Word": "old"}`))
		words := func(want string) {
			results, err := p.Call(l.ctx, "Words", "sleep 1s")
			if got := fmt.Sprint(results, err); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		go words("[old old] <nil>")
		pass(0)
		check(t, l.Configure(l.ctx, "p", []byte(`{"Word": "new"}`)))
		same(t, together(10, func(int) { words("[new new] <nil>") }), "2s")
	})
}

func TestUpgradeWaitsForConcurrentCalls(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		p := l.serve(overlap(), settings(`{"OnStart": "note start", "OnStop": "note stop"}`))
		a, b := launch(l.ctx, p, "a", "sleep 1s note 1"), launch(l.ctx, p, "b", "sleep 2s note 2")
		l.serve(overlap())
		same(t, a()+b(), "")
		l.logged("start 1@a 2@b stop start")
	})
}

func TestConcurrentPluginCallsItself(t *testing.T) {
	forTargets(t, policy, func(t *testing.T, l *lab, d doer) {
		l.act = func(ctx context.Context) error {
			l.record(try(ctx, d, "inner", "count n"))
			return nil
		}
		l.obey(d, "fetch act;note act", "")
		l.logged("1 call.reentrant")
	})
}

// replayed returns a line for each run of a recording.
func replayed(t *testing.T, r *cordon.Recording) (lines []string) {
	var file bytes.Buffer
	_, err := r.WriteTo(&file)
	check(t, err)
	reader, err := record.Open(file.Bytes())
	check(t, err)
	err = replay.Run(t.Context(), reader, replay.Options{Timeout: time.Minute, Stdout: io.Discard, Stderr: io.Discard, Report: func(c *replay.Call) error {
		if c.Difference != "" || c.Fuel != c.RecordedFuel {
			t.Errorf("the replay differs: %+v", c)
		}
		var code diag.Code
		if c.Err != nil {
			code = c.Err.Code
		}
		lines = append(lines, fmt.Sprint(c.Export, " ", c.Fuel, " ", string(code)))
		return nil
	}})
	if code := diag.CodeOf(err); strings.HasPrefix(string(code), "replay.") || code == diag.Internal {
		t.Fatal(err)
	}
	return lines
}

func TestRecordingReplaysEveryRun(t *testing.T) {
	for _, last := range []string{"", "spin", "serve spin;sleep 1ms;", "after 1ms panic;sleep 1s"} {
		forBoth(t, func(t *testing.T, l *lab, pkg []byte) {
			recording := cordon.NewRecording(16 << 20)
			in := l.instance(pkg, policy, cordon.WithRecording(recording))
			var used cordon.Usage
			l.obey(in, "every 7ms allocate 50000;serve count jobs", "", cordon.WithUsage(&used))
			if used.Recording == 0 {
				t.Error("recording was free")
			}
			together(30, func(i int) {
				try(l.ctx, in, "a", fmt.Sprintf("fetch %dms ask;go sleep 3ms count n;locked sleep %dms read n", i*7%11, i%3))
			})
			if len(l.summaries("Do")) != 31 {
				t.Fatal("not all calls ran")
			}
			if bytes.Equal(pkg, overlap()) {
				for _, orders := range []string{"receive", "block"} {
					l.obey(in, orders, "limit.time", cordon.WithBudget(cordon.Budget{WallTime: 20 * time.Millisecond}))
				}
			}
			try(l.ctx, in, "a", last)
			try(l.ctx, in, "a", "ask")
			pass(30 * time.Millisecond)
			check(t, in.Close())
			lines := replayed(t, recording)
			for _, e := range l.summaries("Do") {
				if line := fmt.Sprint("Do ", e.Usage.Fuel, " ", string(e.Code)); e.Code != cordon.ErrCallFinished && !slices.Contains(lines, line) {
					t.Errorf("the replay lacks %q", line)
				}
			}
			if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "background ") }) {
				t.Error("the replay has no background run")
			}
		})
	}
}

func TestAbandonedCallWakesNoHook(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		p := l.serve(overlap(), settings(`{"OnStop": "sleep 5s note stopped"}`))
		l.obey(p, "sleep 2s note woke", "limit.time", cordon.WithBudget(cordon.Budget{WallTime: time.Second}))
		same(t, together(1, func(int) { l.serve(overlap()) }), "5s")
		l.logged("woke stopped")
	})
}

func TestCallReturnsAfterAnotherRunYieldsToIt(t *testing.T) {
	forTargets(t, policy, func(t *testing.T, l *lab, d doer) {
		a := launch(l.ctx, d, "a", "take")
		l.obey(d, "go give 7", "")
		pass(0)
		l.obey(d, "count n", "1")
		same(t, a(), "7")
	})
}
