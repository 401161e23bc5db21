package cordon

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A turn is a lock that is as cheap as a mutex when it is free, that serves
// waiters in order, and that a waiter can stop waiting for.
type turn struct {
	state atomic.Int32
	mu    sync.Mutex
	queue []chan struct{}
}

const (
	turnFree = iota
	turnHeld
	turnWanted // held, and unlock must look at the queue
)

func (t *turn) tryLock() bool { return t.state.CompareAndSwap(turnFree, turnHeld) }

// join takes a place in the queue. The channel closes when the caller holds the lock.
func (t *turn) join() chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	ready := make(chan struct{})
	for {
		if t.tryLock() {
			close(ready)
			return ready
		}
		if t.state.Load() == turnWanted || t.state.CompareAndSwap(turnHeld, turnWanted) {
			t.queue = append(t.queue, ready)
			return ready
		}
	}
}

// quit gives up a place. It reports false if that is too late, and the caller holds the lock.
func (t *turn) quit(ready chan struct{}) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.Index(t.queue, ready)
	if i >= 0 {
		t.queue = slices.Delete(t.queue, i, i+1)
	}
	return i >= 0
}

func (t *turn) unlock() {
	if t.state.CompareAndSwap(turnHeld, turnFree) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.queue) == 0 {
		t.state.Store(turnFree)
		return
	}
	close(t.queue[0])
	t.queue = t.queue[1:]
}
