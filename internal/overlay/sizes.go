// Package overlay decides what may be laid over memory that already has a type.
// It is the whole of the check behind package unsafe.
//
// Programs count bytes as Go does on a 64-bit machine, and references in a kernel
// are narrower. So a place in an [Object] has two offsets, the real one and Go's,
// and a [Resolver] converts between them. It also says whether a type fits at a
// place: every reference must face one of the same structure, and nothing else.
//
// The package reads only types. The engine finds the object behind an address.
package overlay

import (
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// Types gives the structure and the real layout of the types that values can have.
type Types interface {
	Under(ir.TypeID) *ir.Type
	Underlying(ir.TypeID) ir.TypeID
	Layout(ir.TypeID) *layout.Layout
}

// maxGoSize stands for any greater size. No value that exists comes near it.
const maxGoSize = 1 << 46

// A goLayout is how Go lays out a type.
type goLayout struct {
	size, align uint64
	offsets     []uint64 // of a struct's fields
	// plain says that a value holds no references, and lies in a kernel as in Go.
	plain bool
}

// Sizes holds Go's layout of each of a kernel's own types. Instances share it.
type Sizes []goLayout

// NewSizes lays out the first n types.
func NewSizes(types Types, n int) Sizes {
	r := Resolver{types: types, sizes: make(Sizes, n)}
	for id := range n {
		r.inGo(ir.TypeID(id))
	}
	return r.sizes
}

// Footprint returns the bytes of memory that s holds, at most.
func (s Sizes) Footprint() int {
	n := ir.Bytes(s)
	for i := range s {
		n += ir.Bytes(s[i].offsets)
	}
	return n
}

// inGo returns Go's layout of a type.
func (r *Resolver) inGo(id ir.TypeID) *goLayout {
	if int(id) < len(r.sizes) {
		if r.sizes[id].align == 0 {
			r.sizes[id] = r.layOut(id)
		}
		return &r.sizes[id]
	}
	if r.made[id] == nil {
		l := r.layOut(id)
		if r.made == nil {
			r.made = map[ir.TypeID]*goLayout{}
		}
		r.made[id] = &l
	}
	return r.made[id]
}

// layOut recurses only through what a value contains, whose depth is bounded.
func (r *Resolver) layOut(id ir.TypeID) goLayout {
	const word = 8
	t, actual := r.types.Under(id), r.types.Layout(id)
	switch {
	case t.Kind == ir.Struct:
		if under := r.types.Underlying(id); under != id {
			return *r.inGo(under)
		}
		return r.layOutStruct(t, actual)
	case t.Kind == ir.Array:
		elem := r.inGo(t.Elem)
		l := goLayout{size: maxGoSize, align: elem.align, plain: elem.plain || t.Len == 0}
		if elem.size == 0 || t.Len < maxGoSize/elem.size {
			l.size = t.Len * elem.size
		}
		return l
	case t.Kind == ir.Ref:
		return goLayout{size: word, align: word}
	case actual.Traced:
		return goLayout{size: uint64(actual.Size/actual.Align) * word, align: word}
	}
	return goLayout{size: uint64(actual.Size), align: uint64(actual.Align), plain: true}
}

func (r *Resolver) layOutStruct(t *ir.Type, actual *layout.Layout) goLayout {
	l := goLayout{align: 1, offsets: make([]uint64, len(t.Fields)), plain: true}
	for i := range t.Fields {
		field := r.inGo(t.Fields[i].Type)
		l.offsets[i] = alignUp(l.size, field.align)
		l.size = min(l.offsets[i]+field.size, maxGoSize)
		l.align = max(l.align, field.align)
		l.plain = l.plain && field.plain && l.offsets[i] == uint64(actual.Offsets[i])
	}
	// Go pads a last field of no size, so that its address lies within the struct.
	if l.size > 0 && l.offsets[len(l.offsets)-1] == l.size {
		l.size++
	}
	l.size = alignUp(l.size, l.align)
	l.plain = l.plain && l.size == uint64(actual.Size)
	return l
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }
