//go:build !cordon

package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cordon/cordon/kernel/internal/native"
)

// A mount is a test's directory, or empty if the test supplied none.
type mount string

func findMount(ctx context.Context, name string) mount {
	dir, _ := ctx.Value(native.MountKey(name)).(string)
	return mount(dir)
}

// denied is both of the errors that a denial is in the sandbox.
type denied string

func (d denied) Error() string   { return "denied: " + string(d) }
func (d denied) Unwrap() []error { return []error{ErrDenied, fs.ErrPermission} }

// within checks names, and does some work on the directory.
func (m mount) within(work func(*os.Root) error, names ...string) error {
	if m == "" {
		return denied("outside the sandbox, supply the mount with kerneltest.WithMount")
	}
	for _, name := range names {
		if path.IsAbs(name) || strings.Contains(name, `\`) || slices.Contains(strings.Split(name, "/"), "..") {
			return denied("a name must be relative to its mount, with no .. or backslash")
		} else if !fs.ValidPath(name) {
			return fs.ErrInvalid
		}
	}
	root, err := os.OpenRoot(string(m))
	if err == nil {
		defer root.Close()
		err = work(root)
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

func infoOf(name string, fi fs.FileInfo) info {
	return info{path.Base(name), fi.Size(), fi.Mode(), fi.ModTime().UnixNano(), fi.ModTime().UnixNano()}
}

func (m mount) stat(name string) (i info, err error) {
	err = m.within(func(root *os.Root) error {
		fi, err := root.Stat(name)
		if err == nil {
			i = infoOf(name, fi)
		}
		return err
	}, name)
	return i, err
}

func (m mount) list(name string) (infos []info, err error) {
	err = m.within(func(root *os.Root) error {
		entries, err := fs.ReadDir(root.FS(), name)
		for _, entry := range entries {
			if fi, err := entry.Info(); err == nil {
				infos = append(infos, infoOf(entry.Name(), fi))
			}
		}
		return err
	}, name)
	return infos, err
}

func (m mount) read(name string, offset, n int64) (data []byte, i info, err error) {
	if i, err = m.stat(name); err != nil {
		return nil, i, err
	}
	if n < 0 {
		n = i.Size
	}
	err = m.within(func(root *os.Root) error {
		f, err := root.Open(name)
		if err == nil {
			defer f.Close()
			data, err = io.ReadAll(io.NewSectionReader(f, offset, n))
		}
		return err
	}, name)
	return data, i, err
}

func (m mount) write(name string, data []byte) error {
	return m.within(func(root *os.Root) error { return root.WriteFile(name, data, 0o644) }, name)
}

func (m mount) mkdir(name string, all bool) error {
	return m.within(func(root *os.Root) error {
		if all {
			return root.MkdirAll(name, 0o755)
		}
		return root.Mkdir(name, 0o755)
	}, name)
}

func (m mount) rename(from, to string) error {
	return m.within(func(root *os.Root) error { return root.Rename(from, to) }, from, to)
}

func (m mount) remove(name string, all bool) error {
	return m.within(func(root *os.Root) error {
		if all {
			return root.RemoveAll(name)
		}
		return root.Remove(name)
	}, name)
}
