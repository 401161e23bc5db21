package sync

import "github.com/cordon/cordon/internal/guest/rt"

// A WaitGroup waits for a count of tasks to reach zero.
type WaitGroup struct {
	count   int32
	waiting rt.Queue
}

// Add adds to the count.
func (wg *WaitGroup) Add(delta int) {
	wg.count += int32(delta)
	if wg.count < 0 {
		panic("sync: negative WaitGroup counter")
	}
	if wg.count == 0 {
		wg.waiting.WakeAll()
	}
}

// Done takes one from the count.
func (wg *WaitGroup) Done() { wg.Add(-1) }

// Go counts f while it runs in a new goroutine.
func (wg *WaitGroup) Go(f func()) {
	wg.Add(1)
	go func() {
		// If f panics, the call ends before a waiter can run.
		defer wg.Done()
		f()
	}()
}

// Wait waits until the count is zero.
func (wg *WaitGroup) Wait() {
	if wg.count > 0 {
		wg.waiting.Wait("sync.WaitGroup.Wait")
	}
}

// A Cond is a condition variable.
type Cond struct {
	L Locker

	self    *Cond
	waiting []*sleeper
}

// A sleeper is one call of Wait. Unlocking L may yield, so the signal can come before it parks.
type sleeper struct {
	signaled bool
	parked   rt.Queue
}

// NewCond returns a Cond for l.
func NewCond(l Locker) *Cond { return &Cond{L: l} }

func (c *Cond) check() {
	if c.self != nil && c.self != c {
		panic("sync.Cond is copied")
	}
	c.self = c
}

// Wait releases L until the goroutine is signaled.
func (c *Cond) Wait() {
	c.check()
	s := new(sleeper)
	c.waiting = append(c.waiting, s)
	c.L.Unlock()
	if !s.signaled {
		s.parked.Wait("sync.Cond.Wait")
	}
	c.L.Lock()
}

// Signal wakes the goroutine that has waited longest.
func (c *Cond) Signal() { c.wake(min(1, len(c.waiting))) }

// Broadcast wakes all that wait.
func (c *Cond) Broadcast() { c.wake(len(c.waiting)) }

func (c *Cond) wake(n int) {
	c.check()
	for _, s := range c.waiting[:n] {
		s.signaled = true
		s.parked.WakeOne()
	}
	c.waiting = c.waiting[n:]
}
