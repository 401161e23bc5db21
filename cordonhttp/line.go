package cordonhttp

import "sync"

// A line is a lock that is taken in the order of joining, so that a response is written in the order that it was made.
type line struct {
	mu             sync.Mutex
	joined, served int
	busy, closed   bool
	// waiting wakes each place alone, since a plugin can have thousands in the line.
	waiting map[int]chan struct{}
}

// closing is the place of whoever waits in close.
const closing = -1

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
	if l.served != place && !l.closed {
		l.wait(place)
	}
	if l.closed {
		return false
	}
	l.busy = true
	return true
}

func (l *line) wait(place int) {
	if l.waiting == nil {
		l.waiting = map[int]chan struct{}{}
	}
	woken := make(chan struct{})
	l.waiting[place] = woken
	l.mu.Unlock()
	defer l.mu.Lock()
	<-woken
}

func (l *line) wake(place int) {
	if woken, ok := l.waiting[place]; ok {
		close(woken)
		delete(l.waiting, place)
	}
}

func (l *line) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy = false
	l.served++
	l.wake(l.served)
	l.wake(closing)
}

// shut lets no one else in.
func (l *line) shut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for place := range l.waiting {
		l.wake(place)
	}
}

// close shuts the line. If someone is in, it calls hurry, and waits for them to leave. Only one goroutine may use it and shut.
func (l *line) close(hurry func()) {
	l.shut()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.busy {
		hurry()
		l.wait(closing)
	}
}
