package lower

import (
	"math/bits"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/wasm"
)

// maxUnrolled is the most bytes that are copied or cleared without a call.
const maxUnrolled = 96

var memoryOps = map[ir.Op]func(*function){
	ir.OpCompose:   (*function).compose,
	ir.OpField:     (*function).field,
	ir.OpIndex:     (*function).indexOp,
	ir.OpNew:       (*function).newOp,
	ir.OpGlobal:    func(f *function) { f.def(constant(i32, uint64(f.static.globals[f.in.Aux]))) },
	ir.OpLoad:      (*function).loadOp,
	ir.OpStore:     (*function).storeOp,
	ir.OpFieldAddr: (*function).fieldAddr,
	ir.OpIndexAddr: (*function).indexAddr,
	ir.OpAside:     (*function).aside,
	ir.OpIsNil: func(f *function) {
		f.push(f.arg(0)[0]).Op(wasm.I32Eqz)
		f.defTop()
	},
	ir.OpAddr: func(f *function) {
		for i, lf := range f.form(f.argType(0)).leaves {
			if lf.traced {
				f.def(f.arg(0)[i])
			}
		}
	},
	ir.OpAddrInt: func(f *function) {
		f.push(f.arg(0)[0]).Op(wasm.I64ExtendI32U)
		f.defTop()
	},
}

// pushBase pushes an address less its offset, and returns the offset.
func (f *function) pushBase(p operand) uint32 {
	switch {
	case p.isConst && f.plan == nil: // in a helper
		f.c.I32(0)
	case p.isConst:
		f.probe(f.origin, f.out.StaticSize)
		f.c.Get(f.origin)
	case p.local == f.frame && f.plan != nil:
		f.probe(f.frame, f.plan.size)
		fallthrough
	default:
		f.c.Get(p.local)
	}
	return uint32(p.bits)
}

func (f *function) loadLeaf(p operand, op wasm.Op) *wasm.Code { return f.c.Mem(op, f.pushBase(p)) }

func (f *function) storeLeaf(p operand, op wasm.Op, x operand) {
	offset := f.pushBase(p)
	f.push(x).Mem(op, offset)
}

// load reads a small value. It goes downward, as store does, so that wazero's
// first bounds check covers the rest.
func (f *function) load(p operand, t ir.TypeID) value {
	f.reach(p)
	leaves := f.form(t).leaves
	v := f.newValue(len(leaves))[:len(leaves)]
	for i := len(leaves) - 1; i >= 0; i-- {
		f.loadLeaf(p.plus(leaves[i].offset), leaves[i].load)
		v[i] = f.pop(leaves[i].typ).atMost(leaves[i].greatest())
	}
	return v
}

func (f *function) store(p operand, t ir.TypeID, v value) {
	switch form := f.form(t); {
	case form.big && v == nil:
		f.clearMemory(p, f.size(t))
	case form.big:
		f.copyMemory(p, v[0], f.size(t))
	default:
		for i := len(v) - 1; i >= 0; i-- {
			f.storeLeaf(p.plus(form.leaves[i].offset), form.leaves[i].store, f.stored(v[i]))
		}
	}
}

// A word is a piece of memory that moves through an i64.
type word struct {
	offset, size uint32
	load, store  wasm.Op
}

// words covers size bytes, from the top down, with pieces that may overlap.
func words(size uint32) []word {
	w := word{0, 1, wasm.I64Load8U, wasm.I64Store8}
	switch {
	case size >= 8:
		w = word{0, 8, wasm.I64Load, wasm.I64Store}
	case size >= 4:
		w = word{0, 4, wasm.I64Load32U, wasm.I64Store32}
	case size >= 2:
		w = word{0, 2, wasm.I64Load16U, wasm.I64Store16}
	}
	var all []word
	for end := size; end > 0; end = w.offset {
		w.offset = max(end, w.size) - w.size
		all = append(all, w)
	}
	return all
}

// copyMemory copies between places that may overlap.
func (f *function) copyMemory(dst, src operand, size uint32) {
	f.reach(src)
	if size > maxUnrolled {
		f.c.Get(fuel)
		f.push(dst, src).I32(size).Call(f.copyHelper()).Set(fuel)
		return
	}
	pieces := words(size)
	held := make([]operand, len(pieces))
	for i, w := range pieces {
		f.loadLeaf(src.plus(w.offset), w.load)
		held[i] = f.pop(i64)
	}
	for i, w := range pieces {
		f.storeLeaf(dst.plus(w.offset), w.store, held[i])
	}
}

func (f *function) clearMemory(dst operand, size uint32) {
	if size > 2*maxUnrolled {
		f.c.Get(fuel)
		f.push(dst).I32(size).Call(f.clearHelper()).Set(fuel)
		return
	}
	for _, w := range words(size) {
		f.storeLeaf(dst.plus(w.offset), w.store, constant(i64, 0))
	}
}

// allocate returns a new object of a constant size.
func (f *function) allocate(size uint32, shape abi.Shape) operand {
	if size == 0 {
		return constant(i32, abi.AddrEmpty)
	}
	c, p, next := f.c, f.temp(i32), f.temp(i32)
	total := uint32(roundUp(uint64(size), abi.HeaderSize)) + abi.HeaderSize
	f.loadLeaf(constant(i32, abi.AddrHeapNext), wasm.I32Load).Tee(p.local).I32(total).Op(wasm.I32Add).Tee(next.local)
	f.loadLeaf(constant(i32, abi.AddrHeapEnd), wasm.I32Load).Op(wasm.I32LeU).If()
	f.storeLeaf(constant(i32, abi.AddrHeapNext), wasm.I32Store, next)
	c.Get(p.local).I64(uint64(shape)<<32|uint64(size+abi.HeaderSize)).Mem(wasm.I64Store, 0)
	if cost := size / abi.BytesPerFuel; cost > 0 {
		c.Get(fuel).I32(cost).Op(wasm.I32Sub).Set(fuel)
	}
	c.Op(wasm.Else).Rare()
	before := f.mark()
	f.markSite()
	f.forget(before)
	c.Get(fuel, stack).I64(uint64(size)).I32(uint32(shape)).Call(wasm.Func(abi.ImportAlloc))
	c.I32(abi.HeaderSize).Op(wasm.I32Sub).Set(fuel, p.local).End()
	return p.plus(abi.HeaderSize)
}

func (f *function) newOp() {
	if t := f.elem(f.defType()); f.isLocalObject(f.id, f.plan, f.in.Defs[0]) {
		f.declare(t)
	} else {
		f.def(f.allocate(f.size(t), abi.Shape(t)))
	}
}

// inLocals reports whether the first operand points to an allocation that lives in locals.
func (f *function) inLocals() bool {
	base := f.plan.regs[f.in.Args[0]].base
	return f.isLocalObject(f.id, f.plan, base) && f.plan.regs[base].home != homeValue
}

func (f *function) loadOp() {
	if f.inLocals() {
		f.read(f.arg(0))
		return
	}
	f.checkNil(f.arg(0)[0])
	f.defineFrom(f.in.Defs[0], f.arg(0)[0])
}

func (f *function) storeOp() {
	if f.inLocals() {
		f.write(f.plan.regs[f.in.Args[0]].base, f.argType(1), f.arg(0), f.arg(1))
		return
	}
	f.checkNil(f.arg(0)[0])
	if !f.isWritable(0) {
		f.checkWritable(f.arg(0)[0])
	}
	f.beforeStore(f.argType(1))
	f.store(f.arg(0)[0], f.argType(1), f.arg(1))
}

// aside needs no barrier: the first place is empty when a collection begins.
func (f *function) aside() {
	t, x, at := f.argType(0), f.arg(0), constant(i32, abi.AddrAside)
	f.push(x[0]).If()
	before := f.mark()
	f.store(at, t, x)
	f.forget(before)
	f.c.End()
	f.defineFrom(f.in.Defs[0], at)
	f.defineFrom(f.in.Defs[1], at.plus(f.size(t)))
}

func (f *function) fieldAddr() {
	t := f.elem(f.argType(0))
	if f.inLocals() {
		first := f.form(t).first
		f.def(f.arg(0)[first[f.in.Aux]:first[f.in.Aux+1]]...)
		return
	}
	p := f.arg(0)[0]
	f.checkNil(p)
	if !p.isConst && p.local != f.frame {
		f.probe(p.local, p.bits+uint64(f.size(t)))
	}
	f.def(p.plus(f.layout.Of(t).Offsets[f.in.Aux]))
}

func (f *function) field() {
	t := f.argType(0)
	if form := f.form(t); !form.big {
		f.def(f.arg(0)[form.first[f.in.Aux]:form.first[f.in.Aux+1]]...)
		return
	}
	f.defineFrom(f.in.Defs[0], f.arg(0)[0].plus(f.layout.Of(t).Offsets[f.in.Aux]))
}

func (f *function) compose() {
	var v value
	if f.defForm().big {
		v = value{f.home(f.in.Defs[0])}
		f.storeTuple(v[0], f.layout.Of(f.defType()).Offsets, f.in.Args)
	} else {
		for n := range f.in.Args {
			v = append(v, f.arg(n)...)
		}
	}
	f.def(v...)
}

func (f *function) storeTuple(p operand, offsets []uint32, regs []ir.Reg) {
	for i := len(regs) - 1; i >= 0; i-- {
		f.store(p.plus(offsets[i]), f.fn.Regs[regs[i]], f.vals[regs[i]])
	}
}

// elements returns the address, length and capacity of the first operand: a
// string, a slice or a pointer to an array, which it checks.
func (f *function) elements() (p, length, capacity operand) {
	v := f.arg(0)
	if f.argKind(0) != ir.Pointer {
		return v[0], v[1], v[len(v)-1]
	}
	f.checkNil(v[0])
	n := constant(i64, f.k.Under(f.elem(f.argType(0))).Len)
	return v[0].plus(0), n, n
}

// pushBytes pushes the size of n elements as an i32. They must exist.
func (f *function) pushBytes(n operand, size uint32) *wasm.Code {
	if n.isConst || size == 0 {
		return f.c.I32(uint32(n.bits) * size)
	}
	f.push(n).Op(wasm.I32WrapI64)
	switch {
	case size == 1:
		return f.c
	case size&(size-1) == 0:
		return f.c.I32(uint32(bits.TrailingZeros32(size))).Op(wasm.I32Shl)
	}
	return f.c.I32(size).Op(wasm.I32Mul)
}

// advance returns the address of element i of those at p. The result is nil if p is and i is 0.
func (f *function) advance(p, i operand, size uint32) operand {
	if size == 0 || i.isConst && i.bits == 0 {
		return p
	}
	if i.isConst {
		return p.plus(uint32(min(i.bits, layout.MaxSize)) * size)
	}
	f.pushBytes(i, size)
	if !p.isConst {
		f.c.Get(p.local).Op(wasm.I32Add)
	}
	sum := f.pop(i32)
	sum.bits, sum.nonNil = p.bits, p.nonNil
	return sum
}

func (f *function) element(p, length operand, size uint32) operand {
	i := f.wide(1)
	f.checkBound(abi.FaultIndex, i, length, false)
	return f.advance(p, i, size).plus(0)
}

func (f *function) indexAddr() {
	p, length, _ := f.elements()
	f.def(f.element(p, length, f.size(f.elem(f.defType()))))
}

func (f *function) indexOp() {
	v, t := f.arg(0), f.argType(0)
	if f.argKind(0) == ir.String {
		f.defineFrom(f.in.Defs[0], f.element(v[0], v[1], 1))
		return
	}
	length := constant(i64, f.k.Under(t).Len)
	if f.form(t).big {
		f.defineFrom(f.in.Defs[0], f.element(v[0], length, f.size(f.defType())))
		return
	}
	f.checkBound(abi.FaultIndex, f.wide(1), length, false)
	if length.bits == 0 {
		v = f.zero(f.defType()) // never reached
	}
	f.def(v...)
}
