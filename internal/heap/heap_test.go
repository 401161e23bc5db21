package heap

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A testOwner has the roots that a test gives it, and all the fuel that it needs.
type testOwner struct {
	h        *Heap
	mem      []byte
	roots    []Addr
	reserved uint64
}

func (*testOwner) Refuel()      { panic("no fuel") }
func (*testOwner) Admit(uint64) {}
func (o *testOwner) Exhausted(bytes uint64) {
	panic(fmt.Sprint("no room for ", bytes, " beside ", o.h.Live()))
}
func (*testOwner) MoreRoots() bool { return false }
func (*testOwner) Collecting(bool) {}

func (o *testOwner) Grow(size uint64) ([]byte, bool)   { return o.mem[:size], true }
func (o *testOwner) Discard(at Addr, size uint32)      { clear(o.mem[at : at+size]) }
func (o *testOwner) Reserve(bytes uint64, _ bool) bool { o.reserved += bytes; return true }
func (o *testOwner) Unreserve(bytes uint64)            { o.reserved -= bytes }

func (o *testOwner) Roots() {
	for _, p := range o.roots {
		o.h.Mark(p)
	}
}

func newHeap(limit uint64, stress Stress) (*Heap, *testOwner) {
	k := &ir.Kernel{Types: ir.Predeclared()}
	h := &Heap{Fuel: math.MaxInt64}
	o := &testOwner{h: h, mem: make([]byte, SpaceFor(limit))}
	h.Init(Config{Owner: o, Shapes: NewShapes(k, layout.New(k), nil), Limit: limit, Space: SpaceFor(limit), Stress: stress})
	h.Format(nil, abi.AddrStatic)
	return h, o
}

// TestHeapAgainstAModel allocates and drops at random, and keeps objects by interior pointers.
func TestHeapAgainstAModel(t *testing.T) {
	for _, stress := range []Stress{0, CollectAlways, StepAlways} {
		h, _ := newHeap(1<<20, stress)
		type object struct {
			addr, size uint32
			fill       byte
		}
		var live []object
		r := rand.New(rand.NewPCG(1, 2))
		for step := range 20_000 {
			if len(live) == 100 {
				i := r.IntN(len(live))
				if o := live[i]; slices.ContainsFunc(h.View(o.addr, int(o.size)), func(b byte) bool { return b != o.fill }) {
					t.Fatalf("step %d: the object at %d was overwritten", step, o.addr)
				}
				live, h.pinned = slices.Delete(live, i, i+1), slices.Delete(h.pinned, i, i+1)
			}
			o := object{size: 1 + r.Uint32N(1<<r.IntN(15)), fill: byte(1 + step%200)}
			o.addr = h.New(uint64(o.size), abi.Shape(ir.TUint8))
			b := h.View(o.addr, int(o.size))
			if slices.Max(b) != 0 {
				t.Fatalf("step %d: a new object is not zero", step)
			}
			for i := range b {
				b[i] = o.fill
			}
			live, h.pinned = append(live, o), append(h.pinned, o.addr+r.Uint32N(o.size+1))
		}
	}
}

func TestCollectAlwaysPoisons(t *testing.T) {
	h, _ := newHeap(4<<20, CollectAlways)
	dead := h.New(64, abi.Shape(ir.TUint8))
	h.New(8, abi.Shape(ir.TUint8))
	if b := h.View(dead+32, 32); slices.Min(b) != poison {
		t.Errorf("a freed object holds %x", b)
	}
}

func TestBadAddressIsCorruption(t *testing.T) {
	h, _ := newHeap(1<<20, 0)
	defer func() {
		if _, ok := recover().(Corruption); !ok {
			t.Error("a read past the end did not panic with a Corruption")
		}
	}()
	h.Load64(Addr(h.Extent()) - 7)
}

func TestWorklistIsAStack(t *testing.T) {
	var w worklist
	var model []Addr
	for round, n := range []int{10_000, 1, 4096, 20_000} {
		for i := range n {
			w.push(Addr(round<<16 + i))
			model = append(model, Addr(round<<16+i))
		}
		keep := len(model) / 3
		for _, want := range slices.Backward(model[keep:]) {
			if got, ok := w.pop(); !ok || got != want {
				t.Fatalf("popped %d, %v; want %d", got, ok, want)
			}
		}
		model = model[:keep]
	}
}
