package boundary

import (
	"go/token"
	"go/types"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/ir"
)

const wireSource = `package wire

type Time struct {
	Unix, Nano, Offset int64
	Zone               string
}

type Error struct {
	Failed        bool
	Code, Message string
}
`

// wirePackage adds the package of the wire types to the program, the first time.
func (g *generator) wirePackage() *types.Package {
	if g.wirePkg == nil {
		pkg, err := g.prog.AddPackage(ir.WirePath, wireSource, nil)
		if err != nil {
			panic(diag.Errorf(diag.Internal, "the wire package is wrong: %v", err))
		}
		g.wirePkg = pkg.Types
	}
	return g.wirePkg
}

func (g *generator) wireNamed(name string) types.Type {
	return g.wirePackage().Scope().Lookup(name).Type()
}

// parts returns the types that cross as part of t.
func parts(t types.Type) []types.Type {
	switch u := t.Underlying().(type) {
	case *types.Map:
		return []types.Type{u.Key(), u.Elem()}
	case *types.Struct:
		var all []types.Type
		for _, f := range exportedFields(u) {
			all = append(all, f.Type())
		}
		return all
	case interface{ Elem() types.Type }:
		return []types.Type{u.Elem()}
	}
	return nil
}

func exportedFields(s *types.Struct) []*types.Var {
	var fields []*types.Var
	for f := range s.Fields() {
		if f.Exported() {
			fields = append(fields, f)
		}
	}
	return fields
}

// contains reports whether any part of t, at any depth, satisfies is.
func contains(t types.Type, is func(types.Type) bool) bool {
	seen := map[types.Type]bool{}
	for work := parts(t); len(work) > 0; work = work[1:] {
		if part := types.Unalias(work[0]); !seen[part] {
			if is(part) {
				return true
			}
			seen[part] = true
			work = append(work, parts(part)...)
		}
	}
	return false
}

// needsAdapter reports whether t holds a map or a time, whose layouts the host does not know.
func needsAdapter(t types.Type) bool {
	opaque := func(t types.Type) bool {
		_, isMap := t.Underlying().(*types.Map)
		return isMap || contract.IsTime(t)
	}
	return opaque(t) || contains(t, opaque)
}

// recursive reports whether a value of type t can contain itself.
func recursive(t types.Type) bool {
	return contains(t, func(part types.Type) bool { return types.Identical(part, t) })
}

// wire returns the type that stands in for t at the boundary. The mirror of a
// named type has the same name, so that manifests and messages read as the contract does.
func (g *generator) wire(t types.Type) types.Type {
	t = types.Unalias(t)
	if w, ok := g.wires.At(t).(types.Type); ok {
		return w
	}
	if !needsAdapter(t) {
		return t
	}
	if contract.IsTime(t) {
		return g.wireTime(t)
	}
	var obj *types.TypeName
	if _, ok := t.Underlying().(*types.Map); ok {
		// Not an instance of a generic type, which could not be recursive.
		obj = types.NewTypeName(token.NoPos, g.wirePackage(), ir.WireMap, nil)
	} else if named, ok := t.(*types.Named); ok {
		obj = types.NewTypeName(token.NoPos, named.Obj().Pkg(), named.Obj().Name(), nil)
	} else {
		return g.mirror(t)
	}
	w := types.NewNamed(obj, nil, nil)
	g.wires.Set(t, w)
	w.SetUnderlying(g.mirror(t.Underlying()))
	return w
}

// mirror returns an unnamed type with the wire types of t's parts.
func (g *generator) mirror(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Pointer:
		return types.NewPointer(g.wire(t.Elem()))
	case *types.Slice:
		return types.NewSlice(g.wire(t.Elem()))
	case *types.Array:
		return types.NewArray(g.wire(t.Elem()), t.Len())
	case *types.Map:
		return g.mapFields(g.wire(t.Key()), g.wire(t.Elem()))
	}
	s := t.(*types.Struct)
	var fields []*types.Var
	var tags []string
	for i := range s.NumFields() {
		if f := s.Field(i); f.Exported() {
			// JSON flattens an embedded struct, but not the struct that stands in for a map or a time.
			_, isStruct := indirect(f.Type()).Underlying().(*types.Struct)
			embedded := f.Embedded() && isStruct && !contract.IsTime(indirect(f.Type()))
			fields = append(fields, types.NewField(token.NoPos, f.Pkg(), f.Name(), g.wire(f.Type()), embedded))
			tags = append(tags, s.Tag(i))
		}
	}
	return types.NewStruct(fields, tags)
}

// wireTime gives a time with JSON methods of its own a wire type of its own, so that a host can tell it from the rest.
func (g *generator) wireTime(t types.Type) types.Type {
	w := g.wireNamed(ir.WireTime)
	if len(ownMethods(t)) > 0 {
		w = types.NewNamed(types.NewTypeName(token.NoPos, g.wirePackage(), ir.WireTime, nil), w.Underlying(), nil)
		g.wires.Set(t, w)
	}
	return w
}

// mapFields returns the structure of a wire map.
func (g *generator) mapFields(key, elem types.Type) *types.Struct {
	return types.NewStruct([]*types.Var{
		types.NewField(token.NoPos, g.wirePackage(), "Keys", types.NewSlice(key), false),
		types.NewField(token.NoPos, g.wirePackage(), "Values", types.NewSlice(elem), false),
	}, nil)
}

func indirect(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}
