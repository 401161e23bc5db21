package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"testing"
)

var backend = flag.String("backend", "native", "the back end for BenchmarkWork: native or wazero")

// BenchmarkWork takes samples of a workload in turn from native Go and from Cordon,
// and reports the least time of each and their ratio. In a CPU profile, the label
// "peer" tells the two from each other and from building and loading.
func BenchmarkWork(b *testing.B) {
	peer, ok := map[string]string{"native": ours, "wazero": oursOnWazero}[*backend]
	if !ok {
		b.Fatalf("unknown back end %q: want native or wazero", *backend)
	}
	bin := packageDir(b)
	// As in a server, the context can end.
	ctx := b.Context()
	loaded := map[string]factory{}
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			if loaded[w.program] == nil {
				check(b, peerNamed(peer).prepare(bin, w.program))
				newGuest, err := job{Peer: peer, Program: w.program, Bin: bin}.open(ctx)
				check(b, err)
				loaded[w.program] = newGuest
			}
			g, err := loaded[w.program](ctx)
			check(b, err)
			defer g.(sizedGuest).Close()
			compare(b, w, g)
		})
	}
}

func compare(b *testing.B, w workload, sandboxed guest) {
	run, err := w.checked()
	check(b, err)
	check(b, run(sandboxed))
	runtime.GC()
	timeOf := func(peer string, g guest) (ns float64) {
		pprof.Do(b.Context(), pprof.Labels("peer", peer), func(context.Context) {
			ns, _, err = sample(func() error { return run(g) })
		})
		check(b, err)
		return ns / float64(w.ops())
	}
	nativeTime, ourTime := math.Inf(1), math.Inf(1)
	for b.Loop() {
		nativeTime = min(nativeTime, timeOf(native, nativeGo))
		ourTime = min(ourTime, timeOf(ours, sandboxed))
	}
	b.ReportMetric(0, "ns/op") // hides the time of a pair of samples
	b.ReportMetric(nativeTime, "native-ns")
	b.ReportMetric(ourTime, "cordon-ns")
	b.ReportMetric(ourTime/nativeTime, "ratio")
}

// packageDir returns where to build. With CORDON_BENCH_CACHE set, that outlasts the run, and nothing in it is rebuilt.
func packageDir(b *testing.B) string {
	if os.Getenv("CORDON_BENCH_CACHE") == "" {
		return b.TempDir()
	}
	dir := filepath.Join(os.TempDir(), fmt.Sprint("cordon-bench-packages-", os.Getuid()))
	check(b, os.MkdirAll(dir, 0o700))
	return dir
}
