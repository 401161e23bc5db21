package linear

import (
	"testing"

	"github.com/cordon/cordon/internal/abi"
)

// A memory that moved would leave old copies behind, which no limit counts.
func TestLinearMemoryGrowsInPlace(t *testing.T) {
	const limit = 64 * abi.PageSize
	m, err := Reserve(limit)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Free()
	first := m.Reallocate(abi.PageSize)
	for size := uint64(2 * abi.PageSize); size <= limit; size *= 2 {
		b := m.Reallocate(size)
		if uint64(len(b)) != size || &b[0] != &first[0] || b[size-1] != 0 {
			t.Fatalf("at %d bytes, the memory has moved, or is not what was asked for", size)
		}
		b[size-1] = 1
	}
	if m.Reallocate(limit+abi.PageSize) != nil {
		t.Error("the memory grows past its limit")
	}
}
