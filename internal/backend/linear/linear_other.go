//go:build !unix && !windows

package linear

import "errors"

// Memory is never made on these systems, which each back end refuses. This lets a host compile for them.
type Memory struct{}

// Reserve returns an empty memory that can grow to limit bytes. Its error is a *diag.Error.
func Reserve(limit uint64) (*Memory, error) {
	return nil, reserveError(limit, errors.ErrUnsupported)
}

// Reallocate returns the first size bytes, or nil if it cannot.
func (*Memory) Reallocate(uint64) []byte { return nil }

// Free gives it all back.
func (*Memory) Free() {}

func discard([]byte) bool { return false }
