package engine

import (
	"math"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// unchecked does a bounded piece of the collector's work, and charges the run for it, but meets no limit meanwhile.
func (in *Instance) unchecked(work func()) {
	const ample = math.MaxInt64 / 4
	r := in.run
	in.heap.Fuel, r.reserve = in.heap.Fuel+ample, r.reserve-ample
	work()
	in.heap.Fuel, r.reserve = in.heap.Fuel-ample, r.reserve+ample
}

// rest lets the heap give memory back, once a run has its outcome, which that cannot change.
func (in *Instance) rest(outcome error) error {
	if in.heap.Restless() {
		in.run.args = nil
		if pr := in.run.profile; pr != nil {
			pr.turn(activity{collecting: true})
		}
		in.unchecked(in.heap.Rest)
	}
	return outcome
}

// forgetArguments follows arguments that were refused. If they made the heap search and
// collect, which a replay does not repeat, it leaves the heap as if they had never come.
func (in *Instance) forgetArguments() {
	if in.run.guard.collections > 0 {
		in.unchecked(in.heap.Compact)
	}
}

// overwrite precedes a change to the target of a ref. Nothing may be allocated between the two.
func (op hostOp) overwrite(r ref) {
	if op.heap.Marking() {
		op.heap.Overwrite(r.addr, op.sizeOf(r.typ), abi.Shape(r.typ))
	}
}

func (op hostOp) weak() {
	var token Addr
	target := heap.Target{Handle: op.heap.Load32(op.args), Addr: op.heap.Load32(op.args + layout.DataOffset)}
	if kind := ir.Kind(target.Handle % (1 << abi.KindBits)); kind.IsReference() && target.Addr != 0 {
		token = op.heap.Weaken(target)
	}
	op.heap.Store32(op.results, token)
}

func (op hostOp) strong() {
	target := op.heap.Strengthen(op.heap.Load32(op.args))
	op.heap.Store32(op.results, target.Handle)
	op.heap.Store32(op.results+layout.DataOffset, target.Addr)
}

func (op hostOp) collect() {
	if op.heap.Load8(op.args) != 0 {
		op.heap.Compact()
	} else {
		op.heap.Collect()
	}
}

// CompactBudget is for [Instance.Compact], whose work the memory limit bounds.
var CompactBudget = Budget{Fuel: math.MaxInt64, Time: time.Hour}

// Compact collects, and gives back all the memory that it can. No kernel code runs. An error finishes the instance.
func (in *Instance) Compact(r *Run) (err error) {
	if in.err != nil {
		return in.err
	}
	defer in.leave(r, &err)
	r.begin(in)
	in.heap.Compact()
	return nil
}
