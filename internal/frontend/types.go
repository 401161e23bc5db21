package frontend

import (
	"encoding/binary"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cordon/cordon/internal/ir"
)

// A typeTable gives identical Go types one id.
type typeTable struct {
	typeIDs  map[types.Type]ir.TypeID // a cache, by pointer
	goTypes  map[ir.TypeID]types.Type
	unnamed  map[string]ir.TypeID // by structure
	named    map[instance]ir.TypeID
	pending  []*types.Named // named types that lack their Underlying
	visiting map[*types.Interface]bool
	depth    int

	outerArgs map[*types.TypeName][]types.Type // of the generic function that declares a local type
	reps      typeutil.Map                     // from a plain map or channel type to its Rep
}

type instance struct {
	origin *types.TypeName
	args   string
}

func newTypeTable() typeTable {
	return typeTable{
		typeIDs:   map[types.Type]ir.TypeID{},
		goTypes:   map[ir.TypeID]types.Type{},
		unnamed:   map[string]ir.TypeID{},
		named:     map[instance]ir.TypeID{},
		visiting:  map[*types.Interface]bool{},
		outerArgs: map[*types.TypeName][]types.Type{},
	}
}

var basicTypes = map[types.BasicKind]ir.TypeID{
	types.Bool: ir.TBool, types.String: ir.TString, types.UnsafePointer: ir.TOpaque,
	types.Int: ir.TInt, types.Int8: ir.TInt8, types.Int16: ir.TInt16, types.Int32: ir.TInt32, types.Int64: ir.TInt64,
	types.Uint: ir.TUint, types.Uint8: ir.TUint8, types.Uint16: ir.TUint16, types.Uint32: ir.TUint32,
	types.Uint64: ir.TUint64, types.Uintptr: ir.TUintptr,
	types.Float32: ir.TFloat32, types.Float64: ir.TFloat64,
	types.Complex64: ir.TComplex64, types.Complex128: ir.TComplex128,
	types.UntypedBool: ir.TBool, types.UntypedInt: ir.TInt, types.UntypedRune: ir.TInt32,
	types.UntypedFloat: ir.TFloat64, types.UntypedComplex: ir.TComplex128,
	types.UntypedString: ir.TString, types.UntypedNil: ir.TOpaque,
}

var chanDirs = map[types.ChanDir]ir.ChanDir{
	types.SendRecv: ir.BothDir, types.SendOnly: ir.SendDir, types.RecvOnly: ir.RecvDir,
}

// typeID numbers a type. A named type's structure is filled in only when the
// outermost call ends, so an unnamed type never waits on itself.
func (t *translator) typeID(typ types.Type) ir.TypeID {
	typ = types.Unalias(typ)
	if id, ok := t.typeIDs[typ]; ok {
		return id
	}
	t.depth++
	id := t.convertType(typ)
	t.typeIDs[typ] = id
	if t.goTypes[id] == nil {
		t.goTypes[id] = types.Default(typ)
	}
	for t.depth == 1 && len(t.pending) > 0 {
		named := t.pending[0]
		t.pending = t.pending[1:]
		under := t.typeID(named.Underlying())
		def := &t.k.Types[t.typeID(named)]
		def.Kind, def.Underlying = t.k.Kind(under), under
	}
	t.depth--
	return id
}

func (t *translator) convertType(typ types.Type) ir.TypeID {
	switch typ := typ.(type) {
	case *types.Basic:
		return basicTypes[typ.Kind()]
	case *types.Named:
		return t.namedType(typ)
	case *types.Pointer:
		return t.pointerTo(t.typeID(typ.Elem()))
	case *types.Slice:
		return t.sliceOf(t.typeID(typ.Elem()))
	case *types.Array:
		return t.arrayOf(t.typeID(typ.Elem()), uint64(typ.Len()))
	case *types.Map:
		return t.intern(ir.Type{Kind: ir.Map, Key: t.typeID(typ.Key()), Elem: t.typeID(typ.Elem())})
	case *types.Chan:
		return t.intern(ir.Type{Kind: ir.Chan, Dir: chanDirs[typ.Dir()], Elem: t.typeID(typ.Elem())})
	case *types.Signature:
		return t.signature(t.tuple(typ.Params()), t.tuple(typ.Results()), typ.Variadic())
	case *types.Struct:
		fields := make([]ir.Field, typ.NumFields())
		for i := range fields {
			f := typ.Field(i)
			fields[i] = ir.Field{
				Name: f.Name(), Pkg: t.qualifier(f), Type: t.typeID(f.Type()),
				Tag: typ.Tag(i), Embedded: f.Embedded(),
			}
		}
		return t.intern(ir.Type{Kind: ir.Struct, Fields: fields})
	case *types.Interface:
		return t.interfaceType(typ)
	}
	panic(fmt.Sprintf("no value can have the type %s", typ))
}

func (t *translator) namedType(typ *types.Named) ir.TypeID {
	obj := typ.Origin().Obj()
	if obj.Pkg() == t.prog.Runtime.Types && obj.Name() == "Ref" {
		return ir.TRef
	}
	if obj.Pkg() != nil && obj.Pkg().Path() == "$ssa" && obj.Name() == "deferStack" {
		return t.pointerTo(t.runtimeType("Defers"))
	}
	if fn := t.current; fn != nil && len(fn.TypeArgs()) > 0 && t.outerArgs[obj] == nil {
		for fn.Parent() != nil {
			fn = fn.Parent()
		}
		if decl := fn.Syntax(); decl != nil && decl.Pos() <= obj.Pos() && obj.Pos() < decl.End() {
			t.outerArgs[obj] = fn.TypeArgs()
		}
	}
	var args []ir.TypeID
	for arg := range typ.TypeArgs().Types() {
		args = append(args, t.typeID(arg))
	}
	key := instance{obj, fmt.Sprint(args)}
	id, ok := t.named[key]
	if !ok {
		id = ir.TypeID(len(t.k.Types))
		t.named[key] = id
		t.k.Types = append(t.k.Types, ir.Type{Pkg: t.pkgID(obj.Pkg()), Name: t.typeName(typ)})
		t.pending = append(t.pending, typ)
	}
	return id
}

func (t *translator) interfaceType(typ *types.Interface) ir.TypeID {
	if t.visiting[typ] {
		t.at = typ.Method(0).Pos()
		t.unsupported(t.pkgID(typ.Method(0).Pkg()), "an interface type with no name refers to itself", "give it a name")
		return t.anyType()
	}
	t.visiting[typ] = true
	defer delete(t.visiting, typ)
	var requires []ir.SelectorID
	for m := range typ.Methods() {
		requires = append(requires, t.selectorID(m))
	}
	slices.Sort(requires)
	return t.intern(ir.Type{Kind: ir.Interface, Requires: requires})
}

// qualifier returns the package that is part of a field's or method's identity.
func (t *translator) qualifier(obj types.Object) ir.PkgID {
	if token.IsExported(obj.Name()) {
		return ir.NoPkg
	}
	return t.pkgID(obj.Pkg())
}

func (t *translator) tuple(vars *types.Tuple) []ir.TypeID {
	var ids []ir.TypeID
	for v := range vars.Variables() {
		ids = append(ids, t.typeID(v.Type()))
	}
	return ids
}

func (t *translator) intern(typ ir.Type) ir.TypeID {
	key := appendNumbers(make([]byte, 0, 64), uint64(typ.Kind), uint64(typ.Elem), uint64(typ.Key), typ.Len, uint64(typ.Dir))
	key = appendNumbers(appendNumbers(appendNumbers(key, typ.Params...), typ.Results...), typ.Requires...)
	key = strconv.AppendBool(key, typ.Variadic)
	for _, f := range typ.Fields {
		key = appendNumbers(key, uint64(f.Pkg), uint64(f.Type), uint64(len(f.Name)), uint64(len(f.Tag)))
		key = strconv.AppendBool(append(append(key, f.Name...), f.Tag...), f.Embedded)
	}
	id, ok := t.unnamed[string(key)]
	if !ok {
		id = ir.TypeID(len(t.k.Types))
		t.unnamed[string(key)] = id
		t.k.Types = append(t.k.Types, typ)
	}
	return id
}

// appendNumbers adds a list to a key, with its length.
func appendNumbers[T ~uint32 | ~uint64](key []byte, list ...T) []byte {
	key = binary.AppendUvarint(key, uint64(len(list)))
	for _, n := range list {
		key = binary.AppendUvarint(key, uint64(n))
	}
	return key
}

func (t *translator) pointerTo(elem ir.TypeID) ir.TypeID {
	return t.intern(ir.Type{Kind: ir.Pointer, Elem: elem})
}

func (t *translator) sliceOf(elem ir.TypeID) ir.TypeID {
	return t.intern(ir.Type{Kind: ir.Slice, Elem: elem})
}

func (t *translator) arrayOf(elem ir.TypeID, n uint64) ir.TypeID {
	return t.intern(ir.Type{Kind: ir.Array, Elem: elem, Len: n})
}

func (t *translator) signature(params, results []ir.TypeID, variadic bool) ir.TypeID {
	return t.intern(ir.Type{Kind: ir.Signature, Params: params, Results: results, Variadic: variadic})
}

func (t *translator) anyType() ir.TypeID { return t.intern(ir.Type{Kind: ir.Interface}) }

// funcSignature returns a function's type, with any receiver as its first parameter.
func (t *translator) funcSignature(sig *types.Signature) ir.TypeID {
	params := t.tuple(sig.Params())
	if recv := sig.Recv(); recv != nil {
		params = slices.Insert(params, 0, t.typeID(recv.Type()))
	}
	return t.signature(params, t.tuple(sig.Results()), sig.Variadic())
}

// partType returns the type of one half of a complex number.
func partType(kind ir.Kind) ir.TypeID {
	if kind == ir.Complex64 {
		return ir.TFloat32
	}
	return ir.TFloat64
}
