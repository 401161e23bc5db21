package forgetest

import "github.com/cordon/cordon/internal/ir"

// overlay lays a random type over a random place in a value, and writes through it if
// the engine lets it. A reference that this damaged would show when the value is observed.
func (b *builder) overlay() {
	bytes := b.named["Bytes"]
	if b.oneIn(4) {
		s := b.value(ir.TString)
		view := b.op(ir.OpView, bytes, s)
		b.try(false, ir.OpCopy, 0, regs(view, b.value(ir.TString)), ir.TInt)
		b.observe(s, 1)
		b.try(true, ir.OpView, 0, regs(b.value(bytes)), ir.TString)
		return
	}
	t := b.anyType()
	victim := b.fresh(pick(b.Rand, b.pointer(t), b.slice(t)), 2)
	p := b.op(ir.OpAddr, ir.TOpaque, victim)
	if b.oneIn(2) {
		p = b.op(ir.OpOffset, ir.TOpaque, p, b.number(pick[uint64](b.Rand, 1, 4, 8, 8, 16, 24, 32, 1<<64-8)))
	}
	if b.loose {
		b.try(true, pick(b.Rand, ir.OpAddrInt, ir.OpPosition), 0, regs(p), ir.TUintptr)
	}
	view := pick(b.Rand, t, b.anyType(), b.anyType(), ir.TUint64, ir.TUint8, ir.TOpaque)
	switch b.IntN(4) {
	case 0:
		cell := b.emit(ir.OpRefAt, 0, regs(p, b.op(ir.OpZero, ir.TUint32)), ir.TRef, ir.TInt)[0]
		other := b.op(ir.OpAddr, ir.TOpaque, b.value(b.pointer(view)))
		b.try(true, ir.OpRefSpan, 0, regs(cell, other, b.number(b.Uint64N(3)), b.number(b.Uint64N(40))), ir.TBool)
	case 1:
		b.try(true, ir.OpRefSpan, 0, regs(b.refTo(b.slice(view)), p, b.number(b.Uint64N(3)), b.number(b.Uint64N(40))), ir.TBool)
	default:
		span := b.op(ir.OpSpan, b.slice(view), p, b.number(pick[uint64](b.Rand, 1, 2, 5, 1<<40)))
		b.observe(span, 2)
		b.try(false, ir.OpCopy, 0, regs(span, b.fresh(b.slice(view), 2)), ir.TInt)
	}
	b.observe(victim, 3)
}
