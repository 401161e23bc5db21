package files

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/guest/test/harness"
	"github.com/cordon/cordon/kernel/internal/native"
)

// A folder maps a name to another folder or to a *content. A mount is the name of one that T.TempDir made.
type folder = map[string]any

type content struct {
	data    []byte
	version int64
}

var (
	fakeWrites int64

	errIsDir    = errors.New("is a directory")
	errNotDir   = errors.New("not a directory")
	errNotEmpty = errors.New("directory not empty")
)

// denied is both of the errors that a host's denial is.
type denied string

func (d denied) Error() string   { return "denied: " + string(d) }
func (d denied) Unwrap() []error { return []error{ErrDenied, fs.ErrPermission} }

func findMount(ctx context.Context, name string) mount {
	dir, _ := ctx.Value(native.MountKey(name)).(string)
	return mount(dir)
}

// locate returns the folder that holds name, or would, and name's last element.
func (m mount) locate(name string, makeParents bool) (parent folder, base string, err error) {
	parent = harness.TempDirs[string(m)]
	elems := strings.Split(name, "/")
	switch {
	case parent == nil:
		return nil, "", denied("under cordon test, supply the mount with kerneltest.WithMount and t.TempDir")
	case path.IsAbs(name) || strings.Contains(name, `\`) || slices.Contains(elems, ".."):
		return nil, "", denied("a name must be relative to its mount, with no .. or backslash")
	case !fs.ValidPath(name):
		return nil, "", fs.ErrInvalid
	case name == ".":
		return folder{".": parent}, ".", nil
	}
	for _, elem := range elems[:len(elems)-1] {
		if parent[elem] == nil && makeParents {
			parent[elem] = folder{}
		}
		switch next := parent[elem].(type) {
		case folder:
			parent = next
		case nil:
			return nil, "", fs.ErrNotExist
		default:
			return nil, "", errNotDir
		}
	}
	return parent, elems[len(elems)-1], nil
}

func (m mount) find(name string) (any, error) {
	parent, base, err := m.locate(name, false)
	if err == nil && parent[base] == nil {
		err = fs.ErrNotExist
	}
	return parent[base], err
}

func describe(name string, entry any) info {
	if c, ok := entry.(*content); ok {
		return info{Name: path.Base(name), Size: int64(len(c.data)), Mode: 0o644, Version: c.version}
	}
	return info{Name: path.Base(name), Mode: fs.ModeDir | 0o755}
}

func (m mount) stat(name string) (info, error) {
	entry, err := m.find(name)
	return describe(name, entry), err
}

func (m mount) list(name string) (infos []info, err error) {
	entry, err := m.find(name)
	entries, ok := entry.(folder)
	if err == nil && !ok {
		err = errNotDir
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		infos = append(infos, describe(name, entries[name]))
	}
	return infos, err
}

func (m mount) read(name string, offset, n int64) ([]byte, info, error) {
	entry, err := m.find(name)
	if err != nil {
		return nil, info{}, err
	}
	c, ok := entry.(*content)
	if !ok {
		return nil, info{}, errIsDir
	}
	data := c.data[min(offset, int64(len(c.data))):]
	if n >= 0 {
		data = data[:min(n, int64(len(data)))]
	}
	return slices.Clone(data), describe(name, c), nil
}

func (m mount) write(name string, data []byte) error {
	parent, base, err := m.locate(name, false)
	if _, isDir := parent[base].(folder); isDir {
		return errIsDir
	}
	if err == nil {
		fakeWrites++
		parent[base] = &content{append([]byte{}, data...), fakeWrites}
	}
	return err
}

func (m mount) mkdir(name string, all bool) error {
	parent, base, err := m.locate(name, all)
	switch _, isDir := parent[base].(folder); {
	case err != nil || isDir && all:
		return err
	case parent[base] != nil:
		return fs.ErrExist
	}
	parent[base] = folder{}
	return nil
}

func (m mount) rename(from, to string) error {
	entry, err := m.find(from)
	if err != nil {
		return err
	}
	target, base, err := m.locate(to, false)
	_, movesFile := entry.(*content)
	_, replacesFile := target[base].(*content)
	switch {
	case err != nil || from == to:
		return err
	case from == "." || strings.HasPrefix(to, from+"/"):
		return fs.ErrInvalid
	case target[base] != nil && !(movesFile && replacesFile):
		return fs.ErrExist
	}
	target[base] = entry
	return m.remove(from, true)
}

func (m mount) remove(name string, all bool) error {
	entry, err := m.find(name)
	switch inner, _ := entry.(folder); {
	case all && errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case name == ".":
		return fs.ErrInvalid
	case len(inner) > 0 && !all:
		return errNotEmpty
	}
	parent, base, err := m.locate(name, false)
	delete(parent, base)
	return err
}
