package servertest

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// installThousand installs and calls 1,000 different packages, and returns the footprint with and without them.
func installThousand(t testing.TB) (before, after footprint, each time.Duration) {
	small()
	r := newRig(t)
	before = measure(t)
	start := time.Now()
	for i := range 1000 {
		name := fmt.Sprint("p", i)
		check(t, r.Install(r.ctx, name, distinct(t, small(), i)))
		sum, err := r.Plugin(name).Call(r.ctx, "Add", i, 1)
		check(t, err)
		same(t, sum[0], fmt.Sprint(i+1))
	}
	each = time.Since(start) / 1000
	same(t, r.host.CacheStats().Compilations, "1000")
	after = measure(t)
	check(t, r.Shutdown(r.ctx))
	return before, after, each
}

// This is the quick form of TestThousandPluginsFit, and sees only the heap.
func TestCompiledPluginKeepsLittle(t *testing.T) {
	const n = 20
	small()
	r := newRig(t)
	before := measure(t)
	for i := range n {
		check(t, r.Install(r.ctx, fmt.Sprint(i), distinct(t, small(), i)))
	}
	if each := (measure(t).heap - before.heap) / n; each > 200<<10 {
		t.Errorf("each plugin holds %d KiB of the heap", each>>10)
	}
}

func TestThousandPluginsFit(t *testing.T) {
	if os.Getenv("CORDON_LONG") == "" || runtime.GOOS != "linux" {
		t.Skip("it needs Linux and CORDON_LONG=1")
	}
	// Other tests leave the compiler's tables in this process, and a host has none.
	if before, after, _ := installThousand(t); after.resident-before.resident > 300<<20 {
		t.Errorf("the plugins take %d MiB", (after.resident-before.resident)>>20)
	}
}

func BenchmarkThousandPlugins(b *testing.B) {
	for b.Loop() {
		before, after, each := installThousand(b)
		b.ReportMetric(float64(after.resident)/(1<<20), "MiB-process")
		b.ReportMetric(float64(after.resident-before.resident)/(1<<20), "MiB-added")
		b.ReportMetric(float64(after.heap-before.heap)/(1<<20), "MiB-heap")
		b.ReportMetric(each.Seconds()*1e3, "ms/install")
	}
}

// BenchmarkNeighbor calls a good plugin once a millisecond, while 16 callers keep
// another spinning. That is never quarantined, unless the case says so.
func BenchmarkNeighbor(b *testing.B) {
	never := cordon.WithQuarantine(1<<30, time.Second, time.Second)
	for _, c := range []struct {
		name    string
		callers int
		opts    []cordon.InstallOption
	}{
		{"alone", 0, nil},
		{"spinning", 16, []cordon.InstallOption{never}},
		{"throttled", 16, []cordon.InstallOption{never, cordon.WithFuelRate(100_000_000)}},
		{"quarantined", 16, nil},
		{"spinning-on-every-core", 16, []cordon.InstallOption{never, cordon.WithPooledInstances(runtime.GOMAXPROCS(0)), cordon.WithFuelRate(1 << 50)}},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b)
			good, bad := r.start("good", two()), r.start("bad", two(), append(c.opts, cordon.WithPolicy(policy.WithFuel(100_000_000)))...)
			ctx, cancel := context.WithCancel(r.ctx)
			var wg sync.WaitGroup
			for range c.callers {
				wg.Go(func() {
					for ctx.Err() == nil {
						_, err := bad.Do(ctx, "spin")
						time.Sleep(min(cordon.RetryAfter(err), 100*time.Millisecond))
					}
				})
			}
			// The delay counts from when a call was due, so it includes waiting for a core.
			var calls, delays []time.Duration
			for b.Loop() {
				due := time.Now().Add(time.Millisecond)
				time.Sleep(time.Millisecond)
				start := time.Now()
				_, _, err := good.Count(ctx)
				calls, delays = append(calls, time.Since(start)), append(delays, time.Since(due))
				check(b, err)
			}
			cancel()
			wg.Wait()
			for name, times := range map[string][]time.Duration{"call": calls, "delay": delays} {
				slices.Sort(times)
				b.ReportMetric(times[len(times)/2].Seconds()*1e6, "µs-"+name+"-p50")
				b.ReportMetric(times[len(times)*99/100].Seconds()*1e6, "µs-"+name+"-p99")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func BenchmarkCall(b *testing.B) {
	for _, c := range []struct {
		name string
		mode cordon.InstallOption
	}{{"single", cordon.WithSingleInstance()}, {"fresh", cordon.WithFreshInstances(1)}} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b)
			client := r.start("p", two(), c.mode)
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := client.Count(r.ctx); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkAskTenPlugins(b *testing.B) {
	r := newRig(b)
	for i := range 10 {
		r.start(fmt.Sprint("p", i), two())
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, d, err := town.AskBid(r.ctx, r.Server, town.Bid{Least: 3}); err != nil || d.Handled != 10 {
			b.Fatal(d, err)
		}
	}
}

// BenchmarkOverlap times a round of calls that each wait 100 ms for the host, on one instance.
func BenchmarkOverlap(b *testing.B) {
	host, err := cordon.NewHost(cordon.WithBindings(slices.Concat(town.HostBindings(new(lab)), town.VaultBindings(new(lab)), clock.Bindings())...))
	check(b, err)
	defer host.Close()
	plugin, err := host.Load(b.Context(), overlap(), policy)
	check(b, err)
	in, err := plugin.NewInstance(b.Context())
	check(b, err)
	for _, calls := range []int{1, 1000} {
		b.Run(fmt.Sprint(calls), func(b *testing.B) {
			for b.Loop() {
				together(calls, func(int) {
					if got := try(b.Context(), in, "a", "fetch 100ms"); got != "" {
						b.Error(got)
					}
				})
			}
		})
	}
}
