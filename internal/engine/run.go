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

// A Run is the state of one call, of initialization or of background work. Whoever
// starts it owns it. Externs and exchanges are given it, and may use it and its heap until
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
	// slices counts those of the present entry that have ended.
	slices  uint32
	started time.Time
	alarm   *alarm
	// excused is the time of compiling that its clock has stood for.
	excused time.Duration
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

	// isBackground marks background work, and overlap is nil unless this is a concurrent call.
	isBackground bool
	overlap      *overlap
	nesting
	// alarmed says that it has set its alarm, and so may leave a timer.
	alarmed bool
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
	r.in, r.reserve = in, max(r.budget.Fuel, 0)
	r.enter()
}

// enter makes r the run that the kernel is entered for, until leave.
func (r *Run) enter() {
	in := r.in
	in.entered, r.slices = r, 0
	r.attach()
	r.profile = in.p.opts.Profile
	if r.profile != nil {
		r.profile.begin(in)
	}
	r.checkInterrupt()
}

func (r *Run) leave() {
	in := r.in
	if n := r.nested; n != nil {
		r.failedInNested = in.run == n
		in.charge(r)
		n.release()
	}
	r.detach()
	r.release()
	if r.profile != nil {
		r.profile.end(r.usage.Fuel)
	}
	in.entered, in.run = nil, nil
	in.heap.Unpin()
	if r.overlap != nil {
		r.overlap.leave()
	} else {
		r.ctx = nil
	}
	if in.p.scheduler >= 0 && in.err == nil {
		in.watchBackground(r.isBackground)
	}
}

// attach has the instance's work charged to r, until detach.
func (r *Run) attach() {
	in := r.in
	in.run = r
	r.allocated = in.heap.Allocated() - uint64(r.usage.Allocated)
	r.slice(r.reserve, firstSlice)
}

func (r *Run) detach() {
	in := r.in
	r.reserve = r.Fuel()
	r.usage.Fuel = r.budget.Fuel - max(r.reserve, 0)
	r.usage.Allocated = r.allocatedSoFar()
	r.usage.Memory = in.heap.Size()
}

// release stops what the run has started in the host.
func (r *Run) release() {
	if r.helper != nil {
		close(r.helper.ops)
		r.helper = nil
	}
	if r.alarm != nil {
		r.alarm.timer.Stop()
		r.alarm = nil
	}
}

// noun names the run in messages.
func (r *Run) noun() string {
	if r.isBackground {
		return "background work"
	}
	return "the call"
}

// Usage returns what the run had used when the kernel last returned.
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
	if r.in.heap.Charge(cost); r.in.p.pauses {
		f()
		return
	}
	var failed any
	onNewGoroutine(func() {
		defer func() { failed = recover() }()
		f()
	})
	if failed != nil {
		panic(failed)
	}
}
