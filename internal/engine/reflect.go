package engine

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A ref is a value of the kind ir.Ref, or the words of an interface. The zero one has ir.NoType.
type ref struct {
	typ  ir.TypeID
	addr Addr
}

const refSize = 8

func (op hostOp) loadRef(at Addr) ref {
	return ref{op.loadType(at), op.heap.Load32(at + layout.DataOffset)}
}

func (op hostOp) storeRef(at Addr, r ref) {
	op.heap.Store64(at, uint64(r.addr)<<32|uint64(op.in.types.Handle(r.typ)))
}

func (op hostOp) ref(n Addr) ref { return op.loadRef(op.args + n*refSize) }

// int returns operand n, when all before it are refs or ints.
func (op hostOp) int(n Addr) uint64 { return op.heap.Load64(op.args + n*8) }

func (op hostOp) succeed(ok bool) {
	op.heap.Store(op.results, 1, flag(ok))
}

func (op hostOp) sizeOf(t ir.TypeID) uint32 { return op.in.types.Layout(t).Size }

// box returns the words of an interface that holds r's target. Nothing may be allocated before they are stored.
func (op hostOp) box(r ref) ref {
	switch kind := op.in.types.Kind(r.typ); {
	case r.typ == ir.NoType:
		return ref{}
	case kind == ir.Interface:
		return op.loadRef(r.addr)
	case kind.IsReference():
		return ref{r.typ, op.heap.Load32(r.addr)}
	}
	box := op.heap.New(uint64(op.sizeOf(r.typ)), abi.Shape(r.typ))
	op.heap.Move(box, r.addr, op.sizeOf(r.typ))
	return ref{r.typ, box}
}

func (op hostOp) refBox() { op.storeRef(op.results, op.box(op.ref(0))) }

func (op hostOp) refAssign() {
	dst, src := op.ref(0), op.ref(1)
	ok := dst.typ != ir.NoType && src.typ != ir.NoType
	switch {
	case !ok:
	case op.in.types.Convertible(dst.typ, src.typ, op.heap.Charge):
		op.overwrite(dst)
		op.heap.Move(dst.addr, src.addr, op.sizeOf(dst.typ))
	case op.in.types.Kind(dst.typ) == ir.Interface:
		held := op.box(src)
		ok = held.typ == ir.NoType || op.implements(held.typ, dst.typ)
		if ok {
			op.overwrite(dst)
			op.storeRef(dst.addr, held)
		}
	default:
		ok = false
	}
	op.succeed(ok)
}

func (op hostOp) implements(t, iface ir.TypeID) bool {
	op.heap.Charge(4 * int64(len(op.in.p.k.Under(iface).Requires)))
	_, missing := op.in.types.Missing(t, iface)
	return !missing
}

func (op hostOp) refPoint() {
	types, dst, target := &op.in.types, op.ref(0), op.ref(1)
	t := types.Type(types.Representation(dst.typ))
	ok := t.Kind == ir.Pointer
	if array, slice := types.Under(t.Elem), types.Under(target.typ); ok && array.Kind == ir.Array && slice.Kind == ir.Slice {
		var n uint32
		target.addr, n = op.loadSlice(target.addr)
		ok = array.Elem == slice.Elem && array.Len <= uint64(n)
	} else {
		ok = ok && types.Alike(t.Elem, target.typ, op.heap.Charge)
	}
	if ok {
		op.overwrite(dst)
		op.heap.Store32(dst.addr, target.addr)
	}
	op.succeed(ok)
}
