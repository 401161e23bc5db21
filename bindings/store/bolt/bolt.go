// Package bolt is a durable back end for package store, in one file, on bbolt.
//
// A write that has returned survives a crash or a power cut, and writes that arrive together share
// their syncs. One process has the file at a time. Keep it on a local disk.
//
// # Format 1
//
// The bucket "cordon" has the key "format", whose value is the version in decimal. The bucket "data"
// has all the spaces. Its keys are the length of a space's name (2 bytes), that name and a key. Each of
// its values ends in the CRC-32C (4 bytes) of the whole key and the value, and its sequence is the sum
// of those. Numbers are big-endian.
package bolt

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/internal/outfile"
)

// A DB is an open file. It is a [store.Backend].
type DB struct {
	bolt *bbolt.DB
	path string
	// broken is why nothing more may be read or written, or nil.
	broken atomic.Pointer[error]

	mu      sync.Mutex
	closed  bool
	queue   []*write
	writing bool // a goroutine is emptying the queue
	writer  sync.WaitGroup
}

// guard turns a panic of bbolt's, or a fault in its mapping of the file, into an error. Its caller defers
// it, with what debug.SetPanicOnFault(true) returned.
func guard(path string, err *error, faults bool) {
	debug.SetPanicOnFault(faults)
	if v := recover(); v != nil {
		*err = damaged(path, "%v", v)
	}
}

func damaged(path, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s; restore a backup", path, store.ErrDamaged, fmt.Sprintf(format, args...))
}

// explain words an error of bbolt's or the system's.
func explain(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, bolterrors.ErrDatabaseNotOpen):
		return store.ErrClosed
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("%s: %w by another process; stop that, or work on a backup that it makes", path, store.ErrLocked)
	case isFull(err):
		return fmt.Errorf("%s: %w; free some space, and try again", path, store.ErrFull)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// reading runs work in a transaction that only reads.
func (db *DB) reading(work func(*bbolt.Tx) error) (err error) {
	defer guard(db.path, &err, debug.SetPanicOnFault(true))
	if broken := db.broken.Load(); broken != nil {
		return *broken
	}
	tx, err := db.bolt.Begin(false)
	if err != nil {
		return explain(db.path, err)
	}
	defer tx.Rollback() //nolint:errcheck // it fails only if it has ended
	return work(tx)
}

// View implements [store.Backend].
func (db *DB) View(_ context.Context, space string, read func(store.Snapshot) error) error {
	return db.reading(func(tx *bbolt.Tx) error {
		s := &snapshot{bucket: tx.Bucket(dataBucket), space: space}
		return s.outcome(db.path, read(s))
	})
}

// Spaces implements [store.Backend].
func (db *DB) Spaces(context.Context) (names []string, err error) {
	err = db.reading(func(tx *bbolt.Tx) error {
		c := tx.Bucket(dataBucket).Cursor()
		for key, _ := c.First(); key != nil; {
			name := string(key[2:][:binary.BigEndian.Uint16(key)])
			names = append(names, name)
			key, _ = c.Seek(after(name))
		}
		return nil
	})
	return names, err
}

// Backup writes the whole store, as it was at one moment, to a file that [Open] can open and only
// its owner can read. Plugins go on reading and writing. The file is replaced whole or not at all,
// and never if it is a store that is open for writing ([store.ErrLocked]).
func (db *DB) Backup(path string) error {
	if sameFile(path, db.path) {
		return fmt.Errorf("%s is the store itself; name another file", path)
	}
	if old, err := openUnchecked(path); err == nil {
		old.Close()
	} else if errors.Is(err, store.ErrLocked) {
		return err // its host would go on writing to a file that has no name
	}
	err := outfile.StreamPrivate(path, func(w io.Writer) error {
		return db.reading(func(tx *bbolt.Tx) error {
			if err := checkEntries(db.path, tx); err != nil {
				return err // so that a good backup is not replaced by a bad one
			}
			_, err := tx.WriteTo(w)
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("backing up to %s: %w", path, err)
	}
	return syncDir(outfile.Target(path))
}

// Close implements [store.Backend].
func (db *DB) Close() error {
	db.mu.Lock()
	db.closed = true
	db.mu.Unlock()
	db.writer.Wait()
	return explain(db.path, db.bolt.Close())
}
