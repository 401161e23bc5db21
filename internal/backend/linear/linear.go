// Package linear gets the back ends their memory from the system: addresses for an
// instance, which never move, and leave to make memory executable.
package linear

import (
	"os"

	"github.com/cordon/cordon/internal/diag"
)

// Discard makes part of a memory zero, and gives the system back the pages that lie within it.
func Discard(memory []byte, at, size uint32) {
	b := memory[at:][:size]
	// The system's pages may be larger than the heap's.
	page := uint32(os.Getpagesize())
	head := min(-at%page, size)
	tail := head + (size-head)/page*page
	clear(b[:head])
	clear(b[tail:])
	if whole := b[head:tail]; len(whole) > 0 && !discard(whole) {
		clear(whole)
	}
}

// CheckExecutable says why this process may not make memory executable, or returns nil.
func CheckExecutable() *diag.Error {
	err := tryExecutableMemory()
	if err == nil {
		return nil
	}
	e := diag.WithCause(diag.Errorf(diag.HostConfig, "this process may not make memory executable, which a plugin's native code needs: %v", err), err)
	return e.Fix("allow it: see MemoryDenyWriteExecute in systemd, execmem in SELinux, or allow-unsigned-executable-memory in macOS's hardened runtime")
}

// reserveError says that the system gave no address space for an instance's memory.
func reserveError(limit uint64, cause error) *diag.Error {
	e := diag.Errorf(diag.LimitMemory, "the system cannot reserve %d bytes for an instance: %v", limit, cause)
	e.Cause = cause
	return e.Fix("lower the memory limit, or close other instances")
}
