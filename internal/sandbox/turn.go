package sandbox

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/cordon/cordon/internal/goroutine"
	"github.com/cordon/cordon/internal/waitq"
)

// A turn is a lock that is as cheap as a mutex when it is free, that serves
// waiters in order, that a waiter can stop waiting for, and that knows its holder.
type turn struct {
	state atomic.Uintptr // 0 if it is free, and otherwise the holder's ID and perhaps turnWanted
	mu    sync.Mutex
	queue waitq.Queue[goroutine.ID]
	// rivals counts those in compete, and freed wakes one. It is nil if no one may compete.
	rivals atomic.Int32
	freed  chan struct{}
}

const (
	// turnWanted says that unlock must look at the queue.
	turnWanted = 1
	// inTransit holds a turn that is passing from one goroutine to another.
	inTransit goroutine.ID = 2
)

func (t *turn) tryLock(self goroutine.ID) bool { return t.state.CompareAndSwap(0, uintptr(self)) }

func (t *turn) heldBy(id goroutine.ID) bool { return t.state.Load()&^turnWanted == uintptr(id) }

// lock waits for the turn, and reports false if ctx ends first.
func (t *turn) lock(ctx context.Context, self goroutine.ID) bool {
	w := t.join(self)
	if w == nil {
		return true
	}
	select {
	case <-w.Ready():
		return true
	case <-ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.queue.Leave(w)
}

// compete is lock, but first tries a few times out of order. A turn that goes in order goes to a
// goroutine that is asleep, and with many short holders it would stand idle for half of the time.
func (t *turn) compete(ctx context.Context, self goroutine.ID) bool {
	const tries = 8
	if t.freed == nil {
		return t.lock(ctx, self)
	}
	t.rivals.Add(1)
	defer t.rivals.Add(-1)
	for range tries {
		if t.tryLock(self) {
			return true
		}
		select {
		case <-t.freed:
		case <-ctx.Done():
			return false
		}
	}
	return t.lock(ctx, self)
}

// join takes a place in the queue, or takes the turn and returns nil.
func (t *turn) join(self goroutine.ID) *waitq.Waiter[goroutine.ID] {
	t.mu.Lock()
	defer t.mu.Unlock()
	for !t.tryLock(self) {
		if state := t.state.Load(); state != 0 && t.state.CompareAndSwap(state, state|turnWanted) {
			return t.queue.Join(self)
		}
	}
	return nil
}

// pass changes the holder of a turn that is held.
func (t *turn) pass(to goroutine.ID) {
	for {
		if state := t.state.Load(); t.state.CompareAndSwap(state, state&turnWanted|uintptr(to)) {
			return
		}
	}
}

func (t *turn) unlock() {
	if state := t.state.Load(); state&turnWanted != 0 || !t.state.CompareAndSwap(state, 0) {
		t.serveQueue()
	}
	if t.rivals.Load() > 0 {
		select {
		case t.freed <- struct{}{}:
		default:
		}
	}
}

func (t *turn) serveQueue() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queue.Len() == 0 {
		t.state.Store(0)
		return
	}
	next := t.queue.Front().Value
	t.state.Store(uintptr(next) | turnWanted)
	t.queue.Wake(next)
}
