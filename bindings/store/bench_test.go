package store_test

import (
	"bytes"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
)

// BenchmarkRead compares a plugin's read with bbolt's own, on 100,000 values of 100 bytes. The
// host call is that read's binding on a store with no back end's work to do. Each time is the least of the rounds.
func BenchmarkRead(b *testing.B) {
	const keys, times, key = 100_000, 2000, "key 54321"
	engine := must(bbolt.Open(filepath.Join(b.TempDir(), "engine.db"), 0o600, &bbolt.Options{NoStatistics: true}))
	defer engine.Close()
	var d store.Data
	for i := range keys {
		d.Entries = append(d.Entries, store.Entry{Key: "key " + strconv.Itoa(i), Value: make([]byte, 100)})
	}
	r := newRig(b, durable(b), policy)
	check(b, r.data.Import(b.Context(), "p", d))
	check(b, engine.Update(func(tx *bbolt.Tx) error {
		bucket := must(tx.CreateBucket([]byte("p")))
		for _, e := range must(r.data.List(b.Context(), "p", "")) {
			check(b, bucket.Put([]byte(e.Key), e.Value))
		}
		return nil
	}))
	reads := func(h *cordon.Handle) func() int {
		return func() int { return must(try[int](h, "Read", key, times)) }
	}
	subjects := map[string]func() int{
		"plugin": reads(r.install("p", bank())),
		"call":   reads(hollowServer(b, d.Entries[0].Value)),
		"engine": func() (size int) {
			for range times {
				check(b, engine.View(func(tx *bbolt.Tx) error {
					size += len(bytes.Clone(tx.Bucket([]byte("p")).Get([]byte(key))))
					return nil
				}))
			}
			return size
		},
	}
	least := map[string]float64{"plugin": 1e9, "call": 1e9, "engine": 1e9}
	for b.Loop() {
		for name, run := range subjects {
			start := time.Now()
			if size := run(); size != 100*times {
				b.Fatalf("%s read %d bytes", name, size)
			}
			least[name] = min(least[name], float64(time.Since(start))/times)
		}
	}
	for name, ns := range least {
		b.ReportMetric(ns, name+"-ns")
	}
	b.ReportMetric((least["plugin"]-least["call"])/least["engine"], "×engine")
}

// hollowServer returns a plugin whose every read gets a value at once.
func hollowServer(b *testing.B, value []byte) *cordon.Handle {
	type answer struct {
		value   []byte
		found   bool
		Failure struct{ Code, Message string }
	}
	all := store.New(store.Memory()).Bindings()
	all[0].Func = cordon.Direct(func(struct{ key string }) answer { return answer{value: value, found: true} })
	host := must(cordon.NewHost(cordon.WithBindings(all...)))
	b.Cleanup(func() { host.Close() })
	server := must(cordon.NewServer(host, policy))
	check(b, server.Install(b.Context(), "p", bank()))
	return server.Plugin("p")
}

// BenchmarkWriters compares one plugin's rate of writes with one caller and with 64. Put TMPDIR on the disk to be measured.
func BenchmarkWriters(b *testing.B) {
	for name, c := range map[string]struct {
		pkg  []byte
		pool int
	}{"pool": {bank(), 64}, "concurrent": {concurrentBank(), 1}} {
		b.Run(name, func(b *testing.B) {
			h := newRig(b, durable(b), policy.AllowAsync()).install("p", c.pkg, cordon.WithPooledInstances(c.pool))
			add := must(cordon.Lookup[struct {
				key string
				n   int64
			}, struct{ sum int64 }](h, "Add"))
			const each = 50
			write := func(writers int) time.Duration {
				start := time.Now()
				var all sync.WaitGroup
				for w := range writers {
					all.Go(func() {
						for range each {
							must(add.Call(b.Context(), struct {
								key string
								n   int64
							}{strconv.Itoa(w), 1}))
						}
					})
				}
				all.Wait()
				return time.Since(start)
			}
			write(64)
			var one, many time.Duration
			for b.Loop() {
				one, many = one+write(1), many+write(64)
			}
			rate := func(writers int, took time.Duration) float64 { return float64(b.N*each*writers) / took.Seconds() }
			b.ReportMetric(rate(1, one), "one/s")
			b.ReportMetric(rate(64, many), "many/s")
			b.ReportMetric(rate(64, many)/rate(1, one), "×one")
		})
	}
}
