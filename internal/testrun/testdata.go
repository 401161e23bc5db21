package testrun

import (
	"errors"
	"io/fs"
	"os"
	"path"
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

// testdata describes a file or directory under the package's testdata, with its content if that is wanted.
func (s *session) testdata(name string, content bool) entry {
	e, err := readTestdata(s.Dir, name, content)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return entry{Failure: "missing"}
	case err != nil:
		return entry{Failure: "denied"}
	}
	return e
}

func readTestdata(dir, name string, content bool) (e entry, err error) {
	name, ok := strings.CutPrefix(path.Clean(name)+"/", "testdata/")
	if name = path.Clean(name); !ok {
		return e, fs.ErrPermission
	}
	// Neither testdata nor anything in it may be a link that leads out.
	pkg, err := os.OpenRoot(dir)
	if err != nil {
		return e, err
	}
	defer pkg.Close()
	root, err := pkg.OpenRoot("testdata")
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
