package frontend

import (
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// This file derives the hidden methods that the runtime's access.go invokes.

// refTo is rt.RefTo.
func (b *builder) refTo(p ir.Reg) ir.Reg {
	return b.op(ir.OpRefElem, ir.TRef, b.op(ir.OpRefOf, ir.TRef, b.op(ir.OpBox, b.t.anyType(), p)))
}

// accessTypes names the runtime's generic type whose methods are the hidden ones of each kind.
var accessTypes = map[ir.Kind]string{ir.Map: "mapAccess", ir.Chan: "chanAccess", ir.Slice: "sliceAccess"}

// derivedAccessors are the hidden methods that have no source.
var derivedAccessors = []string{"accessible", "apply", "wrap", "wrapYield", "method"}

// isAccessor reports whether m is one of the hidden methods that serve reflection.
func (t *translator) isAccessor(m *types.Func) bool {
	return m.Pkg() == t.prog.Runtime.Types && (slices.Contains(derivedAccessors, m.Name()) ||
		t.accesses(ir.Map, m) || t.accesses(ir.Chan, m) || t.accesses(ir.Slice, m))
}

func (t *translator) accesses(kind ir.Kind, m *types.Func) bool {
	if accessTypes[kind] == "" {
		return false
	}
	obj, _, _ := types.LookupFieldOrMethod(t.runtimeObject(accessTypes[kind]).Type(), false, m.Pkg(), m.Name())
	return obj != nil
}

func (t *translator) hasAccessor(id ir.TypeID, m *types.Func) bool {
	switch typ := t.k.Under(id); m.Name() {
	case "accessible":
		return hasAccessors(typ.Kind)
	case "apply", "wrap":
		return typ.Kind == ir.Signature
	case "wrapYield":
		return (len(typ.Params) == 1 || len(typ.Params) == 2) && slices.Equal(typ.Results, []ir.TypeID{ir.TBool})
	case "method":
		return slices.ContainsFunc(t.methodsOf(t.goTypes[id]), func(m *types.Selection) bool { return m.Obj().Exported() })
	}
	return t.accesses(t.k.Kind(id), m)
}

// hasAccessors reports whether reflection can use the values of a kind only through hidden methods.
func hasAccessors(kind ir.Kind) bool {
	return kind == ir.Map || kind == ir.Chan || kind == ir.Signature
}

// accessor makes a hidden method for reflection.
func (t *translator) accessor(id ir.TypeID, selector ir.SelectorID) ir.FuncID {
	name, sig := t.k.Selectors[selector].Name, t.k.Types[t.k.Selectors[selector].Sig]
	b := t.newWrapper(t.runtimePkg(), "value."+name, t.signature(append([]ir.TypeID{id}, sig.Params...), sig.Results, false))
	switch name {
	case "apply":
		b.applyRefs(b.params[0], b.params[1], b.params[2])
	case "wrap", "wrapYield":
		b.ret(b.op(ir.OpBox, t.anyType(), b.as(b.closure(t.bodyCaller(id, b.typeOf(b.params[1])), b.params[1]), id)))
	case "method":
		return t.findMethod(b)
	default:
		under := t.goTypes[id].Underlying()
		args := []types.Type{under.(interface{ Elem() types.Type }).Elem()}
		if m, ok := under.(*types.Map); ok {
			args = slices.Insert(args, 0, m.Key())
		}
		access, err := types.Instantiate(nil, t.runtimeObject(accessTypes[t.k.Kind(id)]).Type(), args, false)
		if err != nil {
			panic(err)
		}
		b.ret(b.call(t.method(access, t.prog.Runtime.Types, name), b.params...)...)
	}
	return b.finish()
}

// applyRefs calls fn with the targets of args, and puts refs to its results in results.
func (b *builder) applyRefs(fn, args, results ir.Reg) {
	sig := *b.under(fn)
	operands := append([]ir.Reg{fn}, b.loadRefs(args, sig.Params)...)
	for i, result := range b.emit(ir.OpCallValue, 0, sig.Results, operands...) {
		b.storeRef(results, i, result)
	}
	b.ret()
}

// bodyCaller returns a function of type id that captures an rt.Body, and does the reverse of applyRefs.
func (t *translator) bodyCaller(id, body ir.TypeID) ir.FuncID {
	key := derivation{name: "makeFuncStub", typ: t.structure(id)}
	if fn, ok := t.derived[key]; ok {
		return fn
	}
	b := t.newWrapper(t.runtimePkg(), key.name, key.typ, body)
	t.derived[key], t.aliases[b.id] = b.id, "reflect.makeFuncStub"
	refs := func(n int) ir.Reg {
		length := b.int(int64(n))
		return b.op(ir.OpMakeSlice, t.sliceOf(ir.TRef), length, length)
	}
	resultTypes := t.k.Types[key.typ].Results
	args, results := refs(len(b.params)), refs(len(resultTypes))
	for i, param := range b.params {
		b.storeRef(args, i, param)
	}
	b.do(ir.OpCallValue, b.captures[0], args, results)
	b.ret(b.loadRefs(results, resultTypes)...)
	return b.finish()
}

// loadRefs reads the targets of a slice of refs.
func (b *builder) loadRefs(refs ir.Reg, ids []ir.TypeID) (values []ir.Reg) {
	for i, id := range ids {
		ref := b.load(b.elemAddr(refs, b.int(int64(i))))
		values = append(values, b.load(b.op(ir.OpRefCast, b.t.pointerTo(id), ref)))
	}
	return values
}

// storeRef makes refs[i] refer to a copy of x.
func (b *builder) storeRef(refs ir.Reg, i int, x ir.Reg) {
	cell := b.alloc(b.typeOf(x))
	b.store(cell, x)
	b.store(b.elemAddr(refs, b.int(int64(i))), b.refTo(cell))
}
