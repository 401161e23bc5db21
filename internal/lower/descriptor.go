package lower

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/wasm"
)

// The words of a type's descriptor.
const (
	descUnderlying = 0  // its id
	descElem       = 4  // a handle
	descCount      = 8  // of a struct's fields or an array's elements
	descStride     = 12 // the size of an element
	descFields     = 12 // for a struct, the address of an offset and a handle for each field
	descSize       = 16
	descHandle     = 20
	descriptorSize = 24
	fieldShift     = 3
)

// placeDescriptors writes a descriptor for each type, if any code reads them. That of ir.NoType is all zero.
func (l *lowerer) placeDescriptors() {
	if !l.k.Uses(ir.OpRefCast, ir.OpRefField, ir.OpRefIndex, ir.OpRefElem,
		ir.OpRefNew, ir.OpRefZero, ir.OpRefAssign, ir.OpRefMake, ir.OpRefSlice, ir.OpRefCopy) {
		return
	}
	l.static.descriptors = l.reserve(uint32(len(l.k.Types)) * descriptorSize)
	at := func(id ir.TypeID) uint32 { return l.static.descriptors + uint32(id)*descriptorSize }
	for i := range l.k.Types {
		id, t := ir.TypeID(i), &l.k.Types[i]
		if t.Named() || id == ir.NoType {
			continue
		}
		l.poke(at(id)+descUnderlying, 4, uint64(id))
		l.poke(at(id)+descSize, 4, uint64(l.size(id)))
		l.poke(at(id)+descElem, 4, uint64(abi.Handle(l.k, t.Elem)))
		if t.Kind != ir.Struct {
			l.poke(at(id)+descCount, 4, min(t.Len, layout.MaxSize))
			l.poke(at(id)+descStride, 4, uint64(l.size(t.Elem)))
			continue
		}
		fields := l.reserve(uint32(len(t.Fields)) << fieldShift)
		l.poke(at(id)+descCount, 4, uint64(len(t.Fields)))
		l.poke(at(id)+descFields, 4, uint64(fields))
		for n, field := range t.Fields {
			l.poke(fields+uint32(n)<<fieldShift, 8, uint64(abi.Handle(l.k, field.Type))<<32|uint64(l.layout.Of(id).Offsets[n]))
		}
	}
	for i := range l.k.Types {
		if t := &l.k.Types[i]; t.Named() {
			dst := l.staticBytes(at(ir.TypeID(i)), descriptorSize)
			copy(dst, l.out.Static[at(t.Underlying):])
		}
		l.poke(at(ir.TypeID(i))+descHandle, 4, uint64(abi.Handle(l.k, ir.TypeID(i))))
	}
}

// descriptor returns the address of the descriptor for a handle.
func (f *function) descriptor(handle operand) operand {
	f.push(handle).I32(abi.KindBits).Op(wasm.I32ShrU).I32(descriptorSize).Op(wasm.I32Mul)
	return f.pop(i32).plus(f.static.descriptors)
}
