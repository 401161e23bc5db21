package engine

import (
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// imports implements backend.Host for a thread.
type imports struct{ t *thread }

func (i imports) Refuel(fuel int32, site abi.SiteID) int32 {
	t := i.arrive(fuel, 0, site)
	t.in.run.refuel()
	return int32(t.heap.Fuel)
}

func (i imports) Stack(fuel int32, stack uint64, weight uint32, site abi.SiteID) (int32, uint64) {
	t := i.arrive(fuel, 0, site)
	next := t.nextSegment(stack, uint64(weight))
	return int32(t.heap.Fuel), next
}

func (i imports) Alloc(fuel int32, stack, bytes uint64, shape abi.Shape) (int32, Addr) {
	t := i.arrive(fuel, stack, abi.SiteNone)
	object := t.heap.New(min(bytes, 1<<62), shape)
	return int32(t.heap.Fuel), object
}

func (i imports) Bulk(fuel int32, dst, src Addr, bytes uint32) int32 {
	t := i.arrive(fuel, 0, abi.SiteNone)
	if src == 0 {
		t.heap.Zero(dst, bytes)
	} else {
		t.heap.Move(dst, src, bytes)
	}
	return int32(t.heap.Fuel)
}

func (i imports) Host(fuel int32, stack uint64, site abi.SiteID, args, results Addr) int32 {
	const cost = 48
	t := i.arrive(fuel, stack, abi.SiteNone)
	instr := &t.in.p.instrs[site]
	t.heap.Charge(cost)
	if op := (hostOp{t, instr, args, results}); instr.Op == ir.OpExtern {
		op.extern() // the commonest, with no search for it
	} else {
		hostOps[instr.Op](op)
	}
	if !t.paused {
		t.afterOperation()
	}
	return int32(t.heap.Fuel)
}

func (t *thread) afterOperation() {
	t.beforeRunning() // others may have run meanwhile
	t.heap.Unpin()
}

func (i imports) Compiling(d time.Duration) {
	i.t.sp = 0
	i.t.in.run.excuse(d)
}

func (i imports) Barrier(fuel int32, at Addr, bytes uint32, shape abi.Shape) int32 {
	const cost = 32
	t := i.arrive(fuel, 0, abi.SiteNone)
	t.heap.Charge(cost)
	if bytes == 0 {
		t.heap.FlushLog()
	} else {
		t.heap.Overwrite(at, bytes, shape)
	}
	return int32(t.heap.Fuel)
}

// arrive takes over the fuel, and notes where the thread is.
func (i imports) arrive(fuel int32, stack uint64, site abi.SiteID) *thread {
	t := i.t
	t.heap.Fuel = int64(fuel)
	t.sp, t.site = Addr(stack>>32), site
	return t
}
