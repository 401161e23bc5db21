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
	ops chan hostOp
	// ends gives the value that each operation panicked with, or nil.
	ends chan any
}

// callOnHelper is hostOp.callExtern, on the helper.
func (op hostOp) callOnHelper() {
	const cost = 256
	in := op.in
	if op.thread != in.threads.main {
		op.heap.Charge(cost)
	}
	h := in.run.helper
	if h == nil {
		h = &helper{make(chan hostOp), make(chan any, 1)}
		in.run.helper = h
		go h.serve()
	}
	h.ops <- op
	if failed := <-h.ends; failed != nil {
		panic(failed)
	}
}

// Helping reports whether the calling goroutine is running an extern for the
// instance, on behalf of the one that made the call. Any goroutine may ask.
func (in *Instance) Helping() bool { return in.helping.Load() == uintptr(goroutine.Current()) }

func (h *helper) serve() {
	for op := range h.ops {
		h.perform(op)
	}
}

func (h *helper) perform(op hostOp) {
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
	op.callExtern()
	returned = true
}
