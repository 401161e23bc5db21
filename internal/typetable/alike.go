package typetable

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// Convertible reports whether a value of one type is safe as one of the other, by the
// rules of ir.OpRetype for all but interfaces and representations. It reports its work to charge.
func (t *Table) Convertible(a, b ir.TypeID, charge func(fuel int64)) bool {
	a, b = t.Representation(a), t.Representation(b)
	switch x, y := t.Type(a), t.Type(b); {
	case a == b:
		return true
	case x.Kind != y.Kind:
		return false
	case x.Kind == ir.Pointer:
		return t.Alike(x.Elem, y.Elem, charge)
	case x.Kind == ir.Chan:
		return x.Elem == y.Elem && x.Rep == y.Rep || t.Alike(a, b, charge)
	}
	return t.Alike(a, b, charge)
}

// Alike reports whether the representations of two types are identical but for struct
// tags. It does not recurse, and its work can be exponential, so it reports that to charge.
func (t *Table) Alike(a, b ir.TypeID, charge func(fuel int64)) bool {
	todo := [][2]ir.TypeID{{t.Representation(a), t.Representation(b)}}
	for len(todo) > 0 {
		a, b := todo[len(todo)-1][0], todo[len(todo)-1][1]
		todo = todo[:len(todo)-1]
		if a == b {
			continue
		}
		if t.Type(a).Named() || t.Type(b).Named() {
			return false
		}
		a, b = t.Representation(a), t.Representation(b)
		x, y := t.Type(a), t.Type(b)
		charge(int64(16 + 4*(len(x.Fields)+len(x.Params)+len(x.Results)+len(x.Requires))))
		if !sameOutline(x, y) {
			return false
		}
		todo = append(todo, [2]ir.TypeID{x.Elem, y.Elem}, [2]ir.TypeID{x.Key, y.Key})
		for i := range x.Params {
			todo = append(todo, [2]ir.TypeID{x.Params[i], y.Params[i]})
		}
		for i := range x.Results {
			todo = append(todo, [2]ir.TypeID{x.Results[i], y.Results[i]})
		}
		for i, f := range x.Fields {
			g, pkg := &y.Fields[i], t.FieldPackage(a, i)
			charge(int64(len(f.Name)+len(pkg)) / 16)
			if f.Name != g.Name || f.Embedded != g.Embedded || pkg != t.FieldPackage(b, i) {
				return false
			}
			todo = append(todo, [2]ir.TypeID{f.Type, g.Type})
		}
	}
	return true
}

// sameOutline compares two unnamed types but for their parts.
func sameOutline(x, y *ir.Type) bool {
	return x.Kind == y.Kind && x.Len == y.Len && x.Dir == y.Dir && x.Rep == y.Rep && x.Variadic == y.Variadic &&
		len(x.Fields) == len(y.Fields) && len(x.Params) == len(y.Params) && len(x.Results) == len(y.Results) &&
		slices.Equal(x.Requires, y.Requires)
}
