package server

import (
	"context"
	"errors"
	"time"

	"reflect"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Delivery says what became of an event. The public one describes its fields.
type Delivery struct {
	Handled    int
	Failures   []Failure
	Deferred   []string
	AnsweredBy string
}

// A Failure is a plugin's error, or the server's refusal to call it.
type Failure struct {
	Plugin string
	Err    error
}

// EventOptions configure the calls of one event.
type EventOptions struct {
	sandbox.Options
	// Scope is empty for an event that goes to every subscriber.
	Scope string
}

// Publish gives each subscriber its own copy of an event, in order.
func Publish[E any](ctx context.Context, s *Server, event E, opts EventOptions) (Delivery, error) {
	_, d, err := deliver(ctx, s, event, nil, opts, func(struct{}) bool { return false })
	return d, err
}

// Ask is [Publish] for a result hook: it stops at the first plugin that answers.
func Ask[A, E any](ctx context.Context, s *Server, event E, opts EventOptions) (A, Delivery, error) {
	out, d, err := deliver(ctx, s, event, reflect.TypeFor[A](), opts, func(out answer[A]) bool { return out.ok })
	return out.value, d, err
}

// An answer is laid out as a topic's out is.
type answer[A any] struct {
	value A
	ok    bool
}

func deliver[E, Out any](ctx context.Context, s *Server, event E, answer reflect.Type, opts EventOptions, final func(Out) bool) (none Out, d Delivery, err error) {
	topic, err := s.topicFor(reflect.TypeFor[E](), answer, false)
	if err == nil {
		err = s.gate.enter(ctx)
	}
	if err != nil {
		return none, d, err
	}
	defer s.gate.leave()
	s.mu.RLock()
	subscribers := topic.of(opts.Scope)
	s.mu.RUnlock()
	p := publication[E, Out]{occasion: occasion{topic: topic, scope: opts.Scope, budget: opts.Budget}, event: event, final: final}
	out := p.run(ctx, subscribers)
	if opts.Usage != nil {
		*opts.Usage = p.used
	}
	if p.AnsweredBy == "" && ctx.Err() != nil {
		return none, p.Delivery, diag.Canceled(ctx)
	}
	return out, p.Delivery, nil
}

// An occasion is what the calls of one event have in common.
type occasion struct {
	topic   *topic
	scope   string
	budget  policy.Budget
	cascade cascade
}

// A publication is one event on its way to the subscribers.
type publication[E, Out any] struct {
	Delivery
	occasion
	event  E
	final  func(Out) bool // whether a handler's results are an answer
	used   audit.Usage
	answer Out
}

// An offer is the event's call of one subscriber.
type offer[Out any] struct {
	subscriber
	done          chan struct{} // nil if it is made on the publisher's goroutine
	entry         sandbox.Entry // that of the handler, if it ran
	out           Out
	used          audit.Usage
	ran, deferred bool
	err           error
}

// shareOf returns how long a publisher waits for one subscriber before it turns to the next.
func shareOf(left time.Duration) time.Duration { return left / 2 }

func (p *publication[E, Out]) run(ctx context.Context, subscribers []subscriber) Out {
	deadline, limited := ctx.Deadline()
	// open holds the offers from the earliest that has not ended.
	var open []*offer[Out]
	answered := false
	for i := 0; i < len(subscribers) && !answered; i++ {
		o := &offer[Out]{subscriber: subscribers[i]}
		if limited && i < len(subscribers)-1 && ctx.Err() == nil {
			p.begin(ctx, o, shareOf(time.Until(deadline)))
		} else {
			o.err = p.call(ctx, o)
		}
		open = append(open, o)
		for len(open) > 0 && open[0].ended() {
			p.settle(open[0])
			open = open[1:]
		}
		answered = p.AnsweredBy != "" || o.ended() && p.answers(o)
	}
	for _, o := range open {
		if o.done != nil {
			<-o.done
		}
		p.settle(o)
	}
	return p.answer
}

// begin makes an offer on a goroutine of its own, and waits for a while.
func (p *publication[E, Out]) begin(ctx context.Context, o *offer[Out], share time.Duration) {
	o.done = make(chan struct{})
	go func() {
		defer close(o.done)
		o.err = p.call(ctx, o)
	}()
	timer := time.NewTimer(share)
	defer timer.Stop()
	select {
	case <-o.done:
	case <-timer.C:
	}
}

func (p *publication[E, Out]) call(ctx context.Context, o *offer[Out]) (err error) {
	canWait := p.topic.Answer == nil
	if canWait {
		if o.deferred, err = p.echo(ctx, o.subscriber, false); o.deferred || err != nil {
			return err
		}
	}
	err = o.make(ctx, &p.occasion, func(c *sandbox.Call, entry sandbox.Entry) (Out, error) {
		return sandbox.Invoke[E, Out](c, entry, p.event)
	})
	switch {
	case !canWait || o.ran:
	case errors.Is(err, errDeadlock):
		o.deferred, err = p.yield(ctx, o.subscriber, err)
	case diag.CodeOf(err) == diag.CallReentrant: // another call or an upgrade has taken the room that echo saw
		refusal := err
		if o.deferred, err = p.echo(ctx, o.subscriber, true); !o.deferred && err == nil {
			err = refusal
		}
	}
	return err
}

// make runs the handler of whichever version the subscriber has when its turn comes.
func (o *offer[Out]) make(ctx context.Context, at *occasion, invoke func(*sandbox.Call, sandbox.Entry) (Out, error)) error {
	t := o.tenant
	t.server.gate.share()
	info := CallInfo{Plugin: t.name, Export: o.export, Topic: at.topic.ID, Scope: at.scope}
	j, err := t.begin(ctx, info, sandbox.Options{Budget: at.budget, Usage: &o.used}, arrival{fromEvent, at.cascade})
	if err != nil {
		return err
	}
	defer j.call.End()
	m := j.version.member.Load()
	h := m.handlers[at.topic]
	if h == nil || !m.hears(at.scope) {
		return nil // it has unsubscribed, or left the scope
	}
	if err := h.Allow(); err != nil {
		return j.call.Refuse(err)
	}
	o.ran, o.entry = true, h.entry
	o.out, err = invoke(&j.call, h.entry)
	return err
}

func (o *offer[Out]) ended() bool {
	select {
	case <-o.done:
		return true
	default:
		return o.done == nil
	}
}

func (p *publication[E, Out]) answers(o *offer[Out]) bool {
	return o.err == nil && o.ran && p.final(o.out)
}

// settle adds an offer that has ended to the delivery.
func (p *publication[E, Out]) settle(o *offer[Out]) {
	p.used.Add(o.used)
	switch {
	case diag.CodeOf(o.err) == diag.ServerUnknown: // it has been uninstalled meanwhile
	case o.err != nil:
		p.Failures = append(p.Failures, Failure{o.name, o.err})
	case o.deferred:
		p.Deferred = append(p.Deferred, o.name)
	case o.ran:
		p.Handled++
	}
	if p.AnsweredBy == "" && p.answers(o) {
		p.AnsweredBy, p.answer = o.name, o.out
	}
}
