package lower

import "github.com/cordon/cordon/internal/ir"

// findIdleVars returns the variables with references whose value is never needed
// after a safepoint. Most only carry a value along a branch, and need no root.
func (l *lowerer) findIdleVars(id ir.FuncID) map[ir.Reg]bool {
	// A function with more variables or deeper loops than this keeps the roots of the rest.
	const maxVars, maxRounds = 64, 6
	fn := &l.k.Funcs[id]
	bit := map[ir.Reg]uint64{}
	for i := range fn.Code {
		if in := &fn.Code[i]; in.Op == ir.OpVar && len(bit) < maxVars && l.layout.Of(fn.Regs[in.Defs[0]]).Traced {
			bit[in.Defs[0]] = 1 << len(bit)
		}
	}
	if len(bit) == 0 {
		return nil
	}
	starts := make([]int32, len(fn.Code)) // at each end, the index of what it closes
	walk := l.nesting.Walk(fn.Code)
	for walk.Next() {
		starts[walk.At] = walk.Closed()
	}
	heads := map[int32]uint64{}
	for range maxRounds {
		if exposed, settled := l.liveVars(id, bit, starts, heads); settled {
			idle := map[ir.Reg]bool{}
			for r, b := range bit {
				idle[r] = exposed&b == 0
			}
			return idle
		}
	}
	return nil
}

// liveVars makes one backward pass, and returns the variables that are live at
// any safepoint. It adds to heads, those live at each loop's start, and reports
// whether they were already complete.
func (l *lowerer) liveVars(id ir.FuncID, bit map[ir.Reg]uint64, starts []int32, heads map[int32]uint64) (exposed uint64, settled bool) {
	type construct struct{ label, outerCaught uint64 }
	var open []construct
	var live, caught uint64 // caught is what is live where an unwinding would stop
	code, settled := l.k.Funcs[id].Code, true
	for i := int32(len(code)) - 1; i >= 0; i-- {
		in := &code[i]
		switch in.Op {
		case ir.OpEnd:
			c := construct{live, caught}
			if op := code[starts[i]].Op; op == ir.OpLoop {
				c.label = heads[starts[i]]
			} else if op == ir.OpGuard {
				caught = live
			}
			open = append(open, c)
		case ir.OpBlock, ir.OpLoop, ir.OpIf, ir.OpGuard:
			c := open[len(open)-1]
			open, caught = open[:len(open)-1], c.outerCaught
			if in.Op == ir.OpIf {
				live |= c.label
			} else if in.Op == ir.OpLoop && live&^heads[i] != 0 {
				heads[i], settled = heads[i]|live, false
			}
		case ir.OpBr:
			live = open[len(open)-1-int(in.Aux)].label
		case ir.OpSwitch:
			for _, c := range open[len(open)-int(in.Aux):] {
				live |= c.label
			}
		case ir.OpReturn:
			live = 0
		case ir.OpGet:
			live |= bit[in.Args[0]]
		case ir.OpSet:
			live &^= bit[in.Args[0]]
		case ir.OpVar:
			live &^= bit[in.Defs[0]]
		default:
			live |= caught
			if l.isSafepoint(id, in) {
				exposed |= live
			}
		}
	}
	return exposed, settled
}
