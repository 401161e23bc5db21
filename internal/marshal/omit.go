package marshal

import (
	"reflect"
	"time"

	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
)

// omits reports whether the options omitempty and omitzero leave out a field's value.
// A value that cannot be read is kept, so that writing it gives the error.
func (d *Dynamic) omits(m *member, addr heap.Addr) bool {
	if m.omitEmpty && d.isEmpty(m.typ, addr) {
		return true
	}
	if !m.omitZero || d.zeroMethod(m.typ) {
		return false
	}
	id := m.typ
	if t := d.k.Under(id); t.Kind == ir.Pointer && d.k.Wire(t.Elem) == ir.WireTime && !d.isZero(id, addr) {
		// The pointer has the time's method IsZero.
		id, addr = t.Elem, heap.Addr(d.Mem.Load(addr, 4))
	}
	return d.isZero(id, addr)
}

func (d *Dynamic) isEmpty(id ir.TypeID, addr heap.Addr) bool {
	switch kind := d.k.Kind(id); {
	case d.k.Wire(id) == ir.WireMap:
		keys, _, err := d.entries(id, addr)
		return err == nil && keys.n == 0
	case kind == ir.Array || kind == ir.Slice:
		r, err := d.elems(id, addr)
		return err == nil && r.n == 0
	case kind == ir.Struct || kind.IsComplex():
		return false
	}
	return d.isZero(id, addr)
}

func (d *Dynamic) isZero(id ir.TypeID, addr heap.Addr) bool {
	defer func() { d.nesting-- }()
	if d.nest() != nil {
		return false
	}
	switch t, l := d.k.Under(id), d.layouts.Of(id); {
	case l.Size == 0:
		return true
	case d.k.Wire(id) == ir.WireTime:
		v, err := d.loadLeaf(id, addr, timeType)
		return err == nil && v.(time.Time).IsZero()
	case t.Kind == ir.Struct:
		for i, f := range t.Fields {
			if !d.isZero(f.Type, addr+l.Offsets[i]) {
				return false
			}
		}
		return true
	case t.Kind == ir.Array:
		r, _ := d.elems(id, addr) // only a slice can be forged
		for i := range r.n {
			if !d.isZero(r.elem, r.at(i)) {
				return false
			}
		}
		return true
	case t.Kind == ir.String:
		_, n, ok := d.span(addr, 1)
		return ok && n == 0
	case t.Kind.IsFloat() || t.Kind.IsComplex():
		v, err := d.loadLeaf(id, addr, basicTypes[t.Kind])
		return err == nil && reflect.ValueOf(v).IsZero()
	case t.Kind == ir.Bool || t.Kind.IsInteger():
		return d.Mem.Load(addr, l.Size) == 0
	}
	// Anything else begins with a word that is 0 only for nil.
	return d.Mem.Load(addr, 4) == 0
}
