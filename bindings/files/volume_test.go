package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// An unlistable is a directory with one subdirectory that cannot be listed.
type unlistable struct {
	*dirStore
	dir string
	err error
}

func (s unlistable) list(name string, visit func(info) error) error {
	if name == s.dir {
		return s.err
	}
	return s.dirStore.list(name, visit)
}

func TestCountingSkipsNothing(t *testing.T) {
	for _, test := range []struct {
		dir    string
		err    error
		counts bool
	}{{"sub", fs.ErrPermission, false}, {"sub", fs.ErrNotExist, false}, {"lost+found", fs.ErrPermission, true}} {
		dir, _ := dirWithFile(t)
		if err := os.Mkdir(filepath.Join(dir, test.dir), 0o700); err != nil {
			t.Fatal(err)
		}
		s := unlistable{openDir(t, dir), test.dir, test.err}
		op := &operation{volume: newVolume(), store: s, writable: s, ctx: t.Context(), grant: Grant{}.withDefaults(), spent: new(spending)}
		if err := op.write("new", []byte("x")); (err == nil) != test.counts {
			t.Errorf("%+v: a write gave %v", test, err)
		}
		if err := op.remove("f", false); err != nil {
			t.Errorf("%+v: making room gave %v", test, err)
		}
	}
}

func TestVersionTellsWritesOfOneTimeApart(t *testing.T) {
	dir, _ := dirWithFile(t)
	s := openDir(t, dir)
	if fileNumber(s.top) == 0 {
		t.Skip("files have no numbers here")
	}
	version := func() int64 {
		if err := s.root.Chtimes("f", time.Time{}, time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
		i, _ := s.stat("f")
		return i.Version
	}
	before := version()
	if err := s.write("f", []byte("new")); err != nil || version() == before {
		t.Errorf("the version is still %d (error %v)", before, err)
	}
}

func TestSweepLeavesAWriteInHand(t *testing.T) {
	dir, content := dirWithFile(t)
	s, other := openDir(t, dir), openDir(t, dir)
	var used usage
	s.sync = func(*os.File) error {
		op := &operation{volume: newVolume(), store: other, writable: other, ctx: t.Context(), spent: new(spending)}
		err := op.recount()
		used.bytes = max(used.bytes, op.used.bytes)
		return err
	}
	if err := s.write("f", []byte("newer")); err != nil || content() != "newer" || used.bytes != int64(len("old"+"newer")) {
		t.Errorf("error %v, content %q, and %d bytes counted meanwhile", err, content(), used.bytes)
	}
}
