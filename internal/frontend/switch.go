package frontend

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// A chain of tests becomes a switch if it has this many cases, within this span of values.
const (
	minCases      = 5
	maxSpan       = 1024
	maxSpanByCase = 32
	maxTargets    = 255
)

// A jumpTable replaces a chain of tests of one integer against constants.
type jumpTable struct {
	tag ssa.Value
	low int64
	// slots gives the node's edge for each value from low up.
	slots []byte
}

// caseTest takes apart a block that ends by comparing an integer with a constant.
func caseTest(block *ssa.BasicBlock) (tag ssa.Value, value int64, ok bool) {
	test, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	if !ok {
		return nil, 0, false
	}
	eq, ok := test.Cond.(*ssa.BinOp)
	if !ok || eq.Op != token.EQL || eq.Block() != block || len(*eq.Referrers()) != 1 {
		return nil, 0, false
	}
	c, ok := eq.Y.(*ssa.Const)
	if basic, _ := eq.X.Type().Underlying().(*types.Basic); !ok || basic == nil || basic.Info()&types.IsInteger == 0 {
		return nil, 0, false
	}
	value, ok = constant.Int64Val(constant.ToInt(c.Value))
	return eq.X, value, ok
}

// findSwitch follows the chain of tests that begins at the end of block, for as
// long as its values are close together. It returns the targets, the default last.
func findSwitch(block *ssa.BasicBlock) ([]jump, *jumpTable) {
	tag, value, ok := caseTest(block)
	if !ok {
		return nil, nil
	}
	var jumps []jump
	targets := map[int64]int{}
	low, high := value, value
	for {
		to := block.Succs[0]
		_, hasPhis := to.Instrs[0].(*ssa.Phi)
		i := slices.IndexFunc(jumps, func(j jump) bool { return j.to == to })
		if i < 0 || hasPhis {
			i, jumps = len(jumps), append(jumps, jump{block, to})
		}
		if _, taken := targets[value]; !taken {
			targets[value] = i
		}
		low, high = min(low, value), max(high, value)

		next := block.Succs[1]
		nextTag, nextValue, ok := caseTest(next)
		if !ok || nextTag != tag || len(next.Instrs) != 2 || len(next.Preds) != 1 || len(jumps) == maxTargets ||
			uint64(max(high, nextValue)-min(low, nextValue)) >= maxSpan {
			break
		}
		block, value = next, nextValue
	}
	span := int(high-low) + 1
	if len(targets) < minCases || span > maxSpanByCase*len(targets) {
		return nil, nil
	}
	table := &jumpTable{tag: tag, low: low, slots: make([]byte, span)}
	for i := range table.slots {
		target, ok := targets[low+int64(i)]
		if !ok {
			target = len(jumps)
		}
		table.slots[i] = byte(target)
	}
	return append(jumps, jump{block, block.Succs[1]}), table
}

// direct reports whether each value has the edge of its own number.
func (table *jumpTable) direct(cases int) bool {
	for i, slot := range table.slots {
		if int(slot) != i {
			return false
		}
	}
	return len(table.slots) == cases
}

func (f *function) emitSwitch(n *node) {
	table, cases := n.table, len(n.edges)-1
	index := f.number(f.value(table.tag), ir.TUint64)
	if table.low != 0 {
		index = f.arith(ir.OpSub, index, f.constant(ir.TUint64, uint64(table.low)))
	}
	otherwise := f.open(ir.OpBlock)
	if !table.direct(cases) {
		span := f.constant(ir.TUint64, uint64(len(table.slots)))
		f.when(f.test(ir.OpLe, span, index), func() { f.br(otherwise) })
		index = f.op(ir.OpIndex, ir.TUint8, f.text(string(table.slots)), index)
	}
	for range cases {
		f.open(ir.OpBlock)
	}
	f.emit(ir.OpSwitch, uint64(cases), nil, index)
	f.br(otherwise)
	for _, e := range n.edges {
		f.end()
		f.follow(n, e)
	}
}
