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
	return ref{op.in.p.typeOf(uint64(op.heap.Load32(at))), op.heap.Load32(at + layout.DataOffset)}
}

func (op hostOp) storeRef(at Addr, r ref) {
	op.heap.Store64(at, uint64(r.addr)<<32|uint64(abi.Handle(op.in.p.k, r.typ)))
}

func (op hostOp) ref(n Addr) ref { return op.loadRef(op.args + n*refSize) }

// int returns operand n, when all before it are refs or ints.
func (op hostOp) int(n Addr) uint64 { return op.heap.Load64(op.args + n*8) }

func (op hostOp) succeed(ok bool) {
	op.heap.Store(op.results, 1, flag(ok))
}

func (op hostOp) sizeOf(t ir.TypeID) uint32 { return op.in.p.layout.Of(t).Size }

// box returns the words of an interface that holds r's target.
func (op hostOp) box(r ref) ref {
	switch kind := op.in.p.k.Kind(r.typ); {
	case r.typ == ir.NoType:
		return ref{}
	case kind == ir.Interface:
		return op.loadRef(r.addr)
	case kind.IsReference():
		return ref{r.typ, op.heap.Load32(r.addr)}
	}
	box := op.heap.Alloc(r.typ, 1)
	op.heap.Move(box, r.addr, op.sizeOf(r.typ))
	return ref{r.typ, box}
}

func (op hostOp) refBox() { op.storeRef(op.results, op.box(op.ref(0))) }

func (op hostOp) refAssign() {
	dst, src := op.ref(0), op.ref(1)
	ok := dst.typ != ir.NoType && src.typ != ir.NoType
	switch {
	case !ok:
	case op.in.p.sameRepresentation(dst.typ, src.typ):
		op.heap.Move(dst.addr, src.addr, op.sizeOf(dst.typ))
	case op.in.p.k.Kind(dst.typ) == ir.Interface:
		held := op.box(src)
		ok = held.typ == ir.NoType || op.implements(held.typ, dst.typ)
		if ok {
			op.storeRef(dst.addr, held)
		}
	default:
		ok = false
	}
	op.succeed(ok)
}

func (op hostOp) implements(t, iface ir.TypeID) bool {
	op.heap.Charge(4 * int64(len(op.in.p.k.Under(iface).Requires)))
	_, missing := op.in.p.k.Missing(t, iface)
	return !missing
}

// sameRepresentation reports whether a value of one type is safe as one of the other.
func (p *Program) sameRepresentation(a, b ir.TypeID) bool {
	k := p.k
	x, y := k.Under(a), k.Under(b)
	switch {
	case x == y:
		return true
	case x.Kind == ir.Pointer && y.Kind == ir.Pointer:
		return k.Under(x.Elem) == k.Under(y.Elem)
	case x.Kind == ir.Chan && y.Kind == ir.Chan:
		return x.Elem == y.Elem && x.Rep == y.Rep
	}
	return false
}

func (op hostOp) refPoint() {
	k, dst, target := op.in.p.k, op.ref(0), op.ref(1)
	t := k.Under(dst.typ)
	ok := t.Kind == ir.Pointer && k.Under(t.Elem) == k.Under(target.typ)
	if ok {
		op.heap.Store32(dst.addr, target.addr)
	}
	op.succeed(ok)
}
