package lower

import (
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/opt"
)

// maxFrameObject is the size of the largest allocation that moves to the stack.
const maxFrameObject = 8 << 10

// A usage is what is done with the pointers into an allocation.
type usage uint8

const (
	// usedDirectly: only loads, stores and field selection, so it can live in locals.
	usedDirectly usage = iota
	// usedByAddress: no pointer outlives its register, so it can live in the frame.
	usedByAddress
	// escapes: it must live on the heap.
	escapes
)

// A root is a parameter or an allocation.
type root struct {
	fn  ir.FuncID
	reg ir.Reg
}

// findEscapes finds the allocations that need no heap. A pointer that is put in
// memory, a variable or another value escapes. The rest stay in registers, whose
// scope ends before their allocation can run again.
func (l *lowerer) findEscapes() {
	passedTo := map[root][]root{}
	var work []root
	use := func(r root, u usage) {
		if old := &l.funcs[r.fn].usage[r.reg]; u > *old {
			*old = u
			if u == escapes {
				work = append(work, r)
			}
		}
	}
	for i := range l.k.Funcs {
		l.checkContext()
		id, fn, info := ir.FuncID(i), &l.k.Funcs[i], &l.funcs[i]
		info.owner, info.usage = make([]ir.Reg, len(fn.Regs)), make([]usage, len(fn.Regs))
		for r := range info.owner {
			info.owner[r] = ir.Reg(r)
		}
		for j := range fn.Code {
			in := &fn.Code[j]
			if in.Op == ir.OpNew {
				switch t := l.elem(fn.Regs[in.Defs[0]]); {
				case l.size(t) > maxFrameObject || !l.applies(opt.Escape):
					use(root{id, in.Defs[0]}, escapes)
				case l.form(t).big:
					use(root{id, in.Defs[0]}, usedByAddress)
				}
			}
			for n, arg := range in.Args {
				if k := l.k.Kind(fn.Regs[arg]); k != ir.Pointer && k != ir.Slice {
					continue
				}
				r := root{id, info.owner[arg]}
				u, derives := l.usageOf(fn, in, n)
				use(r, u)
				if derives {
					info.owner[in.Defs[0]] = r.reg
				} else if in.Op == ir.OpCall {
					param := root{ir.FuncID(in.Aux), ir.Reg(n)}
					passedTo[param] = append(passedTo[param], r)
				}
			}
		}
	}
	for len(work) > 0 {
		param := work[len(work)-1]
		work = work[:len(work)-1]
		for _, r := range passedTo[param] {
			use(r, escapes)
		}
	}
}

// usageOf says what an instruction does with its nth operand, a pointer or
// slice, and whether its result points into the same allocation.
func (l *lowerer) usageOf(fn *ir.Func, in *ir.Instr, n int) (u usage, derives bool) {
	switch in.Op {
	case ir.OpLoad:
		return usedDirectly, false
	case ir.OpStore:
		if n == 0 {
			return usedDirectly, false
		}
	case ir.OpFieldAddr:
		return usedDirectly, true
	case ir.OpIndexAddr, ir.OpSlice, ir.OpArrayPtr:
		return usedByAddress, true
	case ir.OpRetype:
		if l.k.Kind(fn.Regs[in.Defs[0]]) == l.k.Kind(fn.Regs[in.Args[0]]) {
			return usedByAddress, true
		}
	case ir.OpLen, ir.OpCap, ir.OpCopy, ir.OpClear, ir.OpToString, ir.OpPeek, ir.OpIsNil, ir.OpEq, ir.OpNe,
		ir.OpCall, ir.OpExtern, ir.OpStart, ir.OpUnwound, ir.OpCallers, ir.OpAbort, ir.OpSHA256, ir.OpRoutine, ir.OpMakeType, ir.OpMakeStruct:
		return usedByAddress, false
	}
	return escapes, false
}

// findObserved finds the functions that can be active when the engine walks the
// stack. The others need neither sites nor roots.
func (l *lowerer) findObserved() {
	callers := make([][]ir.FuncID, len(l.funcs))
	var work []ir.FuncID
	mark := func(id ir.FuncID) {
		if !l.funcs[id].observed {
			l.funcs[id].observed = true
			work = append(work, id)
		}
	}
	for i := range l.k.Funcs {
		id, code := ir.FuncID(i), l.k.Funcs[i].Code
		for j := range code {
			if in := &code[j]; in.Op == ir.OpCall {
				callers[in.Aux] = append(callers[in.Aux], id)
			} else if l.isSafepoint(id, in) {
				mark(id)
			}
		}
	}
	for len(work) > 0 {
		id := work[len(work)-1]
		work = work[:len(work)-1]
		for _, caller := range callers[id] {
			mark(caller)
		}
	}
}

// isSafepoint reports whether the engine may walk the stack during an instruction of function id.
func (l *lowerer) isSafepoint(id ir.FuncID, in *ir.Instr) bool {
	regs := l.k.Funcs[id].Regs
	switch in.Op {
	case ir.OpCall:
		return l.funcs[in.Aux].observed
	case ir.OpNew:
		return l.funcs[id].usage[in.Defs[0]] == escapes && l.size(l.elem(regs[in.Defs[0]])) > 0
	case ir.OpClosure:
		return len(in.Args) > 0
	case ir.OpBox:
		t := regs[in.Args[0]]
		return !l.k.Kind(t).IsReference() && l.size(t) > 0
	}
	return in.Op.Is(ir.Collects | ir.Calls | ir.Host)
}
