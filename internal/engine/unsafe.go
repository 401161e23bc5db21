package engine

import (
	"sort"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/overlay"
)

// The instructions behind package unsafe. Each finds the object that an address
// lies in, and lets package overlay judge by that object's own type.

// A place is an address, as an offset in an object. One that lies in no object
// with a type, such as that of a closure, is in an empty object of its own.
type place struct {
	overlay.Object
	base   Addr
	offset uint32
	found  bool
}

func (op hostOp) place(p Addr) place {
	if uint64(p) < op.in.p.module.StaticSize {
		const cost = 16
		op.heap.Charge(cost)
		objects := op.in.p.module.Objects
		if i := sort.Search(len(objects), func(i int) bool { return objects[i].Addr > p }); i > 0 && p-objects[i-1].Addr <= objects[i-1].Size {
			o := objects[i-1]
			return place{overlay.Object{Type: o.Type, Size: o.Size}, o.Addr, p - o.Addr, true}
		}
	} else if o, ok := op.heap.Find(p); ok {
		if t := ir.TypeID(o.Shape); op.in.types.Has(t) {
			return place{overlay.Object{Type: t, Size: o.Size}, o.Addr, p - o.Addr, true}
		}
	}
	return place{overlay.Object{Type: ir.TUint8}, p, 0, false}
}

func (op hostOp) resolver() *overlay.Resolver {
	in := op.in
	if in.resolver == nil {
		in.resolver = overlay.NewResolver(&in.types, in.p.goSizes, in.heap.Charge)
	}
	return in.resolver
}

// count returns how many values of a type, up to limit, lie at p.
func (op hostOp) count(p Addr, t ir.TypeID, limit int64) uint32 {
	if p == 0 || limit <= 0 {
		return 0
	}
	at := op.place(p)
	n := op.resolver().Count(at.Object, at.offset, t, uint32(min(limit, layout.MaxSize)))
	if limit == 1 && n == 1 {
		op.tellFit(at, op.in.types.Handle(t), t)
	} else {
		op.tellPlace(at)
	}
	return n
}

func (op hostOp) storeSlice(at, p Addr, length, capacity uint32) {
	op.heap.Store32(at, p)
	op.heap.Store32(at+layout.LenOffset, length)
	op.heap.Store32(at+layout.CapOffset, capacity)
}

func (op hostOp) span() {
	p := op.heap.Load32(op.args)
	n := op.count(p, op.in.p.k.Under(op.instr.to).Elem, int64(op.int(1)))
	op.storeSlice(op.results, p, n, n)
}

func (op hostOp) offset() {
	var sum Addr
	if p := op.heap.Load32(op.args); p != 0 {
		at, n := op.place(p), int64(op.int(1))
		if offset, ok := op.resolver().Move(at.Object, at.offset, n); ok {
			sum = at.base + offset
			op.tellMove(at, n, offset)
		}
	}
	op.heap.Store32(op.results, sum)
}

// spread is how far apart the numbers of objects are, for each byte between them. It leaves room for Go's layout.
const spread = 4

func (op hostOp) position() {
	at := op.place(op.heap.Load32(op.args))
	op.heap.Store64(op.results, uint64(at.base)*spread+op.resolver().GoOffset(at.Object, at.offset))
}

func (op hostOp) refAt() {
	var found ref
	var into uint64
	p, t := op.heap.Load32(op.args), op.loadType(op.args+4)
	if t == ir.NoType {
		at := op.place(p)
		if cell, ok := op.resolver().CellAt(at.Object, at.offset); ok {
			found, into = ref{cell.Type, at.base + cell.Start}, cell.Into
			if cell.Start == at.offset {
				op.tellFit(at, 0, cell.Type)
			}
		}
	} else if op.count(p, t, 1) == 1 {
		found = ref{t, p}
	}
	op.storeRef(op.results, found)
	op.heap.Store64(op.results+refSize, into)
}

func (op hostOp) refSpan() {
	dst, p := op.ref(0), op.heap.Load32(op.args+refSize)
	length, capacity := int64(op.int(2)), int64(op.int(3))
	var ok bool
	op.overwrite(dst)
	switch t := op.in.types.Under(dst.typ); t.Kind {
	case ir.String:
		if ok = int64(op.count(p, ir.TUint8, length)) == length; ok {
			op.heap.Store32(dst.addr, p)
			op.heap.Store32(dst.addr+layout.LenOffset, uint32(length))
		}
	case ir.Slice:
		n := op.count(p, t.Elem, capacity)
		if ok = 0 <= length && length <= int64(n); ok {
			op.storeSlice(dst.addr, p, uint32(length), n)
		}
	case ir.Pointer, ir.Map, ir.Chan, ir.Signature, ir.Opaque:
		target := t.Rep
		if t.Kind == ir.Pointer {
			target = t.Elem
		}
		if ok = p == 0 || t.Kind == ir.Opaque || target != ir.NoType && op.count(p, target, 1) == 1; ok {
			op.heap.Store32(dst.addr, p)
		}
	}
	op.succeed(ok)
}
