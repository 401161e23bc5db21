package containtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

// aim is how many times as long as in a plain loop a unit of fuel may take.
const aim = 20

// fuelTime returns the least CPU time for a unit of a program's fuel in some runs, in
// nanoseconds. It is 0 for a program that is stopped too soon for that to mean anything.
func fuelTime(tb testing.TB, r *rig, p program, runs int) float64 {
	tb.Helper()
	fuel := max(p.fuel(), 60e6)
	if p.name == "loop" {
		fuel = 500e6 // it is the measure of the others, so it must not end too soon
	}
	plugin, least := r.load(tb, policy(fuel)), math.Inf(1)
	for range runs {
		in, start := instantiate(tb, plugin), cpuTime()
		var usage cordon.Usage
		err := p.call(tb.Context(), in, cordon.WithUsage(&usage))
		spent := cpuTime() - start
		if _ = in.Close(); err == nil {
			tb.Fatalf("%s was not stopped", p.name)
		}
		if spent < 10*time.Millisecond {
			return 0
		}
		least = min(least, float64(spent)/float64(usage.Fuel))
	}
	return least
}

// fuelRatios returns the time for a unit of fuel in a plain loop, and each program's as a multiple of that.
func fuelRatios(tb testing.TB) (plain float64, ratios map[string]float64) {
	tb.Helper()
	r := newRig(tb)
	plain, ratios = fuelTime(tb, r, program{"loop", cordon.ErrLimitFuel}, 10), map[string]float64{}
	for _, p := range corpus() {
		// One run can meet a collection of the host's, so a slow one is tried again.
		if ratios[p.name] = fuelTime(tb, r, p, 1) / plain; ratios[p.name] > aim {
			ratios[p.name] = fuelTime(tb, r, p, 3) / plain
		}
	}
	return plain, ratios
}

func TestFuelBoundsTime(t *testing.T) {
	if !long {
		t.Skip("set CORDON_LONG=1")
	}
	if !inChild(t, runaway) {
		return
	}
	const most = 3 * aim // with room for a busy machine
	_, ratios := fuelRatios(t)
	for name, ratio := range ratios {
		if ratio > most {
			t.Errorf("a unit of fuel takes %.0f times as long in %s as in a plain loop", ratio, name)
		}
	}
}

func BenchmarkFuel(b *testing.B) {
	for b.Loop() {
		plain, ratios := fuelRatios(b)
		b.ReportMetric(plain, "ns/plain-unit")
		b.ReportMetric(logWorst(b, ratios, "times"), "worst-times")
	}
}

// BenchmarkLatency measures how long a call outlives a deadline or a cancellation.
// Each program is interrupted at several moments, and counts with the worst of them.
// cancel-cpu counts CPU time, which a busy machine does not stretch.
func BenchmarkLatency(b *testing.B) {
	plugin := newRig(b).load(b, policy(1<<60).WithMaxHostCalls(1<<60).WithMaxOutput(1<<60))
	for _, how := range []string{"deadline", "cancel", "cancel-cpu"} {
		b.Run(how, func(b *testing.B) {
			for b.Loop() {
				worst, all := map[string]float64{}, []float64{}
				for _, p := range corpus() {
					for _, after := range []time.Duration{2, 7, 20, 60} {
						if late, ok := latency(b, plugin, p, after*time.Millisecond, how); ok {
							worst[p.name], all = max(worst[p.name], late), append(all, late)
						}
					}
				}
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2], "median-ms")
				b.ReportMetric(all[len(all)*95/100], "p95-ms")
				b.ReportMetric(logWorst(b, worst, "ms"), "worst-ms")
			}
		})
	}
}

// latency interrupts a program, and returns the milliseconds until its call
// returns. It is not ok if something else stopped the program first.
func latency(tb testing.TB, plugin *cordon.Plugin, p program, after time.Duration, how string) (_ float64, ok bool) {
	tb.Helper()
	in := instantiate(tb, plugin)
	defer in.Close()
	ctx, cancel := context.WithCancel(tb.Context())
	defer cancel()
	start, due, budget := time.Now(), make(chan time.Duration, 1), cordon.Budget{}
	now := func() time.Duration { return time.Since(start) }
	if how == "cancel-cpu" {
		now = cpuTime
	}
	if how == "deadline" {
		budget.WallTime = after
		due <- after
	} else {
		defer time.AfterFunc(after, func() { due <- now(); cancel() }).Stop()
	}
	err := p.call(ctx, in, cordon.WithBudget(budget))
	if !errors.Is(err, cordon.ErrLimitTime) && !errors.Is(err, cordon.ErrCallCanceled) {
		return 0, false
	}
	return (now() - <-due).Seconds() * 1000, true
}

// logWorst logs the greatest figures, and returns the first.
func logWorst(tb testing.TB, figures map[string]float64, unit string) float64 {
	tb.Helper()
	names := slices.SortedFunc(maps.Keys(figures), func(a, b string) int { return cmp.Compare(figures[b], figures[a]) })
	var line []byte
	for _, name := range names[:min(len(names), 30)] {
		line = fmt.Appendf(line, " %s=%.1f", name, figures[name])
	}
	tb.Logf("the worst, in %s:%s", unit, line)
	return figures[names[0]]
}
