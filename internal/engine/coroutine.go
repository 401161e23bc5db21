package engine

import (
	"iter"

	"github.com/cordon/cordon/internal/abi"
)

// These run threads on a back end whose stacks cannot pause.

// executeAside is execute on a goroutine that an extern may end. The call must then not seem to have returned.
func (t *thread) executeAside(entry int) {
	returned := false
	defer func() {
		if !returned && t.in.err == nil {
			t.in.err = ErrGoexit
		}
	}()
	t.execute(entry)
	returned = true
}

// onNewGoroutine runs f on a new goroutine, and waits. Go crashes when a goroutine
// that is locked to its thread switches to a coroutine that another one made, and a
// host's caller may be locked.
func onNewGoroutine(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

// stop ends every Go coroutine. A suspended one leaves its kernel code by a failure.
func (ts *threads) stop() {
	if ts.live+len(ts.idle) == 0 || ts.in.p.pauses {
		return
	}
	onNewGoroutine(func() {
		for _, t := range append(ts.all, ts.idle...) {
			if t != nil && t.stop != nil {
				t.stop()
			}
		}
	})
}

// dispatch runs other threads until one names the main thread, or the instance fails.
func (ts *threads) dispatch() {
	in := ts.in
	for ts.target != ts.main && in.err == nil {
		other := ts.target
		if other.next == nil {
			other.next, other.stop = iter.Pull(other.serve)
		}
		ts.current, ts.target = other, nil
		other.next()
		ts.current = ts.main
		if ts.target == nil && in.err == nil {
			ts.finish(other)
			ts.target = ts.lookup(other.successor)
		}
	}
}

// serve is the body of a Go coroutine. It runs one closure each time that it is reused.
func (t *thread) serve(yield func(struct{}) bool) {
	t.yield = yield
	for {
		t.executeAside(abi.EntryTask)
		t.in.threads.target = nil
		if !yield(struct{}{}) {
			return
		}
	}
}
