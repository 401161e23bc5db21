package wazero

import "github.com/cordon/cordon/internal/diag"

// reserveError says that the system gave no address space for an instance's memory.
func reserveError(limit uint64, cause error) *diag.Error {
	e := diag.Errorf(diag.LimitMemory, "the system cannot reserve %d bytes for an instance: %v", limit, cause)
	e.Cause = cause
	return e.Fix("lower the memory limit, or close other instances")
}
