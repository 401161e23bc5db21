package inspect

import (
	"github.com/cordon/cordon/internal/ir"
)

// A node is a function, a global, a selector or an extern, numbered in that order.
type node int32

// An edge says that one node can lead to another. Its cost is in steps, beyond the one that it is.
type edge struct {
	to   node
	cost int32
	via  Via
	pos  ir.Pos
	// carried, if not nil, is the way from the edge's function to the call of the method that it leads to.
	carried trail
}

// A call through an interface could reach any type with the method. These are the
// costs of guessing which, so that a path guesses only where no other exists.
const (
	likely   = 1 << 8
	possible = 1 << 16
)

// maxTrailWork bounds the search for the calls that interface values are carried to.
const maxTrailWork = 1 << 23

type graph struct {
	k                           *ir.Kernel
	globals, selectors, externs node // the first of each
	edges                       [][]edge
	// holds gives the one type that is put in an interface, or ir.NoType if there are several.
	holds map[ir.TypeID]ir.TypeID
	// asserted has the interfaces that also get values from other interfaces.
	asserted map[ir.TypeID]bool
}

func newGraph(k *ir.Kernel) *graph {
	g := &graph{k: k, globals: node(len(k.Funcs)), holds: map[ir.TypeID]ir.TypeID{}, asserted: map[ir.TypeID]bool{}}
	g.selectors = g.globals + node(len(k.Globals))
	g.externs = g.selectors + node(len(k.Selectors))
	g.edges = make([][]edge, int(g.externs)+len(k.Externs))
	for id := range k.Globals {
		g.addGlobal(id)
	}
	g.eachInstr(g.addInstr)
	g.eachInstr(g.addSoleTarget)
	for _, t := range k.Types {
		for _, m := range t.Methods {
			if m.Func != ir.NoFunc {
				g.add(g.selectors+node(m.Selector), edge{to: node(m.Func), cost: possible, via: ViaInterface})
			}
		}
	}
	g.addCarried()
	return g
}

func (g *graph) add(from node, e edge) { g.edges[from] = append(g.edges[from], e) }

// eachInstr visits all the code. An instruction with no position has the one before.
func (g *graph) eachInstr(visit func(from node, in *ir.Instr, pos ir.Pos)) {
	for id := range g.k.Funcs {
		fn := &g.k.Funcs[id]
		for i, pos := 0, fn.Pos; i < len(fn.Code); i++ {
			if fn.Code[i].Pos.Line != 0 {
				pos = fn.Code[i].Pos
			}
			visit(node(id), &fn.Code[i], pos)
		}
	}
}

func (g *graph) noteBox(iface, t ir.TypeID) {
	if other, ok := g.holds[iface]; ok && other != t {
		t = ir.NoType
	}
	g.holds[iface] = t
}

func (g *graph) addGlobal(id int) {
	from, global := g.globals+node(id), &g.k.Globals[id]
	walkData(g.k, &global.Init, global.Type, func(d *ir.Data, t ir.TypeID) {
		switch d.Form {
		case ir.FormFunc:
			g.add(from, edge{to: node(d.Bits), via: ViaValue, pos: global.Pos})
		case ir.FormAddr, ir.FormSlice:
			g.add(from, edge{to: g.globals + node(d.Bits), via: ViaVariable, pos: global.Pos})
		case ir.FormBox:
			g.noteBox(t, ir.TypeID(d.Bits))
		}
	})
}

// addInstr adds the edges that are certain. A function value is followed from where it is made, not where it is called.
func (g *graph) addInstr(from node, in *ir.Instr, pos ir.Pos) {
	switch regs := g.k.Funcs[from].Regs; in.Op {
	case ir.OpCall:
		g.add(from, edge{to: node(in.Aux), via: ViaCall, pos: pos})
	case ir.OpClosure:
		g.add(from, edge{to: node(in.Aux), via: ViaValue, pos: pos})
	case ir.OpGlobal:
		g.add(from, edge{to: g.globals + node(in.Aux), via: ViaVariable, pos: pos})
	case ir.OpInvoke:
		g.add(from, edge{to: g.selectors + node(in.Aux), via: ViaInterface, pos: pos})
	case ir.OpExtern, ir.OpStart:
		g.add(from, edge{to: g.externs + node(in.Aux), via: ViaCall, pos: pos})
	case ir.OpBox:
		g.noteBox(regs[in.Defs[0]], regs[in.Args[0]])
	case ir.OpAssert, ir.OpRetype:
		if t := regs[in.Defs[0]]; g.k.Kind(t) == ir.Interface {
			g.asserted[t] = true
		}
	}
}

// addSoleTarget resolves a call through an interface that only one type is put in, as with a host's service.
func (g *graph) addSoleTarget(from node, in *ir.Instr, pos ir.Pos) {
	if in.Op != ir.OpInvoke {
		return
	}
	iface := g.k.Funcs[from].Regs[in.Args[0]]
	if m, ok := g.k.Method(g.holds[iface], ir.SelectorID(in.Aux)); ok && m.Func != ir.NoFunc {
		e := edge{to: node(m.Func), via: ViaInterface, pos: pos}
		if g.asserted[iface] {
			e.cost = likely
		}
		g.add(from, e)
	}
}

// A trail gives, for each node that leads to a call of one selector, the first edge of the shortest way there.
type trail map[node]hop

type hop struct {
	edge  *edge
	steps int32
}

// An inlet is an edge, seen from its end.
type inlet struct {
	from node
	edge *edge
}

// addCarried adds an edge from a function that puts a value in an interface to each
// method of it that a callee calls. So fmt.Println leads to the Write of os.Stdout,
// and fmt.Fprintf(&buffer) does not.
func (g *graph) addCarried() {
	inlets := make([][]inlet, len(g.edges))
	for from := range g.edges {
		for i := range g.edges[from] {
			e := &g.edges[from][i]
			inlets[e.to] = append(inlets[e.to], inlet{node(from), e})
		}
	}
	useful := make([]bool, len(g.edges)) // those that lead to an extern
	var work []node
	for n := g.externs; int(n) < len(g.edges); n++ {
		work = append(work, n)
	}
	for i := 0; i < len(work); i++ {
		for _, in := range inlets[work[i]] {
			if !useful[in.from] {
				useful[in.from], work = true, append(work, in.from)
			}
		}
	}

	trails, budget := map[ir.SelectorID]trail{}, maxTrailWork
	g.eachInstr(func(from node, in *ir.Instr, _ ir.Pos) {
		if in.Op != ir.OpBox {
			return
		}
		for _, m := range g.k.Types[g.k.Funcs[from].Regs[in.Args[0]]].Methods {
			budget--
			if budget < 0 {
				return
			} else if m.Func == ir.NoFunc || !useful[m.Func] {
				continue
			}
			if trails[m.Selector] == nil {
				trails[m.Selector] = g.trailTo(g.selectors+node(m.Selector), inlets, &budget)
			}
			if h, ok := trails[m.Selector][from]; ok {
				budget -= hopWork
				g.add(from, edge{to: node(m.Func), cost: h.steps, via: ViaInterface, carried: trails[m.Selector]})
			}
		}
	})
}

// hopWork is the work that something kept in memory counts as.
const hopWork = 8

// trailTo searches backward from a selector, over the edges that are certain.
func (g *graph) trailTo(selector node, inlets [][]inlet, budget *int) trail {
	t := trail{selector: {steps: -1}}
	for queue := []node{selector}; len(queue) > 0 && *budget > 0; queue = queue[1:] {
		*budget -= hopWork + len(inlets[queue[0]])
		for _, in := range inlets[queue[0]] {
			if _, met := t[in.from]; !met && in.edge.cost == 0 {
				t[in.from], queue = hop{in.edge, t[queue[0]].steps + 1}, append(queue, in.from)
			}
		}
	}
	return t
}

// shown reports whether a path names a node.
func (g *graph) shown(n node) bool {
	if n < g.globals {
		return !g.k.Funcs[n].Wrapper
	}
	return n < g.selectors && g.k.Globals[n-g.globals].Name != ""
}
