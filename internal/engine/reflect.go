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

func (in *Instance) loadRef(at Addr) ref {
	return ref{in.p.typeOf(uint64(in.load32(at))), in.load32(at + layout.DataOffset)}
}

func (in *Instance) storeRef(at Addr, r ref) {
	in.store64(at, uint64(r.addr)<<32|uint64(abi.Handle(in.p.k, r.typ)))
}

func (op hostOp) ref(n Addr) ref { return op.in.loadRef(op.args + n*refSize) }

// int returns operand n, when all before it are refs or ints.
func (op hostOp) int(n Addr) uint64 { return op.in.load64(op.args + n*8) }

func (op hostOp) succeed(ok bool) {
	if op.in.view.Store(op.results, 1, 0); ok {
		op.in.view.Store(op.results, 1, 1)
	}
}

func (in *Instance) sizeOf(t ir.TypeID) uint32 { return in.p.layout.Of(t).Size }

// box returns the words of an interface that holds r's target.
func (in *Instance) box(r ref) ref {
	switch kind := in.p.k.Kind(r.typ); {
	case r.typ == ir.NoType:
		return ref{}
	case kind == ir.Interface:
		return in.loadRef(r.addr)
	case kind.IsReference():
		return ref{r.typ, in.load32(r.addr)}
	}
	box := in.view.Alloc(r.typ, 1)
	in.move(box, r.addr, in.sizeOf(r.typ))
	return ref{r.typ, box}
}

func (op hostOp) refBox() { op.in.storeRef(op.results, op.in.box(op.ref(0))) }

func (op hostOp) refAssign() {
	in, dst, src := op.in, op.ref(0), op.ref(1)
	ok := dst.typ != ir.NoType && src.typ != ir.NoType
	switch {
	case !ok:
	case in.p.sameRepresentation(dst.typ, src.typ):
		in.move(dst.addr, src.addr, in.sizeOf(dst.typ))
	case in.p.k.Kind(dst.typ) == ir.Interface:
		held := in.box(src)
		if ok = held.typ == ir.NoType || in.implements(held.typ, dst.typ); ok {
			in.storeRef(dst.addr, held)
		}
	default:
		ok = false
	}
	op.succeed(ok)
}

func (in *Instance) implements(t, iface ir.TypeID) bool {
	in.charge(4 * int64(len(in.p.k.Under(iface).Requires)))
	_, missing := in.p.k.Missing(t, iface)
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
		op.in.store32(dst.addr, target.addr)
	}
	op.succeed(ok)
}
