package frontend

import (
	"go/types"
	"maps"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// exposeMakeable visits the kernel's own types that a function such as reflect.MapOf
// can return, and that other code could then recognize: those that reflection gets to, and
// those that an assertion names. Values of them get into interfaces, and so need their methods.
func (r *reflection) exposeMakeable() {
	t := r.t
	if !r.wraps && !slices.Contains(r.makes[:], true) {
		return
	}
	candidates := slices.Sorted(maps.Keys(r.reached))
	for _, fn := range t.k.Funcs {
		for _, in := range fn.Code {
			if in.Op == ir.OpAssert && t.goTypes[fn.Regs[in.Defs[0]]] != nil {
				candidates = append(candidates, fn.Regs[in.Defs[0]])
			}
		}
	}
	makeable := map[ir.TypeID]bool{}
	for _, id := range candidates {
		typ, kind := t.goTypes[id].Underlying(), t.k.Kind(id)
		// What is assignable to a named type needs no more than any made type has, unless it has methods.
		if t.k.Types[id].Named() && !hasAccessors(kind) && len(t.methodsOf(typ)) == 0 {
			continue
		}
		variants := []types.Type{typ}
		if c, ok := typ.(*types.Chan); ok && r.makes[ir.Chan] { // they must share a Rep
			variants = []types.Type{
				types.NewChan(types.SendRecv, c.Elem()), types.NewChan(types.SendOnly, c.Elem()), types.NewChan(types.RecvOnly, c.Elem()),
			}
		}
		for _, typ := range variants {
			if r.canMake(t.typeID(typ), makeable) {
				r.visit(typ, true)
			}
		}
	}
}

// canMake reports whether reflection has a type, or can build it from those that it has.
func (r *reflection) canMake(id ir.TypeID, known map[ir.TypeID]bool) bool {
	can, ok := known[id]
	if ok || r.reached[id] {
		return can || r.reached[id]
	}
	typ := r.t.k.Types[id]
	if !typ.Named() && typ.Kind < ir.Ref && (r.makes[typ.Kind] || typ.Kind == ir.Pointer && r.points || typ.Kind == ir.Signature && r.wraps) {
		parts := slices.Concat([]ir.TypeID{typ.Key, typ.Elem}, typ.Params, typ.Results)
		for _, f := range typ.Fields {
			parts = append(parts, f.Type)
		}
		can = !slices.ContainsFunc(parts, func(part ir.TypeID) bool { return part != ir.NoType && !r.canMake(part, known) })
	}
	known[id] = can
	return can
}
