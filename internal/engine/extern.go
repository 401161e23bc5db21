package engine

import (
	"context"
)

// An Extern implements one of a kernel's externs: Call if it is plain, Start if
// it is async. args and results are laid out by layout.Table.Tuple; results is
// zeroed. An error ends the call and finishes the instance, and is returned as it is.
type Extern struct {
	Call func(r *Run, args, results Addr) error
	// Start copies the arguments out and returns the work, which runs on a
	// goroutine of its own. ctx ends when the instance does.
	Start func(r *Run, args Addr) (work func(ctx context.Context) Reply, err error)
	// Prompt says that the work never waits. It is then done at once, so its reply does not depend on timing.
	Prompt bool
}

// A Reply copies an async extern's results in, on the kernel's thread.
type Reply func(r *Run, results Addr) error

func (op hostOp) extern() {
	op.in.run.countHostCall()
	ts := &op.in.threads
	if op.thread == ts.main {
		if ts.switchSurplus--; op.in.p.pauses {
			op.callExtern()
			return
		}
	}
	op.callHost(hostOp.callExtern)
}

func (op hostOp) callExtern() {
	in := op.in
	op.heap.Zero(op.results, in.p.results[op.instr.Aux])
	in.run.afterExtern(in.cfg.Externs[op.instr.Aux].Call(in.run, op.args, op.results))
}

func (r *Run) afterExtern(err error) {
	if err != nil {
		r.in.fail(err)
	}
	r.checkOften()
}
