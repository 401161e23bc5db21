package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// TestHeapAgainstAModel allocates and drops at random, and keeps objects by interior pointers.
func TestHeapAgainstAModel(t *testing.T) {
	for _, opts := range []Options{{}, {CollectAlways: true}} {
		in := instantiate(t, compile(t, opts, ""), Config{Limits: Limits{Memory: 1 << 20}})
		type object struct {
			addr, size uint32
			fill       byte
		}
		var live []object
		r := rand.New(rand.NewPCG(1, 2))
		for step := range 20_000 {
			if len(live) == 100 {
				i := r.IntN(len(live))
				if o := live[i]; slices.ContainsFunc(in.bytes(o.addr, o.size), func(b byte) bool { return b != o.fill }) {
					t.Fatalf("step %d: the object at %d was overwritten", step, o.addr)
				}
				live, in.heap.pinned = slices.Delete(live, i, i+1), slices.Delete(in.heap.pinned, i, i+1)
			}
			o := object{size: 1 + r.Uint32N(1<<r.IntN(15)), fill: byte(1 + step%200)}
			o.addr = in.allocate(uint64(o.size), abi.Shape(ir.TUint8))
			b := in.bytes(o.addr, o.size)
			if slices.Max(b) != 0 {
				t.Fatalf("step %d: a new object is not zero", step)
			}
			for i := range b {
				b[i] = o.fill
			}
			live, in.heap.pinned = append(live, o), append(in.heap.pinned, o.addr+r.Uint32N(o.size+1))
		}
	}
}

func TestCollectAlwaysPoisons(t *testing.T) {
	in := instantiate(t, compile(t, Options{CollectAlways: true}, ""), Config{Limits: limits})
	dead := in.allocate(64, abi.Shape(ir.TUint8))
	in.allocate(8, abi.Shape(ir.TUint8))
	if b := in.bytes(dead+32, 32); slices.Min(b) != poison {
		t.Errorf("a freed object holds %x", b)
	}
}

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
	if in.heap.live > 1<<20 {
		t.Errorf("the last collection kept %d bytes", in.heap.live)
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
	image, _, err := first.Init(t.Context(), ample)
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
