package engine

import (
	"runtime"
	"sync"
	"testing"

	"github.com/cordon/cordon/internal/diag"
)

// arrayMaker makes the type [n]string for each n that it is given, and keeps a value of one from its initialization.
const arrayMaker = `
global kept ref
init setup
export Array = Array
export Many = Many
export Kept = Kept
func Array(n int) uint32 {
	zero = const 0
	one = const 1
	s = string ""
	x any = box s
	elem uint32 = typeof x
	parts []uint32 = makeslice one one
	p *uint32 = indexaddr parts zero
	store p elem
	kind = const 17
	none uint32 = const 0
	h uint32 = maketype kind n parts none
	return h
}
func Many(n int) {
	i int = var
	loop again:
		at = get i
		more = lt at n
		if more
			_ = call Array at
			one = const 1
			next = add at one
			set i next
			br again
		end
	end
}
func last(r ref) *string {
	two = const 2
	e ref = refindex r two
	p *string = refcast e
	return p
}
func setup() {
	three = const 3
	h = call Array three
	r ref = refnew h
	g *ref = global kept
	store g r
	a = string "ab"
	s = concat a a
	p = call last r
	store p s
}
func Kept() bool {
	g *ref = global kept
	r = load g
	p = call last r
	s = load p
	want = string "abab"
	ok = eq s want
	return ok
}`

func TestInstancesOfAnImageMakeTheirOwnTypes(t *testing.T) {
	p := compile(t, Options{CollectAlways: true}, arrayMaker)
	first := instantiate(t, p, Config{Limits: limits})
	image, err := first.Init(NewRun(t.Context(), ample))
	if image == nil {
		t.Fatalf("no image: %v", err)
	}
	three, _, _ := first.try(t.Context(), ample, "Array", 3)
	next, usage, _ := first.try(t.Context(), ample, "Array", 4)
	if three == 0 || next <= three {
		t.Fatalf("the handles are %d and %d", three, next)
	}
	var wg sync.WaitGroup
	for i := range uint64(4) {
		in := instantiate(t, p, Config{Limits: limits, Image: image})
		wg.Go(func() {
			old, _, _ := in.try(t.Context(), ample, "Array", 3)
			own, used, _ := in.try(t.Context(), ample, "Array", 4+i)
			_, _, _ = in.try(t.Context(), ample, "Many", 40) // a failure would finish the instance
			if kept, _, err := in.try(t.Context(), ample, "Kept"); old != three || own != next || used != usage || kept != 1 || err != nil {
				t.Errorf("got the handles %d and %d, %+v, %d, %v; want %d and %d, %+v, 1", old, own, used, kept, err, three, next, usage)
			}
		})
	}
	wg.Wait()
}

func TestMadeTypesCountAgainstTheLimits(t *testing.T) {
	hostMemory := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const types = 3000
	in := start(t, arrayMaker)
	before := hostMemory()
	made := want(t, in, 0, "Many", types)
	if host := hostMemory() - before; host > int64(in.heap.Size()) {
		t.Errorf("%d types take %d bytes of the host's memory, and linear memory has %d", types, host, in.heap.Size())
	}
	if found := want(t, in, 0, "Many", types); found.Fuel < 100*types || made.Fuel < found.Fuel+1000*types {
		t.Errorf("making them took %d units of fuel, and finding them again %d", made.Fuel, found.Fuel)
	}
	wantFailure(t, in, ample, diag.LimitMemory, "Many", 1<<40)
}
