package jetstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/bindings/store"
)

// The sizes that [store.Backend] allows.
const (
	maxName  = 1 << 10
	maxKey   = 8 << 10
	maxValue = 9 << 20
)

// A DB is one host's way to the store. It is a [store.Shared] back end.
type DB struct {
	link  *link
	cache *cache
	gauge *gauge
	turns *turns
	news  *news
	// writer tells this DB from all others, and serial counts the heads that it has signed.
	writer uint64
	serial atomic.Uint64

	mu     sync.Mutex
	closed time.Time // when, or zero
	lanes  map[spaceID]*lane
	busy   sync.WaitGroup // calls and lanes
}

var _ store.Shared = (*DB)(nil)

func checkName(space string) error {
	if space == "" || len(space) > maxName {
		return fmt.Errorf("a space's name has %d bytes; give it 1 to %d", len(space), maxName)
	}
	return nil
}

func checkEntry(key string, value []byte) error {
	if key == "" || len(key) > maxKey || len(value) > maxValue {
		return fmt.Errorf("a key has %d bytes and its value %d; give them 1 to %d, and up to %d", len(key), len(value), maxKey, maxValue)
	}
	return nil
}

// enter admits a call, which must call leave. The context that it returns ends a little before the caller's
// deadline, so that in an outage a plugin gets an error that it can handle, and does not lose its instance to a limit.
func (db *DB) enter(ctx context.Context) (_ context.Context, leave func(), _ error) {
	db.mu.Lock()
	closed := !db.closed.IsZero()
	if !closed {
		db.busy.Add(1)
	}
	db.mu.Unlock()
	if closed {
		return nil, nil, store.ErrClosed
	}
	cancel := func() {}
	if deadline, ok := ctx.Deadline(); ok {
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/5, time.Second)))
	}
	return ctx, func() { cancel(); db.busy.Done() }, nil
}

// View implements [store.Backend].
func (db *DB) View(ctx context.Context, space string, read func(store.Snapshot) error) error {
	if err := checkName(space); err != nil {
		return err
	}
	ctx, leave, err := db.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	return db.view(ctx, idOf(space), func(s *snapshot) error { return read(s) })
}

// view reads beside the lane. If writers keep removing the pages that it needs, it reads in the lane, and they wait.
func (db *DB) view(ctx context.Context, space spaceID, read func(*snapshot) error) error {
	for range maxLosses {
		h, err := db.submit(space, &call{ctx: ctx})
		if err != nil {
			return err
		}
		s := &snapshot{source: source{db, space}, ctx: ctx, head: h, changes: h.changes}
		if err := s.outcome(read(s)); !errors.Is(s.err, errGone) {
			return err
		}
	}
	_, err := db.submit(space, &call{ctx: ctx, urgent: true, decide: func(s *snapshot) (map[string][]byte, error) { return nil, read(s) }})
	return err
}

// Update implements [store.Backend]. This host's updates of a space that arrive during one commit share the next.
func (db *DB) Update(ctx context.Context, space string, decide func(store.Snapshot) (map[string][]byte, error)) error {
	if err := checkName(space); err != nil {
		return err
	}
	ctx, leave, err := db.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	_, err = db.submit(idOf(space), &call{ctx: ctx, name: space, decide: func(s *snapshot) (map[string][]byte, error) { return decide(s) }})
	return err
}

// Spaces implements [store.Backend].
func (db *DB) Spaces(ctx context.Context) ([]string, error) {
	ctx, leave, err := db.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	var ids []spaceID
	err = persist(ctx, func(ctx context.Context) (err error) {
		ids, err = db.link.spaces(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	names := make([]string, len(ids))
	err = each(len(ids), func(i int) error {
		return db.view(ctx, ids[i], func(s *snapshot) error {
			names[i] = ""
			for range s.entries("") {
				names[i] = s.head.name
				break
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}

// Announce implements [store.Shared].
func (db *DB) Announce(space string) { db.news.announce(space) }

// Listen implements [store.Shared].
func (db *DB) Listen(hear func(space string)) { db.news.hear.Store(&hear) }

// Close implements [store.Backend]. It leaves the connection open.
func (db *DB) Close() error {
	db.mu.Lock()
	first := db.closed.IsZero()
	if first {
		db.closed = time.Now()
	}
	db.mu.Unlock()
	db.busy.Wait()
	if first {
		db.turns.close()
		db.news.close()
	}
	return nil
}
