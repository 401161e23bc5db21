package engine

import (
	"testing"

	"github.com/cordon/cordon/internal/abi"
)

// In a full heap, holes that are slightly too small must not be searched again for each object.
func TestMisfitHolesAreSearchedOnce(t *testing.T) {
	const n = 5000
	in := instantiate(t, compile(t, Options{}, ""), Config{Limits: limits})
	for i := range Addr(2 * n) {
		size := Addr(56)
		if i >= n {
			size = 40 // these are looked at first
		}
		in.heap.release(hole{1<<28 + 64*i, 1<<28 + 64*i + size})
	}
	before := in.view.Fuel()
	for _, need := range []uint32{56, 24} {
		for range n {
			if free, ok := in.takeHole(need, 2*n); !ok || free.size() < need {
				t.Fatalf("for %d bytes: %v, %t", need, free, ok)
			}
		}
	}
	if used := before - in.view.Fuel(); used > 2*n {
		t.Errorf("the search took %d fuel", used)
	}
}

// A stack grows without a collection, so nothing else would bring back a hole that a search passed over.
func TestStackUsesAHoleThatWasPassedOver(t *testing.T) {
	in := instantiate(t, compile(t, Options{}, ""), Config{Limits: limits})
	const size = 60 << 10
	free, ok := in.take(size, size)
	if !ok || !in.growMemory(in.maxMemory) {
		t.Fatal("no memory")
	}
	in.heap.tail = Addr(len(in.mem) - abi.Slack)
	in.heap.release(free)
	if _, ok := in.take(size+granule, size+granule); ok {
		t.Fatal("the heap is not full")
	}
	defer func() {
		if recover() != nil {
			t.Fatal(in.err)
		}
	}()
	main := in.threads.main
	if at := Addr(main.nextSegment(main.segments[0].word(), 40<<10) >> 32); at < free.from || at >= free.to {
		t.Errorf("the segment is at %d, and the hole was %v", at, free)
	}
}
