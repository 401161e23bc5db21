// Package windows imitates on Unix the calls that linear_windows.go makes, so that
// the tests can run with that file. As on Windows, a page that is not committed faults.
package windows

import (
	"sync"
	"syscall"
	"unsafe"
)

const (
	MEM_COMMIT     = 0x1000
	MEM_RESERVE    = 0x2000
	MEM_DECOMMIT   = 0x4000
	MEM_RELEASE    = 0x8000
	PAGE_NOACCESS  = syscall.PROT_NONE
	PAGE_READWRITE = syscall.PROT_READ | syscall.PROT_WRITE
)

var reservations sync.Map // address to []byte

func VirtualAlloc(address, size uintptr, kind, protection uint32) (uintptr, error) {
	if kind == MEM_COMMIT {
		return address, syscall.Mprotect(unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), int(protection))
	}
	b, err := syscall.Mmap(-1, 0, int(size), syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return 0, err
	}
	address = uintptr(unsafe.Pointer(&b[0]))
	reservations.Store(address, b)
	return address, nil
}

func VirtualFree(address, size uintptr, kind uint32) error {
	if kind == MEM_DECOMMIT {
		pages := unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
		clear(pages)
		return syscall.Mprotect(pages, syscall.PROT_NONE)
	}
	b, ok := reservations.LoadAndDelete(address)
	if !ok || size != 0 || kind != MEM_RELEASE {
		panic("VirtualFree of what is not one whole reservation")
	}
	return syscall.Munmap(b.([]byte))
}
