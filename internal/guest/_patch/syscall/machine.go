package syscall

import (
	"internal/bytealg"
	"internal/stringslite"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A kernel is like a machine on which no file exists, and whose working
// directory, the root, it may not write.

// find returns the error for any name that has to exist.
//
//cordon:absent
func find(string) error { return ENOENT }

// create returns the error for making a name.
//
//cordon:absent
func create(path string) error {
	path = stringslite.TrimPrefix(stringslite.TrimPrefix(path, "./"), "/")
	if path == "" || bytealg.IndexByteString(stringslite.TrimSuffix(path, "/"), '/') >= 0 {
		return ENOENT
	}
	return EACCES
}

func Open(path string, mode int, _ uint32) (int, error) {
	if mode&O_CREAT != 0 {
		return -1, create(path)
	}
	return -1, find(path)
}

func Getwd() (string, error)                      { return "/", nil }
func Mkdir(path string, _ uint32) error           { return create(path) }
func Symlink(_, link string) error                { return create(link) }
func Stat(path string, _ *Stat_t) error           { return find(path) }
func Lstat(path string, _ *Stat_t) error          { return find(path) }
func Unlink(path string) error                    { return find(path) }
func Rmdir(path string) error                     { return find(path) }
func Chdir(path string) error                     { return find(path) }
func Chown(path string, _, _ int) error           { return find(path) }
func Lchown(path string, _, _ int) error          { return find(path) }
func UtimesNano(path string, _ []Timespec) error  { return find(path) }
func Rename(from, _ string) error                 { return find(from) }
func Link(path, _ string) error                   { return find(path) }
func Truncate(path string, _ int64) error         { return find(path) }
func Readlink(path string, _ []byte) (int, error) { return -1, find(path) }

//cordon:absent
func StartProcess(name string, _ []string, _ *ProcAttr) (int, uintptr, error) {
	return 0, 0, find(name)
}

// No descriptor is open. Package os has the standard streams without one.

func Openat(int, string, int, uint32) (int, error) { return -1, EBADF }
func Close(int) error                              { return EBADF }
func Fstat(int, *Stat_t) error                     { return EBADF }
func Fsync(int) error                              { return EBADF }
func Ftruncate(int, int64) error                   { return EBADF }
func SetNonblock(int, bool) error                  { return EBADF }
func Shutdown(int, int) error                      { return EBADF }
func Accept(int) (int, Sockaddr, error)            { return -1, nil, EBADF }
func Seek(int, int64, int) (int64, error)          { return -1, EBADF }
func Read(int, []byte) (int, error)                { return -1, EBADF }
func Write(int, []byte) (int, error)               { return -1, EBADF }
func Pread(int, []byte, int64) (int, error)        { return -1, EBADF }
func Pwrite(int, []byte, int64) (int, error)       { return -1, EBADF }
func ReadDir(int, []byte, dircookie) (int, error)  { return -1, EBADF }

// The clock and random numbers need grants, and so go through their own packages.

func Gettimeofday(*Timeval) error { return ENOSYS }
func RandomGet([]byte) error      { return ENOSYS }

func Getpagesize() int { return 4096 }

// Kill finds no process, not even the kernel's own.
//
//cordon:absent
func Kill(int, Signal) error { return ESRCH }

// Exit finishes the instance. That is a failure whatever the status, since the call has no result.
func Exit(code int)       { rt.Fatal("os.Exit(" + rt.FormatInt(int64(code)) + ")") }
func ProcExit(code int32) { Exit(int(code)) }
