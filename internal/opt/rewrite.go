package opt

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// A scratch is the room that each function's writer takes over from the last.
type scratch struct {
	code []ir.Instr
	regs []ir.TypeID
	// defs gives the index in code of each register's definition, or -1.
	defs []int32
	// arena is not yet handed out. What list takes from it stays in the new code.
	arena   []ir.Reg
	nesting ir.Nesting
}

// A writer builds the new code of one function, in one pass over the old.
type writer struct {
	*optimizer
	pos ir.Pos
	// known holds the expressions that are in scope, in the order of learned.
	// scopes gives the length of learned when each open construct began.
	known   map[expr]ir.Reg
	learned []expr
	scopes  []int
	// barrier is the index of the last call or loop. Keeping a value across one costs more than making it again.
	barrier int32
}

// A body is a function that is being copied: the one rewritten, or one inlined in it.
type body struct {
	fn   *ir.Func
	regs []ir.Reg // the new register for each old one
	// inlined is nil for the function that is being rewritten.
	inlined *expansion
}

// rewrite leaves fn's new code and registers in the scratch, until the next call.
func (o *optimizer) rewrite(fn *ir.Func) {
	n := len(fn.Regs)
	o.code = slices.Grow(o.code[:0], len(fn.Code))
	o.regs = slices.Grow(o.regs[:0], n)
	o.defs = slices.Grow(o.defs[:0], n)
	w := &writer{optimizer: o, pos: fn.Pos, known: map[expr]ir.Reg{}}
	b := &body{fn: fn, regs: make([]ir.Reg, n)}
	for r := range o.numInputs(fn) {
		b.regs[r] = w.newReg(fn.Regs[r])
	}
	w.copyBody(b)
	fn.Code, fn.Regs = w.code, w.regs
}

func (w *writer) newReg(t ir.TypeID) ir.Reg {
	w.regs, w.defs = append(w.regs, t), append(w.defs, -1)
	return ir.Reg(len(w.regs) - 1)
}

// list returns room for n registers.
func (w *writer) list(n int) []ir.Reg {
	if n > len(w.arena) {
		w.arena = make([]ir.Reg, max(n, min(2*cap(w.code), 1024)))
	}
	list := w.arena[:n:n]
	w.arena = w.arena[n:]
	return list
}

// emit appends an instruction as it is, and returns its results.
func (w *writer) emit(op ir.Op, aux uint64, args []ir.Reg, types ...ir.TypeID) []ir.Reg {
	defs := w.list(len(types))
	for i, t := range types {
		defs[i] = w.newReg(t)
		w.defs[defs[i]] = int32(len(w.code))
	}
	w.code = append(w.code, ir.Instr{Op: op, Pos: w.pos, Aux: aux, Args: args, Defs: defs})
	if op.Is(ir.Calls|ir.Collects|ir.Host) || op == ir.OpLoop {
		w.barrier = int32(len(w.code))
	}
	if op.Is(ir.Opens) {
		w.scopes = append(w.scopes, len(w.learned))
	} else if op == ir.OpEnd {
		from := w.scopes[len(w.scopes)-1]
		for _, e := range w.learned[from:] {
			delete(w.known, e)
		}
		w.learned, w.scopes = w.learned[:from], w.scopes[:len(w.scopes)-1]
	}
	return defs
}

var noDef ir.Instr

// def returns the instruction that defines r. That of a parameter has OpInvalid.
func (w *writer) def(r ir.Reg) ir.Instr {
	if w.defs[r] < 0 {
		return noDef
	}
	return w.code[w.defs[r]]
}

// copyBody also gives every instruction a position: one that has none takes the one before.
func (w *writer) copyBody(b *body) {
	var types []ir.TypeID
	walk := w.nesting.Walk(b.fn.Code)
	for walk.Next() {
		in := walk.Instr()
		if in.Pos.Line != 0 {
			w.pos = w.position(b.inlined, in.Pos)
		}
		op, args := in.Op, w.list(len(in.Args))
		for n, r := range in.Args {
			args[n] = b.regs[r]
		}
		types = types[:0]
		for _, r := range in.Defs {
			types = append(types, b.fn.Regs[r])
		}
		if op == ir.OpIf {
			if taken, ok := w.constant(args[0]); ok && taken == 0 {
				walk.SkipRest()
				walk.Next()
				continue
			} else if ok {
				op, args = ir.OpBlock, nil
			}
		}
		if op == ir.OpReturn && b.inlined != nil {
			w.leave(b.inlined, args, walk.Depth())
		} else {
			for n, r := range w.instruction(op, in.Aux, args, types) {
				b.regs[in.Defs[n]] = r
			}
		}
		if op.Is(ir.Ends) {
			walk.SkipRest()
		}
	}
}

// instruction emits an instruction or something better, and returns its results.
func (w *writer) instruction(op ir.Op, aux uint64, args []ir.Reg, types []ir.TypeID) []ir.Reg {
	switch {
	case op.Is(ir.Calls):
		return w.call(op, aux, args, slices.Clone(types))
	case w.passes&Fold == 0:
	case op == ir.OpAssert:
		if results := w.foldAssert(args[0], types); results != nil {
			return results
		}
	case len(types) == 1 && isPure(op) && !w.readsString(op, args) && len(args) <= len(expr{}.args):
		result := w.list(1)
		result[0] = w.value(op, aux, types[0], args...)
		return result
	}
	return w.emit(op, aux, args, types...)
}
