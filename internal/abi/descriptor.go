package abi

import (
	"encoding/binary"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// The words of a type's descriptor, which is what reflective instructions know of
// it. Those of the kernel's types are static. The engine writes those of the types
// that it makes, and never reads one back.
const (
	DescUnderlying = 0  // the id of the unnamed type that says what a value holds
	DescElem       = 4  // a handle
	DescPromoter   = 4  // for a struct that was made, the handle of the type whose methods it has, or 0
	DescCount      = 8  // of a struct's fields or an array's elements
	DescStride     = 12 // the size of an element
	DescFields     = 12 // for a struct, the address of an offset and a handle for each field
	DescSize       = 16
	DescHandle     = 20
	DescriptorSize = 24
	// FieldShift is the logarithm of the size of a field's entry.
	FieldShift = 3
)

// The words at Module.MadeTypes.
const (
	// MadeBase is the address that the descriptor of type 0 would have, in the table of the made types.
	MadeBase = 0
	// MadeSpan is their number, shifted by KindBits.
	MadeSpan = 4
)

// Types is a table of types that can be described.
type Types interface {
	Type(ir.TypeID) *ir.Type
	Layout(ir.TypeID) *layout.Layout
	Handle(ir.TypeID) uint32
}

// Describe writes the descriptor of an unnamed type. For a struct it also fills fields, whose address is given.
func Describe(types Types, id ir.TypeID, descriptor, fields []byte, fieldsAddr Addr) {
	put, t, l := binary.LittleEndian.PutUint32, types.Type(id), types.Layout(id)
	put(descriptor[DescUnderlying:], uint32(id))
	put(descriptor[DescSize:], l.Size)
	put(descriptor[DescHandle:], types.Handle(id))
	if t.Kind != ir.Struct {
		put(descriptor[DescElem:], types.Handle(t.Elem))
		put(descriptor[DescCount:], uint32(min(t.Len, layout.MaxSize)))
		put(descriptor[DescStride:], types.Layout(t.Elem).Size)
		return
	}
	put(descriptor[DescCount:], uint32(len(t.Fields)))
	put(descriptor[DescFields:], fieldsAddr)
	for i, field := range t.Fields {
		put(fields[i<<FieldShift:], l.Offsets[i])
		put(fields[i<<FieldShift+4:], types.Handle(field.Type))
	}
}
