//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd

package files

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// fileNumber tells a file from the others of its file system. It is 0 if there is none.
func fileNumber(fi fs.FileInfo) uint64 {
	if stat, ok := fi.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}

// copyOwner gives f the owner and group of another file.
func copyOwner(f *os.File, from fs.FileInfo) error {
	fi, err := f.Stat()
	if err != nil {
		return err
	}
	has, wants := fi.Sys().(*syscall.Stat_t), from.Sys().(*syscall.Stat_t)
	if has.Uid == wants.Uid && has.Gid == wants.Gid {
		return nil
	}
	return f.Chown(int(wants.Uid), int(wants.Gid))
}

func lockShared(f *os.File) error    { return lock(f, syscall.LOCK_SH) }
func lockExclusive(f *os.File) error { return lock(f, syscall.LOCK_EX) }

// lock returns errLocked in place of waiting.
func lock(f *os.File, kind int) error {
	err := syscall.Flock(int(f.Fd()), kind|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errLocked
	}
	return err
}
