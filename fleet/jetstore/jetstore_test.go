package jetstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/storetest"
	"github.com/cordon/cordon/fleet/embedded"
)

// A site is a stream of a test's own, which hosts open.
type site struct {
	*testing.T
	cluster *embedded.Cluster
	stream  Option
	hosts   int
}

// nextURL spreads hosts over the nodes.
func (s *site) nextURL() string {
	s.hosts++
	return s.cluster.NodeURL(s.hosts % s.cluster.Len())
}

func (s *site) open(opts ...Option) *DB {
	return openOn(s, connect(s, s.nextURL()), append(opts, s.stream)...)
}

func (s *site) openByProxy(opts ...Option) (*DB, *proxy) {
	nc, p := connectByProxy(s, s.nextURL())
	return openOn(s, nc, append(opts, s.stream)...), p
}

func TestBackend(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			t.Parallel()
			c := servers(t, nodes)
			for name, test := range map[string]func(*site){
				"conforms":                      (*site).conforms,
				"is linearizable":               (*site).isLinearizable,
				"writes once without an answer": (*site).writesOnce,
				"fails when cut off":            (*site).failsWhenCutOff,
				"frees what is replaced":        (*site).freesRoom,
				"frees what is left half sent":  (*site).freesAbandoned,
				"does not grow dearer":          (*site).staysCheap,
				"starves no host":               (*site).starvesNobody,
				"keeps spaces from each other":  (*site).keepsSpacesApart,
			} {
				t.Run(name, func(t *testing.T) { test(&site{T: t, cluster: c, stream: newStream()}) })
			}
		})
	}
}

func (s *site) conforms() {
	storetest.Run(s.T, storetest.Subject{
		New: func(t *testing.T) store.Backend {
			db := openOn(t, connect(t, s.nextURL()), newStream())
			if got := streamOf(t, db).CachedInfo().Config.Replicas; got != s.cluster.Len() || db.link.alone() != (got == 1) {
				t.Errorf("the stream has %d replicas, and is alone: %t", got, db.link.alone())
			}
			return db
		},
		Reopen: func(t *testing.T, closed store.Backend) store.Backend {
			return openOn(t, connect(t, s.nextURL()), WithStream(closed.(*DB).link.stream))
		},
	})
}

// A tally checks the history of a counter that hosts raise and read.
type tally struct {
	begun, acknowledged, greatest atomic.Int64
	sums                          sync.Map
}

// saw checks a value against the greatest that any call had returned before this one began.
func (y *tally) saw(t testing.TB, n int, least int64) {
	if int64(n) < least || int64(n) > y.begun.Load() {
		t.Errorf("a host saw %d, after another had seen %d, and with %d writes begun", n, least, y.begun.Load())
	}
	for old := y.greatest.Load(); old < int64(n) && !y.greatest.CompareAndSwap(old, int64(n)); {
		old = y.greatest.Load()
	}
}

// raise also writes a value of some size that names the sum, so that pages come and go.
func (y *tally) raise(ctx context.Context, t testing.TB, db *DB) error {
	least := y.greatest.Load()
	y.begun.Add(1)
	var n int
	err := db.Update(ctx, "p", func(s store.Snapshot) (changes, error) {
		n = numberIn(s, "n") + 1
		return changes{"n": []byte(strconv.Itoa(n)), fmt.Sprint("echo/", n%50): echo(n)}, nil
	})
	if err == nil {
		y.acknowledged.Add(1)
		y.saw(t, n, least+1)
		if _, twice := y.sums.LoadOrStore(n, true); twice {
			t.Errorf("two writes made %d", n)
		}
	}
	return err
}

func echo(n int) []byte { return bytes.Repeat([]byte(strconv.Itoa(n)), 1+n%5*100) }

func (y *tally) read(ctx context.Context, t testing.TB, db *DB) error {
	least := y.greatest.Load()
	var n int
	var whole bool
	err := db.View(ctx, "p", func(s store.Snapshot) error {
		n = numberIn(s, "n")
		old := max(n-40, 0)
		value, _ := s.Get(fmt.Sprint("echo/", old%50))
		whole = old == 0 || bytes.Equal(value, echo(old))
		return nil
	})
	if err == nil {
		if y.saw(t, n, least); !whole {
			t.Errorf("at %d, a view mixes two moments", n)
		}
	}
	return err
}

func (s *site) isLinearizable() {
	const writers, each = 6, 50
	var y tally
	var all sync.WaitGroup
	for _, db := range []*DB{s.open(), s.open(WithCacheBytes(0)), s.open(WithCacheBytes(100 << 10))} {
		for range 2 {
			all.Go(func() {
				for range each {
					if err := errors.Join(y.raise(s.Context(), s, db), y.read(s.Context(), s, db)); err != nil {
						s.Error(err)
					}
				}
			})
		}
	}
	reader := s.open()
	stop := repeat(s, func() {
		if err := y.read(s.Context(), s, reader); err != nil {
			s.Error(err)
		}
	})
	all.Wait()
	stop()
	s.wantCount(reader, "n", writers*each)
}

func (s *site) wantCount(db *DB, key string, want int) {
	s.Helper()
	if got, err := count(s.Context(), db, "p", key); got != want || err != nil {
		s.Errorf("%s is %d (%v), want %d", key, got, err, want)
	}
}

func (s *site) awaitCount(db *DB, key string, want int) {
	s.Helper()
	eventually(s, func() error {
		if got, err := count(s.Context(), db, "p", key); got != want {
			return fmt.Errorf("%s is %d (%w), want %d", key, got, err, want)
		}
		return nil
	})
}

func (s *site) writesOnce() {
	db, p := s.openByProxy()
	other, ctx := s.open(), s.Context()
	must(raise(ctx, db, "p", "n"))
	// unanswered has a write made whose answer is lost, and then lets some others write.
	unanswered := func(others int) error {
		was := must(count(ctx, db, "p", "n"))
		writers := make([]*DB, others) // opened now, since the write's patience is soon running
		for i := range writers {
			writers[i] = openOn(s, other.link.nc, s.stream)
		}
		p.loseAnswers.Store(true)
		result := make(chan error)
		go func() {
			_, err := raise(ctx, db, "p", "n")
			result <- err
		}()
		s.awaitCount(other, "n", was+1)
		for _, writer := range writers {
			must(raise(ctx, writer, "p", "n"))
		}
		p.mend()
		err := <-result
		s.wantCount(db, "n", was+1+others)
		return err
	}
	check(s, unanswered(0))
	check(s, unanswered(3))
	if err := unanswered(maxReceipts); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "may or may not") {
		s.Errorf("with its receipt gone, a write returned %v", err)
	}

	// This one never arrives, and another host's takes its place.
	was, decided := must(count(ctx, db, "p", "n")), make(chan struct{}, 100)
	p.cut()
	var writing sync.WaitGroup
	writing.Go(func() {
		err := db.Update(ctx, "p", func(snapshot store.Snapshot) (changes, error) {
			decided <- struct{}{}
			return changes{"n": []byte(strconv.Itoa(numberIn(snapshot, "n") + 1))}, nil
		})
		if err != nil {
			s.Error(err)
		}
	})
	<-decided
	must(raise(ctx, other, "p", "n"))
	p.mend()
	writing.Wait()
	s.wantCount(other, "n", was+2)
}

// wantUnavailable tries each kind of call on a host that has the space in its cache.
func wantUnavailable(t testing.TB, db *DB) {
	t.Helper()
	var all sync.WaitGroup
	for name, call := range map[string]func(context.Context) error{
		"a read":                  func(ctx context.Context) error { _, err := count(ctx, db, "p", "n"); return err },
		"a write":                 func(ctx context.Context) error { return put(ctx, db, "q", changes{"k": {}}) },
		"an update that is empty": func(ctx context.Context) error { return put(ctx, db, "p", nil) },
		"a listing":               func(ctx context.Context) error { _, err := db.Spaces(ctx); return err },
	} {
		all.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if err := call(ctx); !errors.Is(err, ErrUnavailable) {
				t.Errorf("%s returned %v", name, err)
			}
		})
	}
	all.Wait()
}

func (s *site) failsWhenCutOff() {
	db, p := s.openByProxy()
	other := s.open()
	must(raise(s.Context(), db, "p", "n"))
	var missed atomic.Bool
	db.Listen(func(space string) { missed.Store(space == "") })
	p.cut()
	must(raise(s.Context(), other, "p", "n"))
	wantUnavailable(s, db)
	p.mend()
	s.wantCount(db, "n", 2)
	eventually(s, func() error {
		if !missed.Load() {
			return errors.New("the host was not told that it may have missed announcements")
		}
		return nil
	})
}

// awaitSize waits until the stream is no larger.
func (s *site) awaitSize(db *DB, messages, bytes uint64) {
	s.Helper()
	eventually(s, func() error {
		if state := streamOf(s, db).CachedInfo().State; state.Msgs > messages || state.Bytes > bytes {
			return fmt.Errorf("the stream has %d messages and %d bytes, want %d and %d at most", state.Msgs, state.Bytes, messages, bytes)
		}
		return nil
	})
}

func numbered(n, size int) changes {
	c := changes{}
	for i := range n {
		c[fmt.Sprintf("key/%06d", i)] = bytes.Repeat([]byte{byte(i)}, size)
	}
	return c
}

func (s *site) freesRoom() {
	db, ctx, r := s.open(), s.Context(), rand.New(rand.NewPCG(3, 4))
	model := numbered(20_000, 100)
	check(s, put(ctx, db, "p", maps.Clone(model)))
	for round := range 20 {
		c := changes{"large": make([]byte, 300<<10), strings.Repeat("k", maxKey-round%5): {byte(round)}}
		for range 100 {
			c[fmt.Sprintf("key/%06d", r.IntN(20_000))] = make([]byte, 100)
		}
		maps.Copy(model, c)
		check(s, put(ctx, db, "p", c))
	}
	s.awaitSize(db, 1000, 3<<20)

	// One key in 100 stays, so pages must join.
	removals := changes{}
	for key := range model {
		if key != "large" && !strings.HasSuffix(key, "00") {
			removals[key] = nil
			delete(model, key)
		}
	}
	check(s, put(ctx, db, "p", removals))
	if got := must(contents(ctx, s.open(), "p")); !maps.EqualFunc(got, model, bytes.Equal) {
		s.Errorf("the space has %d keys, want %d and their values", len(got), len(model))
	}
	// A small change frees a large value at once.
	check(s, put(ctx, db, "p", changes{"large": nil}))
	s.awaitSize(db, 20, 40<<10)
}

func (s *site) freesAbandoned() {
	db, p := s.openByProxy()
	other := s.open()
	check(s, put(s.Context(), db, "p", changes{"k": {1}}))
	p.loseAnswers.Store(true) // so that it never gets past its first batch
	ctx, cancel := context.WithCancel(s.Context())
	result := make(chan error)
	go func() { result <- put(ctx, db, "p", changes{"k": make([]byte, maxValue)}) }()
	eventually(s, func() error {
		if streamOf(s, other).CachedInfo().State.Bytes < batchBytes {
			return errors.New("nothing was sent ahead")
		}
		return nil
	})
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		s.Errorf("got %v", err)
	}
	if got := must(contents(s.Context(), other, "p")); len(got) != 1 || !bytes.Equal(got["k"], []byte{1}) {
		s.Error("half of a write shows")
	}
	must(raise(s.Context(), other, "p", "n"))
	s.awaitSize(other, 2, 1<<10)
}

func (s *site) staysCheap() {
	const cacheBytes = 256 << 10
	db, ctx := s.open(WithCacheBytes(cacheBytes)), s.Context()
	check(s, put(ctx, db, "p", numbered(50_000, 100)))
	check(s, each(200, func(i int) error { return put(ctx, db, fmt.Sprint("space ", i), numbered(10, 100)) }))

	cold := s.open()
	must(raise(ctx, cold, "p", "key/031234"))
	s.wantCount(cold, "key/031234", 1)
	if got := cold.link.nc.Stats(); got.InBytes+got.OutBytes > 64<<10 {
		s.Errorf("with nothing cached, a write and a read of a space of 5 MB moved %d and %d bytes", got.InBytes, got.OutBytes)
	}
	if n := len(must(contents(ctx, db, "p"))); n != 50_000 {
		s.Errorf("the space has %d keys", n)
	}
	if n := len(must(db.Spaces(ctx))); n != 201 {
		s.Errorf("there are %d spaces", n)
	}
	check(s, db.Close())
	if db.cache.bytes > cacheBytes || db.cache.bytes < cacheBytes/2 || len(db.lanes) > 0 {
		s.Errorf("the host keeps %d bytes and %d lanes", db.cache.bytes, len(db.lanes))
	}
}

// starvesNobody has a distant host, which would lose every race, work on a space that near ones never leave alone.
func (s *site) starvesNobody() {
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	defer cancel()
	far, p := s.openByProxy(WithCacheBytes(0))
	check(s, put(ctx, far, "p", numbered(1000, 100)))
	p.delay.Store(int64(10 * time.Millisecond))
	var works []func()
	var writes [2]atomic.Int64
	for i := range writes {
		near := s.open()
		works = append(works, func() {
			// The large value makes each write replace the last pages.
			if err := put(ctx, near, "p", changes{"z": make([]byte, 2*inlineBytes)}); err != nil {
				s.Error(err)
			}
			writes[i].Add(1)
		})
	}
	stop := repeat(s, works...)
	defer stop()
	for range 3 {
		_, err := raise(ctx, far, "p", "n")
		check(s, err)
	}
	check(s, put(ctx, far, "p", changes{"large": make([]byte, 3*batchBytes)}))
	all, err := contents(ctx, far, "p")
	if check(s, err); len(all) != 1003 || string(all["n"]) != "3" || writes[0].Load() == 0 || writes[1].Load() == 0 {
		s.Errorf("the space has %d keys and counts %s, and the near hosts wrote %d and %d times", len(all), all["n"], writes[0].Load(), writes[1].Load())
	}
}

func (s *site) keepsSpacesApart() {
	db, ctx := s.open(WithCacheBytes(0)), s.Context()
	entered, leave := make(chan struct{}), make(chan struct{})
	var stuck sync.WaitGroup
	stuck.Go(func() {
		err := db.Update(ctx, "stuck", func(store.Snapshot) (changes, error) {
			close(entered)
			<-leave
			panic("of its own")
		})
		if err == nil || !strings.Contains(err.Error(), "of its own") {
			s.Errorf("got %v", err)
		}
	})
	defer stuck.Wait()
	defer close(leave)
	<-entered

	for space, subject := range map[string]string{"bad head": db.link.headSubject(idOf("bad head")), "bad page": db.link.pageSubject(idOf("bad page"), 0)} {
		check(s, put(ctx, db, space, numbered(200, 100)))
		must(db.link.js.Publish(ctx, subject, []byte("not what was written"), jetstream.WithRetryAttempts(20)))
		eventually(s, func() error { // a replica that is behind has the page as it was
			_, readErr := contents(ctx, db, space)
			writeErr := db.Update(ctx, space, func(s store.Snapshot) (changes, error) {
				return changes{"copy": []byte(strconv.Itoa(numberIn(s, "key/000000")))}, nil
			})
			if !errors.Is(readErr, store.ErrDamaged) || !errors.Is(writeErr, store.ErrDamaged) {
				return fmt.Errorf("with a %s, got %w and %w", space, readErr, writeErr)
			}
			return nil
		})
	}
	if err := put(ctx, db, "p", changes{"n": []byte("5"), "k": make([]byte, maxValue+1)}); err == nil {
		s.Error("a value that is too large was taken")
	}
	must(raise(ctx, db, "p", "n"))
	s.wantCount(db, "n", 1)
}
