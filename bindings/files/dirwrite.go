package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/xattr"
)

// abandonedAfter is the age at which a temporary file cannot be work in hand.
// It decides only where there are no locks.
const abandonedAfter = time.Hour

// errLocked says that another handle has a file's lock.
var errLocked = errors.New("the file is locked")

// write puts the data on the disk under another name, and only then gives it this one.
func (s *dirStore) write(name string, data []byte) error {
	perm := fs.FileMode(0o644)
	old, err := s.root.Lstat(name)
	if err == nil {
		perm = 0o600 // until it has the old file's owner
	} else if !errors.Is(err, fs.ErrNotExist) {
		return s.explain(err)
	}
	temp, err := s.createTemp(path.Dir(name), perm)
	if err != nil {
		return s.explain(err)
	}
	defer temp.lock.Close()
	if old != nil {
		err = s.inherit(temp.file, name, old)
	}
	if err == nil {
		_, err = temp.file.Write(data)
	}
	if err == nil {
		err = s.sync(temp.file)
	}
	if err = cmp.Or(err, temp.file.Close()); err == nil {
		err = s.root.Rename(temp.name, name)
	}
	if err != nil {
		_ = s.root.Remove(temp.name) // or a later sweep will
	}
	return s.commit(err, name)
}

// inherit gives a file the owner, group, attributes and permissions of one that it is to replace.
func (s *dirStore) inherit(f *os.File, name string, old fs.FileInfo) error {
	if err := copyOwner(f, old); err != nil {
		return &cordon.PublicError{Code: codeDenied, Message: "denied: the file is another user's, and the host cannot keep it so", Cause: err}
	}
	if err := s.copyAttributes(f, name); err != nil {
		return &cordon.PublicError{Code: codeDenied, Message: "denied: the host cannot keep the file's attributes", Cause: err}
	}
	_ = f.Chmod(old.Mode().Perm()) // some file systems have no modes
	return nil
}

func (s *dirStore) copyAttributes(f *os.File, name string) error {
	old, err := s.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrPermission) {
		old, err = s.root.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has been removed meanwhile
	} else if err != nil {
		return err
	}
	defer old.Close()
	return xattr.Copy(f, old)
}

// succeed prepares a file to take the place of another, if there is one, as a write would.
func (s *dirStore) succeed(from, to string) error {
	old, err := s.root.Lstat(to)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return s.explain(err)
	}
	f, err := s.openFile(from)
	if err != nil {
		return err
	}
	defer f.Close()
	return s.inherit(f, to, old)
}

// A tempFile is being written. Its lock, which ends with the process, tells a sweep to leave it.
type tempFile struct {
	name       string
	file, lock *os.File
}

func (s *dirStore) createTemp(dir string, perm fs.FileMode) (t tempFile, err error) {
	// Another process may sweep the file before it is locked.
	for range 3 {
		t.name = path.Join(dir, tempPrefix+rand.Text())
		if t.file, err = s.root.OpenFile(t.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm); err != nil {
			return tempFile{}, err
		}
		if t.lock, err = s.hold(t.name); err == nil {
			return t, nil
		}
		t.file.Close()
		_ = s.root.Remove(t.name) // or a later sweep will
	}
	return tempFile{}, err
}

// hold locks a file against sweeps, where the file system has locks, until the result is closed.
func (s *dirStore) hold(name string) (*os.File, error) {
	f, err := s.openFile(name)
	if err != nil {
		return nil, err
	}
	if err = lockShared(f); !errors.Is(err, errLocked) {
		_, err = s.root.Lstat(name)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (s *dirStore) sweep(name string) bool {
	f, err := s.root.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		defer f.Close()
		err = lockExclusive(f)
	}
	if errors.Is(err, errLocked) {
		return false
	}
	if err != nil {
		fi, err := s.root.Lstat(name)
		if err != nil || time.Since(fi.ModTime()) < abandonedAfter {
			return false
		}
	}
	return s.root.Remove(name) == nil
}
