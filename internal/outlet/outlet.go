// Package outlet passes what plugins write to a destination of the host's that
// may stall, such as a pipe, so that a call can stop waiting for it.
//
// While the destination keeps up, each write has been made when [Outlet.Send]
// returns. Once a sender has given up, the outlet is stalled until it has caught
// up: no one waits, a bounded backlog is kept, and the rest is counted and dropped.
package outlet

import (
	"sync"
	"time"
)

const (
	// These bound how long a destination may take before it counts as stalled.
	leastPatience, patience = 10 * time.Millisecond, time.Second
	// maxBacklog bounds the bytes that wait for a stalled destination, each write counting as at least minSize.
	maxBacklog, minSize = 1 << 20, 64
)

// An Outlet makes writes one at a time and in order, on a goroutine that lasts
// while there are any. The zero Outlet is ready for use.
type Outlet struct {
	mu      sync.Mutex
	queue   []*entry // the first is being made
	backlog int
	stalled bool
}

// A Write is one piece of output.
type Write struct {
	Size int // in bytes
	Do   func()
	// Dropped reports, in their place, the bytes that came after this write and found no room.
	Dropped func(bytes int)

	// Deadline is the sender's, or zero. A stall takes at most half of its time.
	Deadline time.Time
	// Stop, which may be nil, ends the wait.
	Stop <-chan struct{}
	// Patient says to wait until Stop for a write that is behind no other, as at a pipe.
	Patient bool
}

type entry struct {
	Write
	dropped int
	done    chan struct{}
	failure any // what Do panicked with
}

// Send makes a write, or leaves it to be made. It repeats a panic of a write that it waited for.
func (o *Outlet) Send(w Write) {
	e := &entry{Write: w, done: make(chan struct{})}
	first, waits := o.enqueue(e)
	if !waits {
		return
	}
	var timeout <-chan time.Time
	if !first || !w.Patient {
		wait := patience
		if !w.Deadline.IsZero() {
			wait = min(wait, max(time.Until(w.Deadline)/2, leastPatience))
		}
		timeout = time.After(wait)
	}
	select {
	case <-e.done:
		if e.failure != nil {
			panic(e.failure)
		}
		return
	case <-timeout:
	case <-w.Stop:
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stalled = len(o.queue) > 0
}

// enqueue reports whether e is made at once, and whether its sender should wait.
func (o *Outlet) enqueue(e *entry) (first, waits bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stalled && o.backlog+e.Size > maxBacklog {
		o.queue[len(o.queue)-1].dropped += e.Size
		return false, false
	}
	if o.stalled {
		o.backlog += max(e.Size, minSize)
	}
	first = len(o.queue) == 0
	o.queue = append(o.queue, e)
	if first {
		go o.perform(e)
	}
	return first, !o.stalled
}

// perform makes a write and starts the next, even if this one ends its goroutine.
func (o *Outlet) perform(e *entry) {
	defer func() {
		e.failure = recover()
		if next := o.dequeue(); next != nil {
			go o.perform(next)
		}
		close(e.done)
	}()
	e.Do()
}

// dequeue removes the first write, and returns the next or nil.
func (o *Outlet) dequeue() *entry {
	o.mu.Lock()
	defer o.mu.Unlock()
	e := o.queue[0]
	o.backlog = max(o.backlog-max(e.Size, minSize), 0)
	if e.dropped > 0 {
		note := Write{Do: func() { e.Dropped(e.dropped) }, Dropped: e.Dropped}
		o.queue[0] = &entry{Write: note, done: make(chan struct{})}
		return o.queue[0]
	}
	o.queue[0], o.queue = nil, o.queue[1:]
	if len(o.queue) == 0 {
		o.queue, o.backlog, o.stalled = nil, 0, false
		return nil
	}
	return o.queue[0]
}
