package frontend

import (
	"fmt"
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// emitDeferring translates a function that defers calls. Its body runs in a
// guard. A return runs the deferred calls and so does an unwinding; if they let
// the function return, it reads its results as go/ssa's Recover block does.
func (f *function) emitDeferring(g *graph) {
	recovered := f.fn.Recover
	for _, instr := range recovered.Instrs {
		if read, ok := instr.(*ssa.UnOp); ok {
			result := read.X.(*ssa.Alloc)
			f.define(result, f.compute(result)...)
			f.fused[result] = true
		}
	}
	if f.opensDefers = canOpenDefers(g); !f.opensDefers {
		f.frame = f.alloc(f.t.runtimeType("Defers"))
	}
	f.finale = f.open(ir.OpBlock)
	f.open(ir.OpGuard)
	f.emitGraph(g)
	f.end()
	f.locateEnd()
	if f.opensDefers {
		f.listOpenDefers()
	}
	f.callRuntime("Unwind", f.frame)
	f.end()
	f.emitInstrs(recovered)
	f.ret(f.valuesOf(recovered.Instrs[len(recovered.Instrs)-1].(*ssa.Return).Results)...)
}

func (f *function) emitReturn(ret *ssa.Return) {
	f.locate(ret.Pos())
	if f.fn.Recover == nil {
		f.ret(f.valuesOf(ret.Results)...)
		return
	}
	// This does not wait for a RunDefers instruction, since go/ssa drops those
	// when the only defer statement is in the body of a range over a function.
	if !ret.Pos().IsValid() {
		f.locateEnd()
	}
	if f.opensDefers {
		f.runOpenDefers(ret)
	} else {
		f.callRuntime("RunDefers", f.frame)
	}
	f.br(f.finale)
}

// The states of a range over a function, as go/ssa numbers them. It is above 0
// once the body has left the loop.
const (
	rangeBusy      = -1
	rangeExhausted = -2
)

func (f *function) emitPanic(p *ssa.Panic) {
	f.locate(p.Pos())
	// go/ssa adds panics of its own, with strings where Go has run-time errors.
	var added string
	if box, ok := p.X.(*ssa.MakeInterface); ok && !p.Pos().IsValid() {
		if c, ok := box.X.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
			added = constant.StringVal(c.Value)
		}
	}
	const prefix = "runtime error: range function "
	switch added {
	case "iterator call did not preserve panic":
		f.fail(prefix + "recovered a loop body panic and did not resume panicking")
	case "yield function called after range loop exit":
		const continued = prefix + "continued iteration after "
		state := f.value(rangeState(p.Block()))
		f.when(f.test(ir.OpEq, state, f.int(rangeBusy)), func() { f.fail(continued + "loop body panic") })
		f.when(f.test(ir.OpEq, state, f.int(rangeExhausted)), func() { f.fail(continued + "whole loop exit") })
		f.fail(continued + "function for loop body returned false")
	case "blocking select matched no case": // cannot happen
	default:
		f.callRuntime("Panic", f.value(p.X))
	}
	f.do(ir.OpRaise)
}

// rangeState returns the state of a range over a function that the branch to block tested.
func rangeState(block *ssa.BasicBlock) *ssa.UnOp {
	instrs := block.Preds[0].Instrs
	return instrs[len(instrs)-1].(*ssa.If).Cond.(*ssa.BinOp).X.(*ssa.UnOp)
}

// markExhausted notes that an iterator has returned. go/ssa does so only if the
// body never left the loop, and then a late call of it would get the wrong message.
func (f *function) markExhausted(block *ssa.BasicBlock) {
	f.store(f.value(rangeState(block).X), f.int(rangeExhausted))
}

// fail panics with a run-time error.
func (b *builder) fail(message string) { b.callRuntime("Fail", b.text(message)) }

// checkReceiver guards the wrapper that calls a value's method through a pointer.
func (b *builder) checkReceiver(p ir.Reg) {
	method := b.t.current
	named, ok := types.Unalias(b.t.goTypes[b.under(p).Elem]).(*types.Named)
	if !ok {
		return
	}
	name := receiverName(named)
	b.when(b.test(ir.OpIsNil, p), func() {
		b.fail(fmt.Sprintf("value method %s%s.%s called using nil *%s pointer",
			symbolPrefix(named.Obj().Pkg()), name, method.Object().Name(), name))
	})
}
