package lower

import (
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
}

// The words of a type's descriptor.
const (
	descUnderlying = 0  // its id
	descElem       = 4  // a handle
	descCount      = 8  // of a struct's fields or an array's elements
	descStride     = 12 // the size of an element
	descFields     = 12 // for a struct, the address of an offset and a handle for each field
	descShift      = 4
	fieldShift     = 3
)

// placeDescriptors writes a descriptor for each type, if any code reads them.
func (l *lowerer) placeDescriptors() {
	if !l.k.Uses(ir.OpRefCast, ir.OpRefField, ir.OpRefIndex, ir.OpRefElem) {
		return
	}
	l.static.descriptors = l.reserve(uint32(len(l.k.Types)) << descShift)
	at := func(id ir.TypeID) uint32 { return l.static.descriptors + uint32(id)<<descShift }
	for i := range l.k.Types {
		id, t := ir.TypeID(i), &l.k.Types[i]
		if t.Named() {
			continue
		}
		l.poke(at(id)+descUnderlying, 4, uint64(id))
		l.poke(at(id)+descElem, 4, uint64(Handle(l.k, t.Elem)))
		if t.Kind != ir.Struct {
			l.poke(at(id)+descCount, 4, min(t.Len, layout.MaxSize))
			l.poke(at(id)+descStride, 4, uint64(l.size(t.Elem)))
			continue
		}
		fields := l.reserve(uint32(len(t.Fields)) << fieldShift)
		l.poke(at(id)+descCount, 4, uint64(len(t.Fields)))
		l.poke(at(id)+descFields, 4, uint64(fields))
		for n, field := range t.Fields {
			l.poke(fields+uint32(n)<<fieldShift, 8, uint64(Handle(l.k, field.Type))<<32|uint64(l.layout.Of(id).Offsets[n]))
		}
	}
	for i := range l.k.Types {
		if t := &l.k.Types[i]; t.Named() {
			dst := l.staticBytes(at(ir.TypeID(i)), 1<<descShift)
			copy(dst, l.out.Static[at(t.Underlying):])
		}
	}
}

// descriptor returns the address of the descriptor for a handle.
func (f *function) descriptor(handle operand) operand {
	f.push(handle).I32(KindBits).Op(wasm.I32ShrU).I32(descShift).Op(wasm.I32Shl)
	return f.pop(i32).plus(f.static.descriptors)
}

// ifKind opens an if that runs when a handle has one of some kinds.
func (f *function) ifKind(handle operand, kinds ...ir.Kind) {
	var set uint32
	for _, k := range kinds {
		set |= 1 << k
	}
	f.c.I32(set)
	f.push(handle).Op(wasm.I32ShrU).I32(1).Op(wasm.I32And).If() // a shift uses only the low KindBits
}

var referenceKinds = []ir.Kind{ir.Pointer, ir.Map, ir.Chan, ir.Signature, ir.Opaque}

func (f *function) refOf() {
	x, addr := f.arg(0), f.temp(i32)
	f.push(x[1]).Set(addr.local)
	f.ifKind(x[0], referenceKinds...)
	cell := f.allocate(4, Shape(ir.TOpaque))
	f.storeLeaf(cell, wasm.I32Store, x[1])
	f.push(cell).Set(addr.local).End()
	f.def(x[0], addr)
}

func (f *function) refCast() {
	r := f.arg(0)
	d := f.descriptor(r[0])
	f.push(r[1]).I32(0)
	f.loadLeaf(d.plus(descUnderlying), wasm.I32Load).I32(uint32(f.k.Underlying(f.elem(f.defType())))).Op(wasm.I32Eq, wasm.Select)
	f.defTop()
}

func (f *function) refField() {
	r, i, v := f.arg(0), f.arg(1)[0], f.zeroTemps(ir.TRef)
	f.ifKind(r[0], ir.Struct)
	d := f.descriptor(r[0])
	f.push(i)
	f.loadLeaf(d.plus(descCount), wasm.I64Load32U).Op(wasm.I64LtU).If()
	f.loadLeaf(d.plus(descFields), wasm.I32Load)
	f.pushBytes(i, 1<<fieldShift).Op(wasm.I32Add)
	field := f.pop(i32)
	f.loadLeaf(field.plus(4), wasm.I32Load).Set(v[0].local)
	f.push(r[1])
	f.loadLeaf(field, wasm.I32Load).Op(wasm.I32Add).Set(v[1].local).End().End()
	f.def(v...)
}

func (f *function) refIndex() {
	r, i, v := f.arg(0), f.arg(1)[0], f.zeroTemps(ir.TRef)
	f.ifKind(r[0], ir.Array, ir.Slice)
	d, p, n := f.descriptor(r[0]), f.c.Local(i32), f.c.Local(i64)
	f.push(r[1]).Set(p)
	f.loadLeaf(d.plus(descCount), wasm.I64Load32U).Set(n)
	f.ifKind(r[0], ir.Slice)
	f.loadLeaf(r[1].plus(layout.LenOffset), wasm.I64Load32U).Set(n)
	f.loadLeaf(r[1], wasm.I32Load).Set(p).End()
	f.push(i).Get(n).Op(wasm.I64LtU).If()
	f.loadLeaf(d.plus(descStride), wasm.I32Load)
	f.pushAs(i32, i).Op(wasm.I32Mul).Get(p).Op(wasm.I32Add).Set(v[1].local)
	f.loadLeaf(d.plus(descElem), wasm.I32Load).Set(v[0].local).End().End()
	f.def(v...)
}

func (f *function) refElem() {
	r, v := f.arg(0), f.zeroTemps(ir.TRef)
	f.ifKind(r[0], ir.Pointer)
	f.loadLeaf(r[1], wasm.I32Load).Tee(v[1].local).If()
	f.loadLeaf(f.descriptor(r[0]).plus(descElem), wasm.I32Load).Set(v[0].local).End().End()
	f.def(v...)
}

func (f *function) refHeader() {
	r, p, length, capacity := f.arg(0), f.zeroTemps(ir.TOpaque), f.zeroTemps(ir.TInt), f.zeroTemps(ir.TInt)
	f.ifKind(r[0], append(referenceKinds, ir.Slice)...)
	f.loadLeaf(r[1], wasm.I32Load).Set(p[0].local)
	f.ifKind(r[0], ir.Slice)
	f.loadLeaf(r[1].plus(layout.CapOffset), wasm.I64Load32U).Set(capacity[0].local)
	f.loadLeaf(r[1].plus(layout.LenOffset), wasm.I64Load32U).Set(length[0].local).End().End()
	for i, v := range []value{p, length, capacity} {
		f.bind(f.in.Defs[i], v)
	}
}
