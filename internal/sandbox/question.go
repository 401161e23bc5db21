package sandbox

import (
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"unsafe"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
)

// An AskFunc is a value for [Binding.Func] through which a plugin asks something of a conversation's peer.
// The binding must be async, with [AuditSummary].
//
// In the plugin it is func(call int64, alone bool, In) (Out, Room). It names the conversation, since any of its
// goroutines may serve one. If it is alone, it has nothing else to do in that, and the work may run on the
// caller's goroutine. Out is zero if the conversation has ended.
type AskFunc struct {
	in, out     reflect.Type
	newQuestion func() question
}

// Traffic is what an answer moved.
type Traffic struct {
	// Received is the bytes that the plugin is given, and Sent those of its own that were taken.
	Received, Sent int
	// Bulk is about the memory that the rest of the answer takes. An answer with too much is replaced by zero, and a [Room] that is spent.
	Bulk int64
	// Prompted says that the peer caused it, and so pays for it even if it has no bytes.
	Prompted bool
}

// Ask adapts a function that begins to answer. That runs while the plugin waits, so questions reach it in order.
// It must not wait itself: it returns the rest of the work, or nil. Work is dropped if the call fails first.
func Ask[P Peer, In, Out any](begin func(P, *In, *Out) (work func() Traffic)) AskFunc {
	q := typedQuestion[P, In, Out]{}
	return AskFunc{reflect.TypeOf(q.args), reflect.TypeOf(q.results), func() question { return &typedQuestion[P, In, Out]{start: begin} }}
}

// A question is one call of an [AskFunc].
type question interface {
	state() *asking
	frame() *frame
	address() (call int64, alone bool)
	begin(Peer)
	// setRoom completes the results. Unless they fit, it clears the rest of them.
	setRoom(room Room, fits bool)
	// answer does the work, and complete ends the question without it.
	answer()
	complete()
}

type typedQuestion[P Peer, In, Out any] struct {
	asking
	start func(P, *In, *Out) func() Traffic
	args  struct {
		Call  int64
		Alone bool
		Value In
	}
	results struct {
		Value Out
		Room  Room
	}
}

func (q *typedQuestion[P, In, Out]) frame() *frame {
	q.values.in, q.values.out = unsafe.Pointer(&q.args), unsafe.Pointer(&q.results)
	return &q.values
}

func (q *typedQuestion[P, In, Out]) address() (int64, bool) { return q.args.Call, q.args.Alone }

func (q *typedQuestion[P, In, Out]) setRoom(room Room, fits bool) {
	if !fits {
		q.results.Value, room.Spent = *new(Out), true
	}
	q.results.Room = room
}

func (q *typedQuestion[P, In, Out]) begin(peer Peer) {
	if p, ok := peer.(P); ok {
		q.work = q.start(p, &q.args.Value, &q.results.Value)
	}
}

// asking is the part of a question that does not depend on its types.
type asking struct {
	values   frame
	instance *Instance
	ticket   *engine.Ticket
	work     func() Traffic
	traffic  Traffic
	outcome  outcome
}

func (a *asking) state() *asking { return a }

func (a *asking) answer() {
	defer a.complete()
	defer func() {
		if v := recover(); v != nil {
			failure := diag.Errorf(diag.BindingPanic, "the host panicked in serving a request: %s", diag.Clip(fmt.Sprint(v), diag.MaxText))
			a.outcome.failure = diag.WithCause(failure, &diag.Panicked{Value: v, Stack: debug.Stack()})
		}
	}()
	a.traffic = a.work()
}

func (a *asking) complete() {
	// The bytes are there already, so they count against the next question.
	a.instance.held.Add(int64(a.traffic.Received))
	a.ticket.Complete()
}

// ask begins a question.
func (c *Call) ask(l *link, run *engine.Run, args engine.Addr, q question) (func(context.Context) engine.Reply, error) {
	in, a, f := c.instance, q.state(), q.frame()
	size, err := c.admit(l, run, args, f)
	if err != nil {
		return nil, err
	}
	if err := in.hold(l, size); err != nil {
		return nil, c.refuseBinding(l, err)
	}
	a.instance, a.ticket = in, run.Claim()
	id, alone := q.address()
	t := in.talks[uint64(id)]
	if t != nil {
		q.begin(t.peer)
	}
	switch {
	case a.work == nil:
		a.complete()
	case alone && t == c.talk && t.held == nil:
		t.held = q
	default:
		go a.answer()
	}
	reply := func(run *engine.Run, results engine.Addr) error {
		moved := a.traffic
		in.letGo(size + int64(moved.Received))
		room := t.room(run)
		fits := moved.Bulk <= smallBulk || moved.Bulk <= (room.Limit-room.Used)/bulkCopies
		if t != nil && fits {
			t.count(moved)
		}
		q.setRoom(room, fits)
		return callOf(run).reply(l, run, results, f, &a.outcome)
	}
	return func(context.Context) engine.Reply { return reply }, nil
}
