package engine

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
)

// drive calls start, which runs the main thread, and then runs each thread that is switched to, on a back end whose stacks
// can pause. All of it is on the caller's goroutine. A failure is left in Instance.err.
func (ts *threads) drive(start func()) {
	in, t := ts.in, ts.main
	returned := false
	defer func() {
		if returned {
			return
		}
		if failed := recover(); in.err == nil && failed != nil {
			in.err = crashError(failed)
		} else if in.err == nil {
			in.err = ErrGoexit
		}
	}()
	for start(); in.err == nil && (t.paused || t != ts.main); {
		if !t.paused {
			ts.current = ts.main
			ts.finish(t)
			if ts.target = ts.lookup(t.successor); in.err != nil {
				break
			}
		}
		t, ts.current = ts.target, ts.target
		if t.paused {
			t.proceed()
		} else {
			t.execute(abi.EntryTask)
		}
	}
	returned = true
}

// proceed ends the import that a thread has paused in, and runs on.
func (t *thread) proceed() {
	t.paused = false
	t.afterOperation()
	if pr := t.in.p.opts.Profile; pr != nil {
		pr.resume(t, t.where)
	}
	t.settle(t.native.(backend.Pauser).Continue(int32(t.heap.Fuel)))
}
