package frontend

import (
	"math"

	"github.com/cordon/cordon/internal/ir"
)

// A builder writes the code of one IR function.
//
// Its user need not respect the IR's scopes: a register may be used wherever
// its definition dominates the use, and finish makes that legal.
type builder struct {
	t   *translator
	id  ir.FuncID
	pkg ir.PkgID

	captures, params []ir.Reg
	regs             []ir.TypeID
	code             []ir.Instr
	pos              ir.Pos
	depth            int // constructs that are open

	// What finish needs to know to repair scopes cheaply.
	copies   map[ir.Reg]ir.Reg // a register that its variable still equals
	reusable map[ir.Reg]bool   // a new value that is dead before its instruction runs again
	dispatch bool              // control passes through a dispatch loop, so scope says nothing of dominance
}

// A label is an open construct.
type label int

// declare adds a function that has no code yet.
func (t *translator) declare(fn ir.Func) ir.FuncID {
	t.k.Funcs = append(t.k.Funcs, fn)
	return ir.FuncID(len(t.k.Funcs) - 1)
}

func (t *translator) newBuilder(id ir.FuncID, captures ...ir.TypeID) *builder {
	fn := &t.k.Funcs[id]
	fn.Captures = len(captures)
	b := &builder{t: t, id: id, pkg: fn.Pkg, pos: fn.Pos, copies: map[ir.Reg]ir.Reg{}, reusable: map[ir.Reg]bool{}}
	b.captures = b.newRegs(captures)
	b.params = b.newRegs(t.k.Types[fn.Sig].Params)
	return b
}

// newWrapper starts a function that has no source.
func (t *translator) newWrapper(pkg ir.PkgID, name string, sig ir.TypeID, captures ...ir.TypeID) *builder {
	return t.newBuilder(t.declare(ir.Func{Pkg: pkg, Name: name, Sig: sig, Wrapper: true}), captures...)
}

func (b *builder) newReg(typ ir.TypeID) ir.Reg {
	b.regs = append(b.regs, typ)
	return ir.Reg(len(b.regs) - 1)
}

func (b *builder) newRegs(ids []ir.TypeID) []ir.Reg {
	var regs []ir.Reg
	for _, id := range ids {
		regs = append(regs, b.newReg(id))
	}
	return regs
}

func (b *builder) typeOf(r ir.Reg) ir.TypeID { return b.regs[r] }
func (b *builder) under(r ir.Reg) *ir.Type   { return b.t.k.Under(b.regs[r]) }
func (b *builder) kind(r ir.Reg) ir.Kind     { return b.t.k.Kind(b.regs[r]) }

// emit appends an instruction, and returns its results.
func (b *builder) emit(op ir.Op, aux uint64, results []ir.TypeID, args ...ir.Reg) []ir.Reg {
	defs := b.newRegs(results)
	in := ir.Instr{Op: op, Pos: b.pos, Aux: aux}
	in.Args, in.Defs = append(in.Args, args...), append(in.Defs, defs...)
	b.code = append(b.code, in)
	return defs
}

// do appends an instruction that has no result.
func (b *builder) do(op ir.Op, args ...ir.Reg) { b.emit(op, 0, nil, args...) }

// op appends an instruction that has one result.
func (b *builder) op(op ir.Op, result ir.TypeID, args ...ir.Reg) ir.Reg {
	return b.opAux(op, 0, result, args...)
}

func (b *builder) opAux(op ir.Op, aux uint64, result ir.TypeID, args ...ir.Reg) ir.Reg {
	return b.emit(op, aux, []ir.TypeID{result}, args...)[0]
}

// arith appends an instruction whose result has the type of its first operand.
func (b *builder) arith(op ir.Op, args ...ir.Reg) ir.Reg { return b.op(op, b.typeOf(args[0]), args...) }

// test appends an instruction whose result is a bool.
func (b *builder) test(op ir.Op, args ...ir.Reg) ir.Reg { return b.op(op, ir.TBool, args...) }

func (b *builder) open(op ir.Op, args ...ir.Reg) label {
	b.do(op, args...)
	b.depth++
	return label(b.depth)
}

func (b *builder) end() {
	b.depth--
	b.do(ir.OpEnd)
}

func (b *builder) br(to label) { b.emit(ir.OpBr, uint64(b.depth-int(to)), nil) }

// when runs then only if cond holds.
func (b *builder) when(cond ir.Reg, then func()) {
	b.open(ir.OpIf, cond)
	then()
	b.end()
}

// repeat runs body for each int from 0 to n-1.
func (b *builder) repeat(n ir.Reg, body func(i ir.Reg)) {
	counter := b.op(ir.OpVar, ir.TInt)
	loop := b.open(ir.OpLoop)
	i := b.get(counter)
	b.when(b.test(ir.OpLt, i, n), func() {
		body(i)
		b.set(counter, b.arith(ir.OpAdd, i, b.int(1)))
		b.br(loop)
	})
	b.end()
}

func (b *builder) ret(results ...ir.Reg) {
	b.do(ir.OpReturn, b.asAll(results, b.t.k.Types[b.t.k.Funcs[b.id].Sig].Results)...)
}

// as gives a value a type that differs from its own only in name.
func (b *builder) as(r ir.Reg, typ ir.TypeID) ir.Reg {
	if b.typeOf(r) == typ {
		return r
	}
	return b.op(ir.OpRetype, typ, r)
}

func (b *builder) asAll(regs []ir.Reg, ids []ir.TypeID) []ir.Reg {
	out := make([]ir.Reg, len(regs))
	for i, r := range regs {
		out[i] = b.as(r, ids[i])
	}
	return out
}

// number converts between integer and float types.
func (b *builder) number(r ir.Reg, typ ir.TypeID) ir.Reg {
	if b.kind(r) == b.t.k.Kind(typ) {
		return b.as(r, typ)
	}
	return b.op(ir.OpConvert, typ, r)
}

func (b *builder) constant(typ ir.TypeID, bits uint64) ir.Reg { return b.opAux(ir.OpConst, bits, typ) }
func (b *builder) int(n int64) ir.Reg                         { return b.constant(ir.TInt, uint64(n)) }
func (b *builder) zero(typ ir.TypeID) ir.Reg                  { return b.op(ir.OpZero, typ) }
func (b *builder) text(s string) ir.Reg                       { return b.string(ir.TString, s) }

func (b *builder) bool(v bool) ir.Reg {
	if v {
		return b.constant(ir.TBool, 1)
	}
	return b.constant(ir.TBool, 0)
}

func (b *builder) string(typ ir.TypeID, s string) ir.Reg {
	return b.opAux(ir.OpString, b.t.stringID(s), typ)
}

func floatBits(kind ir.Kind, f float64) uint64 {
	if kind == ir.Float32 {
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(f)
}

func (b *builder) get(v ir.Reg) ir.Reg    { return b.op(ir.OpGet, b.typeOf(v), v) }
func (b *builder) set(v, x ir.Reg)        { b.do(ir.OpSet, v, b.as(x, b.typeOf(v))) }
func (b *builder) load(p ir.Reg) ir.Reg   { return b.op(ir.OpLoad, b.under(p).Elem, p) }
func (b *builder) store(p, x ir.Reg)      { b.do(ir.OpStore, p, b.as(x, b.under(p).Elem)) }
func (b *builder) length(x ir.Reg) ir.Reg { return b.op(ir.OpLen, ir.TInt, x) }

func (b *builder) alloc(elem ir.TypeID) ir.Reg { return b.op(ir.OpNew, b.t.pointerTo(elem)) }

func (b *builder) global(id ir.GlobalID) ir.Reg {
	return b.opAux(ir.OpGlobal, uint64(id), b.t.pointerTo(b.t.k.Globals[id].Type))
}

// field reads a field of a struct, or a half of a complex number.
func (b *builder) field(x ir.Reg, i int) ir.Reg {
	if b.kind(x).IsComplex() {
		return b.opAux(ir.OpField, uint64(i), partType(b.kind(x)), x)
	}
	return b.opAux(ir.OpField, uint64(i), b.under(x).Fields[i].Type, x)
}

// elemAddr points to an element of a slice, or of the array that x points to.
func (b *builder) elemAddr(x, i ir.Reg) ir.Reg {
	elem := b.under(x).Elem
	if b.kind(x) == ir.Pointer {
		elem = b.t.k.Under(elem).Elem
	}
	return b.op(ir.OpIndexAddr, b.t.pointerTo(elem), x, i)
}

func (b *builder) call(id ir.FuncID, args ...ir.Reg) []ir.Reg {
	sig := b.t.k.Types[b.t.k.Funcs[id].Sig]
	return b.emit(ir.OpCall, uint64(id), sig.Results, b.asAll(args, sig.Params)...)
}

func (b *builder) closure(id ir.FuncID, captures ...ir.Reg) ir.Reg {
	return b.opAux(ir.OpClosure, uint64(id), b.t.k.Funcs[id].Sig, captures...)
}

// assert is Go's v, ok := x.(T).
func (b *builder) assert(x ir.Reg, typ ir.TypeID) (v, ok ir.Reg) {
	defs := b.emit(ir.OpAssert, 0, []ir.TypeID{typ, ir.TBool}, x)
	return defs[0], defs[1]
}

// checkNil faults as a nil dereference does if x is nil.
func (b *builder) checkNil(x ir.Reg) {
	b.when(b.test(ir.OpIsNil, x), func() { b.load(b.zero(b.t.pointerTo(ir.TBool))) })
}
