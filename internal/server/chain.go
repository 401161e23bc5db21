package server

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Passage says what became of an event in a chain. The public one describes the fields of these types.
type Passage[E any] struct {
	Delivery
	Edits            []Edit[E]
	VetoedBy, Reason string
}

// An Edit is what one plugin changed.
type Edit[E any] struct {
	Plugin        string
	Fields        []string
	Before, After E
}

// Chain passes an event from each subscriber to the next. After an error the event is zero.
func Chain[E any](ctx context.Context, s *Server, event E, opts EventOptions) (none E, p Passage[E], err error) {
	topic, err := s.topicFor(reflect.TypeFor[E](), nil, true)
	if err == nil {
		err = s.gate.enter(ctx)
	}
	if err != nil {
		return none, p, err
	}
	defer s.gate.leave()
	s.mu.RLock()
	subscribers, err := topic.of(opts.Scope), s.checkAbsent(topic, opts.Scope)
	s.mu.RUnlock()
	c := chain[E]{occasion: occasion{topic: topic, scope: opts.Scope, budget: opts.Budget}, event: event}
	for i := 0; i < len(subscribers) && err == nil && ctx.Err() == nil; i++ {
		err = c.pass(ctx, subscribers[i])
	}
	if opts.Usage != nil {
		*opts.Usage = c.used
	}
	if err == nil && ctx.Err() != nil {
		err = diag.Canceled(ctx)
	}
	if err != nil {
		return none, c.Passage, err
	}
	return c.event, c.Passage, nil
}

// checkAbsent refuses a chain that a required plugin might handle, if that could have been installed. The caller holds s.mu.
func (s *Server) checkAbsent(t *topic, scope string) error {
	for name, terms := range s.absent {
		if _, granted := terms.policy.GrantFor(t.Capability); granted && terms.hears(scope) {
			return diag.Errorf(diag.ServerRequired, "the required plugin %s could not be installed", name).Fix("repair it, or remove it from its source")
		}
	}
	return nil
}

// A chain is one event on its way through the subscribers.
type chain[E any] struct {
	Passage[E]
	occasion
	event E
	used  audit.Usage
	// weight is that of the host's event, and growth what handlers have added. Both are zero until the first edit.
	weight, growth int64
}

// A chain's event is the handlers' doing once they have added more than one part in ownShare.
const ownShare = 8

// pass gives the event to one subscriber. An error ends the chain.
func (c *chain[E]) pass(ctx context.Context, to subscriber) error {
	// A plugin that the chain can do without must leave time for the rest.
	if deadline, limited := ctx.Deadline(); limited && !to.Required {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shareOf(time.Until(deadline)))
		defer cancel()
	}
	o := offer[sandbox.Passed[E]]{subscriber: to}
	err := o.make(ctx, &c.occasion, func(call *sandbox.Call, entry sandbox.Entry) (sandbox.Passed[E], error) {
		if c.growth > c.weight/ownShare {
			call.RefuseHeavy()
		}
		return sandbox.Invoke[E, sandbox.Passed[E]](call, entry, c.event)
	})
	c.used.Add(o.used)
	if err == nil && o.ran && o.out.Veto == "" {
		err = c.apply(&o)
	}
	switch {
	case err != nil && to.Required:
		c.Failures = append(c.Failures, Failure{to.name, err})
		return diag.WithCause(diag.Errorf(diag.ServerRequired, "the required plugin %s failed on %s: %v", to.name, c.topic.ID, err), err)
	case diag.CodeOf(err) == diag.ServerUnknown: // it has been uninstalled meanwhile
	case err != nil:
		c.Failures = append(c.Failures, Failure{to.name, err})
	case o.ran:
		c.Handled++
	}
	if o.out.Veto == "" {
		return nil
	}
	c.VetoedBy, c.Reason = to.name, diag.Escape(diag.Clip(o.out.Veto, diag.MaxText))
	return diag.Errorf(diag.ServerVetoed, "plugin %s vetoed %s: %s", to.name, c.topic.ID, c.Reason)
}

func (c *chain[E]) apply(o *offer[sandbox.Passed[E]]) error {
	after, fields, err := sandbox.Merge(o.entry, c.event, o.out.Event)
	if len(fields) > 0 {
		before := sandbox.Weigh(o.entry, c.event)
		c.weight, c.growth = cmp.Or(c.weight, before), c.growth+sandbox.Weigh(o.entry, after)-before
		c.Edits, c.event = append(c.Edits, Edit[E]{o.name, fields, c.event, after}), after
	}
	return err
}
