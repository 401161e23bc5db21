package files

import (
	"archive/zip"
	"embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"reflect"
	"strings"
)

// An fsStore reads an fs.FS. It is its own backing.
type fsStore struct {
	fsys fs.FS
	// exact says that fs.Lstat follows no link. Implementing fs.ReadLinkFS does not show
	// that: a wrapper such as fs.Sub's falls back on Stat when what it wraps has no Lstat.
	exact bool
}

func newFSStore(fsys fs.FS) fsStore {
	switch fsys.(type) {
	case embed.FS, *zip.Reader, *zip.ReadCloser:
		return fsStore{fsys, true}
	}
	return fsStore{fsys, reflect.TypeOf(fsys) == reflect.TypeOf(os.DirFS("."))}
}

func (s fsStore) enter(part) (store, error) { return s, nil }
func (fsStore) close()                      {}

// stat refuses all links, since a file system such as os.DirFS follows them anywhere.
func (s fsStore) stat(name string) (info, error) {
	var fi fs.FileInfo
	end := -1
	for element := range strings.SplitSeq(name, "/") {
		end += 1 + len(element)
		if fi != nil && !fi.IsDir() && !s.exact {
			return info{}, errNotDir
		}
		err := s.checkEntry(name[:end])
		if err != nil {
			return info{}, err
		}
		if fi, err = fs.Lstat(s.fsys, name[:end]); err != nil {
			return info{}, err
		}
		if fi.Mode()&fs.ModeSymlink != 0 {
			return info{}, errSpecial
		}
	}
	return infoOf(fi), nil
}

// checkEntry asks a name's directory what it is, since a listing follows no link.
func (s fsStore) checkEntry(name string) error {
	if s.exact || name == "." {
		return nil
	}
	entries, err := fs.ReadDir(s.fsys, path.Dir(name))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != path.Base(name) {
			continue
		}
		if !entry.IsDir() && !entry.Type().IsRegular() {
			return errSpecial
		}
		return nil
	}
	return fs.ErrNotExist
}

func (s fsStore) list(name string, visit func(info) error) error {
	f, err := s.fsys.Open(name)
	if err != nil {
		return err
	}
	return listFile(f, func(entry fs.DirEntry) error {
		fi, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			return nil // it has just been removed
		} else if err != nil {
			return err
		}
		return visit(infoOf(fi))
	})
}

func (s fsStore) open(name string) (io.ReadCloser, info, error) {
	f, err := s.fsys.Open(name)
	if err != nil {
		return nil, info{}, err
	}
	return regular(f)
}
