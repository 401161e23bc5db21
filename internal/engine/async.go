package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/ir"
)

// A Ticket is a call of an async extern.
type Ticket struct {
	in     *Instance
	id     int64
	extern uint64
	reply  Reply
	// inbox is that of the concurrent call which started it, or nil.
	inbox *inbox
	// given says that OpAwait has given it to the kernel, so its reply can be read.
	given bool
}

// async tracks the calls of async externs, which may outlast the call that started them.
type async struct {
	ctx     context.Context
	cancel  context.CancelFunc
	tickets map[int64]*Ticket
	last    int64
	running int // started, and not yet given
	// starting is the one whose extern's Start is running, unless that has claimed it.
	starting *Ticket

	// mu guards the inboxes. The instance's own has the tickets of all but the concurrent calls that still last.
	mu sync.Mutex
	inbox
	// attended says that the entered run will look there, so the background need not be woken.
	attended bool
}

// An inbox holds completed tickets.
type inbox struct {
	done []*Ticket
	// wake ends a wait, so that the waiter looks again.
	wake chan struct{}
	// closed says that its call has ended.
	closed bool
}

func (b *inbox) signal() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Claim is for a Start that sees to the work itself, and then completes the ticket. What it
// returns in place of work is called at once, for the reply.
func (r *Run) Claim() *Ticket {
	a := &r.in.async
	t := a.starting
	a.starting = nil
	return t
}

// Complete puts the ticket where it is awaited. Any goroutine may call it, once.
func (t *Ticket) Complete() {
	in := t.in
	a := &in.async
	a.mu.Lock()
	box := t.inbox
	if box == nil || box.closed {
		box = &a.inbox
	}
	box.done = append(box.done, t)
	due := box == &a.inbox && !a.attended && in.p.scheduler >= 0
	if due {
		in.background.dueAt.Store(alreadyDue)
	}
	a.mu.Unlock()
	box.signal()
	if due && in.cfg.Wake != nil {
		in.cfg.Wake()
	}
}

// inbox returns where the entered run finds its tickets.
func (r *Run) inbox() *inbox {
	if r.overlap != nil {
		return &r.overlap.inbox
	}
	return &r.in.async.inbox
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
	if len(a.tickets) > in.threads.limit() {
		in.run.Stop(in.threads.limitError())
	}
	t := &Ticket{in: in, extern: op.instr.Aux}
	if o := in.entered.overlap; o != nil {
		t.inbox = &o.inbox
	} else {
		a.mu.Lock()
		a.attended = true
		a.mu.Unlock()
	}
	a.starting = t
	work, err := in.cfg.Externs[op.instr.Aux].Start(in.run, op.args)
	if err != nil {
		in.fail(err)
	}
	claimed := a.starting == nil
	if a.starting = nil; a.ctx == nil {
		a.ctx, a.cancel = context.WithCancel(context.Background())
		a.tickets = map[int64]*Ticket{}
	}
	a.last++
	a.running++
	t.id = a.last
	a.tickets[t.id] = t
	op.heap.Store64(op.results, uint64(t.id))
	if claimed || in.cfg.Arrivals.Choose != nil {
		t.reply = work(a.ctx)
		return
	}
	complete := func() {
		t.reply = func(*Run, Addr) error { return ErrGoexit }
		defer t.Complete()
		t.reply = work(a.ctx)
	}
	if in.cfg.Externs[op.instr.Aux].Prompt {
		complete()
	} else {
		go complete()
	}
}

func (op hostOp) await() {
	in, a, r := op.in, &op.in.async, op.in.entered
	waits := op.heap.Load(op.args, 1) != 0
	if waits && (r != in.run || r.isBackground || r.overlap != nil) {
		op.misuse("only a call that is not concurrent may wait for the host")
	}
	// Only a real wait earns the background a new budget.
	expects := waits && (a.running > 0 || r.nextAlarm() != never)
	if expects {
		op.unnest()
	}
	var id int64
	if choose := in.cfg.Arrivals.Choose; choose != nil {
		id = choose(in.run, expects)
	} else {
		id = r.nextArrival(waits)
	}
	switch t := a.tickets[id]; {
	case t != nil && !t.given:
		t.given = true
		a.running--
	case id == ir.TicketAlarm:
		*r.wakeup() = wakeup{}
	case id == ir.TicketBackgroundAlarm:
		in.background.wakeup = wakeup{}
	case id != ir.TicketCanceled && id != ir.TicketDeadline:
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
	done, alarm := r.ctx.Done(), r.nextAlarm()
	if r.notified {
		done = nil
	}
	if a.running == 0 && alarm == never && (done == nil || !r.budget.Detached) {
		return 0
	}
	timer := time.NewTimer(min(time.Until(r.Deadline()), r.in.clock.until(alarm)))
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

// arrived returns the ticket of something that the entered run has yet to hear of, or 0.
func (r *Run) arrived() int64 {
	if o := r.overlap; o != nil {
		o.late = o.late || !time.Now().Before(r.Deadline())
		if o.late && !r.notified {
			r.notified = true
			return ir.TicketDeadline
		}
	}
	if (r.budget.Detached || r.overlap != nil) && !r.notified && r.ctx.Err() != nil {
		r.notified = true
		if errors.Is(r.ctx.Err(), context.DeadlineExceeded) {
			return ir.TicketDeadline
		}
		return ir.TicketCanceled
	}
	if t := r.in.async.completed(r.inbox()); t != nil {
		return t.id
	}
	switch alarm := r.nextAlarm(); {
	case !r.in.clock.passed(alarm):
		return 0
	case alarm == r.wakeup().instant():
		return ir.TicketAlarm
	}
	return ir.TicketBackgroundAlarm
}

func (a *async) completed(box *inbox) *Ticket {
	if a.running == 0 {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(box.done) == 0 {
		return nil
	}
	t := box.done[0]
	box.done[0], box.done = nil, box.done[1:]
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
