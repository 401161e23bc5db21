//go:build unix

package linear

import (
	"runtime"
	"syscall"
)

// Memory reserves an instance's whole limit as address space, so that it
// grows without copying and only pages that are touched take memory.
type Memory struct {
	reserved []byte
	cleanup  runtime.Cleanup
}

// Reserve returns an empty memory that can grow to limit bytes. Its error is a *diag.Error.
func Reserve(limit uint64) (*Memory, error) {
	b, err := syscall.Mmap(-1, 0, int(limit), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|mapUncounted)
	if err != nil {
		return nil, reserveError(limit, err)
	}
	useSmallPages(b)
	m := &Memory{reserved: b}
	m.cleanup = runtime.AddCleanup(m, unmap, b)
	return m, nil
}

// unmap can fail only for a range that is not a mapping.
func unmap(b []byte) { _ = syscall.Munmap(b) }

// Reallocate returns the first size bytes, or nil if it cannot.
func (m *Memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.reserved)) {
		return nil
	}
	return m.reserved[:size:size]
}

// Free gives it all back.
func (m *Memory) Free() {
	if m.reserved != nil {
		m.cleanup.Stop()
		unmap(m.reserved)
		m.reserved = nil
	}
}

// discard makes whole pages zero without touching them, and reports whether it could.
func discard(pages []byte) bool { return dropPages(pages) == nil }
