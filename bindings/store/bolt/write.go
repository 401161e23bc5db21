package bolt

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"go.etcd.io/bbolt"

	"github.com/cordon/cordon/bindings/store"
)

// maxBatch is the bytes after which a commit takes no more writes.
const maxBatch = 16 << 20

// A write is one call of Update.
type write struct {
	space  string
	decide func(store.Snapshot) (map[string][]byte, error)
	err    error // of its last run
	done   chan struct{}

	mu        sync.Mutex // held while decide runs
	abandoned bool
}

// Update implements [store.Backend]. All the writes that arrive during one commit share the next,
// and so one that is alone waits for no others, as it would for bbolt's own batches.
func (db *DB) Update(ctx context.Context, space string, decide func(store.Snapshot) (map[string][]byte, error)) error {
	w := &write{space: space, decide: decide, done: make(chan struct{})}
	if err := db.enqueue(w); err != nil {
		return err
	}
	select {
	case <-w.done:
		return w.err
	case <-ctx.Done():
		w.mu.Lock()
		defer w.mu.Unlock()
		w.abandoned = true
		return ctx.Err()
	}
}

func (db *DB) enqueue(w *write) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return store.ErrClosed
	}
	db.queue = append(db.queue, w)
	if !db.writing {
		db.writing = true
		db.writer.Go(db.drain)
	}
	return nil
}

// take empties the queue. If there was nothing, the writer must end.
func (db *DB) take() []*write {
	db.mu.Lock()
	defer db.mu.Unlock()
	queue := db.queue
	db.queue, db.writing = nil, len(queue) > 0
	return queue
}

func (db *DB) drain() {
	for queue := db.take(); len(queue) > 0; queue = db.take() {
		for len(queue) > 0 {
			n, err := db.commit(queue)
			for i, w := range queue[:n] {
				failure := err
				if err != nil && n > 1 {
					_, failure = db.commit(queue[i : i+1]) // one write that has no room must not fail its neighbours
				}
				if failure != nil {
					w.err = failure
				}
				close(w.done)
			}
			queue = queue[n:]
		}
	}
}

// commit runs the first n of some writes, one at least, in one transaction.
func (db *DB) commit(writes []*write) (n int, err error) {
	defer func() { n = max(n, 1) }()
	if broken := db.broken.Load(); broken != nil {
		return 0, *broken
	}
	sound := false
	defer func() {
		if !sound {
			db.broken.Store(&err) // after a panic, bbolt's list of free pages cannot be trusted
		}
	}()
	defer guard(db.path, &err, debug.SetPanicOnFault(true))
	n, err = db.transact(writes)
	sound = true
	return n, err
}

func (db *DB) transact(writes []*write) (n int, err error) {
	tx, err := db.bolt.Begin(true)
	if err != nil {
		return 0, explain(db.path, err)
	}
	defer tx.Rollback() //nolint:errcheck // it fails only if it has ended
	id, size := tx.ID(), 0
	for ; n < len(writes) && size < maxBatch; n++ {
		s := &snapshot{bucket: tx.Bucket(dataBucket), space: writes[n].space}
		if changes := writes[n].run(db.path, s); len(changes) > 0 {
			bytes, err := s.apply(changes)
			if err != nil {
				return n + 1, explain(db.path, err)
			}
			size += bytes
		}
	}
	if size == 0 {
		return n, nil
	}
	if err = tx.Commit(); err != nil {
		db.checkUndone(id, err)
	}
	return n, explain(db.path, err)
}

// run returns the write's changes, and notes its error.
func (w *write) run(path string, s *snapshot) map[string][]byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned {
		return nil
	}
	changes, err := w.decide(s)
	if w.err = s.outcome(path, err); w.err != nil {
		return nil
	}
	return changes
}

// checkUndone stops all use of the file if a commit failed in its last sync. Readers then
// see it, though it may not be on the disk, and to try it again would apply it twice.
func (db *DB) checkUndone(id int, cause error) {
	err := db.reading(func(tx *bbolt.Tx) error {
		if tx.ID() >= id {
			return fmt.Errorf("%w, and it is unknown whether the last write is on the disk; check the disk, and open the store again", explain(db.path, cause))
		}
		return nil
	})
	if err != nil {
		db.broken.Store(&err)
	}
}
