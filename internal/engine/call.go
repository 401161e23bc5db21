package engine

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/heap"
)

// An Addr is an offset in an instance's linear memory.
type Addr = heap.Addr

// An Exchange moves one call's values, which are laid out by layout.Table.Tuple.
type Exchange interface {
	// Put writes the arguments over zeroes.
	Put(r *Run, args Addr) error
	// Take reads the results.
	Take(r *Run, results Addr) error
}

// Init runs the kernel's initialization. It returns an image for later
// instances, unless initialization called an extern, ran background work, left a goroutine or was refused memory.
func (in *Instance) Init(r *Run) (image *Image, err error) {
	if in.err != nil {
		return nil, in.err
	}
	defer in.leave(r, &err)
	r.begin(in)
	in.threads.enter(abi.EntryInit)
	r.checkBudget()
	_ = r.end(nil)
	if r.usage.HostCalls > 0 || r.hasNested() || in.threads.live > 0 {
		return nil, nil
	}
	image = in.snapshot()
	if in.owner.refused { // a refusal shaped this heap, and later instances must not depend on one
		return nil, nil
	}
	return image, nil
}

// Call runs Kernel.Exports[export]. An error from x is returned as it is and leaves the
// instance usable, as does [ErrSuspended]; any other is a *diag.Error or an extern's, and finishes it.
func (in *Instance) Call(r *Run, export int, x Exchange) (err error) {
	if in.err != nil {
		return in.err
	}
	defer in.leave(r, &err)
	if in.p.concurrent && in.p.Overlaps(export) {
		r.overlap = newOverlap(r, export, x)
	}
	r.begin(in)
	at := in.clearExchange(export)
	err = x.Put(r, at.Args)
	in.heap.Unpin()
	if err != nil {
		in.forgetArguments()
		return err
	}
	r.args, r.argsAddr = in.p.args[export], at.Args
	in.threads.enter(abi.EntryExport + export)
	r.checkBudget()
	if r.overlap != nil && r.overlap.suspended {
		return ErrSuspended
	}
	return in.rest(r.end(x.Take(r, at.Results)))
}

func (in *Instance) clearExchange(export int) *abi.Exchange {
	at := &in.p.module.Exchange[export]
	clear(in.heap.View(at.Args, int(at.Size)))
	return at
}

// end hands whatever a call leaves behind to the background, and returns its outcome.
func (r *Run) end(outcome error) error {
	if in := r.in; in.p.scheduler >= 0 && (in.threads.live > 0 || r.alarmed || r.overlap != nil) {
		r.handOver(outcome != nil)
	}
	return outcome
}

// leave is deferred around an entry. It frees an instance that has failed.
func (in *Instance) leave(r *Run, err *error) {
	failed := recover()
	r.leave()
	if failed != nil {
		*err = in.abandon(failed)
	}
}
