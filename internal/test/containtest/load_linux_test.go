package containtest

import (
	"errors"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/ir"
)

// A load is what it took to load a package, or to refuse it.
type load struct {
	time    time.Duration // of the CPU
	memory  int64
	refused bool
}

func newHost(tb testing.TB) *cordon.Host {
	tb.Helper()
	host, err := cordon.NewHost(cordon.WithBackend(childsBackend))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = host.Close() })
	return host
}

func measureLoad(tb testing.TB, pkg []byte) (l load) {
	tb.Helper()
	host := newHost(tb)
	defer host.Close()
	l.memory = growth(tb, func() {
		start := cpuTime()
		_, err := host.Load(tb.Context(), pkg, cordon.NewPolicy())
		if l.time, l.refused = cpuTime()-start, errors.Is(err, cordon.ErrPackageSize); err != nil && !l.refused {
			tb.Fatalf("%.300v", err)
		}
	})
	return l
}

func noPackage() ([]byte, error) { return nil, nil }

func TestRefusalIsQuick(t *testing.T) {
	if !inChild(t, noPackage) {
		return
	}
	// Each of these is small, and would take wazero from seconds to minutes.
	past := map[string]int{"live-straight": 35_000, "nested-ifs": 1500, "nested-loops": 150, "deep-loops": 5000, "exits": 2000, "switches": 500, "methods": 20_000, "static-data": 100}
	packages := map[string][]byte{"file": append(encode(t, function()), make([]byte, ir.MaxPackageSize)...)}
	for _, s := range shapes {
		if n := past[s.name]; n > 0 {
			packages[s.name] = encode(t, s.text(n))
		}
	}
	for name, pkg := range packages {
		l := measureLoad(t, pkg)
		if t.Logf("%s: %v, %.0f MiB", name, l.time, mib(l.memory)); !l.refused || l.time > 5*time.Second || l.memory > 256<<20 {
			t.Errorf("%s: %+v, want a quick refusal", name, l)
		}
	}
}

// A shape whose cost is not linear must be refused before that shows.
func TestTenTimesTheSize(t *testing.T) {
	if !long {
		t.Skip("set CORDON_LONG=1")
	}
	if !inChild(t, noPackage) {
		return
	}
	for _, s := range shapes {
		one, ten := measureLoad(t, encode(t, s.text(s.usual))), measureLoad(t, encode(t, s.text(10*s.usual)))
		t.Logf("%s: %v, %.0f MiB; then %v, %.0f MiB, refused: %v", s.name, one.time, mib(one.memory), ten.time, mib(ten.memory), ten.refused)
		if one.refused || ten.time > 30*time.Second || ten.memory > 1<<30 {
			t.Errorf("%s: %+v, and at ten times the size %+v", s.name, one, ten)
		}
	}
}

// BenchmarkWorstLoad doubles each shape until it is refused, and reports the dearest load.
func BenchmarkWorstLoad(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			for b.Loop() {
				var worst, l load
				for n := 4 * s.usual; !l.refused; n *= 2 {
					l = measureLoad(b, encode(b, s.text(n)))
					worst.time, worst.memory = max(worst.time, l.time), max(worst.memory, l.memory)
				}
				b.ReportMetric(worst.time.Seconds(), "worst-s")
				b.ReportMetric(mib(worst.memory), "worst-MiB")
				b.ReportMetric(l.time.Seconds(), "refusal-s")
			}
		})
	}
}

// A tiny file can lower to megabytes.
func TestCacheCountsWhatAPackageBecomes(t *testing.T) {
	if !inChild(t, noPackage) {
		return
	}
	host := newHost(t)
	for n := range 5 {
		p, err := host.Load(t.Context(), encode(t, function()+each(20+n, "global g# [1000000]byte = {1}\n")), cordon.NewPolicy())
		if err != nil {
			t.Fatal(err)
		}
		_ = p.Close()
	}
	if held := host.CacheStats().Packages; held > 0 {
		t.Errorf("the cache holds %d idle packages of 20 MB each", held)
	}
}
