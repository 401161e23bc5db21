package jetstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/bolt"
	"github.com/cordon/cordon/compiler"
)

// benchKeys is how many values of 100 bytes each plugin has.
const benchKeys = 10_000

// A shape says how a load is spread.
type shape struct{ hosts, spaces, callers int }

// BenchmarkStore measures plugins' calls a second, on random keys. Every write is synced; put TMPDIR on the disk to be measured.
func BenchmarkStore(b *testing.B) {
	pkg := must(compiler.Build(b.Context(), "testdata/bench.go"))
	shapes := []shape{{1, 1, 1}, {1, 1, 64}, {1, 16, 64}, {3, 1, 64}}
	b.Run("bolt", func(b *testing.B) {
		for _, s := range shapes[:3] {
			s.run(b, pkg, func(b *testing.B) store.Backend { return must(bolt.Open(filepath.Join(b.TempDir(), "data.db"))) })
		}
	})
	for _, nodes := range []int{1, 3} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			c := servers(b, nodes)
			for _, s := range shapes {
				stream, node := newStream(), 0
				s.run(b, pkg, func(b *testing.B) store.Backend {
					node++
					return openOn(b, connect(b, c.NodeURL(node%nodes)), stream)
				})
			}
		})
	}
}

func (s shape) run(b *testing.B, pkg []byte, open func(*testing.B) store.Backend) {
	b.Run(fmt.Sprintf("hosts=%d,spaces=%d,callers=%d", s.hosts, s.spaces, s.callers), func(b *testing.B) {
		var handles []*cordon.Handle
		for i := range s.hosts {
			handles = append(handles, s.install(b, pkg, store.New(open(b)), i == 0)...)
		}
		for _, export := range []string{"Get", "Put", "Transaction"} {
			b.Run(export, func(b *testing.B) { s.measure(b, handles, export) })
		}
	})
}

func benchKey(i int) string { return fmt.Sprint("key/", i) }

func (s shape) install(b *testing.B, pkg []byte, data *store.Store, fill bool) (handles []*cordon.Handle) {
	runtime := must(cordon.NewHost(cordon.WithBindings(data.Bindings()...)))
	server := must(cordon.NewServer(runtime, policy))
	b.Cleanup(func() { check(b, errors.Join(server.Shutdown(context.Background()), data.Close(), runtime.Close())) })
	var d store.Data
	for i := range benchKeys {
		d.Entries = append(d.Entries, store.Entry{Key: benchKey(i), Value: make([]byte, 100)})
	}
	for i := range s.spaces {
		name := fmt.Sprint("p", i)
		if fill {
			check(b, data.Import(b.Context(), name, d))
		}
		must(data.Export(b.Context(), name)) // which fills the cache
		check(b, server.Install(b.Context(), name, pkg, cordon.WithPooledInstances(s.callers/s.spaces)))
		handles = append(handles, server.Plugin(name))
	}
	return handles
}

func (s shape) measure(b *testing.B, handles []*cordon.Handle, export string) {
	var begun atomic.Int64
	var all sync.WaitGroup
	for i := range s.callers {
		all.Go(func() {
			for begun.Add(1) <= int64(b.N) {
				if _, err := handles[i%len(handles)].Call(context.Background(), export, benchKey(rand.IntN(benchKeys)), benchKey(rand.IntN(benchKeys))); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
}
