package jetstore

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/fleet/embedded"
)

type changes = map[string][]byte

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for a condition, which says what is amiss.
func eventually(t testing.TB, amiss func() error) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := amiss(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// servers starts some that are the test's own. They sync every write, as the manual asks.
func servers(t testing.TB, nodes int, edits ...func(*server.Options)) *embedded.Cluster {
	c, err := embedded.Start(t.Context(), embedded.Config{Dir: t.TempDir(), Nodes: nodes, Configure: func(o *server.Options) {
		o.SyncAlways = true
		for _, edit := range edits {
			edit(o)
		}
	}})
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

func connect(t testing.TB, url string, opts ...nats.Option) *nats.Conn {
	nc, err := nats.Connect(url, append(opts, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.Timeout(20*time.Second))...)
	check(t, err)
	t.Cleanup(nc.Close)
	return nc
}

func openOn(t testing.TB, nc *nats.Conn, opts ...Option) *DB {
	t.Helper()
	db, err := Open(t.Context(), nc, opts...)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

var streams atomic.Int64

// newStream names one that no test has used.
func newStream() Option { return WithStream(fmt.Sprint("S", streams.Add(1))) }

func streamOf(t testing.TB, db *DB) jetstream.Stream {
	var stream jetstream.Stream
	check(t, persist(t.Context(), func(ctx context.Context) (err error) {
		stream, err = db.link.js.Stream(ctx, db.link.stream)
		return err
	}))
	return stream
}

func put(ctx context.Context, b store.Backend, space string, c changes) error {
	return b.Update(ctx, space, func(store.Snapshot) (changes, error) { return c, nil })
}

func contents(ctx context.Context, b store.Backend, space string) (all changes, err error) {
	err = b.View(ctx, space, func(s store.Snapshot) error {
		all = changes{}
		for key, value := range s.Scan("") {
			all[key] = append([]byte{}, value...)
		}
		return nil
	})
	return all, err
}

func numberIn(s store.Snapshot, key string) int {
	value, _ := s.Get(key)
	n, _ := strconv.Atoi(string(value))
	return n
}

// raise adds one to a counter, and returns the sum.
func raise(ctx context.Context, b store.Backend, space, key string) (n int, err error) {
	err = b.Update(ctx, space, func(s store.Snapshot) (changes, error) {
		n = numberIn(s, key) + 1
		return changes{key: []byte(strconv.Itoa(n))}, nil
	})
	return n, err
}

func count(ctx context.Context, b store.Backend, space, key string) (n int, err error) {
	err = b.View(ctx, space, func(s store.Snapshot) error {
		n = numberIn(s, key)
		return nil
	})
	return n, err
}

// repeat runs work over and over in the background, until the function that it returns is called.
func repeat(t testing.TB, works ...func()) (stop func()) {
	var stopped atomic.Bool
	var all sync.WaitGroup
	for _, work := range works {
		all.Go(func() {
			for !stopped.Load() {
				work()
			}
		})
	}
	stop = func() {
		stopped.Store(true)
		all.Wait()
	}
	t.Cleanup(stop)
	return stop
}
