package lower

import (
	"encoding/binary"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/wasm"
)

// maxMake is the size above which Go's make panics instead of running out of memory.
const maxMake = 1 << 48

var sliceOps = map[ir.Op]func(*function){
	ir.OpLen:       func(f *function) { f.def(f.arg(0)[1]) },
	ir.OpCap:       func(f *function) { f.def(f.arg(0)[2]) },
	ir.OpSlice:     (*function).sliceOp,
	ir.OpMakeSlice: (*function).makeSlice,
	ir.OpGrow:      (*function).grow,
	ir.OpCopy:      (*function).copyOp,
	ir.OpClear:     (*function).clearOp,
	ir.OpArrayPtr:  (*function).arrayPtr,
	ir.OpConcat:    (*function).concat,
	ir.OpToString:  (*function).concat,
	ir.OpView:      (*function).view,
	ir.OpPeek:      (*function).peek,
}

func (f *function) sliceOp() {
	p, length, capacity := f.elements()
	bounds := [3]operand{constant(i64, 0), length, capacity}
	for i, n := 0, 1; i < len(bounds); i++ {
		if f.in.Aux&(1<<i) != 0 {
			bounds[i] = f.wide(n)
			n++
		}
	}
	low, high, limit := bounds[0], bounds[1], bounds[2]
	tooHigh, tooFar := abi.FaultHighLen, abi.FaultMaxLen
	if f.argKind(0) == ir.Slice {
		tooHigh, tooFar = abi.FaultHighCap, abi.FaultMaxCap
	}
	if f.in.Aux&ir.HasMax != 0 {
		f.checkBound(tooFar, limit, capacity, true)
		f.checkBound(abi.FaultHigh3, high, limit, true)
		f.checkBound(abi.FaultLow3, low, high, true)
	} else {
		if f.in.Aux&ir.HasHigh != 0 {
			f.checkBound(tooHigh, high, capacity, true)
		}
		f.checkBound(abi.FaultLow, low, high, true)
	}
	if f.argKind(0) == ir.String {
		f.def(f.advance(p, low, 1), f.minus(high, low))
		return
	}
	room := f.minus(limit, low)
	if capacity.isConst && capacity.bits > layout.MaxSize { // an array of empty elements, longer than a slice can say
		f.checkBound(abi.FaultMakeCap, room, constant(i64, layout.MaxSize), true)
	}
	f.def(f.advance(p, low, f.size(f.elem(f.defType()))), f.minus(high, low), room)
}

func (f *function) minus(x, y operand) operand {
	x.unsigned = false
	switch {
	case y.isConst && y.bits == 0:
		return x
	case x.isConst && y.isConst:
		return constant(i64, x.bits-y.bits)
	}
	f.push(x, y).Op(wasm.I64Sub)
	return f.pop(i64)
}

// maxLen returns the greatest length that make and append accept for elements of a size.
func maxLen(size uint32) uint64 {
	if size == 0 {
		return layout.MaxSize
	}
	return maxMake / uint64(size)
}

func (f *function) makeSlice() {
	elem, length, capacity := f.elem(f.defType()), f.wide(0), f.wide(1)
	most := constant(i64, maxLen(f.size(elem)))
	f.checkBound(abi.FaultMakeLen, length, most, true)
	if capacity != length {
		f.checkBound(abi.FaultMakeCap, capacity, most, true)
		f.checkBound(abi.FaultMakeCap, length, capacity, true)
	}
	f.push(capacity).I64(uint64(f.size(elem))).Op(wasm.I64Mul)
	length.unsigned, capacity.unsigned = false, false
	f.def(f.allocateBytes(f.pop(i64), constant(i32, uint64(elem))), length, capacity)
}

// allocateBytes returns a new object whose size, an i64, is not a constant.
func (f *function) allocateBytes(size, shape operand) operand {
	f.markSite()
	f.c.Get(fuel, stack)
	f.push(size, shape).Call(f.allocHelper())
	p := f.pop(i32)
	f.c.Set(fuel)
	return p.plus(0)
}

func (f *function) grow() {
	s, more, elem := f.arg(0), f.arg(1)[0], f.elem(f.defType())
	most := constant(i64, maxLen(f.size(elem)))
	f.checkBound(abi.FaultGrow, more, most, true)
	c, v := f.c, f.temps(f.defType())
	f.assign(v, s)
	f.push(s[1], more).Op(wasm.I64Add).Tee(v[1].local)
	f.push(s[2]).Op(wasm.I64GtU).If()
	c.Rare()
	f.checkBound(abi.FaultGrow, v[1], most, true)
	before := f.mark()
	f.markSite()
	f.forget(before)
	c.Get(fuel, stack)
	f.push(s...)
	f.push(v[1]).I64(uint64(f.size(elem))).I32(uint32(elem)).Call(f.growHelper()).Set(fuel, v[0].local, v[2].local)
	f.afterGrowth()
	c.End()
	f.def(v...)
}

// lesser returns the lesser of two lengths.
func (f *function) lesser(x, y operand) operand {
	f.push(x, y, x, y).Op(wasm.I64LtU, wasm.Select)
	return f.pop(i64)
}

func (f *function) copyOp() {
	dst, src := f.arg(0), f.arg(1)
	n := f.lesser(dst[1], src[1])
	if !f.isWritable(0) {
		f.checkWritable(dst[0], n)
	}
	f.beforeElements(n)
	f.c.Get(fuel)
	f.push(dst[0], src[0])
	f.pushBytes(n, f.size(f.elem(f.argType(0)))).Call(f.copyHelper()).Set(fuel)
	f.def(n)
}

func (f *function) clearOp() {
	s := f.arg(0)
	if !f.isWritable(0) {
		f.checkWritable(s[0], s[1])
	}
	f.beforeElements(s[1])
	f.c.Get(fuel)
	f.push(s[0])
	f.pushBytes(s[1], f.size(f.elem(f.argType(0)))).Call(f.clearHelper()).Set(fuel)
}

func (f *function) arrayPtr() {
	s := f.arg(0)
	f.checkBound(abi.FaultArray, constant(i64, f.k.Under(f.elem(f.defType())).Len), s[1], true)
	f.def(s[0])
}

// concat copies strings, or one slice of bytes, to a new string.
func (f *function) concat() {
	f.push(f.arg(0)[1])
	for n := 1; n < len(f.in.Args); n++ {
		f.push(f.arg(n)[1]).Op(wasm.I64Add)
	}
	length := f.pop(i64)
	p := f.allocateBytes(length, constant(i32, uint64(ir.TUint8)))
	for n, at := 0, p; n < len(f.in.Args); n++ {
		s := f.arg(n)
		if s[1].isConst && s[1].bits <= maxUnrolled {
			f.copyMemory(at, s[0], uint32(s[1].bits))
		} else {
			f.c.Get(fuel)
			f.push(at, s[0])
			f.pushBytes(s[1], 1).Call(f.copyHelper()).Set(fuel)
		}
		at = f.advance(at, s[1], 1)
	}
	f.def(p, length)
}

func (f *function) peek() {
	s, i, size := f.arg(0), f.wide(1), f.size(f.defType())
	f.checkBound(abi.FaultIndex, i, s[1], false)
	f.push(i).I64(uint64(size - 1)).Op(wasm.I64Add)
	f.checkBound(abi.FaultIndex, f.pop(i64), s[1], false)
	f.defineFrom(f.in.Defs[0], f.advance(s[0], i, 1))
}

// constString returns the text of a short string that is a constant.
func (f *function) constString(s value) ([]byte, bool) {
	const short = 32
	if !s[0].isConst || !s[1].isConst || s[1].bits > short || s[0].bits+s[1].bits > uint64(len(f.out.Static)) {
		return nil, false
	}
	return f.out.Static[s[0].bits:][:s[1].bits], true
}

// pushStringsEqual pushes whether two strings are equal.
func (f *function) pushStringsEqual(x, y value) {
	if _, ok := f.constString(x); ok {
		x, y = y, x
	}
	c, equal := f.c, f.c.Local(i32)
	f.push(x[1], y[1]).Op(wasm.I64Eq)
	text, isConst := f.constString(y)
	if isConst && len(text) == 0 {
		return
	}
	c.Tee(equal).If()
	if isConst {
		for i, w := range words(uint32(len(text))) {
			var b [8]byte
			copy(b[:w.size], text[w.offset:])
			f.loadLeaf(x[0].plus(w.offset), w.load).I64(binary.LittleEndian.Uint64(b[:])).Op(wasm.I64Eq)
			if i > 0 {
				c.Op(wasm.I32And)
			}
		}
		c.Set(equal)
	} else {
		c.Get(fuel)
		f.push(x[0], y[0])
		f.pushBytes(x[1], 1).Call(f.compareHelper()).Op(wasm.I32Eqz).Set(fuel, equal)
	}
	c.End().Get(equal)
}

// pushStringsOrder pushes an i32 that is below, at or above zero as x is to y.
func (f *function) pushStringsOrder(x, y value) {
	n, order := f.lesser(x[1], y[1]), f.c.Local(i32)
	f.c.Get(fuel)
	f.push(x[0], y[0])
	f.pushBytes(n, 1).Call(f.compareHelper()).Set(fuel, order).Get(order)
	f.push(x[1], y[1]).Op(wasm.I64Sub, wasm.I32WrapI64).Get(order).Op(wasm.Select)
}
