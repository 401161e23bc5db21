package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/ir"
)

// A ticket is a call of an async extern.
type ticket struct {
	id     int64
	extern uint64
	reply  Reply
	// given says that OpAwait has given it to the kernel, so its reply can be read.
	given bool
}

// async tracks the calls of async externs, which may outlast the call that started them.
type async struct {
	ctx     context.Context
	cancel  context.CancelFunc
	tickets map[int64]*ticket
	last    int64
	running int // started, and not yet given

	mu   sync.Mutex
	done []*ticket
	// wake ends a wait, so that the waiter looks again.
	wake chan struct{}
}

func (a *async) signal() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *async) stop() {
	if a.cancel != nil {
		a.cancel()
	}
	a.tickets = nil
}

func (op hostOp) start() {
	const cost = 2000
	in, a := op.in, &op.in.async
	op.heap.Charge(cost)
	in.run.countHostCall()
	// Each of the kernel's goroutines waits for one call at most.
	if len(a.tickets) > in.cfg.Limits.Goroutines {
		in.run.Stop(in.threads.limitError())
	}
	work, err := in.cfg.Externs[op.instr.Aux].Start(in.run, op.args)
	if err != nil {
		in.fail(err)
	}
	if a.ctx == nil {
		a.ctx, a.cancel = context.WithCancel(context.Background())
		a.tickets = map[int64]*ticket{}
	}
	a.last++
	a.running++
	t := &ticket{id: a.last, extern: op.instr.Aux}
	a.tickets[t.id] = t
	op.heap.Store64(op.results, uint64(t.id))
	if in.cfg.Arrivals.Choose != nil {
		t.reply = work(a.ctx)
		return
	}
	complete := func() {
		t.reply = func(*Run, Addr) error { return ErrGoexit }
		defer func() {
			a.mu.Lock()
			a.done = append(a.done, t)
			a.mu.Unlock()
			a.signal()
		}()
		t.reply = work(a.ctx)
	}
	if in.cfg.Externs[op.instr.Aux].Prompt {
		complete()
	} else {
		go complete()
	}
}

func (op hostOp) await() {
	in, a := op.in, &op.in.async
	waits := op.heap.Load(op.args, 1) != 0
	var id int64
	if choose := in.cfg.Arrivals.Choose; choose != nil {
		id = choose(in.run, waits && a.running > 0)
	} else {
		id = in.run.nextArrival(waits)
	}
	if t := a.tickets[id]; t != nil && !t.given {
		t.given = true
		a.running--
	} else if id != ir.TicketCanceled && id != ir.TicketDeadline {
		id = 0
	}
	if seen := in.cfg.Arrivals.Seen; seen != nil {
		seen(id)
	}
	op.heap.Store64(op.results, uint64(id))
}

// nextArrival returns a ticket, or 0 if there is none and it may not wait, or none can come.
func (r *Run) nextArrival(waits bool) int64 {
	a := &r.in.async
	id := r.arrived()
	if id != 0 || !waits {
		return id
	}
	done := r.ctx.Done()
	if r.notified {
		done = nil
	}
	if a.running == 0 && (done == nil || !r.budget.Detached) {
		return 0
	}
	timer := time.NewTimer(time.Until(r.Deadline()))
	defer timer.Stop()
	for ; id == 0; id = r.arrived() {
		r.Check()
		select {
		case <-a.wake:
		case <-timer.C:
		case <-done:
		}
	}
	r.Check()
	return id
}

// arrived returns the ticket of something that the kernel has yet to hear of, or 0.
func (r *Run) arrived() int64 {
	if r.budget.Detached && !r.notified && r.ctx.Err() != nil {
		r.notified = true
		if errors.Is(r.ctx.Err(), context.DeadlineExceeded) {
			return ir.TicketDeadline
		}
		return ir.TicketCanceled
	}
	if t := r.in.async.completed(); t != nil {
		return t.id
	}
	return 0
}

func (a *async) completed() *ticket {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.done) == 0 {
		return nil
	}
	t := a.done[0]
	a.done[0], a.done = nil, a.done[1:]
	return t
}

func (op hostOp) finish() {
	in, id := op.in, int64(op.heap.Load64(op.args))
	t := in.async.tickets[id]
	if t == nil || !t.given || t.extern != op.instr.Aux {
		op.misuse("%d is not the ticket of a completed call of %s", id, in.p.k.Externs[op.instr.Aux].ID)
		return
	}
	delete(in.async.tickets, id)
	op.heap.Zero(op.results, in.p.results[t.extern])
	in.run.afterExtern(t.reply(in.run, op.results))
}
