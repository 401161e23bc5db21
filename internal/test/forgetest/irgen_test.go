package forgetest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// A scale says how large a kernel is.
type scale struct {
	// funcs bounds the functions besides the export, and each their statements.
	funcs, each int
	// statements counts the export's, which goes on to have at least so many instructions.
	statements, instructions int
	mutations                int // to try
}

var (
	small = scale{funcs: 2, each: 2, statements: 4, mutations: 16}
	usual = scale{funcs: 5, each: 8, statements: 26, mutations: 120}
	// huge has a function that the optimizer splits.
	huge = scale{funcs: 5, each: 8, statements: 26, instructions: 7500, mutations: 120}
)

func hugeIf(is bool) scale {
	if is {
		return huge
	}
	return usual
}

// generateKernel returns a well-typed kernel. Its one export gives a hash of what it observed.
func generateKernel(r *rand.Rand, size scale) *ir.Kernel {
	w := newWorld(r)
	for range 2 + w.IntN(size.funcs-1) {
		w.function(nil, w.signature(w.someTypes(3), w.someTypes(3)), 1+w.IntN(size.each), 2)
	}
	b := w.begin(nil, w.signature(nil, []ir.TypeID{ir.TUint64}), 3)
	b.main = true
	b.statements(size.statements)
	for len(b.fn.Code) < size.instructions {
		switch w.IntN(6) {
		case 0:
			b.loop(func() { b.statements(150) })
		case 1:
			v := b.op(ir.OpVar, ir.TInt)
			b.guard(func() {
				b.emit(ir.OpSet, 0, regs(v, b.number(1)))
				b.statements(150)
			})
			b.observe(b.op(ir.OpGet, ir.TInt, v), 0)
		}
		b.statements(20)
	}
	b.emit(ir.OpReturn, 0, b.hash())
	w.k.Exports = []ir.Export{{Name: "Main", Func: b.finish()}}
	return w.k
}

// A builder writes one function.
type builder struct {
	*world
	fn           ir.Func
	values, vars []ir.Reg // those in scope
	open         []ir.Op
	// safe holds the pointers that are not nil, and the slices of at least safeLen elements.
	safe  map[ir.Reg]bool
	depth int // how much deeper constructs and closures may nest
	// main must reach its end, so it guards whatever can fault.
	main bool
}

const safeLen = 3

func (w *world) begin(captures []ir.TypeID, sig ir.TypeID, depth int) *builder {
	b := &builder{world: w, safe: map[ir.Reg]bool{}, depth: depth}
	b.fn = ir.Func{Sig: sig, Captures: len(captures), Regs: slices.Concat(captures, w.k.Types[sig].Params), Pos: ir.Pos{File: 1, Line: 1}}
	for r := range b.fn.Regs {
		b.values = append(b.values, ir.Reg(r))
	}
	return b
}

func (b *builder) finish() ir.FuncID {
	b.fn.Name = fmt.Sprint("f", len(b.k.Funcs))
	b.k.Funcs = append(b.k.Funcs, b.fn)
	return ir.FuncID(len(b.k.Funcs) - 1)
}

func (w *world) function(captures []ir.TypeID, sig ir.TypeID, statements, depth int) ir.FuncID {
	b := w.begin(captures, sig, depth)
	b.statements(statements)
	if len(b.values) > 0 {
		b.observe(b.values[w.IntN(min(len(b.values), 4))], 2)
	}
	if !w.oneIn(8) {
		b.leave()
	}
	return b.finish()
}

func (b *builder) leave() {
	if b.main {
		b.emit(ir.OpReturn, 0, b.hash())
	} else {
		b.emit(ir.OpReturn, 0, b.each(b.k.Types[b.fn.Sig].Results))
	}
}

func (b *builder) hash() []ir.Reg {
	return regs(b.op(ir.OpLoad, ir.TUint64, b.def(ir.OpGlobal, hashGlobal, b.pointer(ir.TUint64))))
}

func regs(list ...ir.Reg) []ir.Reg { return list }

func (b *builder) emit(op ir.Op, aux uint64, args []ir.Reg, types ...ir.TypeID) []ir.Reg {
	in := ir.Instr{Op: op, Aux: aux, Args: slices.Clone(args), Pos: ir.Pos{File: 1, Line: uint32(len(b.fn.Code) + 2)}}
	for _, t := range types {
		in.Defs, b.fn.Regs = append(in.Defs, ir.Reg(len(b.fn.Regs))), append(b.fn.Regs, t)
	}
	if b.fn.Code = append(b.fn.Code, in); op == ir.OpVar {
		b.vars = append(b.vars, in.Defs...)
	} else {
		b.values = append(b.values, in.Defs...)
	}
	return slices.Clone(in.Defs)
}

func (b *builder) def(op ir.Op, aux uint64, t ir.TypeID, args ...ir.Reg) ir.Reg {
	return b.emit(op, aux, args, t)[0]
}

func (b *builder) op(op ir.Op, t ir.TypeID, args ...ir.Reg) ir.Reg { return b.def(op, 0, t, args...) }
func (b *builder) number(n uint64) ir.Reg                          { return b.def(ir.OpConst, n, ir.TInt) }
func (b *builder) typeOf(r ir.Reg) ir.TypeID                       { return b.fn.Regs[r] }
func (b *builder) under(r ir.Reg) ir.Type                          { return *b.k.Under(b.typeOf(r)) }

func (b *builder) sure(r ir.Reg) ir.Reg {
	b.safe[r] = true
	return r
}

func (b *builder) within(op ir.Op, args []ir.Reg, body func()) {
	values, vars := len(b.values), len(b.vars)
	b.emit(op, 0, args)
	b.open = append(b.open, op)
	body()
	b.emit(ir.OpEnd, 0, nil)
	b.values, b.vars, b.open = b.values[:values], b.vars[:vars], b.open[:len(b.open)-1]
}

// loop counts at its head, so that every branch to it makes progress.
func (b *builder) loop(body func()) {
	counter := b.op(ir.OpVar, ir.TInt)
	b.vars = b.vars[:len(b.vars)-1]
	b.within(ir.OpLoop, nil, func() {
		i := b.op(ir.OpGet, ir.TInt, counter)
		b.emit(ir.OpSet, 0, regs(counter, b.op(ir.OpAdd, ir.TInt, i, b.number(1))))
		b.within(ir.OpIf, regs(b.op(ir.OpLt, ir.TBool, i, b.number(2+b.Uint64N(2)))), func() {
			body()
			b.emit(ir.OpBr, 1, nil)
		})
	})
}

// find returns a recent value that passes a test.
func (b *builder) find(ok func(ir.Reg) bool) (ir.Reg, bool) {
	recent := slices.DeleteFunc(slices.Clone(b.values[max(len(b.values)-150, 0):]), func(r ir.Reg) bool { return !ok(r) })
	if len(recent) == 0 {
		return 0, false
	}
	return pick(b.Rand, recent...), true
}

// ofKind returns a value of one of some kinds.
func (b *builder) ofKind(ok func(ir.Kind) bool) ir.Reg {
	if r, found := b.find(func(r ir.Reg) bool { return ok(b.under(r).Kind) }); found && !b.oneIn(4) {
		return r
	}
	return b.fresh(b.typeWhere(ok), 2)
}

func (b *builder) value(t ir.TypeID) ir.Reg { return b.valueAt(t, 2) }

func (b *builder) valueAt(t ir.TypeID, depth int) ir.Reg {
	if r, ok := b.find(func(r ir.Reg) bool { return b.typeOf(r) == t }); ok && !b.oneIn(4) {
		return r
	}
	return b.fresh(t, depth)
}

func (b *builder) each(types []ir.TypeID) (list []ir.Reg) {
	for _, t := range types {
		list = append(list, b.value(t))
	}
	return list
}

// index returns an integer, which is below safeLen if ok.
func (b *builder) index() (r ir.Reg, ok bool) {
	if b.oneIn(5) {
		return b.ofKind(ir.Kind.IsInteger), false
	}
	t := b.typeWhere(ir.Kind.IsInteger)
	if b.oneIn(2) {
		return b.op(ir.OpAnd, t, b.value(t), b.def(ir.OpConst, 1+b.Uint64N(2), t)), true
	}
	return b.def(ir.OpConst, b.Uint64N(safeLen), t), true
}

func (b *builder) handle() ir.Reg {
	return b.def(ir.OpConst, uint64(abi.Handle(b.k, b.anyType())), ir.TUint32)
}

// fresh makes a value without a fault.
func (b *builder) fresh(id ir.TypeID, depth int) ir.Reg {
	switch t := *b.k.Under(id); {
	case t.Kind == ir.Bool || t.Kind.IsInteger() || t.Kind.IsFloat():
		return b.def(ir.OpConst, b.bits(t.Kind), id)
	case t.Kind == ir.String:
		b.k.Strings = append(b.k.Strings, b.text())
		s := b.def(ir.OpString, uint64(len(b.k.Strings)-1), id)
		if b.oneIn(2) {
			return b.op(ir.OpConcat, id, s, s)
		}
		return s
	case depth < 0 || b.oneIn(10):
	case t.Kind == ir.Pointer && b.oneIn(5):
		return b.sure(b.def(ir.OpGlobal, b.global(t.Elem), id))
	case t.Kind == ir.Pointer:
		p := b.sure(b.op(ir.OpNew, id))
		b.emit(ir.OpStore, 0, regs(p, b.valueAt(t.Elem, depth-1)))
		return p
	case t.Kind == ir.Slice:
		s := b.sure(b.op(ir.OpMakeSlice, id, b.number(safeLen+b.Uint64N(2)), b.number(4+b.Uint64N(9))))
		b.fill(s, t.Elem, safeLen, depth)
		return s
	case t.Kind == ir.Array && t.Len > 0:
		p := b.sure(b.op(ir.OpNew, b.pointer(id)))
		b.fill(p, t.Elem, t.Len, depth)
		return b.op(ir.OpLoad, id, p)
	case t.Kind == ir.Struct || t.Kind.IsComplex():
		var parts []ir.Reg
		for _, part := range layout.Parts(&t) {
			parts = append(parts, b.valueAt(part, depth-1))
		}
		return b.op(ir.OpCompose, id, parts...)
	case t.Kind == ir.Interface:
		return b.op(ir.OpBox, id, b.valueAt(b.implementer(id), depth-1))
	case t.Kind == ir.Map || t.Kind == ir.Chan:
		return b.op(ir.OpRetype, id, b.valueAt(b.pointer(t.Rep), depth-1))
	case t.Kind == ir.Signature && b.depth > 0:
		captures := b.someTypes(2)
		f := b.function(captures, b.k.Underlying(id), b.IntN(3), 0)
		return b.def(ir.OpClosure, uint64(f), id, b.each(captures)...)
	case t.Kind == ir.Ref:
		return b.refTo(b.anyType())
	}
	return b.op(ir.OpZero, id)
}

func (b *builder) fill(elements ir.Reg, elem ir.TypeID, n uint64, depth int) {
	for i := range min(n, 2) {
		p := b.sure(b.op(ir.OpIndexAddr, b.pointer(elem), elements, b.number(i)))
		b.emit(ir.OpStore, 0, regs(p, b.valueAt(elem, depth-1)))
	}
}

// refTo goes through a pointer, since a write to a box itself has no specified effect.
func (b *builder) refTo(t ir.TypeID) ir.Reg {
	r := b.op(ir.OpRefOf, ir.TRef, b.op(ir.OpBox, b.named["Any"], b.valueAt(b.pointer(t), 1)))
	b.values = b.values[:len(b.values)-1]
	return b.op(ir.OpRefElem, ir.TRef, r)
}

// observe mixes some part of a value into the hash.
func (b *builder) observe(r ir.Reg, depth int) {
	unlessNil := func(body func()) {
		isNil := b.op(ir.OpIsNil, ir.TBool, r)
		if b.observe(isNil, 0); depth > 0 {
			b.within(ir.OpIf, regs(b.op(ir.OpNot, ir.TBool, isNil)), body)
		}
	}
	switch t := b.under(r); {
	case t.Kind.IsInteger():
		b.emit(ir.OpCall, mixFunc, regs(b.op(ir.OpConvert, ir.TUint64, r)))
	case t.Kind == ir.Bool:
		b.observe(b.op(ir.OpChoose, ir.TInt, r, b.number(1), b.number(2)), 0)
	case t.Kind == ir.Float32:
		b.observe(b.op(ir.OpBits, ir.TUint32, r), 0)
	case t.Kind == ir.Float64:
		b.observe(b.op(ir.OpBits, ir.TUint64, r), 0)
	case t.Kind == ir.String:
		b.emit(ir.OpCall, mixTextFunc, regs(b.op(ir.OpRetype, ir.TString, r)))
	case len(t.Fields) > 0 || t.Kind.IsComplex():
		parts := layout.Parts(&t)
		for _, i := range b.Perm(len(parts))[:min(len(parts), 1+depth/2)] {
			b.observe(b.def(ir.OpField, uint64(i), parts[i], r), depth)
		}
	case t.Kind == ir.Array && t.Len > 0:
		b.observe(b.op(ir.OpIndex, t.Elem, r, b.number(b.Uint64N(min(t.Len, safeLen)))), depth)
	case t.Kind == ir.Pointer && b.safe[r] && depth > 0:
		b.observe(b.op(ir.OpLoad, t.Elem, r), depth-1)
	case t.Kind == ir.Pointer:
		unlessNil(func() { b.observe(b.op(ir.OpLoad, t.Elem, r), depth-1) })
	case t.Kind == ir.Map || t.Kind == ir.Chan:
		b.observe(b.op(ir.OpRetype, b.pointer(t.Rep), r), depth)
	case t.Kind == ir.Slice:
		b.observe(b.op(pick(b.Rand, ir.OpLen, ir.OpCap), ir.TInt, r), 0)
		if i := b.number(b.Uint64N(2)); depth > 0 {
			b.within(ir.OpIf, regs(b.op(ir.OpLt, ir.TBool, i, b.op(ir.OpLen, ir.TInt, r))), func() {
				b.observe(b.sure(b.op(ir.OpIndexAddr, b.pointer(t.Elem), r, i)), depth)
			})
		}
	case t.Kind == ir.Interface:
		if b.observe(b.op(ir.OpTypeOf, ir.TUint32, r), 0); depth > 0 {
			b.observe(b.emit(ir.OpAssert, 0, regs(r), b.implementer(b.typeOf(r)), ir.TBool)[0], depth-1)
		}
	case t.Kind == ir.Ref:
		b.observe(b.op(ir.OpRefBox, b.named["Any"], r), depth)
	case t.Kind.IsReference():
		b.observe(b.op(ir.OpIsNil, ir.TBool, r), 0)
	}
}

// try emits an instruction and observes its results, in a guard if it may fault and that matters.
func (b *builder) try(safe bool, op ir.Op, aux uint64, args []ir.Reg, types ...ir.TypeID) {
	body := func() {
		for _, r := range b.emit(op, aux, args, types...) {
			if safe && (op == ir.OpFieldAddr || op == ir.OpIndexAddr || op == ir.OpArrayPtr) {
				b.sure(r)
			}
			if !safe || b.oneIn(2) {
				b.observe(r, 1)
			}
		}
	}
	if safe || (!b.main || slices.Contains(b.open, ir.OpGuard)) && !b.oneIn(3) {
		body()
	} else {
		b.guard(body)
	}
}

func (b *builder) guard(body func()) {
	if b.within(ir.OpGuard, nil, body); b.oneIn(3) {
		b.observe(pick(b.Rand, b.emit(ir.OpCaught, 0, nil, ir.TInt, ir.TString)...), 0)
	}
}
