package cordon_test

import (
	"context"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/testdata/api"
	"github.com/cordon/cordon/testdata/compute"
)

// The benchmarks run with every limit on, and a context that can be canceled.
var roomy = grantAll.WithFuel(1e15).WithMaxHostCalls(1e15).WithWallTime(time.Hour)

// beside measures an export of testdata/compute, and the same function compiled by Go.
func beside[In any, Out comparable](b *testing.B, export string, native func(In) Out, arg In) {
	want := native(arg)
	b.Run("native", func(b *testing.B) {
		for b.Loop() {
			if native(arg) != want {
				b.Fatal("the result changed")
			}
		}
	})
	b.Run("cordon", func(b *testing.B) {
		f, err := cordon.Lookup[struct{ arg In }, struct{ result Out }](start(b, "compute", roomy), export)
		check(b, err)
		ctx := b.Context()
		b.ReportAllocs()
		for b.Loop() {
			if out, err := f.Call(ctx, struct{ arg In }{arg}); err != nil || out.result != want {
				b.Fatal(out, err)
			}
		}
	})
}

func BenchmarkCallIn(b *testing.B) {
	beside(b, "Filter", compute.Filter, api.Event{Name: "hit", Damage: 20, Zone: 1})
}

func BenchmarkFib27(b *testing.B) { beside(b, "Fib", compute.Fib, 27) }

func BenchmarkSieve(b *testing.B) { beside(b, "Sieve", compute.Sieve, 1_000_000) }

var nativeSize = func(key string) int { return len(key) }

func BenchmarkCallOut(b *testing.B) {
	b.Run("native", func(b *testing.B) {
		for b.Loop() {
			nativeSize("Vienna")
		}
	})
	direct := cordon.Direct(func(in struct{ key string }) struct{ n int } { return struct{ n int }{nativeSize(in.key)} })
	measure := func(name string, fn any, sink cordon.AuditSink) {
		b.Run(name, func(b *testing.B) {
			s := newStore()
			s.size.Func, s.size.Resource = fn, "city:{0}"
			in := start(b, "client", roomy, s.option(), cordon.WithAuditSink(sink))
			b.ReportAllocs()
			b.ResetTimer()
			equal[any](b, call(b, in, "Sizes", "Vienna", b.N)[0], 6*b.N)
		})
	}
	measure("cordon", direct, nil)
	measure("audited", direct, cordon.AuditFunc(func(context.Context, cordon.AuditEvent) error { return nil }))
	measure("reflected", nativeSize, nil)
}

func BenchmarkNewInstance(b *testing.B) {
	plugin := load(b, built("compute"), roomy)
	b.ReportAllocs()
	for b.Loop() {
		check(b, instantiate(b, plugin).Close())
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, size := range map[string]int64{"cold": 0, "cached": 8 << 20} {
		b.Run(name, func(b *testing.B) {
			host, pkg := newHost(b, cordon.WithCacheSize(size)), built("compute")
			for b.Loop() {
				plugin, err := host.Load(b.Context(), pkg, roomy)
				check(b, err)
				check(b, plugin.Close())
			}
		})
	}
}
