package bolt

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/cordon/cordon/bindings/store"
)

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
// It would fail go test's own log too, so this runs in a process of its own.
func TestFullDisk(t *testing.T) {
	if os.Getenv("CORDON_FULL_DISK") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFullDisk$", "-test.v")
		child.Env = append(os.Environ(), "CORDON_FULL_DISK=1")
		if out, err := child.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: TestFullDisk")) {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	setRoom := func(bytes uint64) {
		check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: usual.Max}))
	}
	defer setRoom(usual.Cur)
	path := newPath(t)
	setRoom(pageSize)
	_, err := Open(path)
	setRoom(usual.Cur)
	if !errors.Is(err, store.ErrFull) {
		t.Fatalf("with no room to begin, got %v", err)
	}
	db := open(t, path)
	check(t, put(t.Context(), db, changes{"before": {1}}))
	info, err := os.Stat(path)
	check(t, err)
	setRoom(uint64(info.Size()))

	// They share a commit, and only the one that does not fit fails.
	var large, small error
	var both sync.WaitGroup
	release := stall(t, db)
	both.Go(func() { large = put(t.Context(), db, changes{"before": nil, "large": make([]byte, 4<<20)}) })
	both.Go(func() { small = put(t.Context(), db, changes{"small": {2}}) })
	awaitQueue(db, 2)
	release()
	both.Wait()
	setRoom(usual.Cur)
	if !errors.Is(large, store.ErrFull) || small != nil {
		t.Errorf("got %v and %v", large, small)
	}
	check(t, put(t.Context(), db, changes{"after": make([]byte, 4<<20)}))
	check(t, db.Close())
	if got := contents(t, open(t, path)); len(got) != 3 || got["before"] == nil || got["large"] != nil {
		t.Errorf("it has %d keys", len(got))
	}
}
