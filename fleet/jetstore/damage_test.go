package jetstore

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/bindings/store"
)

// A forger stores a space whose checksums are right, whatever else is wrong.
type forger struct {
	*testing.T
	db *DB
	rewrite
}

func (f *forger) page(entries ...entry) ref { return f.add(appendEntries(nil, entries)) }

func (f *forger) publish() {
	f.next.name = f.Name()
	for _, p := range f.parts {
		must(f.db.link.js.Publish(f.Context(), f.db.link.pageSubject(idOf(f.Name()), p.id), p.data))
	}
	must(f.db.link.js.Publish(f.Context(), f.db.link.headSubject(idOf(f.Name())), encodeHead(&f.next)))
}

func TestAForgedSpaceIsDamaged(t *testing.T) {
	nc := connect(t, servers(t, 1).URL())
	a, b := entry{key: "a", value: []byte{1}}, entry{key: "b", value: []byte{1}}
	for name, forge := range map[string]func(*forger){
		"a page that is reached in 2^60 ways": func(f *forger) {
			f.next.top = f.page(a)
			for ; f.next.height < 60; f.next.height++ {
				f.next.top = f.page(entry{key: "a", ref: f.next.top}, entry{key: "b", ref: f.next.top})
			}
		},
		"a key twice": func(f *forger) {
			child := entry{key: "a", ref: f.page(a)}
			f.next.top, f.next.height = f.page(child, child), 1
		},
		"changes out of order": func(f *forger) { f.next.changes = []entry{b, a} },
		"a removal in a page":  func(f *forger) { f.next.top = f.page(entry{key: "a"}, b) },
		"a huge page":          func(f *forger) { f.next.top = f.page(entry{key: "a", value: make([]byte, partBytes)}) },
		"an empty span":        func(f *forger) { f.next.top, f.next.garbage = f.page(a), []span{{0, 0}} },
		"garbage yet to come":  func(f *forger) { f.next.top, f.next.garbage = f.page(a), []span{{1, 5}} },
		"a span that wraps":    func(f *forger) { f.next.top, f.next.garbage = f.page(a), []span{{1, 1<<64 - 1}} },
	} {
		t.Run(name, func(t *testing.T) {
			f := &forger{T: t, db: openOn(t, nc)}
			forge(f)
			f.publish()
			err := f.db.View(t.Context(), t.Name(), func(s store.Snapshot) error {
				n := 0
				for range s.Scan("") {
					if n++; n > 1000 {
						return errors.New("a scan without end")
					}
				}
				return nil
			})
			if !errors.Is(err, store.ErrDamaged) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestEndlessGarbageDoesNotHoldUpClose(t *testing.T) {
	t.Parallel()
	nc := connect(t, servers(t, 1).URL())
	f := &forger{T: t, db: must(Open(t.Context(), nc))}
	f.next.nextID, f.next.garbage = 1<<60, []span{{0, 1 << 60}}
	f.publish()
	must(raise(t.Context(), f.db, t.Name(), "n"))
	closed := make(chan error, 1)
	go func() { closed <- f.db.Close() }()
	select {
	case err := <-closed:
		check(t, err)
	case <-time.After(3 * patience):
		t.Error("Close does not return")
	}
}

func TestAStreamThatIsMadeAgain(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			t.Parallel()
			nc, ctx := connect(t, servers(t, nodes).URL()), t.Context()
			old := openOn(t, nc)
			check(t, put(ctx, old, "p", changes{"n": []byte("100")}))
			check(t, put(ctx, old, "q", changes{"n": []byte("100")}))
			check(t, old.link.js.DeleteStream(ctx, old.link.stream))
			check(t, put(ctx, openOn(t, nc), "p", changes{"n": []byte("5")}))
			for space, want := range map[string]int{"p": 6, "q": 1} {
				if n, err := raise(ctx, old, space, "n"); n != want || err != nil {
					t.Errorf("%s counts %d (%v), want %d", space, n, err, want)
				}
			}
		})
	}
}

func TestAMirrorGivesNoStaleRead(t *testing.T) {
	nc, ctx := connect(t, servers(t, 1).URL()), t.Context()
	reader, writer := openOn(t, nc), openOn(t, nc)
	must(raise(ctx, reader, "p", "n"))
	// This one answers for the stream, as any mirror does, and is as far behind as can be: it never hears of a head.
	l := reader.link
	must(l.js.Publish(ctx, l.stream+".sync", nil))
	mirror := must(l.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: "COPY", AllowDirect: true, MirrorDirect: true, Mirror: &jetstream.StreamSource{Name: l.stream, FilterSubject: l.stream + ".sync"},
	}))
	eventually(t, func() error {
		reply, err := nc.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"DIRECT.GET."+l.stream+"."+l.stream+".sync", nil)
		if err == nil && reply.Header.Get(jetstream.StreamHeader) != mirror.CachedInfo().Config.Name {
			return errors.New("the mirror does not answer")
		}
		return err
	})
	for i := range 30 {
		space := fmt.Sprint("space ", i)
		must(count(ctx, reader, space, "n"))
		must(raise(ctx, writer, space, "n"))
		if n := must(count(ctx, reader, space, "n")); n != 1 {
			t.Fatalf("after a write, another host reads %d", n)
		}
	}
}

func TestAFullStreamCanBeReadAndEmptied(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			t.Parallel()
			nc, ctx := connect(t, servers(t, nodes).URL()), t.Context()
			first := openOn(t, nc)
			config := streamOf(t, first).CachedInfo().Config
			config.MaxBytes = 1 << 20
			must(first.link.js.UpdateStream(ctx, config))
			data := store.New(openOn(t, nc))
			entries := func(size int) store.Data {
				return store.Data{Entries: []store.Entry{{Key: "a", Value: bytes.Repeat([]byte{1}, size)}, {Key: "b"}}}
			}
			plugins := 0
			for size := 128 << 10; size > 0; {
				if err := data.Import(ctx, fmt.Sprint(plugins), entries(size)); errors.Is(err, store.ErrFull) {
					size /= 4
				} else {
					check(t, err)
					plugins++
				}
			}
			if used := streamOf(t, first).CachedInfo().State.Bytes; used < 3<<18 {
				t.Errorf("it is full with %d bytes", used)
			}
			_, _, err := data.Get(ctx, "0", "a")
			check(t, err)
			_, err = data.DeleteKey(ctx, "0", "a")
			check(t, err)
			check(t, data.Delete(ctx, "1"))
			eventually(t, func() error { return data.Import(ctx, "new", entries(128<<10)) })
		})
	}
}

// A limit that the host has not seen yet leaves too little room for a whole batch of removals.
func TestGarbageIsSweptFromAStreamThatIsAlmostFull(t *testing.T) {
	db, ctx := openOn(t, connect(t, servers(t, 1).URL())), t.Context()
	f := &forger{T: t, db: db}
	for range batchMessages {
		f.add(make([]byte, 1000))
	}
	f.next.garbage = []span{{0, batchMessages}}
	f.publish()
	info := streamOf(t, db).CachedInfo()
	info.Config.MaxBytes = int64(info.State.Bytes) + 5000
	must(db.link.js.UpdateStream(ctx, info.Config))
	eventually(t, func() error {
		_, err := raise(ctx, db, t.Name(), "n")
		return err
	})
}

func TestAReaderSweepsGarbageThatWasLeftLongAgo(t *testing.T) {
	db := openOn(t, connect(t, servers(t, 1).URL()))
	f := &forger{T: t, db: db}
	f.next.garbage = []span{f.add(make([]byte, 3*partBytes)).span()}
	f.publish()
	reader := openOn(t, db.link.nc)
	must(reader.Spaces(t.Context()))
	check(t, reader.Close())
	old := *must(source{db, idOf(t.Name())}.fetchHead(t.Context()))
	if len(old.garbage) == 0 {
		t.Fatal("a reader has removed what a writer may be sending ahead")
	}
	old.stored = old.stored.Add(-abandoned)
	db.cache.put(cacheKey{space: idOf(t.Name())}, &old, 0)
	must(db.Spaces(t.Context()))
	(&site{T: t}).awaitSize(db, 1, 1<<10)
}
