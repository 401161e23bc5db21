package bolt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/storetest"
)

type changes = map[string][]byte

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "data.db") }

func put(ctx context.Context, db *DB, c changes) error {
	return db.Update(ctx, "p", func(store.Snapshot) (changes, error) { return c, nil })
}

func contents(t *testing.T, db *DB) changes {
	t.Helper()
	all := changes{}
	check(t, db.View(t.Context(), "p", func(s store.Snapshot) error {
		for key, value := range s.Scan("") {
			all[key] = bytes.Clone(value)
		}
		return nil
	}))
	return all
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func TestConforms(t *testing.T) {
	storetest.Run(t, storetest.Subject{
		New:    func(t *testing.T) store.Backend { return open(t, newPath(t)) },
		Reopen: func(t *testing.T, closed store.Backend) store.Backend { return open(t, closed.(*DB).path) },
	})
}

func lastCommit(t *testing.T, db *DB) (id int) {
	check(t, db.reading(func(tx *bbolt.Tx) error {
		id = tx.ID()
		return nil
	}))
	return id
}

// stall holds up the writer until the function that it returns is called.
func stall(t *testing.T, db *DB) (release func()) {
	entered, released := make(chan struct{}), make(chan struct{})
	go db.Update(t.Context(), "p", func(store.Snapshot) (changes, error) { //nolint:errcheck // it writes nothing
		close(entered)
		<-released
		return nil, nil
	})
	<-entered
	return func() { close(released) }
}

func awaitQueue(db *DB, n int) {
	for {
		db.mu.Lock()
		queued := len(db.queue)
		db.mu.Unlock()
		if queued == n {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func TestWaitingWritersShareACommit(t *testing.T) {
	db := open(t, newPath(t))
	before, release := lastCommit(t, db), stall(t, db)
	var all sync.WaitGroup
	for i := range 64 {
		all.Go(func() {
			if err := put(t.Context(), db, changes{fmt.Sprint(i): {}}); err != nil {
				t.Error(err)
			}
		})
	}
	awaitQueue(db, 64)
	release()
	all.Wait()
	if commits, keys := lastCommit(t, db)-before, len(contents(t, db)); commits != 1 || keys != 64 {
		t.Errorf("%d keys took %d commits", keys, commits)
	}
}

func TestAWriterThatGivesUpWritesNothing(t *testing.T) {
	db := open(t, newPath(t))
	release := stall(t, db)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := put(ctx, db, changes{"late": {}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	release()
	check(t, put(t.Context(), db, changes{"k": {}}))
	if got := contents(t, db); len(got) != 1 {
		t.Errorf("it has %q", got)
	}
}

// wantRefused requires that a file is not opened, and not changed.
func wantRefused(t *testing.T, path, reason string) error {
	t.Helper()
	before := readFile(t, path)
	db, err := Open(path)
	if err == nil {
		db.Close()
	}
	if err == nil || !strings.Contains(err.Error(), reason) || !strings.Contains(err.Error(), path) || !bytes.Equal(readFile(t, path), before) {
		t.Errorf("got %v, want %q and the file as it was", err, reason)
	}
	return err
}

func TestRefusals(t *testing.T) {
	t.Run("in use", func(t *testing.T) {
		t.Parallel()
		db := open(t, newPath(t))
		if err := wantRefused(t, db.path, "in use by another process"); !errors.Is(err, store.ErrLocked) {
			t.Errorf("%v is not ErrLocked", err)
		}
	})
	for _, size := range []int{1, 100, 3 * pageSize} {
		path := newPath(t)
		check(t, os.WriteFile(path, bytes.Repeat([]byte("x"), size), 0o600))
		_ = wantRefused(t, path, "not a Cordon store")
	}
	edit := func(path, bucket, format string) string {
		b, err := bbolt.Open(path, 0o600, &bbolt.Options{PageSize: pageSize})
		check(t, err)
		defer b.Close()
		check(t, b.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte(bucket))
			return errors.Join(err, bucket.Put(formatKey, []byte(format)))
		}))
		return path
	}
	_ = wantRefused(t, edit(newPath(t), "another program's", "1"), "not a Cordon store")
	db := open(t, newPath(t))
	check(t, db.Close())
	_ = wantRefused(t, edit(db.path, "cordon", "2"), "has format 2")
}

func TestUnfinishedFilesAreTakenUp(t *testing.T) {
	empty, unstamped := newPath(t), newPath(t)
	check(t, os.WriteFile(empty, nil, 0o600))
	b, err := bbolt.Open(unstamped, 0o600, &bbolt.Options{PageSize: pageSize})
	check(t, err)
	check(t, b.Close())
	for _, path := range []string{empty, unstamped} {
		check(t, put(t.Context(), open(t, path), changes{"k": {}}))
	}
}

// A damaged file is refused, or else the damage was to nothing that matters, and writing to it then loses nothing.
func TestDamage(t *testing.T) {
	r, db := rand.New(rand.NewPCG(3, 4)), open(t, newPath(t))
	for round := range 4 {
		c := changes{}
		for range 150 {
			c[fmt.Sprint("key ", r.IntN(400))] = bytes.Repeat([]byte{byte(round)}, r.IntN(1<<r.IntN(8)))
		}
		check(t, put(t.Context(), db, c))
	}
	want, path := contents(t, db), newPath(t)
	check(t, db.Backup(path))
	pages := len(readFile(t, path)) / pageSize
	check(t, db.Close())
	sound, refused := readFile(t, db.path)[:pages*pageSize], 0
	for i := range 600 {
		bad, page := bytes.Clone(sound), r.IntN(pages)*pageSize
		switch i % 10 {
		case 0:
			bad = bad[:1+r.IntN(len(bad)-1)]
		case 1:
			clear(bad[page:][:pageSize])
		case 2:
			copy(bad[page:], sound[r.IntN(pages)*pageSize:][:pageSize])
		default:
			bad[page+r.IntN(1<<(4+r.IntN(9)))] ^= 1 << r.IntN(8)
		}
		check(t, os.WriteFile(path, bad, 0o600))
		db, err := Open(path)
		if err != nil {
			refused++
			if !strings.Contains(err.Error(), "damaged") || !bytes.Equal(readFile(t, path), bad) {
				t.Fatalf("damage %d: got %v, or the file changed", i, err)
			}
			continue
		}
		db.bolt.NoSync = true
		check(t, put(t.Context(), db, changes{"key 1 and more": make([]byte, 9000)}))
		check(t, put(t.Context(), db, changes{"key 1 and more": nil}))
		if !reflect.DeepEqual(contents(t, db), want) {
			t.Fatalf("damage %d went unseen", i)
		}
		check(t, db.Close())
	}
	if refused < 150 {
		t.Errorf("only %d files were refused", refused)
	}
}

func TestDamageWhileOpen(t *testing.T) {
	db, backup := open(t, newPath(t)), newPath(t)
	check(t, put(t.Context(), db, changes{"k": []byte("a value to spoil")}))
	check(t, db.Backup(backup))
	f, err := os.OpenFile(db.path, os.O_WRONLY, 0)
	check(t, err)
	defer f.Close()
	_, err = f.WriteAt([]byte("A"), int64(bytes.Index(readFile(t, db.path), []byte("a value to spoil"))))
	check(t, err)
	read := func() error {
		return db.View(t.Context(), "p", func(s store.Snapshot) error {
			s.Get("k")
			return nil
		})
	}
	errs := []error{read(), db.Backup(backup)}
	check(t, f.Truncate(2*pageSize))
	for _, err := range append(errs, read(), put(t.Context(), db, changes{"k": {}})) {
		if !errors.Is(err, store.ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
	if got := contents(t, open(t, backup)); string(got["k"]) != "a value to spoil" {
		t.Errorf("the backup has %q", got)
	}
}

func TestABackupSparesAStoreThatIsInUse(t *testing.T) {
	db, other := open(t, newPath(t)), open(t, newPath(t))
	if err := db.Backup(other.path); !errors.Is(err, store.ErrLocked) {
		t.Errorf("got %v", err)
	}
	check(t, other.Close())
	check(t, db.Backup(other.path))
}

func TestBackupsAreConsistent(t *testing.T) {
	db := open(t, newPath(t))
	ctx, stop := context.WithCancel(t.Context())
	write := func(n int) error {
		c := changes{}
		for i := range 100 {
			c[fmt.Sprint(i)] = bytes.Repeat([]byte{byte(n)}, 1000)
		}
		return put(ctx, db, c)
	}
	check(t, write(0))
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for n := 1; write(n) == nil; {
			n++
		}
	})
	for range 10 {
		path := newPath(t)
		check(t, db.Backup(path))
		got := contents(t, open(t, path))
		for key, value := range got {
			if len(got) != 100 || !bytes.Equal(value, got["0"]) {
				t.Fatalf("of %d keys, %s is from another commit", len(got), key)
			}
		}
	}
	if db.Backup(db.path) == nil {
		t.Error("it replaced itself")
	}
}
