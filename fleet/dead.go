package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/fleet/internal/plain"
)

// A deadRecord is an event that was set aside, as its stream holds it.
type deadRecord struct {
	Format int    `json:"format"`
	Host   string `json:"host"`
	Reason string `json:"reason"`
	Event  []byte `json:"event"` // the envelope, which may be what was wrong
}

// deadOverhead bounds a deadRecord's message but for the event, however much of its text JSON escapes.
const deadOverhead = 10 << 10

// A DeadEvent is an event of [Enqueue] that used up its attempts. It is kept until it is retried or dropped.
type DeadEvent struct {
	ID    uint64    `json:"id"`
	Topic string    `json:"topic"`
	Scope string    `json:"scope,omitempty"`
	Time  time.Time `json:"time"`
	// Host set it aside, for Reason.
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

// DeadEvents returns up to limit of the events that were set aside, the oldest first, beginning after an ID or 0.
func (f *Fleet) DeadEvents(ctx context.Context, after uint64, limit int) ([]DeadEvent, error) {
	if limit < 1 {
		return nil, errorf(ErrInvalid, "the limit is %d; ask for at least 1 event", limit)
	}
	v, err := f.open(ctx, f.retry, deadPart)
	if err != nil {
		return nil, err
	}
	events := []DeadEvent{}
	err = v.scan(ctx, f.subject(deadPart, ">"), after, func(m *jetstream.RawStreamMsg) bool {
		var dead deadRecord
		if err := decodeVersioned("its record", m.Data, &dead); err != nil {
			dead.Reason = err.Error()
		}
		var e envelope
		_ = json.Unmarshal(dead.Event, &e) // the reason says if it is damaged
		events = append(events, DeadEvent{
			ID: m.Sequence, Topic: plain.Line(f.deadTopic(m), maxReason), Scope: plain.Line(e.Scope, maxReason), Time: m.Time,
			Host: plain.Line(dead.Host, maxReason), Reason: plain.Line(dead.Reason, maxReason),
		})
		return len(events) < limit
	})
	return events, err
}

func (f *Fleet) deadTopic(m *jetstream.RawStreamMsg) string {
	return strings.TrimPrefix(m.Subject, f.subject(deadPart, ""))
}

// RetryEvent puts a [DeadEvent] back in the queue, with all of its attempts.
func (f *Fleet) RetryEvent(ctx context.Context, id uint64) error {
	return f.release(ctx, id, func(m *jetstream.RawStreamMsg) error {
		var dead deadRecord
		if err := decodeVersioned(fmt.Sprint("the event ", id), m.Data, &dead); err != nil {
			return err
		}
		return f.store(ctx, queuePart, f.deadTopic(m), dead.Event, fmt.Sprint("retry ", id, "@", m.Time.UnixNano()))
	})
}

// DropEvent deletes a [DeadEvent].
func (f *Fleet) DropEvent(ctx context.Context, id uint64) error {
	return f.release(ctx, id, func(*jetstream.RawStreamMsg) error { return nil })
}

// release deletes a dead event, if first succeeds with it.
func (f *Fleet) release(ctx context.Context, id uint64, first func(*jetstream.RawStreamMsg) error) error {
	v, err := f.open(ctx, f.retry, deadPart)
	if err != nil {
		return err
	}
	var m *jetstream.RawStreamMsg
	get := func(ctx context.Context) (err error) {
		m, err = v.GetMsg(ctx, id)
		return err
	}
	if err = f.retry(ctx, get); id == 0 || errors.Is(err, jetstream.ErrMsgNotFound) {
		return errorf(ErrNotFound, "no event %d is set aside; list those that are", id)
	} else if err != nil {
		return err
	}
	if err := first(m); err != nil {
		return err
	}
	err = f.retry(ctx, func(ctx context.Context) error { return v.DeleteMsg(ctx, id) })
	// The answer to an earlier try may have been lost.
	if err != nil && errors.Is(f.try(ctx, get), jetstream.ErrMsgNotFound) {
		return nil
	}
	return err
}
