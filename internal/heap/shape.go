package heap

import (
	"reflect"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A Shape locates the references in a value. That of a value with none is nil.
type Shape struct {
	size  uint32
	refs  []uint32
	parts []part
}

// A part is count values side by side within another.
type part struct {
	offset, count uint32
	shape         *Shape
}

// add includes count values at an offset. Only a small shape is copied, so that
// the table stays linear in the size of the kernel.
func (s *Shape) add(offset, count uint32, sub *Shape) {
	const small = 8
	switch {
	case sub == nil:
	case count == 1 && len(sub.parts) == 0 && len(sub.refs) <= small:
		for _, ref := range sub.refs {
			s.refs = append(s.refs, offset+ref)
		}
	default:
		s.parts = append(s.parts, part{offset, count, sub})
	}
}

// Shapes holds the shape of each object that one kernel can allocate. It is safe for concurrent use.
type Shapes struct {
	k       *ir.Kernel
	layout  *layout.Table
	objects []*Shape // by abi.Shape
}

// NewShapes returns the shapes of a kernel's types, and of its closures as abi.Module lists them.
func NewShapes(k *ir.Kernel, types *layout.Table, closures [][]ir.TypeID) *Shapes {
	ss := &Shapes{k, types, make([]*Shape, len(k.Types), len(k.Types)+len(closures))}
	for id := range k.Types {
		ss.compute(ir.TypeID(id))
	}
	for _, tuple := range closures {
		ss.objects = append(ss.objects, ss.Tuple(tuple))
	}
	return ss
}

// Of returns the shape of a type.
func (ss *Shapes) Of(id ir.TypeID) *Shape { return ss.objects[id] }

// Static returns the shape of static memory, from address 0.
func (ss *Shapes) Static(roots []abi.Root) *Shape {
	s := &Shape{}
	for _, root := range roots {
		s.add(root.Addr, 1, ss.Of(root.Type))
	}
	return s
}

func (ss *Shapes) compute(id ir.TypeID) *Shape {
	l, t := ss.layout.Of(id), &ss.k.Types[id]
	if !l.Traced || ss.objects[id] != nil {
		return ss.objects[id]
	}
	if t.Named() {
		ss.objects[id] = ss.compute(t.Underlying)
	} else {
		ss.objects[id] = compose(t, l, ss.compute)
	}
	return ss.objects[id]
}

// compose returns the shape of an unnamed type, given those of the types that it contains.
func compose(t *ir.Type, l *layout.Layout, of func(ir.TypeID) *Shape) *Shape {
	if !l.Traced {
		return nil
	}
	s := &Shape{size: l.Size}
	switch t.Kind {
	case ir.Struct:
		return tuple(layout.Parts(t), l, of)
	case ir.Array:
		s.add(0, uint32(min(t.Len, layout.MaxSize)), of(t.Elem))
	case ir.Interface, ir.Ref:
		s.refs = []uint32{layout.DataOffset}
	default:
		s.refs = []uint32{0}
	}
	return s
}

// Tuple returns the shape of a list of values, as layout.Table.Tuple places them.
func (ss *Shapes) Tuple(ids []ir.TypeID) *Shape {
	return tuple(ids, new(ss.layout.Tuple(ids)), ss.compute)
}

func tuple(ids []ir.TypeID, l *layout.Layout, of func(ir.TypeID) *Shape) *Shape {
	if !l.Traced {
		return nil
	}
	s := &Shape{size: l.Size}
	for i, id := range ids {
		s.add(l.Offsets[i], 1, of(id))
	}
	return s
}

// Footprint returns the bytes of memory that the table holds.
func (ss *Shapes) Footprint() int {
	n := ir.Bytes(ss.objects)
	for id, s := range ss.objects {
		if id >= len(ss.k.Types) || !ss.k.Types[id].Named() { // a named type shares its shape
			n += s.Footprint()
		}
	}
	return n
}

// Footprint returns the bytes of memory that s holds, without the shapes of its parts.
func (s *Shape) Footprint() int {
	if s == nil {
		return 0
	}
	return int(reflect.TypeFor[Shape]().Size()) + ir.Bytes(s.refs) + ir.Bytes(s.parts)
}
