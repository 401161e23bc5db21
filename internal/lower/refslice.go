package lower

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/wasm"
)

// A sequence is the elements of the slice or array that a ref refers to. For
// any other target, all its parts are zero.
type sequence struct {
	elem, stride        operand // the handle and the size of an element
	p, length, capacity operand
}

func (f *function) sequence(r value) sequence {
	s := sequence{f.temp(i32), f.temp(i32), f.temp(i32), f.temp(i64), f.temp(i64)}
	f.assign(value{s.elem, s.stride, s.p, s.length, s.capacity},
		value{constant(i32, 0), constant(i32, 0), constant(i32, 0), constant(i64, 0), constant(i64, 0)})
	f.pushIsKind(r[0], ir.Array, ir.Slice).If()
	d := f.descriptor(r[0])
	f.loadLeaf(d.plus(abi.DescStride), wasm.I32Load).Set(s.stride.local)
	f.loadLeaf(d.plus(abi.DescElem), wasm.I32Load).Set(s.elem.local)
	f.pushIsKind(r[0], ir.Slice).If()
	f.loadLeaf(r[1].plus(layout.CapOffset), wasm.I64Load32U).Set(s.capacity.local)
	f.loadLeaf(r[1].plus(layout.LenOffset), wasm.I64Load32U).Set(s.length.local)
	f.loadLeaf(r[1], wasm.I32Load).Set(s.p.local).Op(wasm.Else)
	f.loadLeaf(d.plus(abi.DescCount), wasm.I64Load32U).Tee(s.length.local).Set(s.capacity.local)
	f.push(r[1]).Set(s.p.local).End().End()
	return s
}

// pushOffset pushes the size of n elements, which must exist.
func (f *function) pushOffset(s sequence, n operand) *wasm.Code {
	f.pushAs(i32, n)
	return f.push(s.stride).Op(wasm.I32Mul)
}

func (f *function) storeSlice(at, p, length, capacity operand) {
	f.beforeRefs(at)
	f.storeLeaf(at.plus(layout.CapOffset), wasm.I64Store32, capacity)
	f.storeLeaf(at.plus(layout.LenOffset), wasm.I64Store32, length)
	f.storeLeaf(at, wasm.I32Store, p)
}

func (f *function) refIndex() {
	s, i, v := f.sequence(f.arg(0)), f.arg(1)[0], f.zeroTemps(ir.TRef)
	f.push(i, s.length).Op(wasm.I64LtU).If()
	f.push(s.elem, s.p)
	f.pushOffset(s, i).Op(wasm.I32Add).Set(v[0].local, v[1].local).End()
	f.def(v...)
}

func (f *function) refMake() {
	dst, length, capacity := f.arg(0), f.arg(1)[0], f.arg(2)[0]
	s := f.sequence(dst)
	f.pushIsKind(dst[0], ir.Slice)
	f.push(length, capacity).Op(wasm.I64LeU, wasm.I32And)
	f.push(capacity).I64(layout.MaxSize).Op(wasm.I64LeU, wasm.I32And)
	ok := f.pop(i32)
	f.push(capacity, s.stride).Op(wasm.I64ExtendI32U, wasm.I64Mul).I64(0)
	f.push(ok).Op(wasm.Select)
	p := f.allocateBytes(f.pop(i64), f.shapeOf(s.elem))
	f.push(ok).If()
	f.storeSlice(dst[1], p, length, capacity)
	f.c.End()
	f.def(ok)
}

func (f *function) refSlice() {
	dst, src := f.arg(0), f.sequence(f.arg(1))
	low, high, limit := f.arg(2)[0], f.arg(3)[0], f.arg(4)[0]
	elem := f.load(f.descriptor(dst[0]).plus(abi.DescElem), ir.TUint32)[0]
	to, from := f.descriptor(elem), f.descriptor(src.elem)
	f.loadLeaf(to.plus(abi.DescUnderlying), wasm.I32Load)
	f.loadLeaf(from.plus(abi.DescUnderlying), wasm.I32Load).Op(wasm.I32Eq)
	f.pushIsKind(dst[0], ir.Slice).Op(wasm.I32And)
	for _, pair := range []value{{low, high}, {high, limit}, {limit, src.capacity}} {
		f.push(pair...).Op(wasm.I64LeU, wasm.I32And)
	}
	ok := f.pop(i32)
	f.push(ok).If()
	f.push(src.p)
	f.pushOffset(src, low).Op(wasm.I32Add)
	f.storeSlice(dst[1], f.pop(i32), f.minus(high, low), f.minus(limit, low))
	f.c.End()
	f.def(ok)
}

func (f *function) refCopy() {
	dst, src := f.sequence(f.arg(0)), f.sequence(f.arg(1))
	f.push(f.lesser(dst.length, src.length)).I64(0)
	f.push(dst.elem, src.elem).Op(wasm.I32Eq, wasm.Select)
	n := f.pop(i64)
	f.checkWritable(dst.p, n, dst.stride)
	f.pushOffset(dst, n)
	bytes := f.pop(i32)
	f.beforeBulk(dst.p, bytes, f.shapeOf(dst.elem))
	f.c.Get(fuel)
	f.push(dst.p, src.p, bytes).Call(f.copyHelper()).Set(fuel)
	f.def(n)
}
