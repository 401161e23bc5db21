package files

import (
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
)

// An info describes a file, and crosses to the plugin as it is.
type info struct {
	Name    string
	Size    int64 // of a regular file
	Mode    fs.FileMode
	ModTime int64 // nanoseconds since 1970, or 0 if there is none
	// Version changes with the content, so that a plugin that reads in pieces can tell.
	Version int64
}

// versionSeed keeps the numbers of the host's files from plugins.
var versionSeed = maphash.MakeSeed()

func infoOf(fi fs.FileInfo) info {
	i := info{Name: fi.Name(), Mode: fi.Mode() & (fs.ModeType | fs.ModePerm)}
	if i.Mode.IsRegular() {
		i.Size = max(fi.Size(), 0)
	}
	if t := fi.ModTime(); !t.IsZero() {
		i.ModTime = t.UnixNano()
	}
	// Two writes can have one time, but each makes a new file.
	if number := fileNumber(fi); number != 0 {
		i.Version = int64(maphash.Comparable(versionSeed, [2]uint64{number, uint64(i.ModTime)}))
	} else {
		i.Version = i.ModTime
	}
	return i
}

func (i info) ordinary() bool { return i.Mode.IsRegular() || i.Mode.IsDir() }

func (i info) readOnly() bool { return i.Mode.IsRegular() && i.Mode&0o200 == 0 }

// A backing is where a mount's files are.
type backing interface {
	// enter returns the store of a part, for one operation.
	enter(part) (store, error)
}

// A store is a tree of files. Its methods get names that have passed checkName.
type store interface {
	// stat follows the links that are safe, and fails on the others.
	stat(name string) (info, error)
	// list visits a directory's entries in any order, following no link among them.
	list(name string, visit func(info) error) error
	// open is given a name that stat has just found to be a regular file.
	open(name string) (io.ReadCloser, info, error)
	// close ends an operation.
	close()
}

// A writableStore makes one change at a time, which its volume has checked.
// Each is atomic, but for a removal with all.
type writableStore interface {
	store
	lstat(name string) (info, error)
	write(name string, data []byte) error
	mkdir(name string) error
	rename(from, to string) error
	remove(name string, all bool) error
	// sweep removes a temporary file if its writer has gone, and reports whether it did.
	sweep(name string) bool
	// same reports whether another store, which may be closed, is the same tree.
	same(writableStore) bool
}

// listFile visits the entries of an open directory, a few at a time, and closes it.
func listFile(f fs.File, visit func(fs.DirEntry) error) error {
	defer f.Close()
	dir, ok := f.(fs.ReadDirFile)
	if !ok {
		return errNotDir
	}
	for {
		entries, readErr := dir.ReadDir(256)
		for _, entry := range entries {
			if err := visit(entry); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil || len(entries) == 0 {
			return readErr
		}
	}
}

// regular describes what was really opened, which may no longer be what stat saw.
func regular(f fs.File) (io.ReadCloser, info, error) {
	fi, err := f.Stat()
	if err == nil && !fi.Mode().IsRegular() {
		err = errSpecial
	}
	if err != nil {
		f.Close()
		return nil, info{}, err
	}
	return f, infoOf(fi), nil
}
