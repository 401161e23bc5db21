//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd

package outfile

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// Lock has those who read a file and then [Write] it take turns, so that none undoes another's change.
// It calls slow once if the wait passes a second. A file system that has no locks gives no turns, and no error.
func Lock(ctx context.Context, path string, slow func()) (unlock func(), _ error) {
	const pause = 10 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		if tryLock(f, path) {
			return func() { _ = f.Close() }, nil // nothing was written to it
		}
		_ = f.Close()
		if waited == time.Second {
			slow()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// tryLock reports whether it is the turn of f, which was opened at path.
func tryLock(f *os.File, path string) bool {
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return !errors.Is(err, syscall.EWOULDBLOCK)
	}
	// The last holder may have replaced the file since it was opened.
	locked, err := f.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(path)
	return err == nil && os.SameFile(locked, current)
}
