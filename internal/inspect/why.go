package inspect

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// maxSteps bounds a path. A longer one loses its start.
const maxSteps = 48

// Initialization is the Reason.From of a path that no export begins. No export can have the name.
const Initialization = "(initialization)"

// A Reason is why a kernel needs a binding, or the capability of an event.
type Reason struct {
	Capability string `json:"capability,omitempty"`
	Binding    string `json:"binding,omitempty"`
	Event      string `json:"event,omitempty"`
	// Timed says that it is for a schedule or for alarms.
	Timed bool `json:"timed,omitempty"`
	// Serves says that it is for being given HTTP requests.
	Serves bool `json:"serves,omitempty"`
	// From is an export's name or Initialization. It is empty if only code that nothing reaches calls the binding.
	From string `json:"from,omitempty"`
	// Path leads from there to the binding, and Truncated says that its start is missing.
	Path      []Step `json:"path"`
	Truncated bool   `json:"truncated,omitempty"`
	cost      int64
}

// A Step is a function or a variable on a path.
type Step struct {
	Name string `json:"name"`
	// Position is where it leads on to the next step, or to the binding.
	Position string `json:"position,omitempty"`
	Via      Via    `json:"via"`
	Library  bool   `json:"library,omitempty"`
}

// A Via is how a step is reached.
type Via string

// The ways to reach a step.
const (
	ViaCall      Via = "call"
	ViaInterface Via = "interface" // it is a method that may be called through one
	ViaValue     Via = "value"     // it is a closure that is made, or a function that is used as a value
	ViaVariable  Via = "variable"  // it is a variable that is used
)

// Why gives a reason for each binding and each event, by capability and then the shortest first.
func Why(k *ir.Kernel) []Reason {
	reasons, g := []Reason{}, newGraph(k)
	found := g.search()
	for i, x := range k.Externs {
		r := Reason{Capability: x.Capability, Binding: x.ID, Path: []Step{}, cost: 1 << 62}
		if end := g.externs + node(i); found[end].root != "" {
			r.From, r.cost = found[end].root, found[end].cost
			r.Path, r.Truncated = g.path(found, end)
		}
		reasons = append(reasons, r)
	}
	for i, e := range k.Exports {
		if capability, _ := e.Need(); capability != "" {
			reasons = append(reasons, Reason{Capability: capability, Event: e.Event, Timed: e.Role.Timed(), Serves: e.Role.Serves(), From: k.Exports[i].FullName(), Path: []Step{}})
		}
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int {
		return cmp.Or(cmp.Compare(a.Capability, b.Capability), cmp.Compare(a.cost, b.cost), cmp.Compare(a.Binding, b.Binding))
	})
	return reasons
}

// An arrival is a way to reach a node. That of a root has no edge.
type arrival struct {
	inlet
	at    node
	root  string
	cost  int64
	order int
}

type arrivals []arrival

func (q arrivals) Len() int      { return len(q) }
func (q arrivals) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *arrivals) Push(x any)   { *q = append(*q, x.(arrival)) }

func (q arrivals) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].cost, q[j].cost), q[i].order-q[j].order) < 0
}

func (q *arrivals) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// search finds the cheapest way to each node, by Dijkstra's method.
func (g *graph) search() []arrival {
	best, queue, offers := make([]arrival, len(g.edges)), &arrivals{}, 0
	offer := func(a arrival) {
		if g.shown(a.at) {
			a.cost += 2
		}
		offers++
		if best[a.at].root == "" || a.cost < best[a.at].cost {
			a.order = offers
			best[a.at] = a
			heap.Push(queue, a)
		}
	}
	for i, e := range g.k.Exports {
		offer(arrival{at: node(e.Func), root: g.k.Exports[i].FullName()})
	}
	if g.k.Init != ir.NoFunc {
		offer(arrival{at: node(g.k.Init), root: Initialization, cost: 1}) // half a step, so that an export wins a tie
	}
	for queue.Len() > 0 {
		a := heap.Pop(queue).(arrival)
		for i := 0; a.order == best[a.at].order && i < len(g.edges[a.at]); i++ {
			e := &g.edges[a.at][i]
			offer(arrival{inlet: inlet{a.at, e}, at: e.to, root: a.root, cost: a.cost + 2*int64(e.cost)})
		}
	}
	return best
}

// path spells the way to a node.
func (g *graph) path(found []arrival, end node) (steps []Step, truncated bool) {
	var way []inlet // backward
	for a := found[end]; a.edge != nil && !truncated; a = found[a.from] {
		if t := a.edge.carried; t == nil {
			way = append(way, a.inlet)
		} else if truncated = len(way)+int(t[a.from].steps) > 4*maxSteps; !truncated {
			start := len(way)
			for at := a.from; t[at].edge != nil; at = t[at].edge.to {
				way = append(way, inlet{at, t[at].edge})
			}
			slices.Reverse(way[start:])
		}
		truncated = truncated || len(way) > 4*maxSteps
	}
	steps, via := []Step{}, ViaCall
	for _, in := range slices.Backward(way) {
		if g.shown(in.from) {
			steps, via = append(steps, g.step(in, via)), ViaCall
		}
		// How a hidden wrapper was reached is how its callee was.
		if in.edge.via != ViaCall {
			via = in.edge.via
		}
	}
	return steps[max(len(steps)-maxSteps, 0):], truncated || len(steps) > maxSteps
}

func (g *graph) step(in inlet, via Via) Step {
	var pkg ir.PkgID
	var name string
	if in.from < g.globals {
		pkg, name = g.k.Funcs[in.from].Pkg, g.k.Funcs[in.from].Name
	} else {
		pkg, name = g.k.Globals[in.from-g.globals].Pkg, g.k.Globals[in.from-g.globals].Name
	}
	return Step{qualified(g.k, pkg, name), position(g.k, in.edge.pos), via, g.k.Packages[pkg].Library}
}
