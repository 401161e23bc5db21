package files

import (
	"errors"
	"io"
	"io/fs"
	"strings"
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

func infoOf(fi fs.FileInfo) info {
	i := info{Name: fi.Name(), Mode: fi.Mode() & (fs.ModeType | fs.ModePerm)}
	if i.Mode.IsRegular() {
		i.Size = max(fi.Size(), 0)
	}
	if t := fi.ModTime(); !t.IsZero() {
		i.ModTime, i.Version = t.UnixNano(), t.UnixNano()
	}
	return i
}

func (i info) ordinary() bool { return i.Mode.IsRegular() || i.Mode.IsDir() }

// A store is a tree of files. Its methods get names that have passed checkName.
type store interface {
	// stat follows the links that are safe, and fails on the others.
	stat(name string) (info, error)
	// list visits a directory's entries in any order, following no link among them.
	list(name string, visit func(info) error) error
	// open is given a name that stat has just found to be a regular file.
	open(name string) (io.ReadCloser, info, error)
	close() error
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
	// partition returns the store of one owner of a private mount.
	partition(owner string) (store, error)
}

// listFile visits the entries of an open directory, a few at a time, and closes it.
func listFile(f fs.File, visit func(info) error) error {
	defer f.Close()
	dir, ok := f.(fs.ReadDirFile)
	if !ok {
		return errNotDir
	}
	for {
		entries, readErr := dir.ReadDir(256)
		for _, entry := range entries {
			fi, err := entry.Info()
			if err == nil {
				err = visit(infoOf(fi))
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // or it has just been removed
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

// An fsStore reads an fs.FS.
type fsStore struct{ fsys fs.FS }

// stat refuses all links, since a file system such as os.DirFS follows them anywhere.
func (s fsStore) stat(name string) (info, error) {
	var fi fs.FileInfo
	end := -1
	for element := range strings.SplitSeq(name, "/") {
		end += 1 + len(element)
		var err error
		if fi, err = fs.Lstat(s.fsys, name[:end]); err != nil {
			return info{}, err
		} else if fi.Mode()&fs.ModeSymlink != 0 {
			return info{}, errSpecial
		}
	}
	return infoOf(fi), nil
}

func (s fsStore) list(name string, visit func(info) error) error {
	f, err := s.fsys.Open(name)
	if err != nil {
		return err
	}
	return listFile(f, visit)
}

func (s fsStore) open(name string) (io.ReadCloser, info, error) {
	f, err := s.fsys.Open(name)
	if err != nil {
		return nil, info{}, err
	}
	return regular(f)
}

func (fsStore) close() error { return nil }
