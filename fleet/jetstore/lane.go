package jetstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cordon/cordon/bindings/store"
)

const (
	// groupBytes is the size after which a commit takes no more updates.
	groupBytes = 1 << 20
	// maxLosses is how often a round or a view starts again before it asks for a turn. The first may be only for an old head.
	maxLosses = 2
	// maxMisses is how often a page of the latest head must be missing for that to be damage, and not a deposed leader's answer.
	maxMisses = 3
	// abandoned is the age at which a head's garbage is nobody's work in progress, and a reader may remove it.
	abandoned = 5 * time.Minute
)

// A call waits in a lane. With no function, it wants only the latest head.
type call struct {
	ctx    context.Context
	name   string
	decide func(*snapshot) (map[string][]byte, error)
	// urgent has other hosts' writers wait for it from the start.
	urgent bool

	head *head
	err  error
	done chan struct{}

	mu        sync.Mutex // held while decide runs
	abandoned bool
}

// A lane serves this host's calls on one space, in rounds, and exists only while there are some.
// All calls of a round share one commit, or one confirmation if they change nothing.
type lane struct {
	source

	// The DB's mutex guards these.
	queue   []*call
	waiting int                // callers
	cancel  context.CancelFunc // of the round
}

// submit waits until a call has been served, or its context ends.
func (db *DB) submit(space spaceID, c *call) (*head, error) {
	c.done = make(chan struct{})
	db.mu.Lock()
	l := db.lanes[space]
	if l == nil {
		l = &lane{source: source{db, space}, cancel: func() {}}
		db.lanes[space] = l
		db.busy.Go(l.run)
	}
	l.queue, l.waiting = append(l.queue, c), l.waiting+1
	db.mu.Unlock()

	select {
	case <-c.done:
		l.leave(c, false)
		return c.head, c.err
	case <-c.ctx.Done():
		c.mu.Lock()
		c.abandoned = true
		c.mu.Unlock()
		l.leave(c, true)
		return nil, unavailable(c.ctx.Err())
	}
}

// leave ends a round that nobody waits for any more.
func (l *lane) leave(c *call, early bool) {
	l.db.mu.Lock()
	defer l.db.mu.Unlock()
	if l.waiting--; !early {
		return
	}
	l.queue = slices.DeleteFunc(l.queue, func(other *call) bool { return other == c })
	if l.waiting == 0 {
		l.cancel()
	}
}

func (l *lane) run() {
	var littered *head // one whose garbage this lane is to remove
	for {
		ctx, cancel := context.WithCancel(context.Background())
		l.db.mu.Lock()
		idle := len(l.queue) == 0
		late := !l.db.closed.IsZero() && time.Since(l.db.closed) > patience // Close waits no longer for garbage
		if idle && (littered == nil || late) {
			delete(l.db.lanes, l.space)
			l.db.mu.Unlock()
			cancel()
			return
		}
		l.cancel = cancel
		l.db.mu.Unlock()

		if !idle {
			r := round{lane: l}
			if r.serve(ctx); r.littered != nil {
				littered = r.littered
			}
		} else if h, err := l.sweep(ctx, littered); err == nil && h.version == littered.version+1 {
			littered = h
		} else {
			littered = nil // the next writer goes on with it
		}
		if littered != nil && len(littered.garbage) == 0 {
			littered = nil
		}
		cancel()
	}
}

// A round serves some calls, starting again whenever another host has moved the head.
type round struct {
	*lane
	calls          []*call
	turn           *turn
	losses, misses int
	littered       *head // the head to sweep afterwards, if it has garbage
}

func (r *round) serve(ctx context.Context) {
	h, err := r.attempt(ctx)
	for ; errors.Is(err, errMoved); h, err = r.attempt(ctx) {
		r.losses++
	}
	if r.turn != nil {
		r.turn.release()
	}
	if err != nil {
		r.forgetHead()
	} else if r.littered == nil && len(h.garbage) > 0 && time.Since(h.stored) >= abandoned {
		r.littered = h
	}
	for _, c := range r.calls {
		if c.head = h; err != nil {
			c.err = err
		}
		close(c.done)
	}
}

// gather takes the calls that are queued. Whatever the round then sends is sent after they began.
func (r *round) gather(ctx context.Context) {
	r.db.mu.Lock()
	defer r.db.mu.Unlock()
	if ctx.Err() == nil {
		r.calls, r.queue = append(r.calls, r.queue...), nil
	}
}

// begin waits for the turn if there is need of one, and returns the head to try.
func (r *round) begin(ctx context.Context) (h *head, err error) {
	r.gather(ctx)
	writes := slices.ContainsFunc(r.calls, func(c *call) bool { return c.decide != nil })
	urgent := slices.ContainsFunc(r.calls, func(c *call) bool { return c.urgent })
	if r.turn == nil && (urgent || r.losses >= maxLosses || writes && r.db.turns.contested(r.space)) {
		r.turn = r.db.turns.take(r.space)
	}
	if r.turn != nil && writes {
		if err := r.turn.wait(ctx); err != nil {
			return nil, unavailable(err)
		}
		r.gather(ctx)
	}
	if h = r.knownHead(); h != nil && r.turn == nil {
		return h, nil
	}
	err = persist(ctx, func(ctx context.Context) (err error) {
		h, err = r.fetchHead(ctx)
		return err
	})
	return h, err
}

// attempt runs the calls on a head that may be stale. Their results count only if it returns no error, which proves that it was not.
func (r *round) attempt(ctx context.Context) (*head, error) {
	h, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	w, err := r.decide(ctx, h)
	if err == nil && w != nil {
		err = w.commit(ctx, h)
		if r.littered = w.written; r.littered == nil && len(h.garbage) > 0 && errors.Is(err, store.ErrFull) {
			r.littered = h // its removals may be what did not fit
		}
		return h, err
	}
	if err != nil && !errors.Is(err, errGone) {
		return nil, err
	}
	if err := persist(ctx, func(ctx context.Context) error { return r.db.link.confirm(ctx, r.space, h.seq) }); err != nil {
		r.forgetHead()
		return nil, err
	}
	if err != nil && r.misses < maxMisses {
		r.misses++
		return nil, errMoved
	}
	return h, err
}

// decide runs each update on what those before it have left. It returns nil if they change nothing.
func (r *round) decide(ctx context.Context, h *head) (*rewrite, error) {
	changes, size, name := h.changes, 0, ""
	for i, c := range r.calls {
		if size > groupBytes {
			r.putBack(i)
			break
		}
		more := c.run(&snapshot{source: r.source, ctx: c.ctx, head: h, changes: changes}, size)
		if errors.Is(c.err, errGone) && r.misses < maxMisses {
			return nil, errGone
		}
		if len(more) > 0 {
			changes, size, name = merge(changes, more), size+sizeOf(more), c.name
		}
	}
	if size == 0 {
		return nil, nil
	}
	w, err := prepare(ctx, r.source, h, changes)
	w.next.name = name
	return w, err
}

// putBack leaves the calls from one on to the next round.
func (r *round) putBack(i int) {
	r.db.mu.Lock()
	defer r.db.mu.Unlock()
	r.calls, r.queue = r.calls[:i], slices.Concat(r.calls[i:], r.queue)
}

// run returns the call's changes in order, and notes its error. The commit has some bytes before them.
func (c *call) run(s *snapshot, before int) (entries []entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err = nil; c.abandoned || c.decide == nil {
		return nil
	}
	defer func() {
		if v := recover(); v != nil { // this is not the caller's goroutine, so nobody else could
			entries, c.err = nil, fmt.Errorf("an update of the store panicked: %v", v)
		}
	}()
	changes, err := c.decide(s)
	if c.err = s.outcome(err); c.err != nil {
		return nil
	}
	for key, value := range changes {
		if c.err = checkEntry(key, value); c.err != nil {
			return nil
		}
		entries = append(entries, entry{key: key, value: value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	if len(entries) > 0 {
		if c.err = s.db.gauge.admit(s, entries, before); c.err != nil {
			return nil
		}
	}
	return entries
}
