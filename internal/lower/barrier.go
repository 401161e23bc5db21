package lower

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

// The write barrier. The collector marks while code runs, and keeps all that was
// reachable when it began. So it must hear of each reference that is overwritten,
// except in a stack, which it reads before code runs there.

const (
	// maxInlineBarriers is how many barriers in a function test for themselves whether the
	// collector is marking. The rest leave that to a helper, since branches are slow to compile.
	maxInlineBarriers = 64
	// maxBlankStores is how many stores to a new object are remembered.
	maxBlankStores = 32
	// logCost is for logging a reference.
	logCost = 2
)

// barriers is what a function knows of the stores that need none.
type barriers struct {
	// blank has the new objects that nothing else can yet have written to, by the local of
	// their address. All of one is zero, but for the listed parts.
	blank map[wasm.Local][]extent
	// settled gives, for a reference in a local, a place where storing it needs no barrier: it was
	// read from there, or the place has been logged, and no collection can have begun since.
	settled map[wasm.Local]operand
	inline  int
}

type extent struct{ from, to uint64 }

// noteBlank follows an instruction. Whatever runs between two instructions lies between them, unless there is a loop.
func (f *function) noteBlank() {
	in := f.in
	if in.Op == ir.OpLoop {
		f.blank = nil
	}
	for n := 0; n < len(in.Args) && len(f.blank) > 0; n++ {
		for _, p := range f.arg(n) {
			if _, ok := f.blank[p.local]; ok && !p.isConst && !f.keepsBlank(n, p) {
				delete(f.blank, p.local)
			}
		}
	}
	if in.Op == ir.OpNew && !f.isLocalObject(f.id, f.plan, in.Defs[0]) && f.layout.Of(f.elem(f.defType())).Traced {
		if f.blank == nil {
			f.blank = map[wasm.Local][]extent{}
		}
		f.blank[f.vals[in.Defs[0]][0].local] = nil
	}
}

// noteSettled follows an instruction. It spares x = x[:n] and most of x = append(x, y) a barrier.
func (f *function) noteSettled() {
	switch in := f.in; {
	case in.Op == ir.OpGrow:
		place, ok := f.settledAt(f.arg(0)[0])
		f.settled = nil
		if ok {
			f.settle(f.vals[in.Defs[0]][0], place)
		}
	case in.Op == ir.OpLoop || f.isSafepoint(f.id, in):
		f.settled = nil
	case in.Op == ir.OpLoad && !f.inLocals() && !f.inFrame():
		if kind := f.k.Kind(f.defType()); kind == ir.Slice || kind == ir.String {
			f.settle(f.vals[in.Defs[0]][0], f.arg(0)[0])
		}
	}
}

func (f *function) settle(ref, place operand) {
	if f.settled == nil {
		f.settled = map[wasm.Local]operand{}
	}
	f.settled[ref.local] = place
}

func (f *function) settledAt(ref operand) (place operand, ok bool) {
	place, ok = f.settled[ref.local]
	return place, ok && !ref.isConst && ref.bits == 0
}

// afterGrowth follows the allocation of a longer slice, and logs the place that the old one was read from.
func (f *function) afterGrowth() {
	if place, ok := f.settledAt(f.arg(0)[0]); ok {
		f.c.Get(fuel)
		f.push(place).Call(f.logHelper()).Set(fuel)
	}
}

// keepsBlank reports whether all stores to an object can still be told, after its address p was the nth operand.
func (f *function) keepsBlank(n int, p operand) bool {
	switch f.in.Op {
	case ir.OpLoad, ir.OpStore:
		return n == 0 && len(f.blank[p.local]) < maxBlankStores
	case ir.OpFieldAddr, ir.OpIndexAddr:
		part := f.vals[f.in.Defs[0]]
		return len(part) == 1 && !part[0].isConst && part[0].local == p.local
	}
	return false
}

// fillsBlank reports whether a store is the first to some bytes of a new object.
func (f *function) fillsBlank(p operand, size uint32) bool {
	written, first := f.blank[p.local]
	if !first || p.isConst {
		return false
	}
	store := extent{p.bits, p.bits + uint64(size)}
	for _, e := range written {
		first = first && (e.to <= store.from || store.to <= e.from)
	}
	f.blank[p.local] = append(written, store)
	return first
}

// inFrame reports whether the first operand, a pointer or a slice, leads into this function's frame.
func (f *function) inFrame() bool {
	return f.isLocalObject(f.id, f.plan, f.plan.regs[f.in.Args[0]].base)
}

// beforeStore is the barrier for a store of a t through the first operand.
func (f *function) beforeStore(t ir.TypeID) {
	p, form := f.arg(0)[0], f.form(t)
	if !f.layout.Of(t).Traced || f.inFrame() || f.fillsBlank(p, f.size(t)) {
		return
	}
	if form.big {
		f.beforeBulk(p, constant(i32, uint64(f.size(t))), constant(i32, uint64(t)))
		return
	}
	var refs []operand
	for i, lf := range form.leaves {
		at := p.plus(lf.offset)
		place, settled := f.settledAt(f.arg(1)[i])
		if lf.traced && (!settled || place.isConst != at.isConst || place.local != at.local || place.bits != at.bits) {
			refs = append(refs, at)
		}
	}
	if len(refs) > 0 {
		f.beforeRefs(refs...)
	}
}

// beforeRefs is the barrier for the references at some addresses.
func (f *function) beforeRefs(addrs ...operand) {
	f.ifMarking(func() {
		f.c.Get(fuel)
		for _, p := range addrs {
			f.push(p).Call(f.logHelper())
		}
		f.c.Set(fuel)
	})
}

// beforeElements is the barrier for the first n elements of the first operand, a slice.
func (f *function) beforeElements(n operand) {
	if elem := f.elem(f.argType(0)); f.layout.Of(elem).Traced && !f.inFrame() {
		f.pushBytes(n, f.size(elem))
		f.beforeBulk(f.arg(0)[0], f.pop(i32), constant(i32, uint64(elem)))
	}
}

// beforeTarget is the barrier for the target of a ref, whose size is at an address.
func (f *function) beforeTarget(r value, size operand) {
	f.loadLeaf(size, wasm.I32Load)
	f.beforeBulk(r[1], f.pop(i32), f.shapeOf(r[0]))
}

// beforeBulk is the barrier for the values of a shape in some bytes.
func (f *function) beforeBulk(p, bytes, shape operand) {
	f.ifMarking(func() {
		f.c.Get(fuel)
		f.push(p, bytes, shape).Call(f.bulkBarrierHelper()).Set(fuel)
	})
}

func (f *function) ifMarking(emit func()) {
	f.inline++
	if f.inline > maxInlineBarriers {
		emit()
		return
	}
	f.c.Get(f.origin).Mem(wasm.I32Load, abi.AddrLogNext).If()
	f.c.Rare()
	before := f.mark()
	emit()
	f.forget(before)
	f.c.End()
}

// logHelper is func(fuel, addr) fuel. It logs the reference at an address, if the collector is marking.
func (l *lowerer) logHelper() wasm.Func {
	return l.helper(helperKey{name: "log"}, []wasm.Type{i32, i32}, []wasm.Type{i32}, func(c *wasm.Code) {
		const addr = 1
		next, zero := c.Local(i32), c.Local(i32)
		c.Get(zero).Mem(wasm.I32Load, abi.AddrLogNext).Tee(next).Op(wasm.I32Eqz).If()
		c.Get(fuel).Op(wasm.Return).End()
		c.Get(next, addr).Mem(wasm.I32Load, 0).Mem(wasm.I32Store, 0)
		c.Get(zero, next).I32(4).Op(wasm.I32Add).Mem(wasm.I32Store, abi.AddrLogNext)
		c.Get(fuel).I32(logCost).Op(wasm.I32Sub).Set(fuel)
		c.Get(next).I32(abi.AddrLogEnd - 4).Op(wasm.I32LtU).If()
		c.Get(fuel).Op(wasm.Return).End()
		c.Rare().Get(fuel, zero, zero, zero).Call(wasm.Func(abi.ImportBarrier))
	})
}

// bulkBarrierHelper has the type of ImportBarrier, and calls it if the collector is marking.
func (l *lowerer) bulkBarrierHelper() wasm.Func {
	imp := abi.Imports[abi.ImportBarrier]
	return l.helper(helperKey{name: "barrier"}, imp.Params, imp.Results, func(c *wasm.Code) {
		const addr, bytes, shape = 1, 2, 3
		c.I32(0).Mem(wasm.I32Load, abi.AddrLogNext).Op(wasm.I32Eqz).Get(bytes).Op(wasm.I32Eqz, wasm.I32Or).If()
		c.Get(fuel).Op(wasm.Return).End()
		c.Get(fuel, addr, bytes, shape).Call(wasm.Func(abi.ImportBarrier))
	})
}
