package frontend

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// If no defer statement of a function can run twice, each keeps its operands in
// variables, and a return makes the calls itself. Only an unwinding needs the runtime's list.

// maxOpenCalls bounds the returns times the defers of a function whose calls are so written out.
const maxOpenCalls = 32

// An openDefer is a defer statement whose call is written out.
type openDefer struct {
	block *ssa.BasicBlock
	// due is a variable that says that the call is yet to be made, and saved has one for each operand.
	due   ir.Reg
	saved []ir.Reg
	// call makes the call, and postpone gives a func() that will.
	call     func(operands []ir.Reg)
	postpone func(operands []ir.Reg) ir.Reg
}

func canOpenDefers(g *graph) bool {
	defers, returns := 0, 0
	for _, n := range g.nodes {
		for _, instr := range n.block.Instrs {
			switch instr := instr.(type) {
			case *ssa.Return:
				returns++
			case *ssa.Defer:
				if defers++; n.loop != nil || instr.DeferStack != nil {
					return false
				}
			case *ssa.Call:
				if isDeferStack(instr.Common()) {
					return false
				}
			}
		}
	}
	return !g.irreducible && defers*returns <= maxOpenCalls
}

// emitOpenDefer notes a call. Those that can run on one path are met in the order in which they do.
func (f *function) emitOpenDefer(instr *ssa.Defer) {
	c, d := instr.Common(), openDefer{block: instr.Block()}
	var operands []ir.Reg
	// The access rules must find what a plugin names at the statement's line, and not at a return's.
	ruled := !f.t.k.Packages[f.pkg].Library
	switch fn := c.Value.(type) {
	case *ssa.MakeClosure:
		if f.isPlainCall(c) && (!ruled || fn.Fn.Parent() != nil) { // made where it is called, it needs no allocation
			id := f.callee(fn.Fn.(*ssa.Function))
			operands = f.bindings(fn)
			d.postpone = func(captures []ir.Reg) ir.Reg { return f.closure(id, captures...) }
		}
	case *ssa.Function:
		if f.isPlainCall(c) && (!ruled || fn.Parent() != nil) {
			id := f.callee(fn)
			d.postpone = func([]ir.Reg) ir.Reg { return f.closure(id) }
		}
	}
	d.call = func(captures []ir.Reg) { f.do(ir.OpCallValue, d.postpone(captures)) }
	if d.postpone == nil {
		operands, d.postpone = f.postponement(c, "deferwrap")
		if !ruled {
			d.call = func(operands []ir.Reg) { f.apply(c, operands) }
		}
	}
	for _, x := range operands {
		v := f.op(ir.OpVar, f.typeOf(x))
		f.set(v, x)
		d.saved = append(d.saved, v)
	}
	d.due = f.op(ir.OpVar, ir.TBool)
	f.set(d.due, f.bool(true))
	f.opened = append(f.opened, d)
}

func (f *function) savedOperands(d openDefer) []ir.Reg {
	operands := make([]ir.Reg, len(d.saved))
	for i, v := range d.saved {
		operands[i] = f.get(v)
	}
	return operands
}

// runOpenDefers makes the calls that are due at a return.
func (f *function) runOpenDefers(ret *ssa.Return) {
	for _, d := range slices.Backward(f.opened) {
		run := func() {
			f.set(d.due, f.bool(false))
			d.call(f.savedOperands(d))
		}
		if d.block.Dominates(ret.Block()) {
			run()
		} else {
			f.when(f.get(d.due), run)
		}
	}
}

// listOpenDefers gives the runtime the calls that are due when the function unwinds.
func (f *function) listOpenDefers() {
	f.frame = f.alloc(f.t.runtimeType("Defers"))
	for _, d := range f.opened {
		f.when(f.get(d.due), func() { f.callRuntime("Defer", f.frame, d.postpone(f.savedOperands(d))) })
	}
}
