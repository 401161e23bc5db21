package cordonhttp

import (
	"sync"
	"sync/atomic"
)

// A line is a lock that is taken in the order of joining, so that a response is written in the order that it was made.
type line struct {
	mu             sync.Mutex
	changed        sync.Cond
	joined, served int
	busy           bool
	closed         atomic.Bool
}

// join returns a place, which must be entered unless the line is to be closed.
func (l *line) join() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.joined++
	return l.joined - 1
}

// enter waits for the turn of a place, and reports false if the line closes first.
func (l *line) enter(place int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.served != place && !l.closed.Load() {
		l.wait()
	}
	if l.closed.Load() {
		return false
	}
	l.busy = true
	return true
}

func (l *line) wait() {
	if l.changed.L == nil {
		l.changed.L = &l.mu
	}
	l.changed.Wait()
}

func (l *line) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy = false
	l.served++
	l.changed.Broadcast()
}

// close lets no one else in. If someone is, it calls hurry, and waits for them to leave.
func (l *line) close(hurry func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed.Store(true)
	l.changed.Broadcast()
	if l.busy {
		hurry()
	}
	for l.busy {
		l.wait()
	}
}
