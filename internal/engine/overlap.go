package engine

import (
	"errors"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// ErrSuspended says that a concurrent call waits. Other runs may enter meanwhile. Its owner
// must go on with [Instance.Resume] or [Instance.Abandon], unless the instance has ended.
var ErrSuspended = errors.New("engine: the call is suspended")

const (
	// overtime is how long a concurrent call may run in one entry once its time has passed.
	overtime = 250 * time.Millisecond
	// wakeCost is the fuel for having the host switch between two of its goroutines.
	wakeCost = 2000
)

// An overlap is the state of a concurrent call. Its time passes while it waits, but that
// does not finish the instance: the kernel is told, and the call is late.
type overlap struct {
	inbox
	export   int
	exchange Exchange
	wakeup   wakeup

	id        int64 // 0 until it has been suspended
	suspended bool
	late      bool
	// entered is when the present entry began, and ran the time of the earlier ones.
	entered time.Time
	ran     time.Duration
}

// Overlaps reports whether calls of an export are concurrent.
func (p *Program) Overlaps(export int) bool {
	return p.concurrent && p.k.Exports[export].Role.Overlaps()
}

// Concurrent reports whether any are.
func (p *Program) Concurrent() bool { return p.concurrent }

// Full reports whether another concurrent call should wait for one to end, since stacks take half of the memory.
func (in *Instance) Full() bool {
	stacks := uint64(in.threads.live)*(firstSegment+threadExtra) + in.threads.grown
	return len(in.suspended) > 0 && stacks > in.heap.Limit()/2
}

func newOverlap(r *Run, export int, x Exchange) *overlap {
	return &overlap{inbox: inbox{wake: make(chan struct{}, 1)}, export: export, exchange: x, entered: r.startClock()}
}

func (o *overlap) leave() { o.ran += time.Since(o.entered) }

func (o *overlap) outOfTime(r *Run) bool {
	at := time.Now()
	running := at.Sub(o.entered)
	return o.ran+running >= r.budget.Time || min(running, at.Sub(r.Deadline())) >= overtime
}

// close passes the call's tickets to the background.
func (o *overlap) close(in *Instance) {
	delete(in.suspended, o.id)
	a := &in.async
	a.mu.Lock()
	defer a.mu.Unlock()
	a.done = append(a.done, o.done...)
	o.done, o.closed = nil, true
}

func (op hostOp) suspend() {
	in, id := op.in, int64(op.heap.Load64(op.args))
	o := in.entered.overlap
	op.heap.Charge(wakeCost)
	if o == nil || o.closed || id <= 0 || id != o.id && (o.id != 0 || in.suspended[id] != nil) {
		op.misuse("this run cannot be suspended as call %d", id)
	}
	if in.suspended == nil {
		in.suspended = map[int64]*Run{}
	}
	o.id, o.suspended, in.suspended[id] = id, true, in.entered
	// A signal whose cause the kernel has seen would only cost an idle entry.
	in.async.mu.Lock()
	defer in.async.mu.Unlock()
	if len(o.done) == 0 {
		select {
		case <-o.wake:
		default:
		}
	} else {
		o.signal()
	}
}

// A Pause says when a suspended call should be resumed. Only its owner's goroutine may use it.
type Pause struct {
	// Wake receives when it has something to do, and Canceled closes when its context ends, unless it knows.
	Wake, Canceled <-chan struct{}
	// For is how long it may otherwise wait: until its alarm, or until it is to be told that it is late.
	// Alarm is the first of those alone.
	For, Alarm time.Duration
	// Late says that it has been told.
	Late bool
}

// Pause describes the wait of a suspended call.
func (r *Run) Pause() Pause {
	o := r.overlap
	alarm := r.in.clock.until(o.wakeup.instant())
	p := Pause{Wake: o.wake, For: alarm, Alarm: alarm, Late: o.late}
	if !r.notified {
		p.Canceled = r.ctx.Done()
	}
	if !o.late {
		p.For = min(p.For, time.Until(r.Deadline()))
	}
	return p
}

// Late reports whether the run is a concurrent call that has been told that its time has passed.
func (r *Run) Late() bool { return r.overlap != nil && r.overlap.late }

// Refund takes time off a suspended call's clock: some that it waited, and some that it ran.
func (r *Run) Refund(waited, ran time.Duration) {
	o := r.overlap
	if o.late {
		return
	}
	o.ran -= min(ran, o.ran)
	r.started = r.started.Add(min(waited+ran, time.Since(r.started)-o.ran))
}

// AllocatedSoFar returns the bytes that a running call has allocated.
func (r *Run) AllocatedSoFar() int64 { return r.allocatedSoFar() }

// NearsLimit reports whether a concurrent call has used all but a margin of some budget.
func (r *Run) NearsLimit(margin Budget) bool {
	b := &r.budget
	return r.Fuel() < margin.Fuel || b.HostCalls-r.usage.HostCalls < margin.HostCalls ||
		b.Allocated-r.allocatedSoFar() < margin.Allocated || r.overlap != nil && b.Time-r.overlap.ran < margin.Time
}

// Resume goes on with a suspended call, and returns as [Instance.Call] does.
// A late call fails with diag.LimitTime, which does not finish the instance.
func (in *Instance) Resume(r *Run) (err error) {
	if in.err != nil {
		return in.err
	}
	o := r.overlap
	defer in.leave(r, &err)
	o.suspended, o.entered = false, time.Now()
	o.late = o.late || !o.entered.Before(r.Deadline())
	r.enter()
	in.threads.enter(r.prepareStep(ir.StepResume, o.id))
	r.checkBudget()
	switch {
	case o.suspended:
		// A kernel that does not ask for news must not be resumed for ever.
		o.late = o.late || !o.entered.Before(r.Deadline())
		return ErrSuspended
	case o.late:
		return r.end(r.timeError())
	}
	at := in.clearExchange(o.export)
	r.args, r.argsAddr = in.p.args[o.export], at.Args
	in.threads.enterOn(abi.EntryExport+o.export, false)
	r.checkBudget()
	if o.suspended {
		in.threads.main.misuse("a call was suspended after it had returned")
	}
	return in.rest(r.end(o.exchange.Take(r, at.Results)))
}

// Abandon ends a suspended call with diag.LimitTime, and leaves its goroutines to the background.
func (in *Instance) Abandon(r *Run) (err error) {
	if in.err != nil {
		return in.err
	}
	defer in.leave(r, &err)
	r.overlap.entered = time.Now()
	r.enter()
	return r.end(r.timeError())
}
