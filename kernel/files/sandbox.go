//go:build cordon

package files

import (
	"context"
	"io/fs"

	"github.com/cordon/cordon/kernel"
)

// A mount is known to the host by its name.
type mount string

func findMount(_ context.Context, name string) mount { return mount(name) }

// A failure is the host's error, if Code is not empty.
type failure struct{ Code, Message string }

func (f failure) err() error {
	if f.Code == "" {
		return nil
	}
	return hostError{&kernel.Error{Code: f.Code, Message: f.Message}}
}

// A hostError is also the error of io/fs that its code stands for.
type hostError struct{ cause *kernel.Error }

func (e hostError) Error() string { return e.cause.Message }
func (e hostError) Unwrap() error { return e.cause }

func (e hostError) Is(target error) bool {
	switch e.cause.Code {
	case "file.denied":
		return target == fs.ErrPermission
	case "file.invalid":
		return target == fs.ErrInvalid
	case "file.notexist":
		return target == fs.ErrNotExist
	case "file.exist":
		return target == fs.ErrExist
	}
	return false
}

func (m mount) stat(name string) (info, error) {
	i, f := hostStat(m, name)
	return i, f.err()
}

func (m mount) list(name string) ([]info, error) {
	entries, f := hostList(m, name)
	return entries, f.err()
}

func (m mount) read(name string, offset, n int64) ([]byte, info, error) {
	data, i, f := hostRead(m, name, offset, n)
	return data, i, f.err()
}

func (m mount) write(name string, data []byte) error { return hostWrite(m, name, data).err() }
func (m mount) mkdir(name string, all bool) error    { return hostMkdir(m, name, all).err() }
func (m mount) rename(from, to string) error         { return hostRename(m, from, to).err() }
func (m mount) remove(name string, all bool) error   { return hostRemove(m, name, all).err() }

const extern = "the compiler replaces this body"

//cordon:extern cordon.files.stat file.read FileRead,Allocates
func hostStat(m mount, name string) (info, failure) { panic(extern) }

//cordon:extern cordon.files.list file.read FileRead,Allocates
func hostList(m mount, name string) ([]info, failure) { panic(extern) }

//cordon:extern cordon.files.read file.read FileRead,Allocates
func hostRead(m mount, name string, offset, n int64) ([]byte, info, failure) { panic(extern) }

//cordon:extern cordon.files.write file.write FileWrite,Allocates
func hostWrite(m mount, name string, data []byte) failure { panic(extern) }

//cordon:extern cordon.files.mkdir file.write FileWrite,Allocates
func hostMkdir(m mount, name string, all bool) failure { panic(extern) }

//cordon:extern cordon.files.rename file.write FileWrite,Allocates
func hostRename(m mount, from, to string) failure { panic(extern) }

//cordon:extern cordon.files.remove file.write FileWrite,Allocates
func hostRemove(m mount, name string, all bool) failure { panic(extern) }
