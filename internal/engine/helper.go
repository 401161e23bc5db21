package engine

import (
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/goroutine"
)

// ErrGoexit is the outcome of an extern that ends its goroutine.
var ErrGoexit error = diag.Errorf(diag.BindingPanic, "a binding ended its goroutine with runtime.Goexit").Fix("have it return an error instead")

// A helper is a goroutine that runs plain externs for the coroutines of one
// call. Go crashes if a goroutine that takes part in coroutine switches is left
// locked to its thread, and an extern is the host's code, which may do that.
type helper struct {
	ops chan task
	// ends gives the value that each operation panicked with, or nil.
	ends chan any
}

// A task is host code for an operation to run.
type task struct {
	op hostOp
	do func(hostOp)
}

// callHost runs host code on the caller's goroutine if the operation is there, and otherwise on the helper.
func (op hostOp) callHost(do func(hostOp)) {
	const cost = 256
	in := op.in
	if op.thread != in.threads.main {
		op.heap.Charge(cost)
	}
	if in.p.pauses || !in.threads.ownGoroutine && op.thread == in.threads.main {
		do(op)
		return
	}
	h := in.run.helper
	if h == nil {
		h = &helper{make(chan task), make(chan any, 1)}
		in.run.helper = h
		go h.serve()
	}
	h.ops <- task{op, do}
	if failed := <-h.ends; failed != nil {
		panic(failed)
	}
}

// Helping reports whether the calling goroutine is running an extern for the
// instance, on behalf of the one that made the call. Any goroutine may ask.
func (in *Instance) Helping() bool { return in.helping.Load() == uintptr(goroutine.Current()) }

func (h *helper) serve() {
	for t := range h.ops {
		h.perform(t.op, t.do)
	}
}

func (h *helper) perform(op hostOp, do func(hostOp)) {
	returned := false
	op.in.helping.Store(uintptr(goroutine.Current()))
	defer func() {
		op.in.helping.Store(0)
		failed := recover()
		if !returned && failed == nil {
			op.in.err, failed = ErrGoexit, failure{}
		}
		h.ends <- failed
	}()
	do(op)
	returned = true
}
