package engine

import "testing"

// A memory that moved would leave old copies behind, which no limit counts.
func TestLinearMemoryGrowsInPlace(t *testing.T) {
	const limit = 64 * pageSize
	m, err := reserve(limit)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Free()
	first := m.Reallocate(pageSize)
	for size := uint64(2 * pageSize); size <= limit; size *= 2 {
		b := m.Reallocate(size)
		if uint64(len(b)) != size || &b[0] != &first[0] || b[size-1] != 0 {
			t.Fatalf("at %d bytes, the memory has moved, or is not what was asked for", size)
		}
		b[size-1] = 1
	}
	if m.Reallocate(limit+pageSize) != nil {
		t.Error("the memory grows past its limit")
	}
}
