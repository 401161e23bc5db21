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

// A jumpTable replaces a chain of tests of one integer or string against constants.
type jumpTable struct {
	tag ssa.Value
	low int64
	// slots gives the node's edge for each value from low up.
	slots []byte
	// texts has the cases of a string, by length and then in order.
	texts []textCase
}

// constantTest takes apart a block that ends by comparing a value with a constant. c is nil for any other.
func constantTest(block *ssa.BasicBlock) (tag ssa.Value, c *ssa.Const) {
	test, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	if !ok {
		return nil, nil
	}
	eq, ok := test.Cond.(*ssa.BinOp)
	if !ok || eq.Op != token.EQL || eq.Block() != block || len(*eq.Referrers()) != 1 {
		return nil, nil
	}
	c, _ = eq.Y.(*ssa.Const)
	return eq.X, c
}

// caseTest is constantTest for an integer.
func caseTest(block *ssa.BasicBlock) (tag ssa.Value, value int64, ok bool) {
	tag, c := constantTest(block)
	if c == nil {
		return nil, 0, false
	}
	if basic, _ := tag.Type().Underlying().(*types.Basic); basic == nil || basic.Info()&types.IsInteger == 0 {
		return nil, 0, false
	}
	value, ok = constant.Int64Val(constant.ToInt(c.Value))
	return tag, value, ok
}

// addCase returns the jumps with that for the test in block, and its place among them.
func addCase(jumps []jump, block *ssa.BasicBlock) ([]jump, int) {
	to := block.Succs[0]
	_, hasPhis := to.Instrs[0].(*ssa.Phi)
	if i := slices.IndexFunc(jumps, func(j jump) bool { return j.to == to }); i >= 0 && !hasPhis {
		return jumps, i
	}
	return append(jumps, jump{block, to}), len(jumps)
}

// continuesChain reports whether a block does nothing but its test, and there is room for that.
func continuesChain(next *ssa.BasicBlock, jumps []jump) bool {
	return len(next.Instrs) == 2 && len(next.Preds) == 1 && len(jumps) < maxTargets
}

// findSwitch follows the chain of tests that begins at the end of block, for as
// long as its values are close together. It returns the targets, the default last.
func findSwitch(block *ssa.BasicBlock) ([]jump, *jumpTable) {
	tag, value, ok := caseTest(block)
	if !ok {
		return findTextSwitch(block)
	}
	var jumps []jump
	targets := map[int64]int{}
	low, high := value, value
	for {
		var i int
		jumps, i = addCase(jumps, block)
		if _, taken := targets[value]; !taken {
			targets[value] = i
		}
		low, high = min(low, value), max(high, value)

		next := block.Succs[1]
		nextTag, nextValue, ok := caseTest(next)
		if !ok || nextTag != tag || !continuesChain(next, jumps) || uint64(max(high, nextValue)-min(low, nextValue)) >= maxSpan {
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

// slotOf returns the edge for an integer, or leaves by otherwise.
func (f *function) slotOf(table *jumpTable, cases int, otherwise label) ir.Reg {
	index := f.number(f.value(table.tag), ir.TUint64)
	if table.low != 0 {
		index = f.arith(ir.OpSub, index, f.constant(ir.TUint64, uint64(table.low)))
	}
	if table.direct(cases) {
		return index
	}
	span := f.constant(ir.TUint64, uint64(len(table.slots)))
	f.when(f.test(ir.OpLe, span, index), func() { f.br(otherwise) })
	return f.op(ir.OpIndex, ir.TUint8, f.text(string(table.slots)), index)
}

func (f *function) emitSwitch(n *node) {
	cases, otherwise := len(n.edges)-1, f.open(ir.OpBlock)
	var index ir.Reg
	if n.table.texts != nil {
		index = f.searchText(n.table, otherwise)
	} else {
		index = f.slotOf(n.table, cases, otherwise)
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
