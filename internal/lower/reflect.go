package lower

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/wasm"
)

// These are the reflective operations that are too frequent to leave to the engine.
// A ref that is not zero always holds the address of a value of its type.
var reflectOps = map[ir.Op]func(*function){
	ir.OpRefOf:     (*function).refOf,
	ir.OpRefType:   func(f *function) { f.def(f.arg(0)[0]) },
	ir.OpRefAddr:   func(f *function) { f.def(f.arg(0)[1]) },
	ir.OpRefCast:   (*function).refCast,
	ir.OpRefField:  (*function).refField,
	ir.OpRefIndex:  (*function).refIndex,
	ir.OpRefElem:   (*function).refElem,
	ir.OpRefHeader: (*function).refHeader,
	ir.OpRefNew:    (*function).refNew,
	ir.OpRefZero:   (*function).refZero,
	ir.OpRefAssign: (*function).refAssign,
	ir.OpRefBox:    (*function).refBox,
	ir.OpRefPoint:  (*function).refPoint,
	ir.OpRefMake:   (*function).refMake,
	ir.OpRefSlice:  (*function).refSlice,
	ir.OpRefCopy:   (*function).refCopy,
}

// pushIsKind pushes whether a handle has one of some kinds.
func (f *function) pushIsKind(handle operand, kinds ...ir.Kind) *wasm.Code {
	var set uint32
	for _, k := range kinds {
		set |= 1 << k
	}
	f.c.I32(set)
	return f.push(handle).Op(wasm.I32ShrU).I32(1).Op(wasm.I32And) // a shift uses only the low KindBits
}

var referenceKinds = []ir.Kind{ir.Pointer, ir.Map, ir.Chan, ir.Signature, ir.Opaque}

func (f *function) refOf() {
	x, addr := f.arg(0), f.temp(i32)
	f.push(x[1]).Set(addr.local)
	f.pushIsKind(x[0], referenceKinds...).If()
	cell := f.allocate(4, abi.Shape(ir.TOpaque))
	if f.aliasing.locates { // or the cell could be given any other pointer, as an opaque
		header := cell
		header.bits -= abi.HeaderSize
		f.storeLeaf(header.plus(4), wasm.I32Store, f.shapeOf(x[0]))
	}
	f.storeLeaf(cell, wasm.I32Store, x[1])
	f.push(cell).Set(addr.local).End()
	f.def(x[0], addr)
}

func (f *function) refCast() {
	r := f.arg(0)
	d := f.descriptor(r[0])
	f.push(r[1]).I32(0)
	f.loadLeaf(d.plus(abi.DescUnderlying), wasm.I32Load).I32(uint32(f.k.Underlying(f.elem(f.defType())))).Op(wasm.I32Eq, wasm.Select)
	f.defTop()
}

func (f *function) refField() {
	r, i, v := f.arg(0), f.arg(1)[0], f.zeroTemps(ir.TRef)
	f.pushIsKind(r[0], ir.Struct).If()
	d := f.descriptor(r[0])
	f.push(i)
	f.loadLeaf(d.plus(abi.DescCount), wasm.I64Load32U).Op(wasm.I64LtU).If()
	f.loadLeaf(d.plus(abi.DescFields), wasm.I32Load)
	f.pushBytes(i, 1<<abi.FieldShift).Op(wasm.I32Add)
	field := f.pop(i32)
	f.loadLeaf(field.plus(4), wasm.I32Load).Set(v[0].local)
	f.push(r[1])
	f.loadLeaf(field, wasm.I32Load).Op(wasm.I32Add).Set(v[1].local).End().End()
	f.def(v...)
}

func (f *function) refElem() {
	r, v := f.arg(0), f.zeroTemps(ir.TRef)
	f.pushIsKind(r[0], ir.Pointer).If()
	f.loadLeaf(r[1], wasm.I32Load).Tee(v[1].local).If()
	f.loadLeaf(f.descriptor(r[0]).plus(abi.DescElem), wasm.I32Load).Set(v[0].local).End().End()
	f.def(v...)
}

func (f *function) refHeader() {
	r, p, length, capacity := f.arg(0), f.zeroTemps(ir.TOpaque), f.zeroTemps(ir.TInt), f.zeroTemps(ir.TInt)
	f.pushIsKind(r[0], append(referenceKinds, ir.Slice)...).If()
	f.loadLeaf(r[1], wasm.I32Load).Set(p[0].local)
	f.pushIsKind(r[0], ir.Slice).If()
	f.loadLeaf(r[1].plus(layout.CapOffset), wasm.I64Load32U).Set(capacity[0].local)
	f.loadLeaf(r[1].plus(layout.LenOffset), wasm.I64Load32U).Set(length[0].local).End().End()
	for i, v := range []value{p, length, capacity} {
		f.bind(f.in.Defs[i], v)
	}
}

// refNew takes any number as a handle, so it uses only the id, and only one in range.
func (f *function) refNew() {
	given := f.arg(0)[0]
	f.push(given).I32(0)
	f.pushIsHandle(given).Op(wasm.Select)
	d := f.descriptor(f.pop(i32))
	handle := f.load(d.plus(abi.DescHandle), ir.TUint32)[0]
	f.loadLeaf(d.plus(abi.DescSize), wasm.I64Load32U)
	size := f.pop(i64)
	f.push(f.allocateBytes(size, f.shapeOf(handle))).I32(0)
	f.push(handle).Op(wasm.Select)
	p := f.pop(i32)
	f.noteNew(handle, p, size)
	f.def(handle, p)
}

func (f *function) shapeOf(handle operand) operand {
	f.push(handle).I32(abi.KindBits).Op(wasm.I32ShrU)
	return f.pop(i32)
}

func (f *function) refZero() {
	r := f.arg(0)
	d := f.descriptor(r[0])
	f.checkRefWritable(r, d)
	f.beforeTarget(r, d.plus(abi.DescSize))
	f.c.Get(fuel)
	f.push(r[1])
	f.loadLeaf(d.plus(abi.DescSize), wasm.I32Load).Call(f.clearHelper()).Set(fuel)
}

// refAssign leaves the engine only the types whose underlying types differ.
func (f *function) refAssign() {
	dst, src, ok := f.arg(0), f.arg(1), f.temp(i32)
	to, from := f.descriptor(dst[0]), f.descriptor(src[0])
	f.checkRefWritable(dst, to)
	f.flush()
	f.loadLeaf(to.plus(abi.DescUnderlying), wasm.I32Load)
	f.loadLeaf(from.plus(abi.DescUnderlying), wasm.I32Load).Op(wasm.I32Eq).If()
	before := f.mark()
	f.beforeTarget(dst, to.plus(abi.DescSize))
	f.forget(before)
	f.c.Get(fuel)
	f.push(dst[1], src[1])
	f.loadLeaf(to.plus(abi.DescSize), wasm.I32Load).Call(f.copyHelper()).Set(fuel)
	f.push(dst[0]).I32(0).Op(wasm.I32Ne).Set(ok.local).Op(wasm.Else)
	f.hostOp()
	f.forget(before)
	f.push(f.vals[f.in.Defs[0]]...).Set(ok.local).End()
	f.def(ok)
}

// refBox needs the engine only in a kernel that has no descriptors.
func (f *function) refBox() {
	if f.static.descriptors == 0 {
		f.hostOp()
		return
	}
	r, v := f.arg(0), f.zeroTemps(f.defType())
	f.spend(reachCost)
	f.flush()
	f.pushIsKind(r[0], ir.Interface).If()
	f.loadLeaf(r[1].plus(layout.DataOffset), wasm.I32Load).Set(v[1].local)
	f.loadLeaf(r[1], wasm.I32Load).Set(v[0].local).Op(wasm.Else)
	f.push(r[0]).Set(v[0].local)
	f.pushIsKind(r[0], referenceKinds...).If()
	f.loadLeaf(r[1], wasm.I32Load).Set(v[1].local).Op(wasm.Else)
	f.push(r[0]).If()
	before := f.mark()
	f.loadLeaf(f.descriptor(r[0]).plus(abi.DescSize), wasm.I64Load32U)
	size := f.pop(i64)
	f.push(f.allocateBytes(size, f.shapeOf(r[0]))).Set(v[1].local).Get(fuel)
	f.push(v[1], r[1], size).Op(wasm.I32WrapI64).Call(f.copyHelper()).Set(fuel)
	f.forget(before)
	f.c.End().End().End()
	f.def(v...)
}

// refPoint leaves the engine all but a pointer to the target's own type.
func (f *function) refPoint() {
	if f.static.descriptors == 0 {
		f.hostOp()
		return
	}
	dst, target := f.arg(0), f.arg(1)
	f.push(f.elemHandle(dst), target[0]).Op(wasm.I32Eq)
	f.pushIsKind(dst[0], ir.Pointer).Op(wasm.I32And)
	f.hostOpUnless(f.pop(i32), func() []value { return f.point(dst, target[1]) })
}

// elemHandle returns the handle of what a ref's target points to, if that is a pointer.
func (f *function) elemHandle(r value) operand {
	return f.load(f.descriptor(r[0]).plus(abi.DescElem), ir.TUint32)[0]
}

// point stores p in the target of dst, and returns the result true.
func (f *function) point(dst value, p operand) []value {
	f.beforeRefs(dst[1])
	f.storeLeaf(dst[1], wasm.I32Store, p)
	return []value{{constant(i32, 1)}}
}
