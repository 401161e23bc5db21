package engine

import (
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// background is what the engine knows of the work that belongs to no call.
type background struct {
	ready  bool // one of its goroutines can run
	wakeup wakeup
	began  instant // of its last entry
	// dueAt is the instant from which there is work, or 0. Each entry sets it as it returns.
	dueAt atomicInstant
	// timer calls Config.Wake. It is nil until it is needed, and set for timerAt.
	timer   *time.Timer
	timerAt instant
}

type atomicInstant struct{ atomic.Int64 }

func (a *atomicInstant) Store(t instant) { a.Int64.Store(int64(t)) }

func (a *atomicInstant) Load() instant { return instant(a.Int64.Load()) }

func (b *background) stop() {
	b.dueAt.Store(0)
	if b.timer != nil {
		b.timer.Stop()
	}
}

// HasBackground reports whether work can outlive the kernel's calls and run by itself.
func (p *Program) HasBackground() bool { return p.scheduler >= 0 }

// Due reports whether [Instance.Background] has work to do. Any goroutine may ask.
func (in *Instance) Due() bool {
	at := in.background.dueAt.Load()
	return at != 0 && in.clock.passed(at)
}

// Waiting reports whether a goroutine or a timer is left that could become due.
func (in *Instance) Waiting() bool { return in.threads.live > 0 || in.background.wakeup.starts }

// Background runs the work that belongs to no call, until it has nothing to do. An error finishes the instance.
func (in *Instance) Background(r *Run) (err error) {
	if in.err != nil || in.p.scheduler < 0 {
		return in.err
	}
	defer in.leave(r, &err)
	r.isBackground, in.background.ready = true, false
	in.background.began = in.clock.now()
	r.begin(in)
	in.heap.Charge(wakeCost)
	in.threads.enter(r.prepareStep(ir.StepBackground, 0))
	r.checkBudget()
	return in.rest(nil)
}

// prepareStep writes the arguments of the kernel's scheduler, and returns its entry.
func (r *Run) prepareStep(step ir.Step, call int64) (entry int) {
	in := r.in
	r.args = nil
	at := in.clearExchange(in.p.scheduler)
	in.heap.Store64(at.Args, uint64(step))
	in.heap.Store64(at.Args+8, uint64(call))
	return abi.EntryExport + in.p.scheduler
}

// handOver gives the background what a call has left. A call that has failed
// without finishing the instance may have no fuel or time for that, and is lent a slice.
func (r *Run) handOver(failed bool) {
	const lent = 1 << 20
	in := r.in
	in.heap.Unpin()
	if failed {
		short := max(lent-r.Fuel(), 0)
		r.budget.Fuel += short
		r.slice(r.Fuel()+short, fuelSlice)
	}
	var id int64
	if r.overlap != nil {
		id = r.overlap.id
		r.overlap.close(in)
	}
	in.threads.enterOn(r.prepareStep(ir.StepEnd, id), false)
	in.background.wakeup.merge(r.wakeup())
	if !failed {
		r.checkFuel()
	}
}

// watchBackground notes when work will be due, once the kernel has returned, and sees that Config.Wake hears of it.
func (in *Instance) watchBackground(afterBackground bool) {
	// rest keeps background work that makes itself due from flooding the host with runs.
	const rest = instant(time.Millisecond)
	a, b := &in.async, &in.background
	at := b.wakeup.at
	// A timer that only fills a channel can wait for a call, unless a goroutine may be waiting for it.
	wakes := in.Waiting()
	if b.ready {
		at, wakes = alreadyDue, true
	}
	if a.running > 0 || a.attended {
		a.mu.Lock()
		a.attended = false
		if len(a.done) > 0 {
			at = alreadyDue
		}
		b.dueAt.Store(at)
		a.mu.Unlock()
	} else if b.dueAt.Load() != at {
		b.dueAt.Store(at)
	}
	if afterBackground && at != 0 {
		at = max(at, b.began+rest)
	}
	switch {
	case in.cfg.Wake == nil:
	case at == 0 || !wakes:
		if b.timerAt != 0 {
			b.timer.Stop()
			b.timerAt = 0
		}
	case at == alreadyDue:
		in.cfg.Wake()
	case b.timer == nil:
		b.timer, b.timerAt = time.AfterFunc(in.clock.until(at), in.cfg.Wake), at
	case b.timerAt != at:
		b.timer.Reset(in.clock.until(at))
		b.timerAt = at
	}
}

func (op hostOp) ready() {
	in, id := op.in, int64(op.heap.Load64(op.args))
	switch r := in.suspended[id]; {
	case id == 0:
		in.background.ready = true
	case r == nil:
		op.misuse("there is no suspended call %d", id)
	default:
		op.heap.Charge(wakeCost)
		r.overlap.signal()
	}
}
