package engine

import "github.com/cordon/cordon/internal/diag"

// heapOwner implements heap.Owner. It ties an instance's heap to the back end's
// memory, to the budget of the present run, and to the roots.
type heapOwner struct {
	in *Instance
	// refusal is from the last call of Config.Reserve, and refused says that there has ever been one.
	refusal *diag.Error
	refused bool
	// collection numbers the present one, and nextThread is the id that it has come to.
	collection uint64
	nextThread int
}

func (o *heapOwner) Refuel() { o.in.run.refuel() }

func (o *heapOwner) Admit(bytes uint64) { o.in.run.checkAllocated(bytes) }

func (o *heapOwner) Grow(size uint64) ([]byte, bool) { return o.in.native.Grow(size) }

func (o *heapOwner) Discard(at Addr, size uint32) { o.in.native.Discard(at, size) }

func (o *heapOwner) Reserve(bytes uint64, urgent bool) bool {
	if urge := o.in.cfg.Urge; urgent && urge != nil {
		urge()
	}
	if reserve := o.in.cfg.Reserve; reserve != nil {
		o.refusal = reserve(bytes)
		o.refused = o.refused || o.refusal != nil
	}
	return o.refusal == nil
}

func (o *heapOwner) Unreserve(bytes uint64) {
	if unreserve := o.in.cfg.Unreserve; unreserve != nil {
		unreserve(bytes)
	}
}

func (o *heapOwner) Collecting(begins bool) {
	if pr := o.in.run.profile; pr != nil {
		pr.turn(activity{pr.now.thread, pr.now.work, begins})
	}
}

// Roots marks the arguments and the running thread. Each of the others is marked in its turn, or before it next runs.
func (o *heapOwner) Roots() {
	in := o.in
	o.collection, o.nextThread = o.collection+1, 0
	in.threads.spare = in.threads.spare[:0]
	if r := in.entered; r != nil && r.args != nil {
		in.heap.Scan(r.argsAddr, r.args, 1)
	}
	in.threads.current.markRoots()
}

func (o *heapOwner) MoreRoots() bool {
	all := o.in.threads.all
	if o.nextThread >= len(all) {
		return false
	}
	t := all[o.nextThread]
	o.nextThread++
	if t != nil && t.marked != o.collection {
		t.markRoots()
	} else {
		o.in.heap.Mark(0) // for the fuel
	}
	return true
}

func (o *heapOwner) Exhausted(bytes uint64) {
	r := o.in.run
	if bytes <= o.in.heap.Limit() { // the heap gives up on nothing else before it has collected
		r.guard.collections++
	}
	r.Stop(o.memoryError(bytes))
}

func (o *heapOwner) memoryError(need uint64) *diag.Error {
	// What could not fit the limit asked for nothing, so any refusal is an earlier request's.
	if h := &o.in.heap; o.refusal != nil && h.Size()+need <= h.Limit() {
		return o.refusal
	}
	return diag.Errorf(diag.LimitMemory, "no room for %d more bytes within the memory limit of %d", need, o.in.cfg.Limits.Memory).
		Fix("keep less in memory, or raise the memory limit")
}
