package lower

import (
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

var interfaceOps = map[ir.Op]func(*function){
	ir.OpBox:    (*function).box,
	ir.OpAssert: (*function).assert,
	ir.OpInvoke: (*function).invoke,
	ir.OpTypeOf: func(f *function) { f.def(f.arg(0)[0]) },
}

func (l *lowerer) indexMethods() {
	l.implementers = make([][]ir.TypeID, len(l.k.Selectors))
	for id := range l.k.Types {
		for _, m := range l.k.Types[id].Methods {
			l.implementers[m.Selector] = append(l.implementers[m.Selector], ir.TypeID(id))
		}
	}
}

func (f *function) handle(t ir.TypeID) operand { return constant(i32, uint64(abi.Handle(f.k, t))) }

func (f *function) box() {
	t, v := f.argType(0), f.arg(0)
	if f.argKind(0).IsReference() {
		f.def(f.handle(t), v[0])
		return
	}
	p := f.allocate(f.size(t), abi.Shape(t))
	f.store(p, t, v)
	f.def(f.handle(t), p)
}

func (f *function) assert() {
	c, x, t, r := f.c, f.arg(0), f.defType(), f.in.Defs[0]
	switch {
	case f.k.Kind(t) != ir.Interface:
		f.push(x[0], f.handle(t)).Op(wasm.I32Eq)
	case len(f.k.Under(t).Requires) == 0:
		f.push(x[0]).I32(0).Op(wasm.I32Ne)
	default:
		f.push(x[0]).Call(f.implementsHelper(t))
	}
	ok := f.pop(i32)
	var held value // the result, unless it is in a box
	if f.k.Kind(t) == ir.Interface {
		held = x
	} else if f.k.Kind(t).IsReference() {
		held = x[1:]
	}
	if len(f.in.Defs) == 1 {
		f.push(x[0]).Op(wasm.I64ExtendI32U)
		handle := f.pop(i64)
		f.push(ok).Op(wasm.I32Eqz)
		f.faultIf(abi.FaultAssertion, handle, constant(i64, 0))
		if held != nil {
			f.def(held...)
		} else {
			f.defineFrom(r, x[1])
		}
		return
	}
	f.bind(f.in.Defs[1], value{ok})
	if f.form(t).big {
		f.push(ok).If()
		f.defineFrom(r, x[1])
		c.Op(wasm.Else)
		f.clearMemory(f.home(r), f.size(t))
		c.End()
		return
	}
	v := f.zeroTemps(t)
	f.push(ok).If()
	if held == nil {
		held = f.load(x[1], t)
	}
	f.assign(v, held)
	c.End()
	f.def(v...)
}

func (f *function) invoke() {
	x := f.arg(0)
	f.checkNil(x[0])
	f.pending += 2
	f.call(f.in.Args, true, func() { f.c.Call(f.dispatchHelper(ir.SelectorID(f.in.Aux))) })
	f.returnedFromAny()
}

// search writes a binary search for the type whose handle is in a local. The
// code that found writes must return; if there is none, control runs on.
func (l *lowerer) search(c *wasm.Code, handle wasm.Local, types []ir.TypeID, found func(ir.TypeID)) {
	if half := len(types) / 2; half > 1 {
		c.Get(handle).I32(abi.Handle(l.k, types[half])).Op(wasm.I32LtU).If()
		l.search(c, handle, types[:half], found)
		c.Op(wasm.Else)
		l.search(c, handle, types[half:], found)
		c.End()
		return
	}
	for _, t := range types {
		c.Get(handle).I32(abi.Handle(l.k, t)).Op(wasm.I32Eq).If()
		found(t)
		c.End()
	}
	if c.Size() > maxFuncBytes {
		panic(tooLarge{"the set of types with one method"})
	}
}

// implementsHelper is func(handle) bool, for an interface that has methods.
func (l *lowerer) implementsHelper(iface ir.TypeID) wasm.Func {
	return l.helper(helperKey{"implements", uint32(iface)}, []wasm.Type{i32}, []wasm.Type{i32}, func(c *wasm.Code) {
		requires := l.k.Under(iface).Requires
		rarest := slices.MinFunc(requires, func(a, b ir.SelectorID) int { return len(l.implementers[a]) - len(l.implementers[b]) })
		l.work += len(requires) * (1 + len(l.implementers[rarest]))
		l.checkSize()
		types := slices.DeleteFunc(slices.Clone(l.implementers[rarest]), func(t ir.TypeID) bool {
			_, missing := l.k.Missing(t, iface)
			return missing
		})
		l.promote(c, 0, requires, func(*function) {})
		l.search(c, 0, types, func(ir.TypeID) { c.I32(1).Op(wasm.Return) })
		c.I32(0)
	})
}

// dispatchHelper calls a selector's method. It takes the interface as its first
// argument. Direct calls cost less in wazero than the table does, and no
// instance has to hold method tables in its memory.
func (l *lowerer) dispatchHelper(sel ir.SelectorID) wasm.Func {
	params, results := l.signature(l.k.Selectors[sel].Sig, false)
	params = slices.Insert(params, 2, i32, i32)
	return l.helper(helperKey{"dispatch", uint32(sel)}, params, results, func(c *wasm.Code) {
		const handle, data = 2, 3
		f := &function{lowerer: l, c: c}
		types := slices.DeleteFunc(slices.Clone(l.implementers[sel]), func(t ir.TypeID) bool {
			m, _ := l.k.Method(t, sel)
			return m.Func == ir.NoFunc
		})
		l.promote(c, handle, []ir.SelectorID{sel}, func(f *function) {
			f.pushIsKind(operand{typ: i32, local: handle}, referenceKinds...).If()
			c.Get(data).Mem(wasm.I32Load, 0).Set(data).End()
		})
		l.search(c, handle, types, func(t ir.TypeID) {
			c.Get(fuel, stack)
			if l.k.Kind(t).IsReference() {
				c.Get(data)
			} else {
				f.pushFrom(operand{typ: i32, local: data}, t)
			}
			for i := data + 1; i < len(params); i++ {
				c.Get(wasm.Local(i))
			}
			m, _ := l.k.Method(t, sel)
			l.callFunc(c, m.Func).Op(wasm.Return)
		})
		// The method has no code. The engine reports a fault with no site as a nil one.
		c.Rare().I32(abi.SiteNone).I64(0).I64(0).Get(fuel).Call(l.faultHelper())
		for _, t := range results[1:] {
			c.Const(t, 0)
		}
	})
}
