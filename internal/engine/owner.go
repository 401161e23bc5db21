package engine

import "github.com/cordon/cordon/internal/diag"

// heapOwner implements heap.Owner. It ties an instance's heap to the back end's
// memory, to the budget of the present run, and to the roots.
type heapOwner struct {
	in *Instance
	// refusal is from the last call of Config.Reserve, and refused says that there has ever been one.
	refusal *diag.Error
	refused bool
}

func (o *heapOwner) Refuel() { o.in.run.refuel() }

func (o *heapOwner) Admit(bytes uint64) { o.in.run.checkAllocated(bytes) }

func (o *heapOwner) Grow(size uint64) ([]byte, bool) {
	in := o.in
	o.refusal = nil
	if size > in.heap.Limit() {
		return nil, false
	}
	if have := in.heap.Size(); in.cfg.Reserve != nil && size > have {
		o.refusal = in.cfg.Reserve(size - have)
		if o.refusal != nil {
			o.refused = true
			return nil, false
		}
	}
	return in.native.Grow(size)
}

func (o *heapOwner) Collect() {
	if pr := o.in.run.profile; pr != nil {
		pr.collect()
	} else {
		o.collect()
	}
}

func (o *heapOwner) collect() { o.in.heap.Collect(o.markRoots) }

func (o *heapOwner) markRoots() {
	in := o.in
	in.heap.Scan(0, in.p.globals, 1)
	if r := in.entered; r != nil && r.args != nil {
		in.heap.Scan(r.argsAddr, r.args, 1)
	}
	for _, t := range in.threads.all {
		if t != nil {
			t.markRoots()
		}
	}
}

func (o *heapOwner) Exhausted(bytes uint64) {
	r := o.in.run
	if bytes <= o.in.heap.Limit() { // the heap gives up on nothing else before it has collected
		r.guard.collected = true
	}
	r.Stop(o.memoryError(bytes))
}

func (o *heapOwner) memoryError(need uint64) *diag.Error {
	// What could never fit asked for nothing, so any refusal is an earlier request's.
	if o.refusal != nil && need <= o.in.heap.Limit() {
		return o.refusal
	}
	return diag.Errorf(diag.LimitMemory, "no room for %d more bytes within the memory limit of %d", need, o.in.cfg.Limits.Memory).
		Fix("keep less in memory, or raise the memory limit")
}
