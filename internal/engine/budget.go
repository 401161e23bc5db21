package engine

import (
	"context"
	"errors"
	"math"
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

// A Budget bounds one call. Zero allows nothing.
type Budget struct {
	Fuel      int64
	Time      time.Duration
	HostCalls int64
	Allocated int64 // bytes
	// Detached says that the end of the call's context does not stop it. The
	// kernel is told instead, by one of ir.OpAwait's special tickets.
	Detached bool
}

// Usage is what one call used.
type Usage struct {
	Fuel      int64
	HostCalls int64
	Allocated int64
	Memory    uint64 // the instance's size when the call ended
	// Heavy says that the arguments alone took a good part of the memory or the fuel.
	Heavy bool
}

// callState is the state of the running call.
type callState struct {
	ctx    context.Context
	budget Budget
	// fuel is what is left of the slice, and reserve what is not yet handed out.
	// While the kernel runs, it holds the true value of fuel.
	fuel, reserve int64
	started       time.Time
	alarm         *alarm
	hostCalls     int64
	// allocated is the heap's count when the call began.
	allocated uint64
	// args is the shape of the arguments, which big values are passed in place from.
	args     *shape
	argsAddr Addr
	profile  *Profile // usually nil
	guard    guard
	helper   *helper // nil until it is needed
	// told says that the kernel has heard of the end of a detached call's context.
	told bool
}

// unmetered prepares for work that no kernel code directs.
func (c *callState) unmetered() {
	*c = callState{fuel: math.MaxInt64, budget: Budget{Allocated: math.MaxInt64}}
}

func (in *Instance) begin(ctx context.Context, b Budget) {
	// A literal would be built on the stack and copied, which stalls for a tenth of a short call.
	c := &in.call
	*c = callState{}
	c.ctx, c.allocated = ctx, in.allocated()
	c.budget.Fuel, c.budget.Time, c.budget.HostCalls, c.budget.Allocated = b.Fuel, b.Time, b.HostCalls, b.Allocated
	c.budget.Detached = b.Detached
	c.fuel = min(max(b.Fuel, 0), firstSlice)
	c.reserve = max(b.Fuel, 0) - c.fuel
	if c.profile = in.p.opts.Profile; c.profile != nil {
		c.profile.begin(in)
	}
	in.checkInterrupt()
}

func (in *Instance) end(u *Usage) {
	c := &in.call
	*u = Usage{
		Fuel:      c.budget.Fuel - max(c.fuel+c.reserve, 0),
		HostCalls: c.hostCalls,
		Allocated: int64(in.allocated() - c.allocated),
		Memory:    uint64(len(in.mem)),
		Heavy:     c.guard.heavy,
	}
	if c.helper != nil {
		close(c.helper.ops)
	}
	if c.profile != nil {
		c.profile.end(u.Fuel)
	}
	if c.alarm != nil {
		c.alarm.timer.Stop()
	}
	c.ctx, c.args = nil, nil
	in.heap.pinned = in.heap.pinned[:0]
}

// charge spends fuel on work that the engine does for the kernel.
func (in *Instance) charge(fuel int64) {
	if in.call.fuel -= fuel; in.call.fuel < 0 {
		in.refuel()
	}
}

func (in *Instance) refuel() {
	c := &in.call
	if c.guard.midway {
		return
	}
	in.checkFuel()
	in.checkTime()
	if c.budget.Detached {
		runtime.Gosched() // its caller may be waiting for this processor, to give up
	}
	left := c.fuel + c.reserve
	c.fuel = min(left, fuelSlice)
	c.reserve = left - c.fuel
}

func (in *Instance) checkFuel() {
	if c := &in.call; c.fuel+c.reserve < 0 {
		in.stop(diag.Errorf(diag.LimitFuel, "the call used all of its %d fuel", c.budget.Fuel).Fix("do less work in one call, or raise the fuel limit"))
	}
}

// checkBudget catches what ran out after the last check of a call.
func (in *Instance) checkBudget() {
	in.checkFuel()
	in.checkAllocated(0)
}

func (in *Instance) checkAllocated(more uint64) {
	if c := &in.call; int64(in.allocated()-c.allocated+more) > c.budget.Allocated {
		in.stop(diag.Errorf(diag.LimitMemory, "the call allocated more than its %d bytes", c.budget.Allocated).Fix("allocate less in one call, or raise that limit"))
	}
}

func (in *Instance) checkInterrupt() {
	if err := in.interrupt.Load(); err != nil {
		in.fail(*err)
	}
}

// startClock returns when the call's time began.
func (in *Instance) startClock() time.Time {
	if in.call.started.IsZero() {
		in.call.started = time.Now()
	}
	return in.call.started
}

// canceled returns the error of a context whose end stops the call.
func (c *callState) canceled() error {
	if c.budget.Detached && !c.guard.on {
		return nil
	}
	return c.ctx.Err()
}

// checkTime ends the call if it was interrupted, its context has ended or its time is up.
func (in *Instance) checkTime() {
	in.checkInterrupt()
	c := &in.call
	if err := c.canceled(); err != nil {
		e := diag.Errorf(diag.CallCanceled, "the caller canceled the call")
		if errors.Is(err, context.DeadlineExceeded) {
			e = diag.Errorf(diag.LimitTime, "the deadline of the caller's context passed")
		}
		e.Cause = err
		if cause := context.Cause(c.ctx); !errors.Is(cause, err) {
			e.Cause = errors.Join(err, cause)
		}
		in.stop(e)
	}
	if time.Since(in.startClock()) >= c.budget.Time {
		in.stop(diag.Errorf(diag.LimitTime, "the call ran for longer than its %v", c.budget.Time).Fix("do less work in one call, or raise the time limit"))
	}
}

// checkTimeOften is checkTime for after each extern. Reading the clock costs a
// good part of a host call, so a call that makes many sets an alarm instead.
func (in *Instance) checkTimeOften() {
	const few = 8
	c := &in.call
	if c.alarm != nil && !c.alarm.rang.Load() && in.interrupt.Load() == nil && c.canceled() == nil {
		return
	}
	if in.checkTime(); c.alarm == nil && c.hostCalls > few {
		a := &alarm{}
		a.timer = time.AfterFunc(time.Until(in.view.Deadline()), func() { a.rang.Store(true) })
		c.alarm = a
	}
}

type alarm struct {
	timer *time.Timer
	rang  atomic.Bool
}

// countHostCall precedes each call of an extern.
func (in *Instance) countHostCall() {
	const cost = 96
	in.charge(cost)
	in.checkFuel()
	in.startClock()
	c := &in.call
	if c.hostCalls >= c.budget.HostCalls {
		in.stop(diag.Errorf(diag.LimitHostCalls, "the call made more than its %d host calls", c.budget.HostCalls).Fix("make fewer, or raise the host call limit"))
	}
	c.hostCalls++
}

func (in *Instance) memoryError(need uint64) *diag.Error {
	// What could never fit asked for nothing, so any refusal is an earlier request's.
	if in.refusal != nil && need <= in.maxMemory {
		return in.refusal
	}
	return diag.Errorf(diag.LimitMemory, "no room for %d more bytes within the memory limit of %d", need, in.cfg.Limits.Memory).
		Fix("keep less in memory, or raise the memory limit")
}
