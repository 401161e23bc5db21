package engine

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/heap"
)

// Usage is what one call used.
type Usage struct {
	Fuel      int64
	HostCalls int64
	Allocated int64
	Memory    uint64 // the instance's size when the call ended
	// Heavy says that the arguments alone took a good part of the memory or the fuel.
	Heavy bool
}

// A Run is the state of one call, or of initialization. Whoever makes the call
// owns it. Externs and exchanges are given it, and may use it and its heap until
// they return. A method that meets a limit does not return: it panics, and the
// engine ends the run. So do not recover around one, or hold a lock across it.
type Run struct {
	// Owner is for the externs, which all instances of a program can then share.
	Owner any

	in     *Instance
	ctx    context.Context
	budget Budget
	usage  Usage
	// reserve is the fuel that is not yet handed out. The heap has the slice.
	reserve int64
	started time.Time
	alarm   *alarm
	// allocated is the heap's count when the run began.
	allocated uint64
	profile   *Profile // usually nil
	helper    *helper  // nil until it is needed
	guard     guard
	// args is the shape of the arguments, which big values are passed in place from.
	args     *heap.Shape
	argsAddr Addr
	// notified says that the kernel has heard of the end of a detached run's context.
	notified bool
}

// NewRun returns a run that can be given to an instance once.
func NewRun(ctx context.Context, b Budget) *Run {
	r := new(Run)
	r.Reset(ctx, b)
	return r
}

// Reset is NewRun in place, for a Run that is zero or has ended.
func (r *Run) Reset(ctx context.Context, b Budget) {
	// A literal would be built on the stack and copied, which stalls for a tenth of a short call.
	*r = Run{}
	r.ctx = ctx
	r.budget.Fuel, r.budget.Time, r.budget.HostCalls, r.budget.Allocated = b.Fuel, b.Time, b.HostCalls, b.Allocated
	r.budget.Detached = b.Detached
}

func (r *Run) begin(in *Instance) {
	r.in, in.run = in, r
	r.allocated = in.heap.Allocated()
	r.slice(max(r.budget.Fuel, 0), firstSlice)
	r.profile = in.p.opts.Profile
	if r.profile != nil {
		r.profile.begin(in)
	}
	r.checkInterrupt()
}

func (r *Run) end() {
	in := r.in
	r.usage.Fuel = r.budget.Fuel - max(r.Fuel(), 0)
	r.usage.Allocated = r.allocatedSoFar()
	r.usage.Memory = in.heap.Size()
	if r.helper != nil {
		close(r.helper.ops)
	}
	if r.profile != nil {
		r.profile.end(r.usage.Fuel)
	}
	if r.alarm != nil {
		r.alarm.timer.Stop()
	}
	r.ctx, in.run = nil, nil
	in.heap.Unpin()
}

// Budget returns what the run may use.
func (r *Run) Budget() Budget { return r.budget }

// Usage returns what the run used, once it has ended.
func (r *Run) Usage() *Usage { return &r.usage }

// Heap returns the memory of the instance that is running it. Work there is charged to the run.
func (r *Run) Heap() *heap.Heap { return &r.in.heap }

// Stop finishes the instance with e, and adds where the kernel is. It does not return.
func (r *Run) Stop(e *diag.Error) {
	in := r.in
	if e.Stack == nil {
		e.Stack = in.p.stack(in.threads.current.sites())
	}
	in.fail(e)
}

// Deeply runs f, which may need much of a Go stack. A coroutine would keep the
// stack that it grew, outside the memory limit, so there f runs on a goroutine of its own.
func (r *Run) Deeply(f func()) {
	const cost = 500
	if ts := &r.in.threads; ts.current == ts.main {
		f()
		return
	}
	r.in.heap.Charge(cost)
	var failed any
	onNewGoroutine(func() {
		defer func() { failed = recover() }()
		f()
	})
	if failed != nil {
		panic(failed)
	}
}
