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

// A stack cannot begin a collection, and the last one may have kept those that were dropped since.
func TestStackUsesTheRoomOfDroppedOnes(t *testing.T) {
	const size = 20 << 10
	for _, when := range []phase{idle, marking, sweeping} {
		h, o := newHeap(2<<20, 0)
		kept := h.New(8, bytesShape)
		h.Store64(kept, 7)
		var blocks []Block
		for b, ok := h.TryBlock(size, size); ok; b, ok = h.TryBlock(size, size) {
			blocks, o.roots = append(blocks, b), append(o.roots, b.Addr)
		}
		o.roots = append(o.roots, kept)
		for h.begin(0); h.phase != when; {
			h.step(1)
		}
		o.roots = nil
		for _, b := range blocks[1:] {
			h.DropBlock(b.Addr)
		}
		again := 0
		for _, ok := h.TryBlock(size, size); ok; _, ok = h.TryBlock(size, size) {
			again++
		}
		checkBooks(t, h, o)
		if _, found := h.Find(blocks[0].Addr + 1); again < len(blocks)-2 || again >= len(blocks) || !found || h.Load64(kept) != 7 {
			t.Errorf("in phase %d: %d blocks took the place of %d, and the one that stays is found: %t", when, again, len(blocks)-1, found)
		}
	}
}
