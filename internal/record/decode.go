package record

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// maxDepth is more than any value that the host can write has.
const maxDepth = 1 << 19

// An object is what a string, slice or pointer refers to.
type object struct {
	elem ir.TypeID
	n    int
	addr engine.Addr
}

// A decoder makes two passes: one finds the objects, and one fills them once they are allocated.
type decoder struct {
	mem     *heap.Heap
	layouts *layout.Table
	data    []byte
	objects []object
	fills   bool
	broken  bool
	// empty is where what takes no bytes is.
	empty engine.Addr
}

// Write puts values into a zeroed tuple, and reports whether they suit its types.
// It charges for allocation alone.
func (t Types) Write(run *engine.Run, tuple Tuple, v Values) bool {
	d := &decoder{mem: run.Heap(), layouts: t.Layouts, empty: run.Heap().Alloc(ir.TUint8, 0)}
	pass := func() bool {
		d.data = v.Data
		run.Aside(math.MaxInt64, func() { (&walker{Types: t, mem: run.Heap(), visitor: d}).tuple(tuple) })
		return !d.broken && len(d.data) == 0
	}
	if !pass() || !d.allocate(v.Order) {
		return false
	}
	d.fills = true
	return pass()
}

func (d *decoder) allocate(order []int) bool {
	if order == nil {
		for i := range d.objects {
			order = append(order, i)
		}
	}
	for _, i := range order {
		switch {
		case i < -layout.MaxSize || i >= len(d.objects):
			return false
		case i < 0:
			d.mem.Alloc(ir.TUint8, -i)
		default:
			o := &d.objects[i]
			o.addr = d.mem.Alloc(o.elem, o.n)
		}
	}
	return !slices.ContainsFunc(d.objects, func(o object) bool { return o.addr == 0 })
}

func (d *decoder) ok(depth int) bool {
	d.broken = d.broken || depth > maxDepth
	return !d.broken
}

func (d *decoder) uvarint() uint64 {
	v, n := binary.Uvarint(d.data)
	if n <= 0 {
		d.broken = true
		return 0
	}
	d.data = d.data[n:]
	return v
}

func (d *decoder) store(addr engine.Addr, size uint32, v uint64) {
	if d.fills {
		d.mem.Store(addr, size, v)
	}
}

func (d *decoder) number(addr engine.Addr, size uint32) { d.store(addr, size, d.uvarint()) }

func (d *decoder) bytes(addr engine.Addr, n int) {
	if n > len(d.data) {
		d.broken = true
		return
	}
	if d.fills {
		d.mem.Write(addr, d.data[:n])
	}
	d.data = d.data[n:]
}

func (d *decoder) refer(addr engine.Addr, kind ir.Kind, elem ir.TypeID) (base engine.Addr, n int) {
	code := d.uvarint()
	if code > layout.MaxSize || kind == ir.Pointer && code > 1 {
		d.broken = true
	}
	if code == 0 || d.broken {
		return 0, 0
	}
	n = int(code)
	if kind == ir.Slice {
		n--
	}
	switch {
	case n == 0 || d.layouts.Of(elem).Size == 0:
		base = d.empty
	case d.fills:
		base, d.objects = d.objects[0].addr, d.objects[1:]
	default:
		d.objects = append(d.objects, object{elem: elem, n: n})
	}
	d.store(addr, 4, uint64(base))
	if kind != ir.Pointer {
		d.store(addr+layout.LenOffset, 4, uint64(n))
	}
	if kind == ir.Slice {
		d.store(addr+layout.CapOffset, 4, uint64(n))
	}
	return base, n
}
