package files

import (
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
	top  fs.FileInfo
	// escape is the error of a path that leaves the root, which package os does not export.
	escape error
	// sync is (*os.File).Sync, but in tests of a failing disk.
	sync func(*os.File) error
}

func newDirStore(root *os.Root, err error) (*dirStore, error) {
	if err != nil {
		return nil, err
	}
	top, err := root.Stat(".")
	if err != nil {
		root.Close()
		return nil, err
	}
	_, err = root.Lstat("..")
	return &dirStore{root, top, errors.Unwrap(err), (*os.File).Sync}, nil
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
func (s *dirStore) close()                          { s.root.Close() }

func (s *dirStore) same(other writableStore) bool {
	dir, ok := other.(*dirStore)
	return ok && os.SameFile(s.top, dir.top)
}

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
	return listFile(f, func(entry fs.DirEntry) error {
		// Beneath a root, ReadDir has already described each entry, and left out those that went.
		i, err := s.describe(entry.Info())
		if err != nil {
			return err
		}
		return visit(i)
	})
}

func (s *dirStore) open(name string) (io.ReadCloser, info, error) {
	f, err := s.openFile(name)
	if err != nil {
		return nil, info{}, err
	}
	return regular(f)
}

func (s *dirStore) mkdir(name string) error { return s.commit(s.root.Mkdir(name, 0o755), name) }

func (s *dirStore) rename(from, to string) error {
	if err := s.succeed(from, to); err != nil {
		return err
	}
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
