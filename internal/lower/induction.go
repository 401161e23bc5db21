package lower

import (
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/wasm"
)

// An index needs no check where a branch has found it below the length, if it cannot be negative.
// That is so of a counter: a variable that only starts at a length or a small constant, and rises by
// small steps. It cannot wrap round, since that would take 2^60 additions in one call of its function.
const (
	maxStart = 1 << 32
	maxStep  = 8
)

// A sum is at least the value of a variable, or else zero, plus an offset. The zero sum is unknown.
type sum struct {
	known, counts bool
	variable      ir.Reg // if it counts
	offset        int64
}

// findNatural marks the registers that are ints which cannot be negative. Their definitions must be known.
func (l *lowerer) findNatural(fn *ir.Func, regs []regPlan) {
	// That of a variable is the least of its starts.
	sums := zeroed(l.room.sums, len(fn.Regs))
	l.room.sums = sums
	constant := func(r ir.Reg) (int64, bool) {
		at := regs[r].from
		if at < 0 || fn.Code[at].Op != ir.OpConst {
			return 0, false
		}
		return int64(fn.Code[at].Aux), true
	}
	for i := range fn.Code {
		in := &fn.Code[i]
		if in.Op == ir.OpSet {
			v, to := &sums[in.Args[0]], sums[in.Args[1]]
			if v.known = v.known && to.known && (!to.counts || to.variable == in.Args[0]); !to.counts {
				v.offset = min(v.offset, to.offset)
			}
		}
		if len(in.Defs) != 1 || l.k.Kind(fn.Regs[in.Defs[0]]) != ir.Int {
			continue
		}
		switch s := &sums[in.Defs[0]]; in.Op {
		case ir.OpVar, ir.OpLen:
			s.known = true
		case ir.OpConst:
			n := int64(in.Aux)
			*s = sum{known: -maxStart <= n && n <= maxStart, offset: n}
		case ir.OpGet:
			*s = sum{known: true, counts: true, variable: in.Args[0]}
		case ir.OpAdd:
			if step, ok := constant(in.Args[1]); ok && step >= 0 && step <= maxStep {
				*s = sums[in.Args[0]]
				s.offset += step
			}
		}
	}
	for r, s := range sums {
		if s.counts {
			start := sums[s.variable]
			s.known, s.offset = start.known, s.offset+start.offset
		}
		regs[r].natural = s.known && s.offset >= 0
	}
}

// An order says that one i64 is below another, as unsigned numbers. The zero order says nothing.
type order struct {
	holds     bool
	low, high operand
}

// orderIf returns what is known where a condition has a value.
func (f *function) orderIf(condition ir.Reg, value bool) order {
	at := f.plan.regs[condition].from
	if at < 0 || !f.applies(opt.Checks) {
		return order{}
	}
	var low, high ir.Reg
	switch in := &f.fn.Code[at]; {
	case in.Op == ir.OpLt && value:
		low, high = in.Args[0], in.Args[1]
	case in.Op == ir.OpLe && !value:
		high, low = in.Args[0], in.Args[1]
	default:
		return order{}
	}
	kind := f.k.Kind(f.fn.Regs[low])
	if !f.plan.regs[low].natural && kind != ir.Uint && kind != ir.Uint64 || f.vals[low][0].isConst {
		return order{}
	}
	return order{true, f.vals[low][0], f.vals[high][0]}
}

func (f *function) learnOrder(o order) {
	if o.holds {
		fact := f.about(o.low.local)
		fact.below = bound{true, o.high.isConst, o.high.local, o.high.bits}
		f.learn(o.low.local, fact)
	}
}

// A bound is a constant or a local, if it is known.
type bound struct {
	known, isConst bool
	local          wasm.Local
	bits           uint64
}

// isBelow reports whether a branch has found one i64 below another.
func (f *function) isBelow(x, y operand) bool {
	b := f.about(x.local).below
	if x.isConst || !b.known || b.isConst != y.isConst {
		return false
	}
	return y.isConst && b.bits <= y.bits || !y.isConst && b.local == y.local
}
