package fleet

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A listener is one host's place in the stream of events for every host.
// It lives in the host's memory, so that the server keeps nothing for a host that is gone.
type listener struct {
	member *Member
	// cursor is the last event that was offered, in the stream that was created at that time.
	cursor  uint64
	created time.Time
	// heard is the server's time at the cursor. Events up to replayed are passed over, since a stream that was restored has them again.
	heard, replayed time.Time
}

const hearing = "hearing events"

func (m *Member) hearBroadcasts(ctx context.Context) {
	l := listener{member: m}
	for {
		if err := l.listen(ctx); err != nil {
			m.note(ctx, hearing, err)
			sleep(ctx, m.pause())
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// locate fits the cursor to the stream as it is now. It reports whether that has been made anew.
func (l *listener) locate(ctx context.Context) (v *view, moved bool, err error) {
	f := l.member.fleet
	if v, err = f.open(ctx, f.try, broadcastPart); err != nil {
		// All that a stream will hold comes after a time when it did not exist.
		if errors.Is(err, ErrNotFound) && l.created.IsZero() {
			l.created = time.Unix(0, 0)
		}
		return nil, false, err
	}
	switch {
	case l.created.IsZero():
		l.cursor, l.heard = v.info.State.LastSeq, v.info.State.LastTime
	case !l.created.Equal(v.info.Created), v.info.State.LastSeq < l.cursor:
		l.cursor, l.replayed, moved = 0, l.heard, true
	case v.info.State.Msgs == 0 && (l.replayed.IsZero() || v.info.State.LastTime.After(l.replayed)):
		l.miss(v.info.State.LastSeq) // no event is left that would show the gap
	}
	l.created = v.info.Created
	return v, moved, nil
}

// listen reads from one consumer. It returns nil if that has lost its place, and another is needed.
func (l *listener) listen(ctx context.Context) error {
	m := l.member
	v, _, err := l.locate(ctx)
	if err != nil {
		return err
	}
	var consumer jetstream.Consumer
	if err := m.fleet.try(ctx, func(ctx context.Context) (err error) {
		consumer, err = v.CreateConsumer(ctx, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: l.cursor + 1,
			AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
		})
		return err
	}); err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(32))
	if err != nil {
		return err
	}
	defer messages.Stop()
	m.note(ctx, hearing, nil)
	m.listening.reach()
	// Events wait in the stream for the plugins to be installed.
	if !m.synced.await(ctx) {
		return nil
	}
	for next, lagging := uint64(1), false; ctx.Err() == nil; {
		limited, cancel := context.WithTimeout(ctx, m.pulse())
		msg, err := messages.Next(jetstream.NextContext(limited))
		cancel()
		if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) {
			// A consumer that has gone with its server says nothing, so ask the stream.
			v, moved, err := l.locate(ctx)
			if err != nil || moved || lagging {
				return err
			}
			lagging = v.info.State.Msgs > 0 && v.info.State.LastSeq > l.cursor
			continue
		} else if err != nil {
			return err
		}
		meta, err := msg.Metadata()
		if err != nil || meta.Sequence.Consumer != next {
			return err
		}
		next, lagging = next+1, false
		l.hear(meta, msg)
	}
	return nil
}

func (l *listener) hear(meta *jetstream.MsgMetadata, msg jetstream.Msg) {
	m, sequence := l.member, meta.Sequence.Stream
	if sequence <= l.cursor || !meta.Timestamp.After(l.replayed) {
		l.cursor = max(l.cursor, sequence)
		return
	}
	l.miss(sequence - 1)
	l.cursor, l.heard = sequence, meta.Timestamp
	if t := m.fleet.topic(strings.TrimPrefix(msg.Subject(), m.fleet.subject(broadcastPart, ""))); t != nil {
		if _, err := m.deliver(t, msg.Data()); err != nil {
			m.config.log.Warn("fleet: an event failed on this host", "topic", t.id, "error", reasonOf(err))
		}
	}
}

// miss counts the events that follow the cursor, up to a sequence, as expired.
func (l *listener) miss(last uint64) {
	if last > l.cursor {
		l.member.missedEvents.Add(int64(last - l.cursor))
		l.member.config.log.Warn("fleet: events expired before this host could hear them", "count", last-l.cursor)
		l.cursor = last
	}
}
