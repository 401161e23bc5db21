package bolt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/cordon/cordon/internal/outfile"
)

// Format is the version of the files that this package writes.
const Format = 1

// lockWait lets a host that is restarting take over from the one before.
const lockWait = time.Second

// Open opens a file, and makes it if it is missing or empty. Only its owner can read a new one.
//
// It first reads all of the file, and changes nothing if that is damaged ([store.ErrDamaged]),
// in use ([store.ErrLocked]), of a later format, or not a store.
func Open(path string) (*DB, error) {
	info, err := os.Stat(path)
	fresh := errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0
	if !fresh {
		db, _, err := openChecked(path)
		if err != nil {
			return nil, err
		}
		if err := db.Close(); err != nil {
			return nil, err
		}
	}
	b, err := bbolt.Open(path, 0o600, &bbolt.Options{
		Timeout: lockWait, PageSize: pageSize, InitialMmapSize: initialMapping, FreelistType: bbolt.FreelistMapType, NoStatistics: true,
	})
	if err != nil {
		if fresh && isFull(err) {
			_ = os.Truncate(path, 0) // half of a new file would be taken for a damaged one
		}
		return nil, explain(path, err)
	}
	b.AllocSize = 1 << 20
	db := &DB{bolt: b, path: path}
	if err := db.stamp(); err != nil {
		b.Close()
		return nil, err
	}
	return db, nil
}

// OpenReadOnly opens a file that exists, for reading. Other readers may have it too.
func OpenReadOnly(path string) (*DB, error) {
	db, stamped, err := openChecked(path)
	if err == nil && !stamped {
		db.Close()
		return nil, errEmpty(path)
	}
	return db, err
}

func errEmpty(path string) error {
	return fmt.Errorf("%s is empty; name a store that a host has opened", path)
}

func errForeign(path string) error {
	return fmt.Errorf("%s is not a Cordon store, or its start is damaged; name another file, or restore a backup", path)
}

// openUnchecked opens a file for reading, which fails while a writer holds it.
func openUnchecked(path string) (_ *bbolt.DB, err error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file; name one", path)
	case info.Size() == 0:
		return nil, errEmpty(path)
	}
	defer guard(path, &err, debug.SetPanicOnFault(true))
	file, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockWait, NoStatistics: true})
	if err != nil {
		return nil, explainOpen(path, err)
	}
	return file, nil
}

// openChecked opens a file for reading, and checks all of it. One that was made but never stamped passes.
func openChecked(path string) (_ *DB, stamped bool, err error) {
	db := &DB{path: path}
	if db.bolt, err = openUnchecked(path); err != nil {
		return nil, false, err
	}
	defer func() {
		if err != nil {
			db.bolt.Close()
		}
	}()
	defer guard(path, &err, debug.SetPanicOnFault(true))
	if err := checkPages(path); err != nil {
		return nil, false, err
	}
	err = db.reading(func(tx *bbolt.Tx) error {
		if stamped, err = checkStamp(path, tx); err != nil || !stamped {
			return err
		}
		return checkEntries(path, tx)
	})
	if err != nil {
		return nil, false, err
	}
	return db, stamped, nil
}

func explainOpen(path string, err error) error {
	_, system := errors.AsType[*fs.PathError](err)
	switch {
	case system || errors.Is(err, bolterrors.ErrTimeout):
		return explain(path, err)
	case errors.Is(err, bolterrors.ErrInvalid):
		return errForeign(path)
	}
	if cause := checkPages(path); cause != nil {
		return cause
	}
	return explain(path, err)
}

func checkStamp(path string, tx *bbolt.Tx) (stamped bool, _ error) {
	if first, _ := tx.Cursor().First(); first == nil && tx.ID() <= 1 {
		return false, nil
	}
	bucket := tx.Bucket(stampBucket)
	if bucket == nil {
		return false, errForeign(path)
	}
	switch format, err := strconv.Atoi(string(bucket.Get(formatKey))); {
	case err != nil || format < 1:
		return false, damaged(path, "its version is unreadable")
	case format > Format:
		return false, fmt.Errorf("%s has format %d, and this version of Cordon reads up to %d; use a later one", path, format, Format)
	}
	return true, nil
}

// stamp makes a new file a store.
func (db *DB) stamp() error {
	var stamped bool
	err := db.reading(func(tx *bbolt.Tx) (err error) {
		stamped, err = checkStamp(db.path, tx)
		return err
	})
	if stamped || err != nil {
		return err
	}
	if err := syncDir(outfile.Target(db.path)); err != nil {
		return err
	}
	return explain(db.path, db.bolt.Update(func(tx *bbolt.Tx) error {
		if _, err := tx.CreateBucket(dataBucket); err != nil {
			return err
		}
		bucket, err := tx.CreateBucket(stampBucket)
		if err != nil {
			return err
		}
		return bucket.Put(formatKey, []byte(strconv.Itoa(Format)))
	}))
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}
