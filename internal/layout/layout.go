// Package layout decides how a verified kernel's values lie in linear memory.
// Lowering, the collector and value copying all ask it, so that they agree.
//
// Values are little-endian. A reference is a 32-bit address, and 0 is nil. A
// string is an address and a 32-bit length; a slice adds a 32-bit capacity. An
// interface is a type's handle and a reference: the value itself if it is one,
// or else the address of a copy that never changes. A ref is a handle and an address.
package layout

import "github.com/cordon/cordon/internal/ir"

// Offsets within strings, slices and interfaces.
const (
	LenOffset  = 4
	CapOffset  = 8
	DataOffset = 4
)

// MaxSize bounds sizes and lengths. A type that would be larger has this size,
// which no memory can hold, so no value of it ever exists.
const MaxSize = 1<<31 - 1<<20

// A Table holds the layout of each type of one kernel.
type Table struct {
	k     *ir.Kernel
	types []Layout
}

// A Layout describes a type, or a list of values laid out like a struct.
type Layout struct {
	Size, Align uint32
	// Offsets locates the fields of a struct, or the parts of a complex number.
	Offsets []uint32
	// Traced reports whether a value may hold references.
	Traced bool
}

// New lays out every type of a verified kernel.
func New(k *ir.Kernel) *Table {
	t := &Table{k: k, types: make([]Layout, len(k.Types))}
	for id := range k.Types {
		t.compute(ir.TypeID(id))
	}
	return t
}

// Of returns the layout of a type.
func (t *Table) Of(id ir.TypeID) *Layout { return &t.types[id] }

// Footprint returns the bytes of memory that the table holds.
func (t *Table) Footprint() int {
	n := ir.Bytes(t.types)
	for id := range t.types {
		if !t.k.Types[id].Named() { // a named type shares its offsets
			n += ir.Bytes(t.types[id].Offsets)
		}
	}
	return n
}

// Tuple lays out a list of values, such as a call's arguments or results.
func (t *Table) Tuple(ids []ir.TypeID) Layout { return tuple(ids, t.compute) }

func tuple(ids []ir.TypeID, of func(ir.TypeID) *Layout) Layout {
	l := Layout{Align: 1, Offsets: make([]uint32, len(ids))}
	var size uint64
	for i, id := range ids {
		part := of(id)
		size = min(alignUp(size, part.Align), MaxSize)
		l.Offsets[i] = uint32(size)
		size += uint64(part.Size)
		l.Align = max(l.Align, part.Align)
		l.Traced = l.Traced || part.Traced
	}
	l.Size = uint32(min(alignUp(size, l.Align), MaxSize))
	return l
}

// Parts returns the type of every part of a struct or complex number.
func Parts(t *ir.Type) []ir.TypeID {
	ids := make([]ir.TypeID, t.NumParts())
	for i := range ids {
		ids[i] = t.Part(i)
	}
	return ids
}

// compute recurses only through what a value contains, whose depth the verifier bounds.
func (t *Table) compute(id ir.TypeID) *Layout {
	l := &t.types[id]
	if l.Align != 0 {
		return l
	}
	if typ := &t.k.Types[id]; typ.Named() {
		*l = *t.compute(typ.Underlying)
	} else {
		*l = Compose(typ, t.compute)
	}
	return l
}

// Compose lays out an unnamed type, given the layouts of the types that it contains.
func Compose(typ *ir.Type, of func(ir.TypeID) *Layout) Layout {
	switch {
	case typ.Kind == ir.Struct || typ.Kind.IsComplex():
		return tuple(Parts(typ), of)
	case typ.Kind == ir.Array:
		elem := of(typ.Elem)
		size := min(min(typ.Len, MaxSize)*uint64(elem.Size), MaxSize)
		return Layout{Size: uint32(size), Align: elem.Align, Traced: elem.Traced && size > 0}
	case typ.Kind.IsReference():
		return Layout{Size: 4, Align: 4, Traced: true}
	case typ.Kind == ir.String || typ.Kind == ir.Interface || typ.Kind == ir.Ref:
		return Layout{Size: 8, Align: 4, Traced: true}
	case typ.Kind == ir.Slice:
		return Layout{Size: 12, Align: 4, Traced: true}
	case typ.Kind == ir.Bool || typ.Kind == ir.Invalid:
		return Layout{Size: 1, Align: 1}
	}
	size := uint32(typ.Kind.Bits() / 8)
	return Layout{Size: size, Align: size}
}

func alignUp(n uint64, align uint32) uint64 {
	return (n + uint64(align) - 1) &^ (uint64(align) - 1)
}
