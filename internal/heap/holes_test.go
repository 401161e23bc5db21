package heap

import (
	"testing"

	"github.com/cordon/cordon/internal/abi"
)

// In a full heap, holes that are slightly too small must not be searched again for each object.
func TestMisfitHolesAreSearchedOnce(t *testing.T) {
	const n = 5000
	h, _ := newHeap(4<<20, 0)
	at := h.NewBlock(2*n*320 + 64).Addr
	for i := range Addr(2 * n) {
		size := Addr(312)
		if i < n {
			size = 264 // these are looked at first
		}
		h.release(hole{at + 320*i, at + 320*i + size})
	}
	before := h.Fuel
	for _, need := range []uint32{312, 248} {
		for range n {
			if free, ok := h.takeHole(need, need, need, 2*n); !ok || free.size() < need {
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
	h, _ := newHeap(4<<20, 0)
	const size = 60 << 10
	free, ok := h.take(size, size)
	if !ok {
		t.Fatal("no memory")
	}
	h.tail = Addr(h.cfg.Space - abi.Slack)
	h.release(free)
	if _, ok := h.take(size+granule, size+granule); ok {
		t.Fatal("the heap is not full")
	}
	if b, ok := h.TryBlock(40<<10, 40<<10); !ok || b.Addr < free.from || b.Addr >= free.to {
		t.Errorf("the block is %v, and the hole was %v", b, free)
	}
}

func TestScatteredSurvivorsLeaveRoomForALargeObject(t *testing.T) {
	h, o := newHeap(32<<20, 0)
	for range 450 * 1000 {
		o.roots = append(o.roots, h.New(32, bytesShape))
	}
	for i := range 450 {
		o.roots[i] = o.roots[1000*i]
	}
	o.roots = o.roots[:450]
	for range 5 {
		h.Store64(h.New(20<<20, bytesShape)+20<<20-8, 1)
		o.roots = append(o.roots, h.New(32, bytesShape))
	}
	checkBooks(t, h, o)
}

// Small objects can have all of the limit, though most of it is in holes between pages that were given back.
func TestHolesServeAtTheLimit(t *testing.T) {
	const limit, size = 4 << 20, 120
	h, o := newHeap(limit, 0)
	for i := range 20_000 {
		if p := h.New(size, bytesShape); i%300 == 0 {
			o.roots = append(o.roots, p)
		} else {
			h.pinned = append(h.pinned, p)
		}
	}
	h.Unpin()
	h.Compact()
	const large = limit / 2
	o.roots = append(o.roots, h.New(large, bytesShape))
	for len(o.roots) < (limit-large)/(size+abi.HeaderSize)*97/100 {
		o.roots = append(o.roots, h.New(size, bytesShape))
	}
	checkBooks(t, h, o)
}
