package files

import (
	"errors"
	"io"
	"io/fs"
	"time"
)

// An info describes a file as the host does.
type info struct {
	Name    string
	Size    int64
	Mode    fs.FileMode
	ModTime int64 // nanoseconds since 1970, or 0
	Version int64 // changes with the content
}

type fileInfo struct{ info info }

func (i fileInfo) Name() string      { return i.info.Name }
func (i fileInfo) Size() int64       { return i.info.Size }
func (i fileInfo) Mode() fs.FileMode { return i.info.Mode }
func (i fileInfo) IsDir() bool       { return i.info.Mode.IsDir() }
func (i fileInfo) Sys() any          { return nil }

func (i fileInfo) ModTime() time.Time {
	if i.info.ModTime == 0 {
		return time.Time{}
	}
	return time.Unix(0, i.info.ModTime)
}

// A handle is what open files and directories share.
type handle struct {
	fsys   *FS
	name   string
	info   info
	closed bool
}

func (h *handle) check(op string) error {
	if h.closed {
		return pathError(op, h.name, fs.ErrClosed)
	}
	return nil
}

func (h *handle) Stat() (fs.FileInfo, error) {
	if err := h.check("stat"); err != nil {
		return nil, err
	}
	return fileInfo{h.info}, nil
}

func (h *handle) Close() error {
	err := h.check("close")
	h.closed = true
	return err
}

// Pieces grow while a file is read in order, so that small reads take few host calls.
const (
	firstPiece   = 16 << 10
	largestPiece = 1 << 20
)

type file struct {
	handle
	offset int64
	piece  []byte // the latest that Read fetched
	start  int64  // its offset
}

func (f *file) fetch(offset int64, n int) ([]byte, error) {
	data, now, err := f.fsys.mount.read(f.name, offset, int64(n))
	if err == nil && (now.Version != f.info.Version || now.Size != f.info.Size) {
		return nil, pathError("read", f.name, ErrChanged)
	}
	return data, pathError("read", f.name, err)
}

func (f *file) Read(p []byte) (n int, err error) {
	if err := f.check("read"); err != nil || len(p) == 0 {
		return 0, err
	}
	if f.offset >= f.info.Size {
		return 0, io.EOF
	}
	if end := f.start + int64(len(f.piece)); f.offset < f.start || f.offset >= end {
		size := max(firstPiece, len(p))
		if f.offset == end {
			size = max(size, 2*len(f.piece))
		}
		f.start = f.offset
		if f.piece, err = f.fetch(f.offset, min(size, largestPiece)); err != nil {
			return 0, err
		}
	}
	n = copy(p, f.piece[f.offset-f.start:])
	f.offset += int64(n)
	return n, nil
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.check("read"); err != nil {
		return 0, err
	}
	data, err := f.fetch(offset, len(p))
	if err == nil && len(data) < len(p) {
		err = io.EOF
	}
	return copy(p, data), err
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	if err := f.check("seek"); err != nil {
		return 0, err
	}
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.info.Size
	default:
		offset = -1
	}
	if offset < 0 {
		return 0, pathError("seek", f.name, fs.ErrInvalid)
	}
	f.offset = offset
	return offset, nil
}

type dir struct {
	handle
	listed bool
	rest   []fs.DirEntry
}

func (d *dir) Read([]byte) (int, error) {
	return 0, pathError("read", d.name, errors.New("is a directory"))
}

func (d *dir) ReadDir(n int) (entries []fs.DirEntry, err error) {
	if err := d.check("readdir"); err != nil {
		return nil, err
	}
	if !d.listed {
		if d.rest, err = d.fsys.ReadDir(d.name); err != nil {
			return nil, err
		}
		d.listed = true
	}
	if n > 0 && len(d.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.rest) {
		n = len(d.rest)
	}
	entries, d.rest = d.rest[:n:n], d.rest[n:]
	return entries, nil
}
