package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"syscall"
)

// A dirStore is a directory. os.Root keeps every operation beneath it, even
// while others change it, but would open a device or wait on a pipe.
type dirStore struct {
	root *os.Root
	// escape is the error of a path that leaves the root, which package os does not export.
	escape error
	// sync is (*os.File).Sync, but in tests of a failing disk.
	sync func(*os.File) error
}

func newDirStore(root *os.Root, err error) (store, error) {
	if err != nil {
		return nil, err
	}
	_, err = root.Lstat("..")
	return &dirStore{root, errors.Unwrap(err), (*os.File).Sync}, nil
}

func (s *dirStore) explain(err error) error {
	if err != nil && errors.Is(err, s.escape) {
		return errLinkOut
	}
	return err
}

func (s *dirStore) describe(fi fs.FileInfo, err error) (info, error) {
	if err != nil {
		return info{}, s.explain(err)
	}
	return infoOf(fi), nil
}

func (s *dirStore) stat(name string) (info, error)  { return s.describe(s.root.Stat(name)) }
func (s *dirStore) lstat(name string) (info, error) { return s.describe(s.root.Lstat(name)) }
func (s *dirStore) close() error                    { return s.root.Close() }

// openFile does not wait if a pipe has taken the file's place.
func (s *dirStore) openFile(name string) (*os.File, error) {
	f, err := s.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return f, s.explain(err)
}

func (s *dirStore) list(name string, visit func(info) error) error {
	f, err := s.openFile(name)
	if err != nil {
		return err
	}
	return listFile(f, visit)
}

func (s *dirStore) open(name string) (io.ReadCloser, info, error) {
	f, err := s.openFile(name)
	if err != nil {
		return nil, info{}, err
	}
	return regular(f)
}

// write puts the data on the disk under another name, and only then gives it this one.
func (s *dirStore) write(name string, data []byte) error {
	perm := fs.FileMode(0o644)
	old, err := s.lstat(name)
	replacing := err == nil
	if replacing {
		// A rename would not mind that the file is read-only.
		if perm = old.Mode.Perm(); perm&0o200 == 0 {
			return fs.ErrPermission
		}
	}
	temp := path.Join(path.Dir(name), tempPrefix+rand.Text())
	f, err := s.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return s.explain(err)
	}
	if replacing {
		_ = f.Chmod(perm) // undoes the umask, where the file system has modes
	}
	if _, err = f.Write(data); err == nil {
		err = s.sync(f)
	}
	if err = cmp.Or(err, f.Close()); err == nil {
		err = s.root.Rename(temp, name)
	}
	if err != nil {
		_ = s.root.Remove(temp) // or a later count of the volume will
	}
	return s.commit(err, name)
}

func (s *dirStore) mkdir(name string) error { return s.commit(s.root.Mkdir(name, 0o755), name) }

func (s *dirStore) rename(from, to string) error {
	err := s.commit(s.root.Rename(from, to), to)
	if path.Dir(from) == path.Dir(to) {
		return err
	}
	return s.commit(err, from)
}

func (s *dirStore) remove(name string, all bool) error {
	if all {
		return s.commit(s.root.RemoveAll(name), name)
	}
	return s.commit(s.root.Remove(name), name)
}

// commit makes a change to name's entry durable, unless the change failed with err.
func (s *dirStore) commit(err error, name string) error {
	if err != nil || runtime.GOOS == "windows" { // which cannot sync a directory
		return s.explain(err)
	}
	dir, err := s.openFile(path.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	// Nor can some file systems.
	if err := s.sync(dir); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func (s *dirStore) partition(owner string) (store, error) {
	if err := s.commit(s.root.Mkdir(owner, 0o700), owner); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return newDirStore(s.root.OpenRoot(owner))
}
