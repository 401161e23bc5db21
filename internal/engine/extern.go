package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/ir"
)

// An Extern implements one of a kernel's externs: Call if it is plain, Start if
// it is async. args and results are laid out by layout.Table.Tuple; results is
// zeroed. An error ends the call and finishes the instance, and is returned as it is.
type Extern struct {
	Call func(m *Memory, args, results Addr) error
	// Start copies the arguments out and returns the work, which runs on a
	// goroutine of its own. ctx ends when the instance does.
	Start func(m *Memory, args Addr) (work func(ctx context.Context) Reply, err error)
	// Prompt says that the work never waits. It is then done at once, so its reply does not depend on timing.
	Prompt bool
}

// A Reply copies an async extern's results in, on the kernel's thread.
type Reply func(m *Memory, results Addr) error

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
}

func (a *async) stop() {
	if a.cancel != nil {
		a.cancel()
	}
	a.tickets = nil
}

func (op hostOp) extern() {
	op.in.countHostCall()
	ts := &op.in.threads
	if op.thread == ts.main {
		ts.switchLead--
	}
	if ts.apart || op.thread != ts.main {
		op.callOnHelper()
	} else {
		op.callExtern()
	}
}

func (op hostOp) callExtern() {
	in := op.in
	in.zero(op.results, in.p.results[op.instr.Aux])
	in.afterExtern(in.cfg.Externs[op.instr.Aux].Call(&in.view, op.args, op.results))
}

func (in *Instance) afterExtern(err error) {
	if err != nil {
		in.fail(err)
	}
	in.checkTimeOften()
}

func (op hostOp) start() {
	const cost = 2000
	in, a := op.in, &op.in.async
	in.charge(cost)
	in.countHostCall()
	// Each of the kernel's goroutines waits for one call at most.
	if len(a.tickets) > in.cfg.Limits.Goroutines {
		in.stop(in.goroutineError())
	}
	work, err := in.cfg.Externs[op.instr.Aux].Start(&in.view, op.args)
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
	in.store64(op.results, uint64(t.id))
	if in.cfg.Arrivals.Choose != nil {
		t.reply = work(a.ctx)
		return
	}
	complete := func() {
		t.reply = func(*Memory, Addr) error { return ErrGoexit }
		defer func() {
			a.mu.Lock()
			a.done = append(a.done, t)
			a.mu.Unlock()
			in.signal()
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
	waits := in.view.Load(op.args, 1) != 0
	var id int64
	if choose := in.cfg.Arrivals.Choose; choose != nil {
		id = choose(&in.view, waits && a.running > 0)
	} else {
		id = in.nextArrival(waits)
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
	in.store64(op.results, uint64(id))
}

// nextArrival returns a ticket, or 0 if there is none and it may not wait, or none can come.
func (in *Instance) nextArrival(waits bool) int64 {
	c := &in.call
	id := in.arrived()
	if id != 0 || !waits {
		return id
	}
	done := c.ctx.Done()
	if c.told {
		done = nil
	}
	if in.async.running == 0 && (done == nil || !c.budget.Detached) {
		return 0
	}
	timer := time.NewTimer(time.Until(in.view.Deadline()))
	defer timer.Stop()
	for ; id == 0; id = in.arrived() {
		in.checkTime()
		select {
		case <-in.wake:
		case <-timer.C:
		case <-done:
		}
	}
	in.checkTime()
	return id
}

// arrived returns the ticket of something that the kernel has yet to hear of, or 0.
func (in *Instance) arrived() int64 {
	if c := &in.call; c.budget.Detached && !c.told && c.ctx.Err() != nil {
		c.told = true
		if errors.Is(c.ctx.Err(), context.DeadlineExceeded) {
			return ir.TicketDeadline
		}
		return ir.TicketCanceled
	}
	if t := in.async.completed(); t != nil {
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
	in, id := op.in, int64(op.in.load64(op.args))
	t := in.async.tickets[id]
	if t == nil || !t.given || t.extern != op.instr.Aux {
		in.misuse("%d is not the ticket of a completed call of %s", id, in.p.k.Externs[op.instr.Aux].ID)
		return
	}
	delete(in.async.tickets, id)
	in.zero(op.results, in.p.results[t.extern])
	in.afterExtern(t.reply(&in.view, op.results))
}
