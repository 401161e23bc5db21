package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// workQueue handles a topic's events for one host. It asks for one at a time, so that it holds none that another host could be handling.
func (m *Member) workQueue(ctx context.Context, t *topic) {
	if !m.synced.await(ctx) {
		return
	}
	var consumer jetstream.Consumer
	for failing := false; ctx.Err() == nil; {
		var err error
		if consumer == nil {
			consumer, err = m.consumer(ctx, t)
		}
		if err == nil {
			err = m.takeEvent(ctx, consumer, t)
		}
		// One failure is no news: a consumer that is new or has moved takes a moment to answer.
		if err == nil || failing {
			m.note(ctx, "taking events of "+t.id, err)
		}
		if failing = err != nil; failing {
			consumer = nil
			sleep(ctx, m.pause())
		}
	}
}

// consumer returns the one that all hosts share for a topic.
func (m *Member) consumer(ctx context.Context, t *topic) (c jetstream.Consumer, err error) {
	f, name := m.fleet, hashOf([]byte(t.id))[:16]
	if err := m.learnHostTimeout(ctx); err != nil {
		return nil, err
	}
	err = f.try(ctx, func(ctx context.Context) (err error) {
		if c, err = f.js.Consumer(ctx, f.streamName(queuePart), name); errors.Is(err, jetstream.ErrConsumerNotFound) {
			c, err = f.js.CreateConsumer(ctx, f.streamName(queuePart), jetstream.ConsumerConfig{
				Durable: name, FilterSubject: f.subject(queuePart, t.id), AckWait: time.Duration(m.hostTimeout.Load()),
				// Hosts count the attempts, since JetStream would pass over a spent event in silence.
				MaxDeliver: -1, MaxAckPending: 1 << 16, MaxWaiting: 1 << 16,
			})
		}
		return err
	})
	return c, err
}

func (m *Member) takeEvent(ctx context.Context, consumer jetstream.Consumer, t *topic) error {
	if !m.fleet.nc.IsConnected() {
		return fmt.Errorf("%w: %w", errAway, nats.ErrDisconnected)
	}
	limited, cancel := context.WithTimeout(ctx, m.pulse())
	defer cancel()
	msg, err := consumer.Next(jetstream.FetchContext(limited))
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) {
		return nil
	} else if err != nil {
		return err
	}
	meta, err := msg.Metadata()
	if err != nil {
		return err
	}
	defer m.keepEvent(msg, consumer.CachedInfo().Config.AckWait)()
	attempt, attempts := meta.NumDelivered, uint64(m.config.attempts)
	// An event may kill its hosts, so one that is past its attempts is not tried.
	failure := errors.New("the host of its last attempt died, was cut off, or could not set it aside")
	if attempt <= attempts {
		var handled int
		if handled, failure = m.deliver(t, msg.Data()); failure == nil && handled == 0 {
			failure = errors.New("no plugin handles it")
		}
	}
	switch {
	case failure == nil:
	case m.delivering.Err() != nil:
		return msg.Nak()
	case attempt < attempts:
		m.config.log.Warn("fleet: an event failed, and will be offered again", "topic", t.id, "attempt", attempt, "error", reasonOf(failure))
		delay := min(m.config.retryDelay, time.Minute) << min(attempt-1, 20)
		err := msg.NakWithDelay(min(delay, max(m.config.retryDelay, time.Minute)))
		// A host that fails quickly would otherwise draw most of the events.
		sleep(ctx, min(m.config.retryDelay, 100*time.Millisecond))
		return err
	default:
		if err := m.bury(m.delivering, t, msg, meta, failure); err != nil {
			return errors.Join(err, msg.NakWithDelay(time.Minute))
		}
	}
	return m.fleet.try(m.delivering, msg.DoubleAck)
}

// keepEvent tells JetStream that an event is still in hand, until the result is called.
func (m *Member) keepEvent(msg jetstream.Msg, ackWait time.Duration) (done func()) {
	ctx, done := context.WithCancel(m.delivering)
	go func() {
		for sleep(ctx, ackWait/4) {
			_ = msg.InProgress() // at worst another host gets it too
		}
	}()
	return done
}

// bury copies an event to the stream of those that are set aside. Only then may it leave the queue.
func (m *Member) bury(ctx context.Context, t *topic, msg jetstream.Msg, meta *jetstream.MsgMetadata, failure error) error {
	dead := deadRecord{Format: format, Host: m.id.Name, Reason: reasonOf(failure), Event: msg.Data()}
	data, err := json.Marshal(dead)
	if err == nil && int64(len(data)) > m.fleet.nc.MaxPayload()-1024 {
		dead.Event = nil // no publisher of the fleet wrote anything so large
		data, err = json.Marshal(dead)
	}
	if err == nil {
		err = m.fleet.store(ctx, deadPart, t.id, data, fmt.Sprint(meta.Sequence.Stream, "@", meta.Timestamp.UnixNano()))
	}
	if err == nil {
		m.config.log.Error("fleet: an event was set aside; see cordon-fleet events", "topic", t.id, "error", dead.Reason)
	}
	return err
}
