package frontend

import (
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/frontend/load"
)

// These tell types apart by how Go's compiler represents them, which shows in its order of evaluation.

func isString(typ types.Type) bool {
	basic, ok := typ.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

func isAggregate(typ types.Type) bool {
	switch typ.Underlying().(type) {
	case *types.Struct, *types.Array:
		return true
	}
	return false
}

// soleComponent unwraps structs of one field and arrays of one element.
func soleComponent(typ types.Type) types.Type {
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		if under.NumFields() == 1 {
			return soleComponent(under.Field(0).Type())
		}
	case *types.Array:
		if under.Len() == 1 {
			return soleComponent(under.Elem())
		}
	}
	return typ
}

// everyLeaf reports whether all the parts of typ that are not structs or arrays pass a test.
func everyLeaf(typ types.Type, test func(under types.Type) bool) bool {
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(under.Fields()), func(f *types.Var) bool { return !everyLeaf(f.Type(), test) })
	case *types.Array:
		return under.Len() == 0 || everyLeaf(under.Elem(), test)
	}
	return test(typ.Underlying())
}

func hasPointers(typ types.Type) bool {
	return !everyLeaf(typ, func(under types.Type) bool {
		basic, ok := under.(*types.Basic)
		return ok && basic.Info()&(types.IsNumeric|types.IsBoolean) != 0
	})
}

// isPointerShaped reports whether an interface holds a value of typ itself, and not its address.
func isPointerShaped(typ types.Type) bool {
	const word = 8
	return hasPointers(typ) && load.Sizes.Sizeof(typ) == word
}

// boxedByValue reports whether Go's runtime can put a value of typ in an interface without its address.
func boxedByValue(typ types.Type) bool {
	if basic, ok := typ.(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
		typ = types.Default(typ)
	}
	if size := load.Sizes.Sizeof(typ); size > 1 && size == load.Sizes.Alignof(typ) && !hasPointers(typ) {
		return true
	}
	_, isSlice := soleComponent(typ).Underlying().(*types.Slice)
	return isSlice || isString(soleComponent(typ))
}

// isPlainMemory reports whether values of a comparable type are equal when their bytes are.
func isPlainMemory(typ types.Type) bool {
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		var size int64
		for f := range under.Fields() {
			if f.Name() == "_" || !isPlainMemory(f.Type()) {
				return false
			}
			size += load.Sizes.Sizeof(f.Type())
		}
		return size == load.Sizes.Sizeof(typ) // there is no padding
	case *types.Array:
		return isPlainMemory(under.Elem())
	case *types.Basic:
		return under.Info()&(types.IsFloat|types.IsComplex|types.IsString) == 0
	}
	return !types.IsInterface(typ)
}

// keyedByValue reports whether Go's runtime takes a map's keys as words or strings, and not by address.
func keyedByValue(m *types.Map) bool {
	const largestInline = 128 // of the elements that such a map may have
	size := load.Sizes.Sizeof(m.Key())
	fits := isString(soleComponent(m.Key())) || (size == 4 || size == 8) && isPlainMemory(m.Key())
	return fits && load.Sizes.Sizeof(m.Elem()) <= largestInline
}

// convertsKeys reports whether Go's runtime takes a map's keys by value, but under another type.
func convertsKeys(m *types.Map) bool {
	basic, ok := types.Unalias(m.Key()).(*types.Basic)
	return keyedByValue(m) && (!ok || !slices.Contains([]types.BasicKind{types.Uint32, types.Uint64, types.String}, basic.Kind()))
}
