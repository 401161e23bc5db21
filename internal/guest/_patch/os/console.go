package os

import (
	"errors"
	"internal/filepathlite"
	"io"
	"syscall"
	"time"

	"github.com/cordon/cordon/internal/guest/rt"
)

// The only files are the three standard streams, and the input is empty. Any
// method that an interface could reach has to exist, if only to fail.

type file struct {
	name   string
	stream int
	closed bool
	// console is set only by code that names a stream. A kernel whose files all
	// come from Open then needs no capability.
	console func(stream int, text string)
}

var (
	Stdin  = &File{&file{name: "/dev/stdin"}}
	Stdout = &File{&file{name: "/dev/stdout", stream: 1, console: rt.WriteConsole}}
	Stderr = &File{&file{name: "/dev/stderr", stream: 2, console: rt.WriteConsole}}
)

// check returns the error of an operation on f, which it may not support.
func (f *File) check(op string, supported bool) error {
	switch {
	case f == nil:
		return ErrInvalid
	case f.closed:
		return &PathError{Op: op, Path: f.name, Err: ErrClosed}
	case !supported:
		return &PathError{Op: op, Path: f.name, Err: errors.ErrUnsupported}
	}
	return nil
}

func (f *File) Name() string                { return f.name }
func (f *File) Sync() error                 { return f.check("sync", true) }
func (f *File) Write(b []byte) (int, error) { return f.WriteString(string(b)) }

func (f *File) WriteString(s string) (int, error) {
	if err := f.check("write", f != nil && f.stream != 0); err != nil || s == "" {
		return 0, err
	}
	f.console(f.stream, s)
	return len(s), nil
}

func (f *File) Read(b []byte) (int, error) {
	if err := f.check("read", f != nil && f.stream == 0); err != nil || len(b) == 0 {
		return 0, err
	}
	return 0, io.EOF
}

func (f *File) Close() error {
	err := f.check("close", true)
	if err == nil {
		f.closed = true
	}
	return err
}

func (f *File) ReadFrom(r io.Reader) (int64, error)   { return io.Copy(struct{ io.Writer }{f}, r) }
func (f *File) WriteTo(w io.Writer) (int64, error)    { return io.Copy(w, struct{ io.Reader }{f}) }
func (f *File) ReadAt([]byte, int64) (int, error)     { return 0, f.check("read", false) }
func (f *File) WriteAt([]byte, int64) (int, error)    { return 0, f.check("write", false) }
func (f *File) Seek(int64, int) (int64, error)        { return 0, f.check("seek", false) }
func (f *File) Readdirnames(int) ([]string, error)    { return nil, f.check("readdir", false) }
func (f *File) Chdir() error                          { return f.check("chdir", false) }
func (f *File) Chmod(FileMode) error                  { return f.check("chmod", false) }
func (f *File) Chown(_, _ int) error                  { return f.check("chown", false) }
func (f *File) Truncate(int64) error                  { return f.check("truncate", false) }
func (f *File) SyscallConn() (syscall.RawConn, error) { return nil, f.check("syscallconn", false) }
func (f *File) ReadDir(int) ([]DirEntry, error)       { return nil, f.check("readdir", false) }
func (f *File) Readdir(int) ([]FileInfo, error)       { return nil, f.check("readdir", false) }
func (f *File) SetDeadline(time.Time) error           { return f.check("deadline", false) }
func (f *File) SetReadDeadline(time.Time) error       { return f.check("deadline", false) }
func (f *File) SetWriteDeadline(time.Time) error      { return f.check("deadline", false) }

func (f *File) Fd() uintptr {
	if f == nil || f.closed {
		return ^uintptr(0)
	}
	return uintptr(f.stream)
}

func (f *File) Stat() (FileInfo, error) { return f.statStream() }

// statStream describes a pipe, so that nothing takes the stream for a terminal.
func (f *File) statStream() (FileInfo, error) {
	if err := f.check("stat", true); err != nil {
		return nil, err
	}
	return &fileStat{name: filepathlite.Base(f.name), mode: ModeNamedPipe | 0o600}, nil
}

func NewFile(fd uintptr, name string) *File {
	if int(fd) < 0 {
		return nil
	}
	return &File{&file{name: name, stream: int(fd), closed: fd > 2, console: rt.WriteConsole}}
}
