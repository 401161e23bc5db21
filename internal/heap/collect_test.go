package heap

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

const (
	bytesShape = abi.Shape(ir.TUint8)
	refsShape  = abi.Shape(ir.TOpaque)
)

// checkBooks requires that the memory in use is all counted, and that no free memory is in use.
func checkBooks(t *testing.T, h *Heap, o *testOwner) {
	t.Helper()
	held := 0
	for i := range h.pages {
		p := &h.pages[i]
		if p.held {
			held++
		}
		if !p.held && (!p.empty() || slices.Max(o.mem[i*pageSize:][:pageSize]) != 0) {
			t.Fatalf("page %d is used, and not held", i)
		}
		if h.idle.has(uint32(i)) && (!p.held || !p.empty()) {
			t.Fatalf("page %d is not idle", i)
		}
	}
	if held != h.held || uint64(held)*pageSize > h.Size() || h.Size() != o.reserved || h.Size() > h.Limit() {
		t.Fatalf("%d pages are held; the heap says %d and %d bytes, and its owner %d", held, h.held, h.Size(), o.reserved)
	}
	free := h.free.clone()
	for class := range free.holes {
		for !free.holes[class].empty() {
			free.spans = append(free.spans, free.pop(class))
		}
	}
	for _, r := range append(free.spans, hole{h.tail, Addr(len(h.mem))}) {
		for at := r.from; at < r.to; at += granule {
			if h.isUsed(at / granule) {
				t.Fatalf("the hole %v is in use at %d", r, at)
			}
		}
	}
}

// store is what lowered code does to write a reference.
func store(h *Heap, at, p Addr) {
	if next := h.Load32(abi.AddrLogNext); next != 0 {
		h.Store32(next, h.Load32(at))
		if h.Store32(abi.AddrLogNext, next+4); next+4 == abi.AddrLogEnd {
			h.FlushLog()
		}
	}
	h.Store32(at, p)
}

// A node models an array of references, whose first is not one, but a small serial number in two parts.
type node struct {
	addr   Addr
	serial uint32
	refs   []*node
}

const serialSize = 8

func (n *node) slot(i int) Addr { return n.addr + serialSize + Addr(4*i) }

func (n *node) check(t *testing.T, h *Heap, seen map[*node]bool) {
	if n == nil || seen[n] {
		return
	}
	seen[n] = true
	if o, ok := h.Find(n.addr + 1); !ok || o.Addr != n.addr || h.Load32(n.addr)<<8|h.Load32(n.addr+4) != n.serial%(1<<16) {
		t.Fatalf("node %d at %d has been freed", n.serial, n.addr)
	}
	for i, to := range n.refs {
		if p := h.Load32(n.slot(i)); to == nil && p != 0 || to != nil && p-to.addr > serialSize {
			t.Fatalf("node %d was overwritten", n.serial)
		}
		to.check(t, h, seen)
	}
}

// churn changes a graph at random. It often moves the only reference to a node, which is what a barrier is for.
func churn(t *testing.T, h *Heap, o *testOwner, steps int, write func(h *Heap, at, p Addr)) {
	r, serial := rand.New(rand.NewPCG(3, 4)), uint32(0)
	newNode := func(refs int) *node {
		serial++
		n := &node{h.New(uint64(serialSize+4*refs), refsShape), serial, make([]*node, refs)}
		h.Store64(n.addr, uint64(serial&255)<<32|uint64(serial>>8&255))
		return n
	}
	root := newNode(600)
	o.roots = []Addr{root.addr}
	pick := func() (*node, int) {
		for n := root; ; {
			i := r.IntN(len(n.refs))
			if n.refs[i] == nil || r.IntN(3) == 0 {
				return n, i
			}
			n = n.refs[i]
		}
	}
	set := func(n *node, i int, to *node) {
		var p Addr
		if n.refs[i] = to; to != nil {
			p = to.addr + r.Uint32N(serialSize+1)
		}
		write(h, n.slot(i), p)
	}
	for step := range steps {
		switch n, i := pick(); r.IntN(8) {
		case 0, 1, 2:
			set(n, i, newNode(1+r.IntN(1<<r.IntN(7))))
		case 3:
			h.New(1+r.Uint64N(min(1<<r.IntN(18), h.Limit()/16)), bytesShape)
		case 4:
			if block, ok := h.TryBlock(1<<10, 24<<10+r.Uint32N(64)); ok {
				h.Store64(block.Addr, 1)
			}
		default:
			m, j := pick()
			x, y := n.refs[i], m.refs[j]
			set(n, i, y)
			set(m, j, x)
		}
		if step%(steps/10) == 0 {
			root.check(t, h, map[*node]bool{})
			checkBooks(t, h, o)
		}
		if step%100 == 0 && h.Restless() {
			h.Rest()
		}
	}
}

func TestGraphAgainstAModel(t *testing.T) {
	for _, test := range []struct {
		limit  uint64
		stress Stress
		steps  int
	}{{16 << 20, 0, 40_000}, {640 << 10, 0, 40_000}, {2 << 20, StepAlways, 20_000}, {1 << 20, CollectAlways, 1000}} {
		h, o := newHeap(test.limit, test.stress)
		churn(t, h, o, test.steps, store)
	}
}

func TestStepAlwaysNoticesAMissingBarrier(t *testing.T) {
	defer func() {
		if c, _ := recover().(Corruption); !strings.Contains(string(c), "missed a live object") {
			t.Errorf("got %q", c)
		}
	}()
	h, o := newHeap(2<<20, StepAlways)
	churn(t, h, o, 30_000, (*Heap).Store32)
}

// No small allocation pays much, whatever the heap is made of, and however full it is.
func TestStepsAreShort(t *testing.T) {
	const objects, size = 200_000, 24
	const live = objects * (size + abi.HeaderSize + 4)
	for _, limit := range []uint64{64 << 20, inUnits(live+4<<20) * 5 / 4} {
		h, o := newHeap(limit, 0)
		table := h.New(4*objects, refsShape)
		o.roots = []Addr{table, h.New(4<<20, bytesShape)}
		r := rand.New(rand.NewPCG(5, 6))
		var longest int64
		for i := range 8 * objects {
			before := h.Fuel
			p := h.New(size, bytesShape)
			if i >= objects {
				i = r.IntN(objects)
			}
			store(h, table+Addr(4*i), p)
			longest = max(longest, before-h.Fuel)
		}
		if t.Log(limit, longest); longest > 20_000 {
			t.Errorf("within %d bytes, an allocation took %d fuel", limit, longest)
		}
		checkBooks(t, h, o)
	}
}

func TestMemoryGoesBackAfterASpike(t *testing.T) {
	h, o := newHeap(64<<20, 0)
	spike := func() {
		for range 200_000 {
			o.roots = append(o.roots, h.New(100, bytesShape))
		}
	}
	runsToShrink := func() (runs int) {
		for o.roots = nil; h.Size() > restSize; runs++ {
			if h.Rest(); runs > 1_000_000 {
				t.Fatalf("the heap still takes %d bytes", h.Size())
			}
		}
		return runs
	}
	if spike(); runsToShrink() != 1 {
		t.Error("the first spike outlasted its run")
	}
	if spike(); runsToShrink() < 4 {
		t.Error("a second spike was taken for the last")
	}
	spike()
	for range 50_000 {
		h.Rest()
	}
	if h.Size() < 20<<20 {
		t.Fatal("what is live was given back")
	}
	runsToShrink()
	checkBooks(t, h, o)
}

func TestWeakReferences(t *testing.T) {
	for _, stress := range []Stress{0, StepAlways} {
		h, o := newHeap(1<<20, stress)
		const n = 100
		// The roots are a cell for each target, and then those targets that are held.
		o.roots = make([]Addr, 2*n)
		cells, held, serials := o.roots[:n], o.roots[n:], make([]uint64, n)
		r, died := rand.New(rand.NewPCG(7, 8)), 0
		for step := range uint64(30_000) {
			i := r.IntN(n)
			switch got := h.Strengthen(cells[i]).Addr; {
			case held[i] != 0 && got != held[i], got != 0 && h.Load64(got) != serials[i]:
				t.Fatalf("step %d: the cell for %d gives %d", step, held[i], got)
			case got == 0:
				died++
				held[i], serials[i] = h.New(200, bytesShape), step
				h.Store64(held[i], step)
				cells[i] = h.Weaken(Target{1, held[i]})
			case r.IntN(8) > 0:
				held[i] = 0
				h.New(uint64(r.IntN(8<<10)), bytesShape)
			default:
				if held[i] = got; h.Weaken(Target{1, got}) != cells[i] {
					t.Fatalf("step %d: a target has two cells", step)
				}
			}
		}
		clear(o.roots)
		if h.Collect(); died < 10*n || h.weak.count != 0 {
			t.Errorf("%d targets died, and %d references are left", died, h.weak.count)
		}
	}
}
