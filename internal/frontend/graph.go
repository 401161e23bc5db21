package frontend

import (
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A node is a basic block that can run, and its place in the structured code.
type node struct {
	block *ssa.BasicBlock
	// edges has one entry for a jump, two for a test (true first), and for a
	// switch its targets with the default last.
	edges []edge
	table *jumpTable

	order   int // in reverse postorder
	preds   []*node
	forward int // edges that arrive from earlier nodes
	idom    *node

	header bool  // a loop begins here
	loop   *node // the header of the innermost loop that holds the node
	outer  *node // for a header, the loop around its loop

	inline    bool    // written at its only edge
	followers []*node // written after this node's branch, since several edges meet there
	exits     []*node // for a header, written after its loop
	weight    int     // instructions in the node and in all that is written as part of it

	start, again label // the block that ends at the node, and a header's loop
}

// An edge leads to a node. Its source, from, selects the operands of phis there.
type edge struct {
	from *ssa.BasicBlock
	to   *node
}

// A graph is a function's control flow, without the branches that constants decide.
type graph struct {
	nodes       []*node // in reverse postorder
	irreducible bool
}

func newGraph(fn *ssa.Function) *graph {
	g := &graph{}
	seen := make([]*node, len(fn.Blocks))
	var visit func(*ssa.BasicBlock) *node
	visit = func(block *ssa.BasicBlock) *node {
		if n := seen[block.Index]; n != nil {
			return n
		}
		n := &node{block: block}
		seen[block.Index] = n
		var jumps []jump
		jumps, n.table = successors(block)
		n.edges = make([]edge, len(jumps))
		// Going backward keeps the order of the source.
		for i, j := range slices.Backward(jumps) {
			to := visit(j.to)
			to.preds = append(to.preds, n)
			n.edges[i] = edge{j.from, to}
		}
		g.nodes = append(g.nodes, n)
		return n
	}
	visit(fn.Blocks[0])
	slices.Reverse(g.nodes)
	for i, n := range g.nodes {
		n.order = i
	}
	g.findDominators()
	g.findLoops()
	g.place()
	return g
}

type jump struct{ from, to *ssa.BasicBlock }

func successors(block *ssa.BasicBlock) ([]jump, *jumpTable) {
	succs := block.Succs
	if test, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
		if holds, known := decide(test.Cond); known && holds {
			succs = succs[:1]
		} else if known {
			succs = succs[1:]
		} else if jumps, table := findSwitch(block); table != nil {
			return jumps, table
		}
	}
	jumps := make([]jump, len(succs))
	for i, to := range succs {
		jumps[i] = jump{block, to}
	}
	return jumps, nil
}

// decide evaluates a constant condition. The library relies on such conditions
// to keep the code for other systems, and for debugging, out of a program.
func decide(cond ssa.Value) (holds, known bool) {
	switch cond := cond.(type) {
	case *ssa.Const:
		return cond.Value != nil && constant.BoolVal(cond.Value), true
	case *ssa.BinOp:
		x, xok := cond.X.(*ssa.Const)
		y, yok := cond.Y.(*ssa.Const)
		if xok && yok && cond.Op == token.EQL && x.Value != nil && y.Value != nil &&
			x.Value.Kind() == constant.String && y.Value.Kind() == constant.String {
			return constant.Compare(x.Value, token.EQL, y.Value), true
		}
	}
	return false, false
}

// findDominators is the iterative algorithm of Cooper, Harvey and Kennedy.
func (g *graph) findDominators() {
	g.nodes[0].idom = g.nodes[0]
	for changed := true; changed; {
		changed = false
		for _, n := range g.nodes[1:] {
			var idom *node
			for _, p := range n.preds {
				if p.idom != nil {
					idom = commonDominator(idom, p)
				}
			}
			if n.idom != idom {
				n.idom, changed = idom, true
			}
		}
	}
}

func commonDominator(a, b *node) *node {
	for a != nil && a != b {
		if a.order > b.order {
			a = a.idom
		} else {
			b = b.idom
		}
	}
	return b
}

// findLoops marks the natural loops, inner ones first.
func (g *graph) findLoops() {
	for _, h := range slices.Backward(g.nodes) {
		var work []*node
		for _, p := range h.preds {
			switch {
			case p.order < h.order:
				h.forward++
			case commonDominator(h, p) == h:
				work = append(work, p)
			default:
				g.irreducible = true
				return
			}
		}
		if len(work) > 0 {
			h.header, h.loop = true, h
		}
		for len(work) > 0 {
			n := work[len(work)-1]
			work = work[:len(work)-1]
			if n.loop == nil {
				n.loop = h
				work = append(work, n.preds...)
				continue
			}
			inner := n.loop
			for inner.outer != nil {
				inner = inner.outer
			}
			if inner != h {
				inner.outer = h
				work = append(work, inner.preds...)
			}
		}
	}
}

// shortExit is the most instructions of a return that stay inside a loop.
const shortExit = 8

// place decides where each node is written. A node belongs to its immediate
// dominator, unless it leaves loops that hold that: then it follows the
// outermost of them, so that loops stay short and do not nest needlessly.
func (g *graph) place() {
	for _, n := range slices.Backward(g.nodes[1:]) {
		n.weight += len(n.block.Instrs)
		owner := n.idom
		around := n.loop
		if n.header {
			around = n.outer
		}
		switch {
		case g.irreducible:
			n.inline = len(n.preds) == 1
			if !n.inline {
				continue
			}
		case n.forward == 1 && (owner.loop == around || len(n.edges) == 0 && n.weight <= shortExit):
			n.inline = true
		case owner.loop == around:
			owner.followers = append(owner.followers, n)
		default:
			for owner = owner.loop; owner.outer != around; {
				owner = owner.outer
			}
			owner.exits = append(owner.exits, n)
		}
		owner.weight += n.weight
	}
	for _, n := range g.nodes {
		slices.Reverse(n.followers)
		slices.Reverse(n.exits)
	}
}
