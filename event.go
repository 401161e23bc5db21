package cordon

import (
	"context"

	"reflect"

	"github.com/cordon/cordon/internal/server"
)

// A Topic describes a kind of event that a host publishes. "cordon gen" writes
// one for each struct that is marked //cordon:event or //cordon:chain.
type Topic struct {
	// ID is a dotted name, such as "world.Chat".
	ID string
	// Capability is what a plugin's policy must grant, with [HostStateRead], for it to subscribe.
	Capability string
	// Event is the struct that is published.
	Event reflect.Type
	// Answer is what handlers answer if this is a result hook, and otherwise nil.
	Answer reflect.Type
	// Chain says that handlers pass the event on: see [Chain].
	Chain bool
}

// A Delivery says what became of an event.
type Delivery struct {
	// Handled counts the plugins whose handlers ran without an error.
	Handled int
	// Failures has the others in order, those that the event never reached included.
	Failures []DeliveryFailure
	// Deferred names the plugins whose own calls published the event. It also has any that were
	// waiting for such a call. Each gets it once that call has ended.
	Deferred []string
	// AnsweredBy is the plugin that answered a result hook, or empty if none did.
	AnsweredBy string
}

// A DeliveryFailure is a plugin's error, or the server's refusal to call it.
type DeliveryFailure struct {
	Plugin string
	Err    error
}

func publishDelivery(d server.Delivery) Delivery {
	failures := convertAll(d.Failures, func(f server.Failure) DeliveryFailure { return DeliveryFailure{f.Plugin, publish(f.Err)} })
	return Delivery{d.Handled, failures, d.Deferred, d.AnsweredBy}
}

// Publish gives each subscriber its own copy of an event, one after another: by
// falling rank, then by falling priority, and then by name. Each call has its own
// budget, and [WithUsage] stores their sum. [InScope] keeps it to some of them.
//
// If ctx has a deadline, the next subscriber waits for at most half of the time
// that is left, and a slow one goes on beside it.
//
// A plugin that caused the event, through a binding, gets it after that call. Such a
// chain is cut with [ErrCallReentrant] at 8 events in depth or 1,024 in all.
//
// A plugin's failure is in the Delivery, and does not stop the others. The error
// is for the caller's own: an undeclared event, a closed server or an ended context.
func Publish[E any](ctx context.Context, s *Server, event E, opts ...CallOption) (Delivery, error) {
	o, err := eventOptions(opts)
	if err != nil {
		return Delivery{}, err
	}
	d, err := server.Publish(ctx, s.inner, event, o)
	return publishDelivery(d), publish(err)
}

// Ask is [Publish] for a result hook: it stops at the first plugin that answers.
// If none does, the answer is zero and [Delivery.AnsweredBy] is empty. The answer
// of a slow plugin still comes before a later one's, if it comes by the deadline.
func Ask[A, E any](ctx context.Context, s *Server, event E, opts ...CallOption) (A, Delivery, error) {
	o, err := eventOptions(opts)
	if err != nil {
		return *new(A), Delivery{}, err
	}
	answer, d, err := server.Ask[A](ctx, s.inner, event, o)
	return answer, publishDelivery(d), publish(err)
}
