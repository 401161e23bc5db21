package frontend

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// emitGraph writes a function's blocks as structured code. The method follows
// Ramsey's "Beyond Relooper": a forward edge leaves a block that ends at its
// target, and a backward edge repeats a loop.
func (f *function) emitGraph(g *graph) {
	if !g.irreducible {
		f.emitNode(g.nodes[0])
		return
	}
	// Some loop has two entrances. One loop then holds all the code, and a
	// backward edge goes round it, naming its target in a variable.
	f.dispatch = true
	states := slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return n.inline })
	f.state, f.states = f.op(ir.OpVar, ir.TInt), map[*node]int64{}
	loop := f.open(ir.OpLoop)
	for i, n := range states {
		f.states[n], n.again = int64(i), loop
	}
	for _, n := range g.nodes {
		n.header = false
	}
	f.before(states, func() { f.emit(ir.OpSwitch, uint64(len(states)), nil, f.get(f.state)) })
	f.end()
}

// before writes code that can branch to any of the nodes, and then the nodes.
func (f *function) before(nodes []*node, code func()) {
	for _, n := range slices.Backward(nodes) {
		n.start = f.open(ir.OpBlock)
	}
	code()
	for _, n := range nodes {
		f.end()
		n.start = 0
		f.emitNode(n)
	}
}

func (f *function) emitNode(n *node) {
	body := func() {
		f.emitInstrs(n.block)
		f.before(n.followers, func() { f.emitBranch(n) })
	}
	if !n.header {
		body()
		return
	}
	f.before(n.exits, func() {
		f.locateBlock(n.block)
		n.again = f.open(ir.OpLoop)
		body()
		f.end()
	})
}

func (f *function) emitBranch(n *node) {
	switch last := n.block.Instrs[len(n.block.Instrs)-1].(type) {
	case *ssa.Return:
		f.emitReturn(last)
	case *ssa.Panic:
		f.emitPanic(last)
	case *ssa.If:
		switch {
		case n.table != nil:
			f.emitSwitch(n)
		case len(n.edges) == 1:
			f.follow(n, n.edges[0])
		default:
			f.emitIf(n, f.value(last.Cond))
		}
	default:
		f.follow(n, n.edges[0])
	}
}

// emitIf nests the smaller arm and lets the other follow, which keeps long chains flat.
func (f *function) emitIf(n *node, cond ir.Reg) {
	size := func(e edge) int {
		if e.to.inline {
			return e.to.weight
		}
		return 0
	}
	nested, after := n.edges[0], n.edges[1]
	if size(nested) > size(after) {
		nested, after = after, nested
		cond = f.arith(ir.OpNot, cond)
	}
	f.when(cond, func() { f.follow(n, nested) })
	f.follow(n, after)
}

func (f *function) follow(n *node, e edge) {
	f.setPhis(e)
	switch to := e.to; {
	case to.inline && to.order > n.order:
		f.emitNode(to)
	case to.start != 0:
		f.br(to.start)
	default:
		if f.dispatch {
			f.set(f.state, f.int(f.states[to]))
		}
		f.br(to.again)
	}
}

// setPhis assigns the variables that stand for the phis at the end of an edge.
// The phis read them on arrival, so no assignment disturbs another's operand.
func (f *function) setPhis(e edge) {
	from := slices.Index(e.to.block.Preds, e.from)
	for _, instr := range e.to.block.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		v, ok := f.phis[phi]
		if !ok {
			v = f.op(ir.OpVar, f.t.typeID(phi.Type()))
			f.phis[phi] = v
		}
		if phi.Edges[from] != phi {
			f.set(v, f.valueAs(phi.Edges[from], f.typeOf(v)))
		}
	}
}
