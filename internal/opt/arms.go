package opt

import "github.com/cordon/cordon/internal/ir"

// A frame weighs as much as all of its function's code, though a call takes one way
// through it. That matters where frames pile up. These sizes are in instructions.
const (
	maxWholeRecursive = 400
	minArm            = 24
	// maxArm is the size above which an arm's own arms move too.
	maxArm = 160
)

// splitArms moves the arms of a large recursive function into functions of their own, so that
// a level of the recursion holds frames only for the arms that it is in. Nothing moves out
// of a loop, so an arm costs at most one call for each call of the function.
func (o *optimizer) splitArms(id ir.FuncID) {
	old := o.Funcs[id].Code
	if len(old) <= maxWholeRecursive {
		return
	}
	a := &armSplitter{splitter: o.newSplitter(id), old: old, effort: 16 * len(old)}
	a.measure()
	a.copyBody(0, len(old), false)
	o.Funcs[id] = a.fn
}

type armSplitter struct {
	*splitter
	old []ir.Instr
	// next holds, for the start of each statement, the start of the next.
	next []int
	// switches counts the switches before each instruction.
	switches []int
	// effort bounds the work on arms that cannot move, which each arm around them repeats.
	effort int
}

func (a *armSplitter) measure() {
	a.next, a.switches = make([]int, len(a.old)), make([]int, len(a.old)+1)
	for walk := a.nesting.Walk(a.old); walk.Next(); {
		i := int(walk.At)
		a.next[i], a.switches[i+1] = i+1, a.switches[i]
		switch walk.Instr().Op {
		case ir.OpEnd:
			a.next[walk.Closed()] = i + 1
		case ir.OpSwitch:
			a.switches[i+1]++
		}
	}
}

// copyBody copies the statements of a construct, and moves its arm. That is what follows
// its last statement that chooses among cases, or else the whole body of an if.
func (a *armSplitter) copyBody(from, to int, conditional bool) {
	arm := to
	if conditional {
		arm = from
	}
	for i := from; i < to; i = a.next[i] {
		if next := a.next[i]; a.old[i].Op == ir.OpBlock && (a.switches[next] > a.switches[i] || next-i > maxWholeRecursive) {
			arm = next
		}
	}
	a.copyStatements(from, arm)
	start := len(a.fn.Code)
	if to-arm > maxArm {
		a.copyStatements(arm, to)
	} else {
		a.fn.Code = append(a.fn.Code, a.old[arm:to]...)
	}
	if size := len(a.fn.Code) - start; size >= minArm && size <= min(a.effort, maxWhole) {
		a.effort -= size
		a.extract(start, to-1)
	}
}

func (a *armSplitter) copyStatements(from, to int) {
	for i := from; i < to; i = a.next[i] {
		in, next := a.old[i], a.next[i]
		if !in.Op.Is(ir.Opens) || in.Op == ir.OpLoop {
			a.fn.Code = append(a.fn.Code, a.old[i:next]...)
			continue
		}
		guards := a.guards
		if in.Op == ir.OpGuard {
			a.guards++
		}
		a.fn.Code = append(a.fn.Code, in)
		a.copyBody(i+1, next-1, in.Op == ir.OpIf)
		a.fn.Code = append(a.fn.Code, a.old[next-1])
		a.guards = guards
	}
}

// findRecursive reports, for each function, whether direct calls lead from it back to it.
// It is Tarjan's search for strongly connected components.
func (o *optimizer) findRecursive() []bool {
	recursive := make([]bool, len(o.Funcs))
	// low is 0 before a visit, then the lowest height in open that a function reaches, and then done.
	low, done := make([]int, len(o.Funcs)), len(o.Funcs)+1
	var open []ir.FuncID
	var visit func(id ir.FuncID)
	visit = func(id ir.FuncID) {
		open = append(open, id)
		height := len(open)
		low[id] = height
		for i := range o.Funcs[id].Code {
			if in := &o.Funcs[id].Code[i]; in.Op == ir.OpCall {
				if low[in.Aux] == 0 {
					visit(ir.FuncID(in.Aux))
				}
				recursive[id] = recursive[id] || low[in.Aux] != done
				low[id] = min(low[id], low[in.Aux])
			}
		}
		if low[id] == height {
			for _, member := range open[height-1:] {
				low[member] = done
			}
			open = open[:height-1]
		}
	}
	for id := range o.Funcs {
		if low[id] == 0 {
			visit(ir.FuncID(id))
		}
	}
	return recursive
}
