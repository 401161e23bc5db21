package engine

import (
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/lower"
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
	in.store64(at, uint64(r.addr)<<32|uint64(lower.Handle(in.p.k, r.typ)))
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

func (op hostOp) refNew() {
	r := ref{typ: op.in.p.typeOf(uint64(op.in.load32(op.args)))}
	if r.typ != ir.NoType {
		r.addr = op.in.view.Alloc(r.typ, 1)
	}
	op.in.storeRef(op.results, r)
}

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

func (op hostOp) refRep() {
	in, r, boxed := op.in, op.ref(0), ref{}
	if rep := in.p.k.Under(r.typ).Rep; rep != ir.NoType {
		if t, ok := in.p.derived()[derivation{ir.Pointer, rep}]; ok {
			boxed = ref{t, in.load32(r.addr)}
		}
	}
	in.storeRef(op.results, boxed)
}

func (op hostOp) refZero() {
	if r := op.ref(0); r.typ != ir.NoType {
		op.in.zero(r.addr, op.in.sizeOf(r.typ))
	}
}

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
	isRep := func(pointer, of *ir.Type) bool {
		return pointer.Kind == ir.Pointer && of.Rep != ir.NoType && pointer.Elem == of.Rep
	}
	return isRep(x, y) || isRep(y, x)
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

// A sequence is the elements of a slice or an array. That of anything else has ir.NoType.
type sequence struct {
	elem             ir.TypeID
	addr             Addr
	length, capacity uint64
}

func (in *Instance) sequence(r ref) sequence {
	switch t := in.p.k.Under(r.typ); t.Kind {
	case ir.Array:
		n := min(t.Len, layout.MaxSize)
		return sequence{t.Elem, r.addr, n, n}
	case ir.Slice:
		addr, n := in.loadSlice(r.addr)
		return sequence{t.Elem, addr, uint64(n), uint64(in.load32(r.addr + layout.CapOffset))}
	}
	return sequence{}
}

func (in *Instance) storeSlice(at Addr, s sequence) {
	in.store32(at, s.addr)
	in.store32(at+layout.LenOffset, uint32(s.length))
	in.store32(at+layout.CapOffset, uint32(s.capacity))
}

func (op hostOp) refMake() {
	in, dst, length, capacity := op.in, op.ref(0), op.int(1), op.int(2)
	t := in.p.k.Under(dst.typ)
	ok := t.Kind == ir.Slice && length <= capacity && int64(capacity) >= 0 && (capacity <= layout.MaxSize || in.sizeOf(t.Elem) > 0)
	if ok {
		in.storeSlice(dst.addr, sequence{t.Elem, in.view.Alloc(t.Elem, int(capacity)), length, capacity})
	}
	op.succeed(ok)
}

func (op hostOp) refSlice() {
	in, dst, src := op.in, op.ref(0), op.in.sequence(op.ref(1))
	low, high, limit := op.int(2), op.int(3), op.int(4)
	t := in.p.k.Under(dst.typ)
	ok := t.Kind == ir.Slice && t.Elem == src.elem && low <= high && high <= limit && limit <= src.capacity
	if ok {
		in.storeSlice(dst.addr, sequence{src.elem, src.addr + Addr(low)*in.sizeOf(src.elem), high - low, limit - low})
	}
	op.succeed(ok)
}

func (op hostOp) refCopy() {
	in, n := op.in, uint64(0)
	if dst, src := in.sequence(op.ref(0)), in.sequence(op.ref(1)); dst.elem == src.elem {
		n = min(dst.length, src.length)
		in.move(dst.addr, src.addr, uint32(n)*in.sizeOf(dst.elem))
	}
	in.store64(op.results, n)
}
