package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// emitEquality translates x == y, or x != y if same is false.
func (f *function) emitEquality(x, y ssa.Value, same bool) ir.Reg {
	// go/ssa gives y the interface type of x, even where that asks for more methods.
	if change, ok := y.(*ssa.ChangeInterface); ok {
		y = change.X
	}
	if isNil(x) || !isNil(y) && boxesBasic(x) {
		x, y = y, x
	}
	var eq ir.Reg
	switch left := f.value(x); {
	case isNil(y) && f.kind(left) != ir.Struct && f.kind(left) != ir.Array:
		eq = f.test(ir.OpIsNil, left)
	case boxesBasic(y):
		right := f.value(y.(*ssa.MakeInterface).X)
		held, ok := f.assert(left, f.typeOf(right))
		eq = f.arith(ir.OpAnd, ok, f.equal(held, right))
	default:
		right := f.value(y)
		switch {
		case f.kind(left) == ir.Interface:
		case f.kind(left) == ir.Chan && f.under(left).Dir == ir.BothDir:
			left = f.as(left, f.typeOf(right))
		default:
			right = f.as(right, f.typeOf(left))
		}
		if !same && isPrimitive(f.kind(left)) {
			return f.test(ir.OpNe, left, right)
		}
		eq = f.equal(left, right)
	}
	if same {
		return eq
	}
	return f.arith(ir.OpNot, eq)
}

// isNil reports whether v is nil, or the zero value of a struct or array.
func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value == nil
}

// boxesBasic reports whether v makes an interface of a number, string or boolean.
func boxesBasic(v ssa.Value) bool {
	box, ok := v.(*ssa.MakeInterface)
	if ok {
		_, ok = box.X.Type().Underlying().(*types.Basic)
	}
	return ok
}

// isPrimitive reports whether the IR compares values of a kind itself.
func isPrimitive(kind ir.Kind) bool {
	return kind != ir.Struct && kind != ir.Array && kind != ir.Interface && kind != ir.Ref && !kind.IsComplex()
}

func (b *builder) equal(x, y ir.Reg) ir.Reg {
	switch kind := b.kind(x); {
	case isPrimitive(kind):
		return b.test(ir.OpEq, x, y)
	case kind == ir.Ref:
		return b.callRuntime("EqualRef", x, y)[0]
	case kind == ir.Interface:
		return b.callRuntime("EqualInterface", x, y)[0]
	case kind.IsComplex():
		return b.arith(ir.OpAnd, b.equal(b.field(x, 0), b.field(y, 0)), b.equal(b.field(x, 1), b.field(y, 1)))
	}
	typ := b.t.structure(b.typeOf(x))
	id := b.t.derive("equal", typ, []ir.TypeID{typ, typ}, ir.TBool, func(b *builder) {
		b.eachPart(typ, func(part func(ir.Reg) ir.Reg) {
			differ := b.arith(ir.OpNot, b.equal(part(b.params[0]), part(b.params[1])))
			b.when(differ, func() { b.ret(b.bool(false)) })
		})
		b.ret(b.bool(true))
	})
	return b.call(id, x, y)[0]
}

// hash mixes x into seed, so that equal values give equal results.
func (b *builder) hash(seed, x ir.Reg) ir.Reg {
	switch kind := b.kind(x); {
	case kind == ir.Bool:
		x = b.op(ir.OpChoose, ir.TUint64, x, b.constant(ir.TUint64, 1), b.constant(ir.TUint64, 0))
		return b.hash(seed, x)
	case kind.IsInteger():
		return b.callRuntime("HashWord", seed, b.number(x, ir.TUint64))[0]
	case kind == ir.Ref:
		return b.hash(seed, b.op(ir.OpRefAddr, ir.TOpaque, x))
	case kind.IsReference():
		return b.hash(seed, b.op(ir.OpAddrInt, ir.TUintptr, b.op(ir.OpAddr, ir.TOpaque, x)))
	case kind.IsFloat():
		return b.callRuntime("HashFloat", seed, b.number(x, ir.TFloat64))[0]
	case kind.IsComplex():
		return b.hash(b.hash(seed, b.field(x, 0)), b.field(x, 1))
	case kind == ir.String:
		return b.callRuntime("HashString", seed, x)[0]
	case kind == ir.Interface:
		return b.callRuntime("HashInterface", seed, x)[0]
	}
	typ := b.t.structure(b.typeOf(x))
	id := b.t.derive("hash", typ, []ir.TypeID{ir.TUint64, typ}, ir.TUint64, func(b *builder) {
		sum := b.op(ir.OpVar, ir.TUint64)
		b.set(sum, b.params[0])
		b.eachPart(typ, func(part func(ir.Reg) ir.Reg) { b.set(sum, b.hash(b.get(sum), part(b.params[1]))) })
		b.ret(b.get(sum))
	})
	return b.call(id, seed, x)[0]
}

// eachPart visits, in order, the elements or named fields of values of a type.
func (b *builder) eachPart(id ir.TypeID, visit func(part func(whole ir.Reg) ir.Reg)) {
	typ := b.t.k.Under(id)
	if typ.Kind == ir.Array {
		b.repeat(b.constant(ir.TInt, typ.Len), func(i ir.Reg) {
			visit(func(whole ir.Reg) ir.Reg { return b.op(ir.OpIndex, typ.Elem, whole, i) })
		})
	}
	for i, field := range typ.Fields {
		if field.Name != "_" {
			visit(func(whole ir.Reg) ir.Reg { return b.field(whole, i) })
		}
	}
}

// structure returns a type's underlying type.
func (t *translator) structure(id ir.TypeID) ir.TypeID {
	if typ := &t.k.Types[id]; typ.Named() {
		return typ.Underlying
	}
	return id
}

// derive makes a function of the runtime for one type, once.
func (t *translator) derive(name string, typ ir.TypeID, params []ir.TypeID, result ir.TypeID, body func(*builder)) ir.FuncID {
	key := derivation{name: name, typ: typ}
	id, ok := t.derived[key]
	if !ok {
		b := t.newWrapper(t.runtimePkg(), name, t.signature(params, []ir.TypeID{result}, false))
		id, t.derived[key] = b.id, b.id
		body(b)
		b.finish()
	}
	return id
}

// isHidden reports whether m is one of the methods through which the runtime
// compares, hashes and prints the value in an interface. No source declares them.
func (t *translator) isHidden(m *types.Func) bool {
	return m.Pkg() == t.prog.Runtime.Types && (m.Name() == "equal" || m.Name() == "hash" || m.Name() == "text" || t.isAccessor(m))
}

func (t *translator) hasHidden(id ir.TypeID, m *types.Func) bool {
	if t.isAccessor(m) {
		return t.hasAccessor(id, m)
	}
	if !t.isHidden(m) || t.k.Kind(id).IsReference() {
		return false
	}
	if m.Name() == "text" {
		return t.k.Kind(id).IsBasic() && id != ir.TRef
	}
	return types.Comparable(t.goTypes[id])
}

func (t *translator) hiddenMethod(id ir.TypeID, selector ir.SelectorID) ir.FuncID {
	if t.isAccessor(t.selectors[selector]) {
		return t.accessor(id, selector)
	}
	sel := t.k.Selectors[selector]
	sig := t.k.Types[sel.Sig]
	return t.derive("value."+sel.Name, id, append([]ir.TypeID{id}, sig.Params...), sig.Results[0], func(b *builder) {
		switch recv := b.params[0]; sel.Name {
		case "equal":
			b.ret(b.equal(recv, b.op(ir.OpAssert, id, b.params[1])))
		case "hash":
			b.ret(b.hash(b.params[1], recv))
		default:
			b.ret(b.format(recv))
		}
	})
}
