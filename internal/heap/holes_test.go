package heap

import (
	"testing"

	"github.com/cordon/cordon/internal/abi"
)

// In a full heap, holes that are slightly too small must not be searched again for each object.
func TestMisfitHolesAreSearchedOnce(t *testing.T) {
	const n = 5000
	h := newHeap(4<<20, false)
	for i := range Addr(2 * n) {
		size := Addr(56)
		if i >= n {
			size = 40 // these are looked at first
		}
		h.release(hole{1<<28 + 64*i, 1<<28 + 64*i + size})
	}
	before := h.Fuel
	for _, need := range []uint32{56, 24} {
		for range n {
			if free, ok := h.takeHole(need, 2*n); !ok || free.size() < need {
				t.Fatalf("for %d bytes: %v, %t", need, free, ok)
			}
		}
	}
	if used := before - h.Fuel; used > 2*n {
		t.Errorf("the search took %d fuel", used)
	}
}

// A stack grows without a collection, so nothing else would bring back a hole that a search passed over.
func TestStackUsesAHoleThatWasPassedOver(t *testing.T) {
	h := newHeap(4<<20, false)
	const size = 60 << 10
	free, ok := h.take(size, size)
	if !ok || !h.grow(h.Limit()) {
		t.Fatal("no memory")
	}
	h.tail = Addr(len(h.mem) - abi.Slack)
	h.release(free)
	if _, ok := h.take(size+granule, size+granule); ok {
		t.Fatal("the heap is not full")
	}
	if b, ok := h.TryBlock(40<<10, 40<<10); !ok || b.Addr < free.from || b.Addr >= free.to {
		t.Errorf("the block is %v, and the hole was %v", b, free)
	}
}
