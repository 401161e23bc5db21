//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd

package outfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestNoChangeIsLostUnderALock(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, Write("file", nil))
	check(t, os.Symlink("file", "link"))
	grow := func(path string) error {
		unlock, err := Lock(t.Context(), path, func() {})
		if err != nil {
			return err
		}
		defer unlock()
		old, err := os.ReadFile(path)
		return errors.Join(err, Write(path, append(old, 'x')))
	}
	var writers sync.WaitGroup
	for _, path := range []string{"file", "link", "file", "link"} {
		writers.Go(func() {
			for range 10 {
				if err := grow(path); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	wantText(t, "file", strings.Repeat("x", 40))
}

func TestLockOfAReplacedFileIsNoTurn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	check(t, Write(path, nil))
	f, err := os.Open(path)
	check(t, err)
	defer f.Close()
	check(t, Write(path, nil))
	if tryLock(f, path) {
		t.Error("the old file's lock passed for the new one's")
	}
}

func TestWaitForALockIsToldAndEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if _, err := Lock(t.Context(), path, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	check(t, Write(path, nil))
	synctest.Test(t, func(t *testing.T) {
		unlock, err := Lock(t.Context(), path, nil)
		check(t, err)
		defer unlock()
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		told := 0
		if _, err := Lock(ctx, path, func() { told++ }); !errors.Is(err, context.DeadlineExceeded) || told != 1 {
			t.Errorf("got %v, and was told %d times", err, told)
		}
	})
}
