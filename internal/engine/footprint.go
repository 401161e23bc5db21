package engine

import (
	"reflect"

	"github.com/cordon/cordon/internal/ir"
)

// Footprint returns about how many bytes of memory the program holds, with its
// native code, beyond the tables of the kernel that it was made from.
func (p *Program) Footprint() int {
	n := p.source.Footprint() + p.layout.Footprint() + p.module.Footprint() + p.nativeSize
	n += ir.Bytes(p.instrs) + ir.Bytes(p.shapes) + ir.Bytes(p.args) + ir.Bytes(p.results) + p.globals.footprint()
	for id, s := range p.shapes {
		if id >= len(p.k.Types) || !p.k.Types[id].Named() { // a named type shares its shape
			n += s.footprint()
		}
	}
	for _, s := range p.args {
		n += s.footprint()
	}
	return n
}

func (s *shape) footprint() int {
	if s == nil {
		return 0
	}
	return int(reflect.TypeFor[shape]().Size()) + ir.Bytes(s.refs) + ir.Bytes(s.parts)
}
