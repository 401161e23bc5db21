package opt

import "github.com/cordon/cordon/internal/ir"

// maxReuse is how many instructions back a result is reused from.
const maxReuse = 100

// An expr is a pure instruction. A second one in the scope of the first has the
// same result, and cannot fault.
type expr struct {
	op   ir.Op
	typ  ir.TypeID
	aux  uint64
	args [2]ir.Reg
}

// isPure reports whether an operation's result depends only on its operands.
func isPure(op ir.Op) bool {
	switch op {
	case ir.OpConst, ir.OpString, ir.OpGlobal, ir.OpField, ir.OpIndex, ir.OpFieldAddr, ir.OpIndexAddr,
		ir.OpIsNil, ir.OpRetype, ir.OpLen, ir.OpCap, ir.OpTypeOf:
		return true
	}
	return op >= ir.OpAdd && op <= ir.OpRotl
}

// readsString reports whether an instruction reads a string whose bytes may change.
func (w *writer) readsString(op ir.Op, args []ir.Reg) bool {
	return w.stringsChange && op == ir.OpIndex && w.Kind(w.regs[args[0]]) == ir.String
}

// value returns a register that holds the result of a pure instruction.
func (w *writer) value(op ir.Op, aux uint64, t ir.TypeID, args ...ir.Reg) ir.Reg {
	if r, ok := w.fold(op, aux, t, args); ok {
		return r
	}
	e := expr{op: op, typ: t, aux: aux}
	copy(e.args[:], args)
	r, ok := w.known[e]
	if !ok || w.defs[r] < w.barrier || len(w.code)-int(w.defs[r]) > maxReuse {
		r = w.emit(op, aux, append(w.list(len(args))[:0], args...), t)[0]
		// A comparison is cheaper to repeat than to keep, since it merges with its branch.
		if w.Kind(t) != ir.Bool || op == ir.OpConst {
			w.known[e], w.learned = r, append(w.learned, e)
		}
	}
	return r
}

// constant returns the bits of an integer or boolean register, if they are known.
func (w *writer) constant(r ir.Reg) (uint64, bool) {
	def, kind := w.def(r), w.Kind(w.regs[r])
	return def.Aux, w.passes&Fold != 0 && (def.Op == ir.OpConst || def.Op == ir.OpZero) && (kind.IsInteger() || kind == ir.Bool)
}

// number returns a constant, cut to its type's width.
func (w *writer) number(t ir.TypeID, bits uint64) (ir.Reg, bool) {
	if shift := 64 - w.Kind(t).Bits(); w.Kind(t).IsSigned() {
		bits = uint64(int64(bits<<shift) >> shift)
	} else {
		bits = bits << shift >> shift
	}
	return w.value(ir.OpConst, bits, t), true
}

func (w *writer) truth(t ir.TypeID, b bool) (ir.Reg, bool) {
	if b {
		return w.number(t, 1)
	}
	return w.number(t, 0)
}

func (w *writer) fold(op ir.Op, aux uint64, t ir.TypeID, args []ir.Reg) (ir.Reg, bool) {
	if len(args) == 0 {
		return 0, false
	}
	def, kind := w.def(args[0]), w.Kind(w.regs[args[0]])
	x, xKnown := w.constant(args[0])
	if y, yKnown := w.constant(args[len(args)-1]); len(args) == 2 && xKnown && yKnown {
		return w.foldBinary(op, t, kind, x, y)
	}
	switch {
	case (op == ir.OpRetype || op == ir.OpConvert) && w.regs[args[0]] == t:
		return args[0], true
	case (op == ir.OpRetype || op == ir.OpConvert && w.Kind(t).IsInteger()) && xKnown:
		return w.number(t, x)
	case op == ir.OpRetype && def.Op == ir.OpRetype && w.regs[def.Args[0]] == t:
		return def.Args[0], true
	case op == ir.OpField && def.Op == ir.OpCompose && w.regs[def.Args[aux]] == t:
		return def.Args[aux], true
	case op == ir.OpLen && def.Op == ir.OpString:
		return w.number(t, uint64(len(w.Strings[def.Aux])))
	case op == ir.OpIsNil && def.Op == ir.OpZero:
		return w.truth(t, true)
	case op == ir.OpIsNil && (def.Op == ir.OpNew || def.Op == ir.OpGlobal || def.Op == ir.OpBox || def.Op == ir.OpClosure):
		return w.truth(t, false)
	case op == ir.OpNot && kind == ir.Bool && xKnown:
		return w.truth(t, x == 0)
	case op == ir.OpNot && kind == ir.Bool:
		return w.foldNot(def, t)
	}
	return 0, false
}

func (w *writer) foldNot(def ir.Instr, t ir.TypeID) (ir.Reg, bool) {
	switch def.Op {
	case ir.OpNot:
		return def.Args[0], true
	case ir.OpEq:
		return w.value(ir.OpNe, 0, t, def.Args...), true
	case ir.OpNe:
		return w.value(ir.OpEq, 0, t, def.Args...), true
	case ir.OpLt, ir.OpLe:
		if !w.Kind(w.regs[def.Args[0]]).IsFloat() { // a NaN is neither
			return w.value(ir.OpLt+ir.OpLe-def.Op, 0, t, def.Args[1], def.Args[0]), true
		}
	}
	return 0, false
}

func (w *writer) foldBinary(op ir.Op, t ir.TypeID, kind ir.Kind, x, y uint64) (ir.Reg, bool) {
	less := x < y
	if kind.IsSigned() {
		less = int64(x) < int64(y)
	}
	switch op {
	case ir.OpAdd:
		return w.number(t, x+y)
	case ir.OpSub:
		return w.number(t, x-y)
	case ir.OpMul:
		return w.number(t, x*y)
	case ir.OpAnd:
		return w.number(t, x&y)
	case ir.OpOr:
		return w.number(t, x|y)
	case ir.OpXor:
		return w.number(t, x^y)
	case ir.OpShl:
		if int64(y) >= 0 {
			return w.number(t, x<<y)
		}
	case ir.OpEq:
		return w.truth(t, x == y)
	case ir.OpNe:
		return w.truth(t, x != y)
	case ir.OpLt:
		return w.truth(t, less)
	case ir.OpLe:
		return w.truth(t, less || x == y)
	}
	return 0, false
}

// foldAssert returns the results of asserting a known box to a concrete type, or nil.
func (w *writer) foldAssert(x ir.Reg, types []ir.TypeID) []ir.Reg {
	box, t := w.def(x), types[0]
	if box.Op != ir.OpBox || w.Kind(t) == ir.Interface {
		return nil
	}
	held := box.Args[0]
	matches := w.regs[held] == t
	switch {
	case len(types) == 1 && matches:
		return []ir.Reg{held}
	case len(types) == 1:
		return nil
	case !matches:
		held = w.emit(ir.OpZero, 0, nil, t)[0]
	}
	ok, _ := w.truth(types[1], matches)
	return []ir.Reg{held, ok}
}
