package frontend

import (
	"cmp"
	"go/constant"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// minTextCases is the shortest chain of tests of a string that becomes a search.
const minTextCases = 8

// A textCase is a constant that a string is compared with, and the node's edge for it.
type textCase struct {
	text string
	edge int
}

// textTest takes apart a block that ends by comparing a string with a constant.
func textTest(block *ssa.BasicBlock) (tag ssa.Value, text string, ok bool) {
	tag, c := constantTest(block)
	if c == nil || c.Value == nil || !isString(tag.Type()) {
		return nil, "", false
	}
	// Bytes that are converted only to be compared are not copied, so they keep their tests.
	_, converted := tag.(*ssa.Convert)
	return tag, constant.StringVal(c.Value), !converted
}

// findTextSwitch is findSwitch for a string.
func findTextSwitch(block *ssa.BasicBlock) ([]jump, *jumpTable) {
	tag, text, ok := textTest(block)
	if !ok {
		return nil, nil
	}
	var jumps []jump
	table := &jumpTable{tag: tag}
	for {
		var edge int
		jumps, edge = addCase(jumps, block)
		table.texts = append(table.texts, textCase{text, edge})

		next := block.Succs[1]
		nextTag, nextText, ok := textTest(next)
		if !ok || nextTag != tag || !continuesChain(next, jumps) {
			break
		}
		block, text = next, nextText
	}
	if len(table.texts) < minTextCases {
		return nil, nil
	}
	// Of equal constants, the first stays first.
	slices.SortStableFunc(table.texts, func(a, b textCase) int {
		return cmp.Or(cmp.Compare(len(a.text), len(b.text)), cmp.Compare(a.text, b.text))
	})
	return append(jumps, jump{block, block.Succs[1]}), table
}

// searchText returns the edge for a string, or leaves by otherwise.
func (f *function) searchText(table *jumpTable, otherwise label) ir.Reg {
	s, edge := f.value(table.tag), f.op(ir.OpVar, ir.TUint64)
	length, found := f.length(s), f.open(ir.OpBlock)
	var search func(cases []textCase, measured bool)
	// divide searches the cases before or from a place where key changes, as x says. It reports whether there is one.
	divide := func(cases []textCase, measured bool, key func(textCase) int, x func() ir.Reg) bool {
		middle := key(cases[len(cases)/2])
		if middle == key(cases[0]) {
			middle++
		}
		at := slices.IndexFunc(cases, func(c textCase) bool { return key(c) >= middle })
		if at > 0 {
			f.when(f.test(ir.OpLt, x(), f.int(int64(middle))), func() { search(cases[:at], measured) })
			search(cases[at:], measured)
		}
		return at > 0
	}
	search = func(cases []textCase, measured bool) {
		if !measured && divide(cases, false, func(c textCase) int { return len(c.text) }, func() ir.Reg { return length }) {
			return
		}
		if n := len(cases[0].text); n > 0 && len(cases) > 1 {
			if !measured {
				f.when(f.test(ir.OpNe, length, f.int(int64(n))), func() { f.br(otherwise) })
			}
			first := func() ir.Reg { return f.number(f.op(ir.OpIndex, ir.TUint8, s, f.int(0)), ir.TInt) }
			if divide(cases, true, func(c textCase) int { return int(c.text[0]) }, first) {
				return
			}
		}
		for _, c := range cases {
			f.when(f.test(ir.OpEq, s, f.string(f.typeOf(s), c.text)), func() {
				f.set(edge, f.constant(ir.TUint64, uint64(c.edge)))
				f.br(found)
			})
		}
		f.br(otherwise)
	}
	search(table.texts, false)
	f.end()
	return f.get(edge)
}
