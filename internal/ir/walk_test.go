package ir

import (
	"slices"
	"testing"
)

func codeOf(ops ...Op) (code []Instr) {
	for _, op := range ops {
		code = append(code, Instr{Op: op})
	}
	return code
}

func TestWalkerMatchesConstructs(t *testing.T) {
	code := codeOf(OpLoop, OpIf, OpBr, OpEnd, OpBlock, OpEnd, OpEnd, OpReturn)
	var n Nesting
	var depths []int
	var closed []int32
	for w := n.Walk(code); w.Next(); {
		depths = append(depths, w.Depth())
		switch w.Instr().Op {
		case OpEnd:
			closed = append(closed, w.Closed())
		case OpBr:
			// A walk within this one sees none of its constructs, and leaves them as they were.
			for inner := n.Walk(codeOf(OpReturn, OpBlock, OpEnd)); inner.Next(); inner.SkipRest() {
				if inner.At != 0 || inner.Depth() != 0 {
					t.Errorf("the inner walk is at %d, depth %d", inner.At, inner.Depth())
				}
			}
			if w.Target(0) != 1 || w.Target(1) != 0 {
				t.Errorf("the labels lead to %d and %d", w.Target(0), w.Target(1))
			}
		}
	}
	if !slices.Equal(depths, []int{1, 2, 2, 1, 2, 1, 0, 0}) || !slices.Equal(closed, []int32{1, 4, 0}) {
		t.Errorf("the depths are %v, and the ends close %v", depths, closed)
	}
}

func TestWalkerSkipsWithoutAllocating(t *testing.T) {
	code := codeOf(OpBlock, OpBr, OpIf, OpBlock, OpEnd, OpEnd, OpEnd, OpReturn)
	var n Nesting
	allocs := testing.AllocsPerRun(10, func() {
		w := n.Walk(code)
		w.Next()
		w.SkipRest()
		if !w.Next() || w.At != 6 || w.Closed() != 0 {
			t.Errorf("after the skip it is at %d, which closes %d", w.At, w.Closed())
		}
	})
	if allocs > 0 {
		t.Errorf("a walk makes %v allocations", allocs)
	}
}
