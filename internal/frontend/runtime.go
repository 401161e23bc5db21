package frontend

import (
	"go/types"

	"github.com/cordon/cordon/internal/ir"
)

func (t *translator) runtimePkg() ir.PkgID { return t.pkgID(t.prog.Runtime.Types) }

func (t *translator) runtimeObject(name string) types.Object {
	obj := t.prog.Runtime.Types.Scope().Lookup(name)
	if obj == nil {
		panic("the guest runtime lacks " + name)
	}
	return obj
}

func (t *translator) runtimeType(name string) ir.TypeID {
	return t.typeID(t.runtimeObject(name).Type())
}

func (t *translator) runtimeFunc(name string) ir.FuncID {
	return t.funcID(t.prog.FuncValue(t.runtimeObject(name).(*types.Func)))
}

// hasRuntimeFunc reports whether a function of the runtime's has been reached.
func (t *translator) hasRuntimeFunc(name string) bool {
	_, ok := t.funcs[t.prog.FuncValue(t.runtimeObject(name).(*types.Func))]
	return ok
}

func (b *builder) callRuntime(name string, args ...ir.Reg) []ir.Reg {
	return b.call(b.t.runtimeFunc(name), args...)
}

// callMethod calls a method through a pointer to one of the runtime's types.
func (b *builder) callMethod(recv ir.Reg, name string, args ...ir.Reg) []ir.Reg {
	t := b.t
	key := derivation{name: "method " + name, typ: b.typeOf(recv)}
	id, ok := t.derived[key]
	if !ok {
		id = t.method(types.NewPointer(t.goTypes[b.under(recv).Elem]), t.prog.Runtime.Types, name)
		t.derived[key] = id
	}
	return b.call(id, append([]ir.Reg{recv}, args...)...)
}

// callRep calls a method of the struct that implements a map or channel.
func (b *builder) callRep(x ir.Reg, name string, args ...ir.Reg) []ir.Reg {
	return b.callMethod(b.as(x, b.t.pointerTo(b.t.rep(b.typeOf(x)))), name, args...)
}

func (b *builder) newRep(typ ir.TypeID) ir.Reg { return b.as(b.alloc(b.t.rep(typ)), typ) }

// rep returns the struct that implements a map or channel type.
func (t *translator) rep(id ir.TypeID) ir.TypeID {
	id = t.structure(id)
	if rep := t.k.Types[id].Rep; rep != ir.NoType {
		return rep
	}
	plain := plainType(t.goTypes[id])
	rep, ok := t.reps.At(plain).(ir.TypeID)
	if !ok {
		var generic string
		var args []types.Type
		switch plain := plain.(type) {
		case *types.Map:
			generic, args = "Map", []types.Type{plain.Key(), plain.Elem()}
		case *types.Chan:
			generic, args = "Chan", []types.Type{plain.Elem()}
		}
		instance, err := types.Instantiate(nil, t.runtimeObject(generic).Type(), args, false)
		if err != nil {
			panic(err)
		}
		rep = t.typeID(instance)
		t.reps.Set(plain, rep)
	}
	t.k.Types[id].Rep = rep
	return rep
}

// finishReps gives a Rep to the types that are only converted to or from one that has it.
func (t *translator) finishReps() {
	for id, typ := range t.k.Types {
		if !typ.Named() && (typ.Kind == ir.Map || typ.Kind == ir.Chan) {
			t.k.Types[id].Rep, _ = t.reps.At(plainType(t.goTypes[ir.TypeID(id)])).(ir.TypeID)
		}
	}
}

// plainType removes from a map or channel type what a conversion may change,
// direction and struct tags, since the types on both sides must share a Rep.
func plainType(typ types.Type) types.Type {
	if ch, ok := typ.(*types.Chan); ok {
		typ = types.NewChan(types.SendRecv, ch.Elem())
	}
	return withoutTags(typ)
}

func withoutTags(typ types.Type) types.Type {
	tuple := func(old *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range old.Variables() {
			vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), "", withoutTags(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	switch typ := types.Unalias(typ).(type) {
	case *types.Pointer:
		return types.NewPointer(withoutTags(typ.Elem()))
	case *types.Slice:
		return types.NewSlice(withoutTags(typ.Elem()))
	case *types.Array:
		return types.NewArray(withoutTags(typ.Elem()), typ.Len())
	case *types.Map:
		return types.NewMap(withoutTags(typ.Key()), withoutTags(typ.Elem()))
	case *types.Chan:
		return types.NewChan(typ.Dir(), withoutTags(typ.Elem()))
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, tuple(typ.Params()), tuple(typ.Results()), typ.Variadic())
	case *types.Struct:
		var fields []*types.Var
		for f := range typ.Fields() {
			fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), withoutTags(f.Type()), f.Embedded()))
		}
		return types.NewStruct(fields, nil)
	default:
		return typ
	}
}
