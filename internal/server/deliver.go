package server

import (
	"context"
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

// Publish gives each subscriber its own copy of an event, in order.
func Publish[E any](ctx context.Context, s *Server, event E, opts sandbox.Options) (Delivery, error) {
	_, d, err := deliver(ctx, s, event, nil, opts, func(struct{}) bool { return false })
	return d, err
}

// Ask is [Publish] for a result hook: it stops at the first plugin that answers.
func Ask[A, E any](ctx context.Context, s *Server, event E, opts sandbox.Options) (A, Delivery, error) {
	out, d, err := deliver(ctx, s, event, reflect.TypeFor[A](), opts, func(out answer[A]) bool { return out.ok })
	return out.value, d, err
}

// An answer is laid out as a topic's out is.
type answer[A any] struct {
	value A
	ok    bool
}

func deliver[E, Out any](ctx context.Context, s *Server, event E, answer reflect.Type, opts sandbox.Options, final func(Out) bool) (none Out, d Delivery, err error) {
	topic := s.byType[reflect.TypeFor[E]()]
	switch {
	case topic == nil:
		return none, d, diag.Errorf(diag.CallArgument, "the server has no topic for events of type %v", reflect.TypeFor[E]()).Fix("declare it with WithTopics")
	case topic.Answer == nil && answer != nil:
		return none, d, diag.Errorf(diag.CallSignature, "event %s takes no answer", topic.ID).Fix("use Publish")
	case topic.Answer != answer:
		return none, d, diag.Errorf(diag.CallSignature, "event %s is a result hook", topic.ID).Fix("use Ask[%v]", topic.Answer)
	}
	if err := s.gate.enter(ctx); err != nil {
		return none, d, err
	}
	defer s.gate.leave()
	p := publication[E, Out]{topic: topic, event: event, budget: opts.Budget, final: final}
	out := p.run(ctx)
	if opts.Usage != nil {
		*opts.Usage = p.used
	}
	if p.AnsweredBy == "" && ctx.Err() != nil {
		return none, p.Delivery, diag.Canceled(ctx)
	}
	return out, p.Delivery, nil
}

// A publication is one event on its way to the subscribers.
type publication[E, Out any] struct {
	Delivery
	topic  *topic
	event  E
	budget policy.Budget
	final  func(Out) bool // whether a handler's results are an answer
	used   audit.Usage
	answer Out
	chain  chain
}

// An offer is the event's call of one subscriber.
type offer[Out any] struct {
	subscriber
	done          chan struct{} // nil if it is made on the publisher's goroutine
	out           Out
	used          audit.Usage
	ran, deferred bool
	err           error
}

// shareOf returns how long a publisher waits for one subscriber before it turns to the next.
func shareOf(left time.Duration) time.Duration { return left / 2 }

func (p *publication[E, Out]) run(ctx context.Context) Out {
	subscribers := *p.topic.subscribers.Load()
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

func (p *publication[E, Out]) call(ctx context.Context, o *offer[Out]) error {
	t := o.tenant
	if p.topic.Answer == nil {
		var err error
		if o.deferred, err = p.echo(ctx, o.subscriber); o.deferred || err != nil {
			return err
		}
	}
	t.server.gate.share()
	j, err := t.begin(ctx, CallInfo{Plugin: t.name, Export: o.export, Topic: p.topic.ID}, sandbox.Options{Budget: p.budget, Usage: &o.used}, p.chain)
	if err != nil {
		return err
	}
	defer j.call.End()
	h := j.version.handlers[p.topic]
	if h == nil {
		return nil // a new version has unsubscribed
	}
	if err := h.Allow(); err != nil {
		return j.call.Refuse(err)
	}
	o.ran = true
	o.out, err = sandbox.Invoke[E, Out](&j.call, h.entry, p.event)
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
		p.Failures = append(p.Failures, Failure{o.tenant.name, o.err})
	case o.deferred:
		p.Deferred = append(p.Deferred, o.tenant.name)
	case o.ran:
		p.Handled++
	}
	if p.AnsweredBy == "" && p.answers(o) {
		p.AnsweredBy, p.answer = o.tenant.name, o.out
	}
}
