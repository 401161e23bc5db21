package forgetest

import (
	"github.com/cordon/cordon/internal/ir"
)

// The statements in this file leave one path to an object while the collector
// runs. Chance alone seldom does, and a missing root shows only then.

// holder returns a type whose values lead to the heap.
func (w *world) holder() ir.TypeID {
	t := pick(w.Rand, ir.TString, w.named["Node"], w.named["Wide"], w.array(ir.TString, 3), w.anyType())
	return pick(w.Rand, t, w.pointer(t), w.pointer(t), w.slice(t))
}

// alone makes a value that shares nothing with those in scope, and that nothing later uses.
func (b *builder) alone(t ir.TypeID) ir.Reg {
	outer := b.values
	b.values = nil
	r := b.fresh(t, 3)
	b.values = outer
	return r
}

// litter allocates, in a way that the optimizer cannot remove.
func (b *builder) litter() { b.keep(b.alone(b.pointer(ir.TInt32))) }

// shelf returns the address of the one global in which values of a type are kept.
func (b *builder) shelf(t ir.TypeID) ir.Reg {
	if _, ok := b.shelves[t]; !ok {
		b.shelves[t] = b.globalAt(t, 0)
	}
	return b.sure(b.def(ir.OpGlobal, b.shelves[t], b.pointer(t)))
}

func (b *builder) keep(r ir.Reg) { b.emit(ir.OpStore, 0, regs(b.shelf(b.typeOf(r)), r)) }

func (b *builder) lifetime() {
	t := b.holder()
	if b.depth > 0 && b.oneIn(2) {
		b.lend(t)
		return
	}
	v := b.op(ir.OpVar, t)
	b.vars = b.vars[:len(b.vars)-1]
	look := func() { b.observe(b.op(ir.OpGet, t, v), 3) }
	if b.oneIn(2) { // it is needed only on the next turn
		b.loop(func() {
			look()
			b.emit(ir.OpSet, 0, regs(v, b.op(ir.OpZero, t)))
			b.emit(ir.OpSet, 0, regs(v, b.alone(t)))
			b.litter()
		})
		return
	}
	b.emit(ir.OpSet, 0, regs(v, b.alone(t)))
	b.guard(func() { // it is needed only if this faults
		b.litter()
		b.op(ir.OpDiv, ir.TInt, b.number(1), b.number(b.Uint64N(4)/3))
		b.emit(ir.OpSet, 0, regs(v, b.op(ir.OpZero, t)))
	})
	look()
}

// lend passes a new value down through calls, the last of which may keep it.
func (b *builder) lend(t ir.TypeID) {
	sig, keeps := b.signature([]ir.TypeID{t}, nil), b.oneIn(2)
	callee := b.begin(nil, sig, 0)
	callee.litter()
	if callee.observe(0, 3); keeps {
		callee.keep(0)
	}
	for range b.IntN(2) {
		next := callee.finish()
		callee = b.begin(nil, sig, 0)
		callee.emit(ir.OpCall, uint64(next), regs(0))
	}
	b.emit(ir.OpCall, uint64(callee.finish()), regs(b.alone(t)))
	if keeps {
		b.observe(b.alone(t), 1) // which may take the first one's place
		b.litter()
		b.observe(b.shelf(t), 4)
	}
}
