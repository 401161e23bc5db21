package os

import (
	"io"
	"io/fs"
	"path"
	"syscall"
	"time"

	"github.com/cordon/cordon/internal/guest/test/harness"
)

func runtime_args() []string { return []string{"test"} }

// A test can read its package's testdata directory, and nothing else. An open
// file holds all of its content.

type file struct {
	name    string
	stream  int
	closed  bool
	console func(stream int, text string)

	info    *entryInfo // nil for a standard stream
	data    []byte
	offset  int64
	entries []string // of a directory, less those that were read
}

type entryInfo struct {
	name string
	size int64
	dir  bool
}

func (i *entryInfo) Name() string       { return i.name }
func (i *entryInfo) Size() int64        { return i.size }
func (i *entryInfo) IsDir() bool        { return i.dir }
func (i *entryInfo) ModTime() time.Time { return time.Time{} }
func (i *entryInfo) Sys() any           { return nil }

func (i *entryInfo) Mode() FileMode {
	if i.dir {
		return ModeDir | 0o555
	}
	return 0o444
}

func openTestdata(op, name string, content bool) (*File, error) {
	e := harness.Testdata(name, content)
	switch e.Failure {
	case "":
		return &File{&file{name: name, info: &entryInfo{path.Base(name), e.Size, e.Dir}, data: e.Data, entries: e.Names}}, nil
	case "missing":
		return nil, &PathError{Op: op, Path: name, Err: syscall.ENOENT}
	}
	return nil, &PathError{Op: op, Path: name, Err: syscall.EACCES}
}

func OpenFile(name string, flag int, _ FileMode) (*File, error) {
	if flag != O_RDONLY {
		return nil, &PathError{Op: "open", Path: name, Err: syscall.EACCES}
	}
	return openTestdata("open", name, true)
}

func openDir(name string) (*File, error)  { return Open(name) }
func Lstat(name string) (FileInfo, error) { return Stat(name) }

func Stat(name string) (FileInfo, error) {
	f, err := openTestdata("stat", name, false)
	if err != nil {
		return nil, err
	}
	return f.info, nil
}

func (f *File) Stat() (FileInfo, error) {
	if f == nil || f.closed || f.info == nil {
		return f.statStream()
	}
	return f.info, nil
}

func (f *File) Read(b []byte) (int, error) {
	if err := f.check("read", true); err != nil {
		return 0, err
	}
	if f.info != nil && f.info.dir {
		return 0, &PathError{Op: "read", Path: f.name, Err: syscall.EISDIR}
	}
	n, err := f.ReadAt(b, f.offset)
	f.offset += int64(n)
	if n > 0 {
		err = nil
	}
	return n, err
}

func (f *File) ReadAt(b []byte, offset int64) (int, error) {
	if err := f.check("read", f != nil && f.stream == 0 && offset >= 0 && (f.info == nil || !f.info.dir)); err != nil {
		return 0, err
	}
	if n := copy(b, f.data[min(offset, int64(len(f.data))):]); n < len(b) {
		return n, io.EOF
	}
	return len(b), nil
}

func (f *File) Seek(offset int64, whence int) (int64, error) {
	if err := f.check("seek", f != nil && f.info != nil); err != nil {
		return 0, err
	}
	switch whence {
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += int64(len(f.data))
	}
	if offset < 0 {
		return 0, &PathError{Op: "seek", Path: f.name, Err: syscall.EINVAL}
	}
	f.offset = offset
	return offset, nil
}

func (f *File) Readdirnames(n int) (names []string, err error) {
	switch err := f.check("readdir", f != nil && f.info != nil && f.info.dir); {
	case err != nil:
		return nil, err
	case n > 0 && len(f.entries) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.entries):
		n = len(f.entries)
	}
	names, f.entries = f.entries[:n:n], f.entries[n:]
	return names, nil
}

func (f *File) Readdir(n int) (infos []FileInfo, err error) {
	names, err := f.Readdirnames(n)
	for _, name := range names {
		// What cannot be opened, such as a link that leads out, is not listed.
		if info, err := Stat(path.Join(f.name, name)); err == nil {
			infos = append(infos, info)
		}
	}
	return infos, err
}

func (f *File) ReadDir(n int) (entries []DirEntry, err error) {
	infos, err := f.Readdir(n)
	for _, info := range infos {
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	return entries, err
}
