package servertest

import (
	"bytes"
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/replay"
)

var hoard = building("hoard")

// A hoarder calls the functions of package hoard, each of which returns its argument.
type hoarder struct {
	t      *testing.T
	target cordon.Target
	funcs  map[string]*cordon.Func[struct{ n int }, struct{ r int }]
}

func newHoarder(t *testing.T, target cordon.Target) *hoarder {
	return &hoarder{t, target, map[string]*cordon.Func[struct{ n int }, struct{ r int }]{}}
}

func (h *hoarder) try(name string, n int) (result int, used cordon.Usage, err error) {
	if h.funcs[name] == nil {
		h.funcs[name], err = cordon.Lookup[struct{ n int }, struct{ r int }](h.target, name)
		check(h.t, err)
	}
	out, err := h.funcs[name].Call(h.t.Context(), struct{ n int }{n}, cordon.WithUsage(&used))
	return out.r, used, err
}

func (h *hoarder) call(name string, n int) cordon.Usage {
	result, used, err := h.try(name, n)
	if err != nil || result != n {
		h.t.Helper()
		h.t.Fatalf("%s(%d) = %d, %v", name, n, result, err)
	}
	return used
}

func TestLongLivedHeap(t *testing.T) {
	host, err := cordon.NewHost()
	check(t, err)
	defer host.Close()
	plugin, err := host.Load(t.Context(), hoard(), cordon.NewPolicy().WithMemory(32<<20).WithFuel(1e9))
	check(t, err)
	run := func(name string, test func(*testing.T, *hoarder)) {
		t.Run(name, func(t *testing.T) {
			instance, err := plugin.NewInstance(t.Context())
			check(t, err)
			defer instance.Close()
			test(t, newHoarder(t, instance))
		})
	}
	run("no call pays for the whole heap", func(t *testing.T, h *hoarder) {
		const calls = 200_000
		h.call("Park", 200)
		var most int64
		for i := range calls {
			most = max(most, h.call("Keep", i).Fuel)
		}
		if sum, _, err := h.try("Sum", 0); err != nil || sum != calls*(calls-1)/2 || most > 25_000 {
			t.Errorf("the sum is %d, %v, and a call took %d fuel", sum, err, most)
		}
	})
	run("scattered survivors", func(_ *testing.T, h *hoarder) {
		h.call("Hold", 18<<10)
		h.call("Scatter", 450)
		h.call("Large", 20<<10)
	})
	for name, n := range map[string]int{"Spike": 20 << 10, "Deep": 9_000} {
		run("memory goes back after "+name, func(t *testing.T, h *hoarder) {
			if used := h.call(name, n); used.Memory > 2<<20 {
				t.Errorf("it keeps %d bytes", used.Memory)
			}
		})
	}
	run("pools and weak references let go", func(_ *testing.T, h *hoarder) { h.call("Forget", 40) })
	run("a copy that never happens", func(_ *testing.T, h *hoarder) { h.call("BoxNil", 1) })
	run("deep printing", func(_ *testing.T, h *hoarder) { h.call("Print", 4000) })
}

func TestServerGetsMemoryBack(t *testing.T) {
	r := newRig(t)
	check(t, r.Install(r.ctx, "p", hoard(), cordon.WithPolicy(policy.WithFuel(1e9))))
	newHoarder(t, r.Plugin("p")).call("Spike", 20<<10)
	if u := r.status("p").Usage; u.PeakMemory < 20<<20 || u.Memory > 2<<20 {
		t.Errorf("it has %d bytes, and had %d", u.Memory, u.PeakMemory)
	}
}

// crowded returns two plugins under a ceiling of 16 MiB, and the recording of the first.
func crowded(t *testing.T) (r *rig, first, second *hoarder, recording func() *cordon.Recording) {
	var last atomic.Pointer[cordon.Recording]
	r = newRig(t, cordon.WithMemoryCeiling(16<<20), cordon.WithObserver(cordon.Observer{
		CallEnd: func(_ context.Context, c cordon.CallInfo, report cordon.CallReport) {
			if c.Plugin == "first" && report.Recording != nil {
				last.Store(report.Recording)
			}
		},
	}))
	for _, name := range []string{"first", "second"} {
		check(t, r.Install(r.ctx, name, hoard(), cordon.WithPolicy(policy.WithFuel(1e15).WithWallTime(time.Minute)),
			cordon.WithFuelRate(1e15), cordon.WithRecordedInstances(1<<20)))
	}
	r.take()
	return r, newHoarder(t, r.Plugin("first")), newHoarder(t, r.Plugin("second")), last.Load
}

// replays requires that a recording repeats the fuel of each call, and returns how it ends.
func replays(t *testing.T, recording *cordon.Recording, calls int) error {
	var file bytes.Buffer
	_, err := recording.WriteTo(&file)
	check(t, err)
	reader, err := record.Open(file.Bytes())
	check(t, err)
	err = replay.Run(t.Context(), reader, replay.Options{Timeout: time.Minute, Report: func(c *replay.Call) error {
		if c.Number > 0 {
			calls--
		}
		if c.Fuel != c.RecordedFuel || c.Difference != "" {
			t.Errorf("the replay has %+v", c)
		}
		return nil
	}})
	if calls != 0 {
		t.Errorf("%d calls were not replayed: %v", calls, err)
	}
	return err
}

func TestCeilingMakesOthersCollect(t *testing.T) {
	r, first, second, recording := crowded(t)
	first.call("Keep", 7)
	first.call("Hold", 12<<10)
	first.call("Hold", 0)
	if used := r.status("first").Usage.Memory; used < 12<<20 {
		t.Fatalf("it has only %d bytes of garbage", used)
	}
	second.call("Hold", 12<<10)
	first.call("Hold", 1<<10)
	if sum, _, err := first.try("Sum", 0); sum != 7 {
		t.Errorf("the sum is %d, %v", sum, err)
	}
	r.logged("")
	check(t, replays(t, recording(), 5))
}

func TestCeilingFallsOnWhoIsOverItsShare(t *testing.T) {
	t.Run("the one that grows", func(t *testing.T) {
		r, first, second, _ := crowded(t)
		first.call("Hold", 6<<10)
		_, _, err := second.try("Hold", 12<<10)
		wantError(t, err, cordon.ErrServerMemory)
		r.logged("second:state-lost:server.memory")
	})
	t.Run("one that is idle", func(t *testing.T) {
		r, first, second, _ := crowded(t)
		first.call("Hold", 12<<10)
		second.call("Hold", 6<<10)
		first.call("Keep", 1) // in a new instance, once the loss has been seen to
		check(t, r.Shutdown(r.ctx))
		if log := r.take(); strings.Count(log, "state-lost") != 1 || !strings.Contains(log, "first:state-lost:server.memory") {
			t.Errorf("the log is %s", log)
		}
	})
	t.Run("one that is running", func(t *testing.T) {
		// It must have stopped growing, or it would be refused memory before it could be evicted.
		rehearsal, alone, _, _ := crowded(t)
		alone.call("Hold", 12<<10)
		full := rehearsal.status("first").Usage.PeakMemory
		r, first, second, recording := crowded(t)
		failed := make(chan error)
		go func() {
			_, _, err := first.try("HoldAndSpin", 12<<10)
			failed <- err
		}()
		for r.status("first").Usage.PeakMemory < full {
			time.Sleep(time.Millisecond)
		}
		second.call("Hold", 6<<10)
		wantError(t, <-failed, cordon.ErrServerMemory, "share")
		r.logged("first:state-lost:server.memory")
		if err := replays(t, recording(), 1); diag.CodeOf(err) != diag.ServerMemory {
			t.Errorf("the replay ends with %v", err)
		}
	})
}

func TestEvictionDuringAHandover(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		first, second := r.start("first", keeper(), cordon.WithPooledInstances(2), settings(`{"OnStop": "wait"}`)), r.start("second", one())
		// The instance that is given back last grows, and is the last to be stopped.
		waiting := r.begin(r.ctx, first, "sleep")
		check(t, r.do(first, ""))
		waiting()
		for range 3 {
			check(t, r.do(first, "grow"))
		}
		upgraded := make(chan error)
		go func() { upgraded <- r.Install(r.ctx, "first", keeper(), cordon.WithSingleInstance(), settings(`{}`)) }()
		synctest.Wait()
		check(t, r.do(second, "grow"))
		close(r.release)
		check(t, <-upgraded)
		check(t, r.do(first, ""))
	}, cordon.WithMemoryCeiling(16<<20))
}
