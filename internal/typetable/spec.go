package typetable

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// A Spec describes an unnamed type.
type Spec struct {
	Kind ir.Kind
	// N is an array's length, a channel's direction, or a function's number of parameters, negated if it is variadic.
	N int64
	// Parts is an element; a map's key and element; or a function's parameters and results.
	Parts []ir.TypeID
	// Fields are a struct's. Their Pkg is unused, and Packages gives a path for each instead.
	Fields   []ir.Field
	Packages []string
	// Rep is for a map, a channel or a function, which only code can look inside. It
	// is a pointer, map or channel type of the kernel's, whose values the new type has.
	// Without one, such a type can be found but not made.
	Rep ir.TypeID
}

// Footprint bounds the host's memory for a made type, with so many parts or fields and bytes of text.
func Footprint(parts, text uint64) uint64 { return 768 + 192*parts + text + text/4 }

func needsRep(kind ir.Kind) bool { return kind == ir.Map || kind == ir.Chan || kind == ir.Signature }

// Makeable reports whether a spec has a Rep, if it needs one.
func (s *Spec) Makeable() bool { return s.Rep != ir.NoType || !needsRep(s.Kind) }

// Valid reports whether a spec is well-formed, and names only types of the table.
func (t *Table) Valid(s *Spec) bool {
	if slices.ContainsFunc(s.Parts, func(id ir.TypeID) bool { return !t.Has(id) }) ||
		slices.ContainsFunc(s.Fields, func(f ir.Field) bool { return !t.Has(f.Type) }) ||
		len(s.Packages) != len(s.Fields) || s.Kind != ir.Struct && len(s.Fields) > 0 ||
		s.Rep != ir.NoType && (!needsRep(s.Kind) || !t.canRepresent(s.Rep)) {
		return false
	}
	switch n := int64(len(s.Parts)); s.Kind {
	case ir.Struct:
		return n == 0 && s.N == 0
	case ir.Pointer, ir.Slice:
		return n == 1 && s.N == 0
	case ir.Array:
		return n == 1 && s.N >= 0
	case ir.Chan:
		return n == 1 && s.N >= int64(ir.RecvDir) && s.N <= int64(ir.BothDir)
	case ir.Map:
		return n == 2 && s.N == 0
	case ir.Signature:
		return s.N >= -n && s.N <= n && (s.N >= 0 || t.Kind(s.Parts[-s.N-1]) == ir.Slice)
	}
	return false
}

func (t *Table) canRepresent(id ir.TypeID) bool {
	if int(id) >= len(t.static.k.Types) {
		return false
	}
	kind := t.Kind(id)
	return kind == ir.Pointer || kind == ir.Map || kind == ir.Chan
}

func (s *Spec) definition() ir.Type {
	typ := ir.Type{Kind: s.Kind, Fields: s.Fields}
	switch s.Kind {
	case ir.Struct:
	case ir.Signature:
		n := max(s.N, -s.N)
		typ.Params, typ.Results, typ.Variadic = s.Parts[:n], s.Parts[n:], s.N < 0
	case ir.Map:
		typ.Key, typ.Elem = s.Parts[0], s.Parts[1]
	case ir.Chan:
		typ.Elem, typ.Dir = s.Parts[0], ir.ChanDir(s.N)
	default:
		typ.Elem, typ.Len = s.Parts[0], uint64(s.N)
	}
	return typ
}

// held lists the types of the values that lie inside one of this type.
func (s *Spec) held() (ids []ir.TypeID) {
	if s.Kind == ir.Array {
		return s.Parts
	}
	for _, f := range s.Fields {
		ids = append(ids, f.Type)
	}
	return ids
}

// specOf is the inverse of definition, for one of the kernel's types.
func (s *Static) specOf(typ *ir.Type) *Spec {
	spec := &Spec{Kind: typ.Kind, N: int64(typ.Len) + int64(typ.Dir), Fields: typ.Fields}
	switch typ.Kind {
	case ir.Struct:
		for _, f := range typ.Fields {
			spec.Packages = append(spec.Packages, s.k.PackagePath(f.Pkg))
		}
	case ir.Signature:
		spec.N, spec.Parts = int64(len(typ.Params)), slices.Concat(typ.Params, typ.Results)
		if typ.Variadic {
			spec.N = -spec.N
		}
	case ir.Map:
		spec.Parts = []ir.TypeID{typ.Key, typ.Elem}
	default:
		spec.Parts = []ir.TypeID{typ.Elem}
	}
	return spec
}

// indexKind indexes the kernel's unnamed types of a kind. Of two that are alike, it has the first.
func (s *Static) indexKind(kind ir.Kind) map[key]ir.TypeID {
	index := map[key]ir.TypeID{}
	for id := len(s.k.Types) - 1; id >= int(ir.FirstType); id-- {
		if typ := &s.k.Types[id]; typ.Kind == kind && !typ.Named() {
			index[s.specOf(typ).key()] = ir.TypeID(id)
		}
	}
	return index
}

// A key identifies a type. Lists are digested, so that an index does not hold their text again.
// Safety does not rest on that: a collision would give the wrong type, but with its own layout.
type key struct {
	kind        ir.Kind
	rep         ir.TypeID
	first, last ir.TypeID
	n           int64
	digest      [16]byte
}

func (s *Spec) key() key {
	k := key{kind: s.Kind, rep: s.Rep, n: s.N}
	if len(s.Parts) > 0 {
		k.first, k.last = s.Parts[0], s.Parts[len(s.Parts)-1]
	}
	if s.Kind != ir.Struct && s.Kind != ir.Signature {
		return k
	}
	digest, buf := sha256.New(), []byte(nil)
	for _, id := range s.Parts {
		buf = binary.AppendUvarint(buf, uint64(id))
	}
	digest.Write(buf)
	for i, f := range s.Fields {
		buf = binary.AppendUvarint(buf[:0], uint64(f.Type))
		if f.Embedded {
			buf = append(buf, 1)
		} else {
			buf = append(buf, 0)
		}
		for _, text := range [...]string{f.Name, s.Packages[i], f.Tag} {
			buf = append(binary.AppendUvarint(buf, uint64(len(text))), text...)
		}
		digest.Write(buf)
	}
	copy(k.digest[:], digest.Sum(nil))
	return k
}
