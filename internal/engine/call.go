package engine

import (
	"context"

	"github.com/cordon/cordon/internal/abi"
)

// An Exchange moves one call's values, which are laid out by layout.Table.Tuple.
type Exchange interface {
	// Put writes the arguments over zeroes.
	Put(m *Memory, args Addr) error
	// Take reads the results.
	Take(m *Memory, results Addr) error
}

// Init runs the kernel's initialization. It returns an image for later
// instances, unless initialization called an extern, left a goroutine or was refused memory.
func (in *Instance) Init(ctx context.Context, b Budget) (image *Image, u Usage, err error) {
	if in.err != nil {
		return nil, Usage{}, in.err
	}
	defer in.recoverFailure(&err)
	defer in.end(&u)
	in.begin(ctx, b)
	in.enter(abi.EntryInit)
	in.checkBudget()
	if in.call.hostCalls == 0 && in.threads.live == 0 {
		// A refusal shaped this heap, and later instances must not depend on one.
		if image = in.snapshot(); in.crowded {
			image = nil
		}
	}
	return image, u, nil
}

// Call runs Kernel.Exports[export]. An error from x is returned as it is and
// leaves the instance usable; any other is a *diag.Error or an extern's, and finishes it.
func (in *Instance) Call(ctx context.Context, export int, b Budget, x Exchange) (u Usage, err error) {
	if in.err != nil {
		return Usage{}, in.err
	}
	defer in.recoverFailure(&err)
	defer in.end(&u)
	in.begin(ctx, b)
	at := &in.p.module.Exchange[export]
	clear(in.bytes(at.Args, at.Size))
	err = x.Put(&in.view, at.Args)
	in.heap.pinned = in.heap.pinned[:0]
	if err != nil {
		return u, err
	}
	in.call.args, in.call.argsAddr = in.p.args[export], at.Args
	in.enter(abi.EntryExport + export)
	in.checkBudget()
	err = x.Take(&in.view, at.Results)
	return u, err
}

// enter runs an entry of the module on coroutine 0.
func (in *Instance) enter(entry int) {
	ts := &in.threads
	main := ts.main
	// Switches are cheaper on a goroutine of the call's own, and externs on the caller's. The entry's last call decides.
	ts.apart, ts.switchLead = in.p.spawns && !ts.calm[entry], 0
	if ts.apart {
		apart(func() { main.run(entry) })
	} else {
		main.run(entry)
	}
	if in.err != nil {
		panic(failure{})
	}
	ts.calm[entry] = ts.switchLead <= 0
	main.shrink()
}

// apart runs f on a new goroutine, and waits. Go crashes when a goroutine that
// is locked to its thread switches to a coroutine that another one made, and a
// host's caller may be locked.
func apart(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}
