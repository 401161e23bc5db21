// Package outfile writes files whole or not at all, so that
// a full disk spares the old file and a watching host never sees half of the new one.
package outfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cordon/cordon/internal/xattr"
)

// Write replaces the file that path leads to, and leaves any links on the way as
// they are. A file that exists keeps its mode, and its owner and attributes if the system allows.
// A device, a pipe or an open descriptor is written in place.
func Write(path string, data []byte) error { return write(path, bytesOf(data), 0o666, fs.ModePerm) }

// WritePrivate is [Write] for data that only the file's owner may read, whatever mode the file had.
func WritePrivate(path string, data []byte) error { return StreamPrivate(path, bytesOf(data)) }

// StreamPrivate is [WritePrivate] for what a function writes.
func StreamPrivate(path string, data func(io.Writer) error) error {
	return write(path, data, 0o600, 0o600)
}

func bytesOf(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// write gives a new file the mode fresh, less the umask, and an old one no more than most.
func write(path string, data func(io.Writer) error, fresh, most fs.FileMode) error {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target := Target(path)
	if old != nil && (!old.Mode().IsRegular() || isDescriptor(target)) {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, fresh)
		if err != nil {
			return err
		}
		return cmp.Or(data(f), f.Close())
	}
	if old != nil {
		fresh = 0o600 // until it has the old one's owner
	}
	dir, _ := filepath.Split(target)
	temp, err := os.OpenFile(dir+".cordon-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fresh)
	if err != nil {
		return err
	}
	err = fill(temp, data, target, old, most)
	err = cmp.Or(err, temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), target)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first error is the one to report
	}
	return err
}

// fill makes temp ready to take the place of the file at target, which old describes unless there is none.
func fill(temp *os.File, data func(io.Writer) error, target string, old fs.FileInfo, most fs.FileMode) error {
	if err := data(temp); err != nil {
		return err
	}
	if old != nil {
		mode := old.Mode() & most
		// A private file takes no access control list, even for a moment.
		if !keepOwner(temp, old) || most&0o070 != 0 && !keepAttributes(temp, target) {
			mode &^= 0o070 // those were the rights of another group, or of a list's entries
		}
		if err := temp.Chmod(mode); err != nil {
			return err
		}
	}
	// Some file systems report a full disk only now.
	return temp.Sync()
}

// keepAttributes gives f the extended attributes of the file at path, and reports whether it could.
func keepAttributes(f *os.File, path string) bool {
	old, err := os.Open(path)
	if err != nil {
		return false
	}
	defer old.Close()
	return xattr.Copy(f, old) == nil
}

// maxLinks is more than any system follows.
const maxLinks = 256

// Target returns the name of the file that writing to path would replace or create.
func Target(path string) string {
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			break // writing reports it
		}
		path = filepath.Join(dir, name)
		link, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			break
		}
		path = link
		if !filepath.IsAbs(link) {
			// Join would take a .. in the link before the links that precede it.
			path = dir + string(filepath.Separator) + link
		}
	}
	return path
}

// isDescriptor reports whether a name, such as the one that /dev/stdout leads to, stands for a file that is already open.
func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/fd/")
}
