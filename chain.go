package cordon

import (
	"context"

	"github.com/cordon/cordon/internal/server"
)

// A Passage says what became of an event in a chain.
type Passage[E any] struct {
	// Edits has what each plugin changed, in order. One that passed the event on as it was has none.
	Edits []Edit[E]
	// Handled counts the plugins whose handlers ran without an error, and Failures has the others.
	Handled  int
	Failures []DeliveryFailure
	// VetoedBy is the plugin that vetoed the event, if one did. Reason is its text, escaped and cut at 4 KiB.
	VetoedBy, Reason string
}

// An Edit is one plugin's change to the event of a chain.
type Edit[E any] struct {
	Plugin string
	// Fields names those of the event that it changed, or changed something within.
	Fields []string
	// Before and After share whatever did not change, with each other and with the event.
	Before, After E
}

// Chain passes an event through its subscribers in the order of [Publish], and returns it as the
// last one left it. Each handler gets the value so far, and may change it or veto it. A field
// that a plugin's contract lacks, or that is not exported, keeps its value.
//
// A handler that fails or is refused leaves the value as it was, and is in [Passage.Failures]. So does
// one that takes more than half of the time that ctx has left. But a plugin that is installed
// [WithRequired] has all of that time, and its failure ends the chain with [ErrServerRequired].
//
// A veto is the error [ErrServerVetoed]. After any error the event is zero, and must not be acted on.
func Chain[E any](ctx context.Context, s *Server, event E, opts ...CallOption) (E, Passage[E], error) {
	o, err := eventOptions(opts)
	if err != nil {
		return *new(E), Passage[E]{}, err
	}
	event, p, err := server.Chain(ctx, s.inner, event, o)
	return event, Passage[E]{
		Edits:   convertAll(p.Edits, func(e server.Edit[E]) Edit[E] { return Edit[E](e) }),
		Handled: p.Handled, Failures: publishDelivery(p.Delivery).Failures, VetoedBy: p.VetoedBy, Reason: p.Reason,
	}, publish(err)
}

// WithRequired says whether a [Chain] fails when this plugin's handler does. The default is false.
func WithRequired(on bool) InstallOption {
	return InstallOption{func(c *server.Config) error {
		c.Required = on
		return nil
	}}
}
