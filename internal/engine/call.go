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
// instances, unless initialization called an extern, left a goroutine or was refused memory.
func (in *Instance) Init(r *Run) (image *Image, err error) {
	if in.err != nil {
		return nil, in.err
	}
	defer in.leave(r, &err)
	r.begin(in)
	in.threads.enter(abi.EntryInit)
	r.checkBudget()
	if r.usage.HostCalls > 0 || in.threads.live > 0 {
		return nil, nil
	}
	image = in.snapshot()
	if in.owner.refused { // a refusal shaped this heap, and later instances must not depend on one
		return nil, nil
	}
	return image, nil
}

// Call runs Kernel.Exports[export]. An error from x is returned as it is and
// leaves the instance usable; any other is a *diag.Error or an extern's, and finishes it.
func (in *Instance) Call(r *Run, export int, x Exchange) (err error) {
	if in.err != nil {
		return in.err
	}
	defer in.leave(r, &err)
	r.begin(in)
	at := &in.p.module.Exchange[export]
	clear(in.heap.View(at.Args, int(at.Size)))
	err = x.Put(r, at.Args)
	in.heap.Unpin()
	if err != nil {
		return err
	}
	r.args, r.argsAddr = in.p.args[export], at.Args
	in.threads.enter(abi.EntryExport + export)
	r.checkBudget()
	return x.Take(r, at.Results)
}

// leave is deferred around a run, and ends it. It frees an instance that has failed.
func (in *Instance) leave(r *Run, err *error) {
	failed := recover()
	r.end()
	if failed != nil {
		*err = in.abandon(failed)
	}
}
