package os

import (
	"errors"
	"io"
	"time"

	"github.com/cordon/cordon/internal/guest/rt"
)

// The only files are the three standard streams, and the input is empty. Any
// method that an interface could reach has to exist, if only to fail.

type file struct {
	name   string
	stream int
	closed bool
}

var (
	Stdin  = &File{&file{name: "/dev/stdin"}}
	Stdout = &File{&file{name: "/dev/stdout", stream: 1}}
	Stderr = &File{&file{name: "/dev/stderr", stream: 2}}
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
func (f *File) Fd() uintptr                 { return uintptr(f.stream) }
func (f *File) Sync() error                 { return f.check("sync", true) }
func (f *File) Write(b []byte) (int, error) { return f.WriteString(string(b)) }

func (f *File) WriteString(s string) (int, error) {
	if err := f.check("write", f != nil && f.stream != 0); err != nil || s == "" {
		return 0, err
	}
	rt.WriteConsole(f.stream, s)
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

func (f *File) ReadFrom(r io.Reader) (int64, error) { return io.Copy(struct{ io.Writer }{f}, r) }
func (f *File) WriteTo(w io.Writer) (int64, error)  { return io.Copy(w, struct{ io.Reader }{f}) }
func (f *File) ReadAt([]byte, int64) (int, error)   { return 0, f.check("read", false) }
func (f *File) WriteAt([]byte, int64) (int, error)  { return 0, f.check("write", false) }
func (f *File) Seek(int64, int) (int64, error)      { return 0, f.check("seek", false) }
func (f *File) Stat() (FileInfo, error)             { return nil, f.check("stat", false) }
func (f *File) ReadDir(int) ([]DirEntry, error)     { return nil, f.check("readdir", false) }
func (f *File) Readdir(int) ([]FileInfo, error)     { return nil, f.check("readdir", false) }
func (f *File) SetDeadline(time.Time) error         { return f.check("deadline", false) }
func (f *File) SetReadDeadline(time.Time) error     { return f.check("deadline", false) }
func (f *File) SetWriteDeadline(time.Time) error    { return f.check("deadline", false) }

// A kernel has no environment.
func LookupEnv(string) (string, bool) { return "", false }
func Getenv(string) string            { return "" }
func Environ() []string               { return nil }

// Exit finishes the instance. That is a failure whatever the status, since the call has no result.
func Exit(code int) { rt.Fatal("os.Exit(" + rt.FormatInt(int64(code)) + ")") }
