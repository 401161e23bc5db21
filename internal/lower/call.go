package lower

import (
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/wasm"
)

var callOps = map[ir.Op]func(*function){
	ir.OpCall:      (*function).callOp,
	ir.OpClosure:   (*function).closure,
	ir.OpCallValue: (*function).callValue,
}

// call passes regs, lets target write the call itself, and defines the results.
func (f *function) call(regs []ir.Reg, unwinds bool, target func()) {
	f.calls = true
	before := f.c.Size()
	if f.isSafepoint(f.id, f.in) {
		f.markSite()
	} else {
		f.markProbe()
	}
	// Many roots or values are paid for first, since the callee may unwind past any later charge.
	f.pending += 2 + (f.c.Size()-before)/(4*codeBytesPerFuel) + (len(regs)+len(f.in.Defs))/8
	f.pushFuel()
	f.c.Get(stack)
	for _, r := range regs {
		f.push(f.vals[r]...)
	}
	results, small := make([]value, len(f.in.Defs)), []wasm.Local{fuel}
	for i, r := range f.in.Defs {
		if t := f.fn.Regs[r]; f.form(t).big {
			results[i] = value{f.home(r)}
			f.push(results[i]...)
		} else {
			results[i] = f.temps(t)
			for _, o := range results[i] {
				small = append(small, o.local)
			}
		}
	}
	target()
	f.c.Set(small...)
	if unwinds || !f.applies(opt.Checks) {
		f.checkUnwinding()
	}
	f.probeHere()
	for i, r := range f.in.Defs {
		f.bind(r, results[i])
	}
}

func (f *function) callOp() {
	id := ir.FuncID(f.in.Aux)
	unwinds := f.funcs[id].unwinds || !f.funcs[id].done
	if id == f.id {
		f.recursive, unwinds = true, f.selfUnwinds
	}
	f.call(f.in.Args, unwinds, func() { f.callFunc(f.c, id) })
	f.returned(&f.funcs[id])
}

// callFunc writes a direct call whose arguments are on the stack.
func (l *lowerer) callFunc(c *wasm.Code, id ir.FuncID) *wasm.Code {
	if l.funcs[id].isValue {
		c.I32(0)
	}
	return c.Call(l.funcIndex(id))
}

func (f *function) closure() {
	id := ir.FuncID(f.in.Aux)
	if len(f.in.Args) == 0 {
		f.def(constant(i32, uint64(f.static.closures[id])))
		return
	}
	tuple := f.layout.Tuple(closureTuple(&f.k.Funcs[id]))
	p := f.allocate(tuple.Size, f.funcs[id].shape)
	f.storeTuple(p, tuple.Offsets[1:], f.in.Args)
	f.storeLeaf(p, wasm.I32Store, constant(i32, uint64(f.funcs[id].element)))
	f.def(p)
}

func (f *function) callValue() {
	closure := f.arg(0)[0]
	f.checkNil(closure)
	f.call(f.in.Args[1:], true, func() {
		f.push(closure)
		f.loadLeaf(closure, wasm.I32Load).CallIndirect(f.mod.Sig(f.signature(f.argType(0), true)))
	})
	f.returnedFromAny()
}

// hostOp passes an instruction's values to the engine through the frame.
func (f *function) hostOp() {
	in := f.layout.Tuple(regTypes(f.fn, f.in.Args))
	args := operand{typ: i32, local: f.frame}.plus(f.plan.block)
	results := args.plus(uint32(roundUp(uint64(in.Size), 8)))
	f.markSite()
	f.storeTuple(args, in.Offsets, f.in.Args)
	f.pushFuel()
	f.c.Get(stack).I32(f.site())
	f.push(args, results).Call(wasm.Func(abi.ImportHost)).Set(fuel)
	if f.in.Op.Is(ir.Ends) {
		f.c.Op(wasm.Unreachable)
	}
	offsets := f.layout.Tuple(regTypes(f.fn, f.in.Defs)).Offsets
	for i, r := range slices.Backward(f.in.Defs) {
		f.defineFrom(r, results.plus(offsets[i]))
	}
}

// entry writes ExportEnter.
func (l *lowerer) entry() wasm.Func {
	params, results := []wasm.Type{i32, i64, i32, i32}, []wasm.Type{i32, i64}
	return l.helper(helperKey{name: "entry"}, params, results, func(c *wasm.Code) {
		const entry, closure = 2, 3
		labels := make([]wasm.Label, abi.EntryExport+len(l.k.Exports))
		for i := range slices.Backward(labels) {
			labels[i] = c.Block()
		}
		c.Get(entry).BrTable(labels, labels[abi.EntryInit]).End()
		c.Get(fuel)
		if l.k.Init != ir.NoFunc {
			l.callFunc(c.Get(stack), l.k.Init)
		}
		c.I64(0).Op(wasm.Return).End()
		c.Get(fuel, stack, closure, closure).Mem(wasm.I32Load, 0)
		c.CallIndirect(l.mod.Sig([]wasm.Type{i32, i64, i32}, results)).Op(wasm.Return)
		for i, e := range l.k.Exports {
			l.callExport(c.End(), e.Func, l.out.Exchange[i])
			c.I64(0).Op(wasm.Return)
			if c.Size() > maxFuncBytes {
				panic(tooLarge{"the list of exports"})
			}
		}
	})
}

// callExport calls a function with its values in memory, and leaves the fuel on the stack.
func (l *lowerer) callExport(c *wasm.Code, id ir.FuncID, x abi.Exchange) {
	f := &function{lowerer: l, c: c}
	sig := l.k.Under(l.k.Funcs[id].Sig)
	args, results := constant(i32, uint64(x.Args)), constant(i32, uint64(x.Results))
	in, out := l.layout.Tuple(sig.Params).Offsets, l.layout.Tuple(sig.Results).Offsets
	c.Get(fuel, stack)
	for i, t := range sig.Params {
		f.pushFrom(args.plus(in[i]), t)
	}
	for i, t := range sig.Results {
		if l.form(t).big {
			f.push(results.plus(out[i]))
		}
	}
	l.callFunc(c, id)
	for i, t := range slices.Backward(sig.Results) {
		if !l.form(t).big {
			v := f.temps(t)
			for _, o := range slices.Backward(v) {
				c.Set(o.local)
			}
			f.store(results.plus(out[i]), t, v)
		}
	}
}

// pushFrom pushes the value at p as an argument. A big one is passed in place.
func (f *function) pushFrom(p operand, t ir.TypeID) {
	if f.form(t).big {
		f.push(p)
		return
	}
	for _, lf := range f.form(t).leaves {
		f.loadLeaf(p.plus(lf.offset), lf.load)
	}
}
