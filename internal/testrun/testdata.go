package testrun

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// maxTestdata bounds one file, which the host holds whole while it crosses.
const maxTestdata = 64 << 20

// An entry is a harness.Entry.
type entry struct {
	Failure string
	Dir     bool
	Size    int64
	Data    []byte
	Names   []string
}

// testdata describes a file or directory that the tests may read, with its content if that is wanted.
func (s *session) testdata(name string, content bool) entry {
	e, err := s.readTestdata(name, content)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return entry{Failure: "missing"}
	case err != nil:
		return entry{Failure: "denied"}
	}
	return e
}

// openRoot returns what the tests may read, and a name's path there. That is the package's testdata, or all of a published module.
func (s *session) openRoot(name string) (*os.Root, string, error) {
	if s.Published != "" {
		within, err := filepath.Rel(s.Published, filepath.Join(s.Dir, filepath.FromSlash(name)))
		if err != nil || path.IsAbs(name) || !filepath.IsLocal(within) {
			return nil, "", fs.ErrPermission
		}
		root, err := os.OpenRoot(s.Published)
		return root, filepath.ToSlash(within), err
	}
	name, ok := strings.CutPrefix(path.Clean(name)+"/", "testdata/")
	if !ok {
		return nil, "", fs.ErrPermission
	}
	// Neither testdata nor anything in it may be a link that leads out.
	pkg, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil, "", err
	}
	defer pkg.Close()
	root, err := pkg.OpenRoot("testdata")
	return root, path.Clean(name), err
}

func (s *session) readTestdata(name string, content bool) (e entry, err error) {
	root, name, err := s.openRoot(name)
	if err != nil {
		return e, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return e, err
	}
	switch e.Dir, e.Size = info.IsDir(), info.Size(); {
	case !e.Dir && (!info.Mode().IsRegular() || e.Size > maxTestdata):
		err = fs.ErrPermission
	case !content:
	case e.Dir:
		var entries []fs.DirEntry
		entries, err = fs.ReadDir(root.FS(), name)
		for _, entry := range entries {
			e.Names = append(e.Names, entry.Name())
		}
	default:
		e.Data, err = root.ReadFile(name)
	}
	return e, err
}
