package engine

import (
	"testing"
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
