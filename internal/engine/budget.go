package engine

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

// Fuel is handed out in slices, and between them the engine looks at the clock
// and the context, and Go can preempt. The first is short because the clock
// only starts when it ends: most calls never read the time at all.
const (
	firstSlice = 1 << 14
	fuelSlice  = 1 << 18
)

// slicesInTurn is how long any run keeps its processor. Go's own preemption is not enough: each
// collection starts a goroutine's turn anew, so one that makes the host allocate fast would never lose it.
const slicesInTurn = 16

// A Budget bounds one run. Zero allows nothing.
type Budget struct {
	Fuel      int64
	Time      time.Duration
	HostCalls int64
	Allocated int64 // bytes
	// Detached says that the end of the call's context does not stop it. The
	// kernel is told instead, by one of ir.OpAwait's special tickets.
	Detached bool
}

// Fuel returns what is left of the run's fuel.
func (r *Run) Fuel() int64 { return r.in.heap.Fuel + r.reserve }

// Deadline returns when the run's time ends.
func (r *Run) Deadline() time.Time { return r.startClock().Add(r.budget.Time) }

// slice hands out at most size of the fuel that is left, and keeps the rest in reserve.
func (r *Run) slice(left, size int64) {
	size = min(left, size)
	r.in.heap.Fuel, r.reserve = size, left-size
}

func (r *Run) refuel() {
	// A guarded copy survives a limit, so that must wait until the heap is whole.
	if r.guard.on && r.in.heap.Busy() {
		return
	}
	r.checkFuel()
	r.Check()
	// Its caller may be waiting for this processor, to give up. A short entry keeps it, since others may be waiting for the instance.
	r.slices++
	if r.budget.Detached && r.slices > 1 || r.slices%slicesInTurn == 0 {
		runtime.Gosched()
	}
	r.slice(r.Fuel(), fuelSlice)
}

func (r *Run) checkFuel() {
	if r.Fuel() < 0 {
		r.Stop(diag.Errorf(diag.LimitFuel, "%s used all of its %d fuel", r.noun(), r.budget.Fuel).Fix("do less work in one call, or raise the fuel limit"))
	}
}

// checkBudget catches what ran out after the last check of a call.
func (r *Run) checkBudget() {
	if r.Fuel() < 0 || r.allocatedSoFar() > r.budget.Allocated {
		r.checkFuel()
		r.checkAllocated(0)
	}
}

func (r *Run) allocatedSoFar() int64 { return int64(r.in.heap.Allocated() - r.allocated) }

func (r *Run) checkAllocated(more uint64) {
	if r.allocatedSoFar()+int64(more) > r.budget.Allocated {
		r.Stop(diag.Errorf(diag.LimitMemory, "%s allocated more than its %d bytes", r.noun(), r.budget.Allocated).Fix("allocate less in one call, or raise that limit"))
	}
}

func (r *Run) checkInterrupt() {
	if err := r.in.interrupt.Load(); err != nil {
		r.in.fail(*err)
	}
}

// startClock returns when the call's time began.
func (r *Run) startClock() time.Time {
	if r.started.IsZero() {
		r.started = time.Now()
	}
	return r.started
}

// canceled returns the error of a context whose end stops the call.
func (r *Run) canceled() error {
	if (r.budget.Detached || r.overlap != nil) && !r.guard.on {
		return nil
	}
	return r.ctx.Err()
}

// Check ends the run if it was interrupted, its context has ended or its time is up.
func (r *Run) Check() {
	r.checkInterrupt()
	if err := r.canceled(); err != nil {
		e := diag.Errorf(diag.CallCanceled, "the caller canceled the call")
		if errors.Is(err, context.DeadlineExceeded) {
			e = diag.Errorf(diag.LimitTime, "the deadline of the caller's context passed")
		}
		e.Cause = err
		if cause := context.Cause(r.ctx); !errors.Is(cause, err) {
			e.Cause = errors.Join(err, cause)
		}
		r.Stop(e)
	}
	if r.outOfTime() {
		r.Stop(r.timeError())
	}
}

// Stand takes time off the clock of the entered run. Blocked says that the kernel could not go on in that time.
func (r *Run) Stand(d time.Duration, blocked bool) {
	if !r.started.IsZero() {
		r.started = r.started.Add(d)
	}
	if o := r.overlap; o != nil && blocked {
		o.entered = o.entered.Add(d)
	}
	if blocked && r.InNested() { // so that it does not count again as the nested run's time
		r.switched = r.switched.Add(d)
	}
}

// excuse follows some time of compiling. A short budget must not fail only because its run is the first
// to call a function, so the clock stands, but not for so long that the limit means nothing.
func (r *Run) excuse(d time.Duration) {
	const most = 250 * time.Millisecond
	d = min(d, most-r.excused)
	r.excused += d
	r.Stand(d, true)
	// Otherwise it looks at the time only where it would on any back end.
	select {
	case <-r.ctx.Done():
		if r.canceled() != nil {
			r.Check()
		}
	default:
	}
	if r.checkInterrupt(); r.excused == most {
		r.Check()
	}
}

func (r *Run) outOfTime() bool {
	if r.overlap != nil {
		return r.overlap.outOfTime(r)
	}
	return time.Since(r.startClock()) >= r.budget.Time
}

func (r *Run) timeError() *diag.Error {
	return diag.Errorf(diag.LimitTime, "%s ran for longer than its %v", r.noun(), r.budget.Time).Fix("do less work in one call, or raise the time limit")
}

// checkOften is Check for after each extern. Reading the clock costs a
// good part of a host call, so a call that makes many sets an alarm instead.
func (r *Run) checkOften() {
	const few = 8
	if r.alarm != nil && !r.alarm.rang.Load() && r.in.interrupt.Load() == nil && r.canceled() == nil {
		return
	}
	r.Check()
	if r.alarm == nil && r.usage.HostCalls > few {
		a := &alarm{}
		a.timer = time.AfterFunc(time.Until(r.Deadline()), func() { a.rang.Store(true) })
		r.alarm = a
	}
}

type alarm struct {
	timer *time.Timer
	rang  atomic.Bool
}

// countHostCall precedes each call of an extern.
func (r *Run) countHostCall() {
	const cost = 96
	r.in.heap.Charge(cost)
	r.checkFuel()
	r.startClock()
	if r.usage.HostCalls >= r.budget.HostCalls {
		r.Stop(diag.Errorf(diag.LimitHostCalls, "%s made more than its %d host calls", r.noun(), r.budget.HostCalls).Fix("make fewer, or raise the host call limit"))
	}
	r.usage.HostCalls++
}
