package jetstore

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// claimLife is how long a claim holds others up after its host was last heard.
const claimLife = time.Second

// turns keeps hosts from starving. The winner of a race for a head knows the next one first, and so could win for ever.
// A host that keeps losing therefore claims a turn, with a ticket above all that it has heard of, and writers wait for lower tickets.
//
// Claims are plain messages, and only advice. If they are lost, hosts race again, and no data depends on who wins.
type turns struct {
	nc   *nats.Conn
	sub  *nats.Subscription
	self uint64

	mu     sync.Mutex
	queues map[spaceID]*queue
	pruned time.Time
}

// A queue has other hosts' claims on one space, by writer.
type queue struct {
	claims  map[uint64]claim
	changed chan struct{} // closed and replaced when one is given up
}

type claim struct {
	ticket uint64
	lapses time.Time
}

func newTurns(nc *nats.Conn, subject string, self uint64) (t *turns, err error) {
	t = &turns{nc: nc, self: self, queues: map[spaceID]*queue{}}
	t.sub, err = nc.Subscribe(subject, t.hear)
	return t, err
}

func (t *turns) close() { _ = t.sub.Unsubscribe() } // it fails only if the connection has closed

// say makes or renews a claim, or with ticket 0 gives it up.
func (t *turns) say(space spaceID, ticket uint64) {
	if t.nc.IsConnected() {
		_ = t.nc.Publish(t.sub.Subject, appendBytes(appendNumbers(nil, t.self, ticket), string(space)))
	}
}

func (t *turns) hear(m *nats.Msg) {
	d := decoder{rest: m.Data}
	writer, ticket, space := d.number(), d.number(), spaceID(d.bytes())
	if d.bad || writer == t.self {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.queues[space]
	if q == nil {
		q = &queue{claims: map[uint64]claim{}, changed: make(chan struct{})}
		t.queues[space] = q
	}
	if ticket != 0 {
		q.claims[writer] = claim{ticket, time.Now().Add(claimLife)}
	} else {
		delete(q.claims, writer)
		close(q.changed)
		q.changed = make(chan struct{})
	}
	if time.Since(t.pruned) > claimLife {
		t.pruned = time.Now()
		for space := range t.queues {
			t.live(space)
		}
	}
}

// live drops a space's claims that have lapsed, and returns its queue if any are left. The caller holds t.mu.
func (t *turns) live(space spaceID) *queue {
	q := t.queues[space]
	if q == nil {
		return nil
	}
	now := time.Now()
	if maps.DeleteFunc(q.claims, func(_ uint64, c claim) bool { return now.After(c.lapses) }); len(q.claims) == 0 {
		delete(t.queues, space)
		return nil
	}
	return q
}

// contested reports whether another host has a claim on a space.
func (t *turns) contested(space spaceID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.live(space) != nil
}

// A turn is this host's claim.
type turn struct {
	turns    *turns
	space    spaceID
	ticket   uint64
	released chan struct{}
	renewing sync.WaitGroup
}

// take joins the end of a space's queue.
func (t *turns) take(space spaceID) *turn {
	mine := &turn{turns: t, space: space, ticket: 1, released: make(chan struct{})}
	t.mu.Lock()
	if q := t.live(space); q != nil {
		for _, c := range q.claims {
			mine.ticket = max(mine.ticket, c.ticket+1)
		}
	}
	t.mu.Unlock()
	t.say(space, mine.ticket)
	mine.renewing.Go(func() {
		for {
			select {
			case <-mine.released:
				return
			case <-time.After(claimLife / 4):
				t.say(space, mine.ticket)
			}
		}
	})
	return mine
}

// behind returns nil if no claim is ahead of this one, and otherwise what tells of a change.
func (mine *turn) behind() <-chan struct{} {
	t := mine.turns
	t.mu.Lock()
	defer t.mu.Unlock()
	if q := t.live(mine.space); q != nil {
		for writer, c := range q.claims {
			if c.ticket < mine.ticket || c.ticket == mine.ticket && writer < t.self {
				return q.changed
			}
		}
	}
	return nil
}

func (mine *turn) wait(ctx context.Context) error {
	for changed := mine.behind(); changed != nil; changed = mine.behind() {
		select {
		case <-changed:
		case <-time.After(claimLife / 4):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (mine *turn) release() {
	close(mine.released)
	mine.renewing.Wait()
	mine.turns.say(mine.space, 0)
}
