//go:build linux && amd64

package native

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const page = 4 << 10

// A region is the addresses of one package: a table of slots, and then room for code.
//
// Code is added while other code on its page is running, so that page cannot be made writable.
// It is instead a mapping, only to read and execute, of a file in memory that the code is written to.
type region struct {
	base unsafe.Pointer
	// The code is from the offset text to size, and in the file from fileOffset.
	text, size int32
	file       int
	fileOffset int64
	table      []atomic.Uintptr
}

// codeFile serves all regions, so that they take one descriptor. It has pages only where they have code.
var codeFile struct {
	sync.Mutex
	fd   int
	size int64
}

func takeFromFile(bytes int64) (fd int, offset int64, err error) {
	f := &codeFile
	f.Lock()
	defer f.Unlock()
	if f.size == 0 {
		if f.fd, err = unix.MemfdCreate("cordon", unix.MFD_CLOEXEC); err != nil {
			return 0, 0, err
		}
	}
	if err := unix.Ftruncate(f.fd, f.size+bytes); err != nil {
		if f.size == 0 {
			unix.Close(f.fd)
		}
		return 0, 0, err
	}
	f.size += bytes
	return f.fd, f.size - bytes, nil
}

func newRegion(slots, codeBytes int) (_ *region, err error) {
	const farthest = 1 << 30
	inPages := func(n int) int { return (n + page - 1) / page * page }
	text := inPages(8*slots + 1)
	r := &region{text: int32(text), size: int32(min(text+inPages(codeBytes), farthest))}
	room := int64(r.size - r.text)
	if r.file, r.fileOffset, err = takeFromFile(room); err != nil {
		return nil, err
	}
	if r.base, err = unix.MmapPtr(-1, 0, nil, uintptr(r.size), unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE); err != nil {
		return nil, err
	}
	_, err = unix.MmapPtr(r.file, r.fileOffset, unsafe.Add(r.base, text), uintptr(room), unix.PROT_READ|unix.PROT_EXEC, unix.MAP_SHARED|unix.MAP_FIXED)
	if err == nil {
		err = unix.Mprotect(unsafe.Slice((*byte)(r.base), text), unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		r.free()
		return nil, err
	}
	r.table = unsafe.Slice((*atomic.Uintptr)(r.base), slots)
	return r, nil
}

func (r *region) address(place int32) uintptr { return uintptr(r.base) + uintptr(place) }

// write puts code at a place where there has been none.
func (r *region) write(place int32, code []byte) error {
	if len(code) > int(r.size-place) {
		return errors.New("the package's machine code is too large")
	}
	for {
		n, err := unix.Pwrite(r.file, code, r.fileOffset+int64(place-r.text))
		switch {
		case errors.Is(err, unix.EINTR):
		case err == nil && n < len(code):
			return io.ErrShortWrite
		default:
			return err
		}
	}
}

// free can fail only for a range that is not the region's.
func (r *region) free() {
	_ = unix.MunmapPtr(r.base, uintptr(r.size))
	_ = unix.Fallocate(r.file, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, r.fileOffset, int64(r.size-r.text))
}
