//go:build !unix && !windows

package wazero

import "errors"

// No instance is made on these systems, which [Backend.Check] refuses. This lets a host compile for them.
type linearMemory struct{}

func reserve(limit uint64) (*linearMemory, error) {
	return nil, reserveError(limit, errors.ErrUnsupported)
}

func (*linearMemory) Reallocate(uint64) []byte { return nil }

func (*linearMemory) Free() {}

func discard([]byte) bool { return false }
