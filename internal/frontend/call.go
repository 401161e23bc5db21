package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

func (f *function) emitCall(call *ssa.Call) []ir.Reg {
	c := call.Common()
	if _, alloc := appendedArray(call); alloc != nil {
		return []ir.Reg{f.emitAppendValues(f.value(c.Args[0]), alloc)}
	}
	if isDeferStack(c) {
		return []ir.Reg{f.frame}
	}
	if s, ok := f.keptAlive(c); ok {
		return f.apply(c, []ir.Reg{f.op(ir.OpBox, f.t.anyType(), f.dataWord(s))})
	}
	return f.apply(c, f.operands(c))
}

// isDeferStack reports whether c asks for the function's deferred calls, so that the body of a range over a function can add to them.
func isDeferStack(c *ssa.CallCommon) bool {
	builtin, ok := c.Value.(*ssa.Builtin)
	return ok && builtin.Name() == "ssa:deferstack"
}

// keptAlive returns the slice or string in a call of runtime.KeepAlive. Its data
// can stand for it there, which goes into an interface with no allocation.
func (f *function) keptAlive(c *ssa.CallCommon) (ir.Reg, bool) {
	if fn := c.StaticCallee(); fn == nil || fn.Name() != "KeepAlive" || fn.String() != "runtime.KeepAlive" {
		return 0, false
	}
	boxed, ok := c.Args[0].(*ssa.MakeInterface)
	if !ok || boxesConstant(boxed) {
		return 0, false
	}
	s := f.value(boxed.X)
	return s, f.kind(s) == ir.Slice || f.kind(s) == ir.String
}

// operands evaluates a call's arguments, after its function if that is a value.
func (f *function) operands(c *ssa.CallCommon) []ir.Reg {
	switch c.Value.(type) {
	case *ssa.Builtin, *ssa.Function:
		return f.valuesOf(c.Args)
	}
	return append([]ir.Reg{f.value(c.Value)}, f.valuesOf(c.Args)...)
}

// apply makes a call whose operands are evaluated.
func (b *builder) apply(c *ssa.CallCommon, operands []ir.Reg) []ir.Reg {
	t := b.t
	switch fn := c.Value.(type) {
	case *ssa.Builtin:
		return b.builtin(fn, operands)
	case *ssa.Function:
		if name := t.prog.Intrinsic(fn); name != "" {
			return b.intrinsic(name, t.k.Types[t.funcSignature(fn.Signature)], operands)
		}
		if extern, ok := t.externOf(fn); ok && t.k.Packages[b.pkg].Library {
			return b.callExtern(extern, operands)
		}
		return b.call(b.callee(fn), operands...)
	}
	op, aux, sig := ir.OpCallValue, uint64(0), b.under(operands[0])
	if c.IsInvoke() {
		sel := t.selectorID(c.Method)
		t.noteInvoked(invocation{t.typeID(c.Value.Type()), sel})
		op, aux, sig = ir.OpInvoke, uint64(sel), &t.k.Types[t.k.Selectors[sel].Sig]
	}
	args := append(operands[:1:1], b.asAll(operands[1:], sig.Params)...)
	return b.emit(op, aux, sig.Results, args...)
}

// postponed evaluates the operands of a go or defer statement, and returns a
// func() that makes the call.
func (f *function) postponed(c *ssa.CallCommon, role string) ir.Reg {
	operands, postpone := f.postponement(c, role)
	return postpone(operands)
}

// isPlainCall reports whether c calls a func().
func (f *function) isPlainCall(c *ssa.CallCommon) bool {
	_, isBuiltin := c.Value.(*ssa.Builtin)
	return !isBuiltin && !c.IsInvoke() && f.t.funcSignature(c.Signature()) == f.t.signature(nil, nil, false)
}

// postponement is postponed in two steps: it returns the operands, and what makes the func() of them.
func (f *function) postponement(c *ssa.CallCommon, role string) ([]ir.Reg, func([]ir.Reg) ir.Reg) {
	t := f.t
	if f.isPlainCall(c) {
		return []ir.Reg{f.value(c.Value)}, func(operands []ir.Reg) ir.Reg { return operands[0] }
	}
	operands := f.operands(c)
	if c.IsInvoke() {
		f.checkNil(operands[0])
	}
	captures := make([]ir.TypeID, len(operands))
	for i, r := range operands {
		captures[i] = f.typeOf(r)
	}
	b := t.newWrapper(f.pkg, t.k.Funcs[f.id].Name+"."+role, t.signature(nil, nil, false), captures...)
	b.pos = f.pos
	b.apply(c, b.captures)
	id := b.finish()
	return operands, func(operands []ir.Reg) ir.Reg { return f.closure(id, operands...) }
}

// stub makes the body of a library function whose source has only a placeholder.
func (t *translator) stub(fn *ssa.Function) (ir.FuncID, bool) {
	if id, ok := t.awaitTransport(fn); ok {
		return id, true
	}
	var body func(*builder) []ir.Reg
	if extern, ok := t.externOf(fn); ok {
		body = func(b *builder) []ir.Reg { return b.callExtern(extern, b.params) }
	} else if name := t.prog.Intrinsic(fn); name != "" {
		body = func(b *builder) []ir.Reg { return b.intrinsic(name, t.k.Types[t.k.Funcs[b.id].Sig], b.params) }
	} else if obj, ok := fn.Object().(*types.Func); ok && obj.Origin() == t.entry.Host {
		provider, err := t.entry.Provider(fn.TypeArgs()[0])
		if err != nil {
			t.refuse(err, true)
			return t.declareFunc(fn, t.pkgID(obj.Pkg())), true
		}
		if provider == nil {
			return ir.NoFunc, false
		}
		body = func(b *builder) []ir.Reg { return b.call(t.funcID(t.prog.FuncValue(provider))) }
	} else {
		return ir.NoFunc, false
	}
	b := t.newWrapper(t.pkgID(declaringPackage(fn)), funcName(fn), t.funcSignature(fn.Signature))
	b.ret(body(b)...)
	return b.finish(), true
}
