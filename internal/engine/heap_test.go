package engine

import (
	"testing"
)

// An object that a register no longer needs must not be kept by its frame.
func TestDeadRegistersAreNotRoots(t *testing.T) {
	in := start(t, `
export F = F
func F(n int) int {
	a []byte = makeslice n n
	one = const 1
	small []byte = makeslice one one
	clear a
	b []byte = makeslice n n
	l = len b
	return l
}`)
	want(t, in, 1900_000, "F", 1900_000)
	if in.heap.Live() > 1<<20 {
		t.Errorf("the last collection kept %d bytes", in.heap.Live())
	}
}

func TestImageGivesTheSameStateAndFuel(t *testing.T) {
	p := compile(t, Options{}, `
global count *int
init setup
export Next = Next
func setup() {
	g **int = global count
	p *int = new
	n = const 41
	store p n
	store g p
}
func Next(size int) int {
	garbage []byte = makeslice size size
	g **int = global count
	p = load g
	n = load p
	one = const 1
	next = add n one
	store p next
	return next
}`)
	first := instantiate(t, p, Config{Limits: limits})
	image, err := first.Init(NewRun(t.Context(), ample))
	if image == nil {
		t.Fatalf("no image: %v", err)
	}
	second := instantiate(t, p, Config{Limits: limits, Image: image})
	for i := range uint64(20) {
		if a, b := want(t, first, 42+i, "Next", 50_000*i), want(t, second, 42+i, "Next", 50_000*i); a != b {
			t.Fatalf("call %d used %+v, and from the image %+v", i, a, b)
		}
	}
	want(t, instantiate(t, p, Config{Limits: limits, Image: image}), 42, "Next", 0)
}
