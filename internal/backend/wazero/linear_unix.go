//go:build unix

package wazero

import (
	"runtime"
	"syscall"
)

// linearMemory reserves an instance's whole limit as address space, so that it
// grows without copying and only pages that are touched take memory.
type linearMemory struct {
	reserved []byte
	cleanup  runtime.Cleanup
}

func reserve(limit uint64) (*linearMemory, error) {
	b, err := syscall.Mmap(-1, 0, int(limit), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|mapUncounted)
	if err != nil {
		return nil, reserveError(limit, err)
	}
	useSmallPages(b)
	m := &linearMemory{reserved: b}
	m.cleanup = runtime.AddCleanup(m, unmap, b)
	return m, nil
}

// unmap can fail only for a range that is not a mapping.
func unmap(b []byte) { _ = syscall.Munmap(b) }

func (m *linearMemory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.reserved)) {
		return nil
	}
	return m.reserved[:size:size]
}

func (m *linearMemory) Free() {
	if m.reserved != nil {
		m.cleanup.Stop()
		unmap(m.reserved)
		m.reserved = nil
	}
}

// discard makes whole pages zero without touching them, and reports whether it could.
func discard(pages []byte) bool { return dropPages(pages) == nil }
