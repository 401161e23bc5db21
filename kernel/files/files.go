// Package files gives a plugin the mounts that its host offers.
//
//	data := files.Mount(ctx, "data")
//	err := data.WriteFile("notes.txt", text)
//	text, err = fs.ReadFile(data, "notes.txt")
//
// Reading needs the capability file.read, and changing needs file.write, each
// with the mount named in its grant. Names are as in io/fs: relative, with
// slashes, and with no "." or ".." element. Under go test, supply a mount with
// kerneltest.WithMount.
package files

import (
	"context"
	"io/fs"

	"github.com/cordon/cordon/kernel"
)

// The errors of an FS are [*fs.PathError]. Besides [fs.ErrNotExist], [fs.ErrExist]
// and [fs.ErrInvalid], errors.Is finds these in them.
var (
	// ErrDenied is for a mount that is not granted, a name or link that leads out
	// of it, or a special file. Such an error is also [fs.ErrPermission].
	ErrDenied error = &kernel.Error{Code: "file.denied", Message: "denied"}
	// ErrLimit says that the call has read or written all that its grant allows.
	ErrLimit error = &kernel.Error{Code: "file.limit", Message: "too many bytes in one call"}
	// ErrQuota says that the mount has no room for the change.
	ErrQuota error = &kernel.Error{Code: "file.quota", Message: "the mount's quota is used up"}
	// ErrChanged says that an open file was replaced between two reads.
	ErrChanged error = &kernel.Error{Code: "file.changed", Message: "the file changed while it was open"}
)

// An FS is a mount. It is an [fs.FS], so fs.WalkDir, fs.Glob and fs.Sub work on it.
type FS struct{ mount mount }

// Mount returns the mount with that name. If the plugin may not use it, each
// operation fails with [ErrDenied].
func Mount(ctx context.Context, name string) *FS { return &FS{findMount(ctx, name)} }

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// Open opens a file or a directory for reading. A file is also an io.Seeker and
// an io.ReaderAt, and is fetched in pieces as it is read. It holds nothing in the host.
func (f *FS) Open(name string) (fs.File, error) {
	i, err := f.mount.stat(name)
	switch {
	case err != nil:
		return nil, pathError("open", name, err)
	case i.Mode.IsDir():
		return &dir{handle: handle{fsys: f, name: name, info: i}}, nil
	}
	return &file{handle: handle{fsys: f, name: name, info: i}}, nil
}

// Stat describes a file or a directory.
func (f *FS) Stat(name string) (fs.FileInfo, error) {
	i, err := f.mount.stat(name)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return fileInfo{i}, nil
}

// ReadFile returns the whole of a file, as it was at one moment.
func (f *FS) ReadFile(name string) ([]byte, error) {
	data, _, err := f.mount.read(name, 0, -1)
	return data, pathError("read", name, err)
}

// ReadDir lists a directory in order of name, leaving out what could not be opened.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) {
	infos, err := f.mount.list(name)
	if err != nil {
		return nil, pathError("readdir", name, err)
	}
	entries := make([]fs.DirEntry, len(infos))
	for i := range infos {
		entries[i] = fs.FileInfoToDirEntry(fileInfo{infos[i]})
	}
	return entries, nil
}

// WriteFile makes or replaces a file, in a directory that exists. Whatever
// happens, the file has either its old content or the new.
func (f *FS) WriteFile(name string, data []byte) error {
	return pathError("write", name, f.mount.write(name, data))
}

// Mkdir makes a directory.
func (f *FS) Mkdir(name string) error { return pathError("mkdir", name, f.mount.mkdir(name, false)) }

// MkdirAll makes a directory and its parents, as far as they are missing.
func (f *FS) MkdirAll(name string) error { return pathError("mkdir", name, f.mount.mkdir(name, true)) }

// Rename moves a file or a directory within the mount. Only a file can replace another.
func (f *FS) Rename(from, to string) error {
	return pathError("rename", from, f.mount.rename(from, to))
}

// Remove removes a file or an empty directory.
func (f *FS) Remove(name string) error { return pathError("remove", name, f.mount.remove(name, false)) }

// RemoveAll removes a file, or a directory with its contents, if it exists.
func (f *FS) RemoveAll(name string) error {
	return pathError("remove", name, f.mount.remove(name, true))
}
