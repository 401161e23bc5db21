package fleet

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet/internal/plain"
	"github.com/cordon/cordon/fleet/internal/wire"
)

// maxEvent bounds an event's encoding, so that it fits a message with its envelope.
const maxEvent = 512 << 10

// A topic is a kind of event that crosses the fleet.
type topic struct {
	id, shape string
	// publish decodes a value and gives it to a server.
	publish func(context.Context, *cordon.Server, []byte, ...cordon.CallOption) (cordon.Delivery, error)
}

// WithEvent lets events of type E cross the fleet. Their topic must be among those given, which are
// usually all of a contract's, and cannot be a result hook or a chain. Both publishers and hosts need the option,
// and a host's server needs [cordon.WithTopics] as well.
func WithEvent[E any](topics ...cordon.Topic) Option {
	return Option{func(f *Fleet) error {
		t := reflect.TypeFor[E]()
		i := slices.IndexFunc(topics, func(topic cordon.Topic) bool { return topic.Event == t })
		if i < 0 {
			return errorf(ErrInvalid, "none of the topics has events of type %v; pass WithEvent its contract's Topics()", t)
		}
		id := topics[i].ID
		shape, err := wire.Shape(t)
		switch other := f.topic(id); {
		case err != nil:
			return errorf(ErrInvalid, "the event %s cannot cross: %w", id, err)
		case topics[i].Answer != nil:
			return errorf(ErrInvalid, "the event %s is a result hook, and a fleet brings no answer back; ask a host's own server", id)
		case topics[i].Chain:
			return errorf(ErrInvalid, "the event %s is a chain, and a fleet brings no result back; run it on a host's own server", id)
		case checkName("topic", id) != nil || strings.ContainsAny(id, "*> ") || slices.Contains(strings.Split(id, "."), ""):
			return errorf(ErrInvalid, "%.60q is not a topic's id; use a dotted name", id)
		case other != nil && other != f.topics[t]:
			return errorf(ErrInvalid, "two types of event have the id %s; give each its own", id)
		}
		f.topics[t] = &topic{id, shape, func(ctx context.Context, s *cordon.Server, value []byte, opts ...cordon.CallOption) (cordon.Delivery, error) {
			var event E
			if err := wire.Decode(value, &event); err != nil {
				return cordon.Delivery{}, err
			}
			return cordon.Publish(ctx, s, event, opts...)
		}}
		return nil
	}}
}

func (f *Fleet) topic(id string) *topic {
	for _, t := range f.topics {
		if t.id == id {
			return t
		}
	}
	return nil
}

// An envelope is an event as streams hold it.
type envelope struct {
	Format int    `json:"format"`
	Topic  string `json:"topic"`
	Shape  string `json:"shape"`
	Scope  string `json:"scope,omitempty"`
	Value  []byte `json:"value"`
}

// An EventOption configures [Publish] or [Enqueue].
type EventOption struct{ apply func(*envelope) error }

// InScope has each host publish the event with [cordon.InScope].
func InScope(name string) EventOption {
	return EventOption{func(e *envelope) error {
		e.Scope = name
		return checkName("scope", name)
	}}
}

// Publish gives an event to the subscribers on every host. It returns once JetStream has stored it.
//
// A host gets the events that are published after it is ready, each once and in the order of
// storing. One that is cut off gets them when it is back, if they are among the last hour's and the
// last 256 MiB; the rest it counts as missed. A new process gets none from before it joined. A handler's
// failure is logged on its host, and the event is not offered there again.
//
// The value arrives as by [cordon.Publish]. One that is cyclic or takes over 512 KiB is [ErrInvalid], and
// a host whose type has other fields refuses it. After any other error, the event may or may not have been stored.
func Publish[E any](ctx context.Context, f *Fleet, event E, opts ...EventOption) error {
	return f.send(ctx, broadcastPart, reflect.TypeFor[E](), event, opts)
}

// Enqueue gives an event to the subscribers on one host, at least once and in no fixed order. It returns
// once JetStream has stored it, and fails while 256 MiB are waiting. Values and errors are as for [Publish].
//
// The event is done when a host has run a handler for it, and none there failed or was refused. Until then
// it is offered again, to any host, so handlers must bear repetition. After [WithEventRetries] it is
// set aside: see [Fleet.DeadEvents].
func Enqueue[E any](ctx context.Context, f *Fleet, event E, opts ...EventOption) error {
	return f.send(ctx, queuePart, reflect.TypeFor[E](), event, opts)
}

func (f *Fleet) send(ctx context.Context, to part, typ reflect.Type, event any, opts []EventOption) (err error) {
	t := f.topics[typ]
	if t == nil {
		return errorf(ErrInvalid, "the fleet has no topic for events of type %v; declare it with fleet.WithEvent", typ)
	}
	e := envelope{Format: format, Topic: t.id, Shape: t.shape}
	for _, opt := range opts {
		if opt.apply != nil {
			if err := opt.apply(&e); err != nil {
				return err
			}
		}
	}
	if e.Value, err = wire.Encode(event, maxEvent); err != nil {
		return errorf(ErrInvalid, "the event %s cannot cross: %w; send less, or a key to it", t.id, err)
	}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return f.store(ctx, to, t.id, data, rand.Text())
}

// store adds a message to a stream of events. JetStream drops a repetition of the id, so a lost answer doubles nothing.
func (f *Fleet) store(ctx context.Context, to part, topic string, data []byte, id string) error {
	err := f.retry(ctx, func(ctx context.Context) error {
		// A queued event must also fit in the record that would set it aside.
		if need := int64(base64.StdEncoding.EncodedLen(len(data)) + deadOverhead); to == queuePart && need > f.nc.MaxPayload() {
			return errorf(ErrInvalid, "the event %s needs a max_payload of %d bytes, and NATS has %d; send less, or raise that", topic, need, f.nc.MaxPayload())
		}
		_, err := f.js.Publish(ctx, f.subject(to, topic), data, jetstream.WithMsgID(id))
		if errors.Is(err, jetstream.ErrNoStreamResponse) {
			if _, missing := f.js.Stream(ctx, f.streamName(to)); errors.Is(missing, jetstream.ErrStreamNotFound) {
				return missing
			}
		}
		return err
	})
	if _, answered := errors.AsType[*jetstream.APIError](err); answered && !errors.Is(err, errAway) {
		return fmt.Errorf("%s refused the event: %w; if it is full, let it drain or raise its limit", f.streamName(to), err)
	}
	return err
}

// deliver publishes a stored event on this host's server, and returns how many handlers ran well. Any failure of one is an error.
func (m *Member) deliver(t *topic, data []byte) (handled int, err error) {
	var e envelope
	if err := decodeVersioned("the event", data, &e); err != nil {
		return 0, err
	}
	if e.Topic != t.id || e.Shape != t.shape {
		return 0, fmt.Errorf("the publisher's %s has other fields than this host's; build both against one contract", t.id)
	}
	var opts []cordon.CallOption
	if e.Scope != "" {
		opts = append(opts, cordon.InScope(e.Scope))
	}
	d, err := t.publish(m.delivering, m.server, e.Value, opts...)
	if err == nil && len(d.Failures) > 0 {
		err = fmt.Errorf("%s: %w", d.Failures[0].Plugin, d.Failures[0].Err)
	}
	return d.Handled, err
}

func reasonOf(err error) string { return plain.Line(err.Error(), maxReason) }
