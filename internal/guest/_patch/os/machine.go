package os

import "syscall"

func runtime_args() []string { return []string{"plugin"} }

func OpenFile(name string, flag int, _ FileMode) (*File, error) {
	_, err := syscall.Open(name, flag, 0)
	return nil, &PathError{Op: "open", Path: name, Err: err}
}

func openDir(name string) (*File, error) { return Open(name) }

func OpenRoot(name string) (*Root, error) {
	_, err := syscall.Open(name, O_RDONLY, 0)
	return nil, &PathError{Op: "open", Path: name, Err: err}
}

func (*Root) OpenFile(string, int, FileMode) (*File, error) { return nil, ErrInvalid }

// RemoveAll succeeds, as it does for any name that does not exist.
func RemoveAll(string) error { return nil }

func Getwd() (string, error)    { return syscall.Getwd() }
func Hostname() (string, error) { return "localhost", nil }
func Exit(code int)             { syscall.Exit(code) }

//cordon:absent
func Executable() (string, error) { return "", NewSyscallError("readlink", syscall.ENOENT) }

//cordon:absent
func Pipe() (r, w *File, err error) { return nil, nil, NewSyscallError("pipe", syscall.ENOSYS) }

// runtime_rand names temporary files, which are never made.
func runtime_rand() uint64 { return 0 }
