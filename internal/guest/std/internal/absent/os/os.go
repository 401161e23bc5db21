// Package os is imported in place of Go's by packages that turn to temporary
// files only when their data is large. It is a file system that holds nothing.
package os

import "io/fs"

// ErrNotExist is the error for any name.
var ErrNotExist = fs.ErrNotExist

// A File is never opened.
type File struct{ file }

type file interface {
	Name() string
	Read(b []byte) (int, error)
	ReadAt(b []byte, offset int64) (int, error)
	Write(b []byte) (int, error)
	Seek(offset int64, whence int) (int64, error)
	Close() error
}

// CreateTemp fails.
func CreateTemp(_, pattern string) (*File, error) {
	return nil, &fs.PathError{Op: "createtemp", Path: pattern, Err: fs.ErrPermission}
}

// Open fails.
func Open(name string) (*File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: ErrNotExist}
}

// Remove fails.
func Remove(name string) error { return &fs.PathError{Op: "remove", Path: name, Err: ErrNotExist} }
