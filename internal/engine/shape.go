package engine

import (
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A shape locates the references in a value. That of a value with none is nil.
type shape struct {
	size  uint32
	refs  []uint32
	parts []part
}

// A part is count values side by side within another.
type part struct {
	offset, count uint32
	shape         *shape
}

// add includes count values at an offset. Only a small shape is copied, so that
// the table stays linear in the size of the kernel.
func (s *shape) add(offset, count uint32, sub *shape) {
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

func (p *Program) makeShapes() {
	p.shapes = make([]*shape, len(p.k.Types), len(p.k.Types)+len(p.module.Closures))
	for id := range p.k.Types {
		p.shapeOf(ir.TypeID(id))
	}
	for _, tuple := range p.module.Closures {
		p.shapes = append(p.shapes, p.tupleShape(tuple))
	}
	for _, e := range p.k.Exports {
		p.args = append(p.args, p.tupleShape(p.k.Under(p.k.Funcs[e.Func].Sig).Params))
	}
	p.globals = &shape{}
	for _, root := range p.module.Roots {
		p.globals.add(root.Addr, 1, p.shapes[root.Type])
	}
}

func (p *Program) shapeOf(id ir.TypeID) *shape {
	l, t := p.layout.Of(id), &p.k.Types[id]
	if !l.Traced || p.shapes[id] != nil {
		return p.shapes[id]
	}
	s := &shape{size: l.Size}
	switch {
	case t.Named():
		s = p.shapeOf(t.Underlying)
	case t.Kind == ir.Struct:
		s = p.tupleShape(layout.Parts(t))
	case t.Kind == ir.Array:
		s.add(0, uint32(min(t.Len, layout.MaxSize)), p.shapeOf(t.Elem))
	case t.Kind == ir.Interface || t.Kind == ir.Ref:
		s.refs = []uint32{layout.DataOffset}
	default:
		s.refs = []uint32{0}
	}
	p.shapes[id] = s
	return s
}

func (p *Program) tupleShape(ids []ir.TypeID) *shape {
	l := p.layout.Tuple(ids)
	if !l.Traced {
		return nil
	}
	s := &shape{size: l.Size}
	for i, id := range ids {
		s.add(l.Offsets[i], 1, p.shapeOf(id))
	}
	return s
}
