package linear

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/cordon/cordon/internal/abi"
)

// Memory reserves an instance's whole limit as address space, and commits
// it as it grows. So it never copies, and only pages that are touched take memory.
type Memory struct {
	reserved  []byte
	committed uint64
	cleanup   runtime.Cleanup
}

// Reserve returns an empty memory that can grow to limit bytes. Its error is a *diag.Error.
func Reserve(limit uint64) (*Memory, error) {
	base, err := windows.VirtualAlloc(0, uintptr(limit), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, reserveError(limit, err)
	}
	m := &Memory{reserved: unsafe.Slice((*byte)(unsafe.Add(nil, base)), limit)}
	m.cleanup = runtime.AddCleanup(m, unmap, m.reserved)
	// wazero takes no refusal of the first page.
	if err := m.commit(abi.PageSize); err != nil {
		m.Free()
		return nil, reserveError(limit, err)
	}
	return m, nil
}

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// unmap can fail only for a range that is not a reservation.
func unmap(b []byte) { _ = windows.VirtualFree(address(b), 0, windows.MEM_RELEASE) }

// commit makes the first size bytes usable.
func (m *Memory) commit(size uint64) error {
	if size <= m.committed {
		return nil
	}
	more := m.reserved[m.committed:size]
	if _, err := windows.VirtualAlloc(address(more), uintptr(len(more)), windows.MEM_COMMIT, windows.PAGE_READWRITE); err != nil {
		return err
	}
	m.committed = size
	return nil
}

// Reallocate returns the first size bytes, or nil if it cannot.
func (m *Memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.reserved)) || m.commit(size) != nil {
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
// They are committed again at once, since all of a linear memory must be accessible.
func discard(pages []byte) bool {
	if windows.VirtualFree(address(pages), uintptr(len(pages)), windows.MEM_DECOMMIT) != nil {
		return false
	}
	if _, err := windows.VirtualAlloc(address(pages), uintptr(len(pages)), windows.MEM_COMMIT, windows.PAGE_READWRITE); err != nil {
		panic(err) // which finishes the instance, before any code can touch them
	}
	return true
}
