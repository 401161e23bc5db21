package engine

import (
	"errors"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/heap"
)

// A caller chooses the arguments, so they must leave the kernel a part of each
// limit to work with. Those of up to smallArguments bytes are never to blame.
const (
	smallArguments = 1 << 10
	memoryMargin   = 32 // one part in this many
	budgetMargin   = 8
	// Arguments are heavy if they take more than one part in heavyShare of the memory or the fuel.
	heavyShare = 4
)

// Guarded is an exchange that cannot finish the instance by meeting a limit,
// since no kernel code is running then. Arguments that do not fit are refused
// with diag.CallArgument.
type Guarded struct {
	Exchange
	// Light refuses heavy arguments too.
	Light bool
}

// guard is the state of a guarded copy.
type guard struct {
	on bool
	// bytes and fuel are what the kernel is expected to spend in unpacking the arguments.
	bytes, fuel int64
	// large is the part of bytes that comes in blocks too large for the usual holes.
	large int64
	// collections counts those that a replay must repeat.
	collections int
}

// Expect says what the kernel will spend on an argument before the export's own code has it.
func (r *Run) Expect(bytes, fuel int64) {
	g := &r.guard
	g.bytes += bytes
	g.fuel += fuel
	if bytes > heap.UsualHole {
		g.large += bytes
	}
}

// Collect collects garbage, for an exchange that has made all of its allocations, or a reply that has made none.
func (r *Run) Collect() {
	r.guard.collections++
	r.in.heap.Collect()
}

// Collections counts the calls of [Run.Collect], which a replay must repeat.
func (r *Run) Collections() int { return r.guard.collections }

// Put implements [Exchange].
func (x *Guarded) Put(r *Run, args Addr) (err error) {
	returned := false
	g := &r.guard
	g.on = true
	defer func() {
		g.on = false
		if returned {
			return
		}
		if limit := r.limitMet(); limit != nil && !r.fullByItself(limit) {
			_ = recover()
			r.in.err, err = nil, r.blameArguments(limit)
		}
	}()
	err = x.Exchange.Put(r, args)
	if err == nil && r.in.heap.Requested() > smallArguments {
		err = r.checkMargins()
	}
	if err == nil && x.Light && (r.usage.Heavy || r.takesTheAllocation()) {
		err = diag.Errorf(diag.CallArgument, "the arguments take more than a quarter of the plugin's memory, or of the call's fuel or allocation").
			Fix("pass less, or raise that limit")
	}
	returned = true
	return err
}

func (r *Run) takesTheAllocation() bool {
	return r.allocatedSoFar()+r.guard.bytes > max(r.budget.Allocated/heavyShare, smallArguments)
}

// Take implements [Exchange].
func (x *Guarded) Take(r *Run, results Addr) (err error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if limit := r.limitMet(); limit != nil {
			_ = recover()
			r.in.err, err = nil, limit
		}
	}()
	err = x.Exchange.Take(r, results)
	returned = true
	return err
}

// limitMet returns the instance's failure if that is only a limit.
func (r *Run) limitMet() *diag.Error {
	e, ok := errors.AsType[*diag.Error](r.in.err)
	if !ok {
		return nil
	}
	switch e.Code {
	case diag.LimitFuel, diag.LimitMemory, diag.LimitTime, diag.CallCanceled, diag.ServerMemory:
		return e
	}
	return nil
}

// fullByItself reports whether the instance has no room even for small arguments, and so can serve no one.
func (r *Run) fullByItself(limit *diag.Error) bool {
	return limit.Code == diag.LimitMemory && r.in.heap.Requested() <= smallArguments
}

func (r *Run) blameArguments(limit *diag.Error) *diag.Error {
	var e *diag.Error
	switch {
	case r.in.heap.Requested() <= smallArguments:
		return limit
	case limit.Code == diag.LimitFuel:
		e = r.argumentsTakeTheFuel()
	case limit.Code == diag.LimitMemory:
		e = diag.Errorf(diag.CallArgument, "the arguments are too large: %s", limit.Message).Fix("pass less, or raise that limit")
	default:
		return limit
	}
	e.Cause = limit
	return e
}

func (r *Run) argumentsTakeTheFuel() *diag.Error {
	return diag.Errorf(diag.CallArgument, "the arguments are too large to copy and use within the call's %d fuel", r.budget.Fuel).
		Fix("pass less, or raise the fuel limit")
}

// checkMargins refuses arguments that fit, but would leave the kernel too little.
func (r *Run) checkMargins() error {
	h, g := &r.in.heap, &r.guard
	unpacked, margin := uint64(g.bytes), h.Limit()/memoryMargin
	size := h.Allocated() - r.allocated + unpacked
	tight := size > margin && !h.Fits(unpacked+margin)
	if tight {
		r.Collect()
	}
	if tight && !h.HasRoom(unpacked+margin, uint64(g.large)) {
		return diag.Errorf(diag.CallArgument, "the arguments take %s, which leaves the instance no room within its memory limit of %s",
			bytesize.Format(int64(size)), bytesize.Format(int64(r.in.cfg.Limits.Memory))).Fix("pass less, or raise the memory limit")
	}
	if most := r.budget.Allocated; int64(size) > most-most/budgetMargin {
		return diag.Errorf(diag.CallArgument, "the arguments take %d of the %d bytes that the call may allocate", size, most).Fix("pass less, or raise that limit")
	}
	left := r.Fuel() - g.fuel - h.Toll(unpacked)
	if left < r.budget.Fuel/budgetMargin {
		return r.argumentsTakeTheFuel()
	}
	r.usage.Heavy = size > h.Limit()/heavyShare || r.budget.Fuel-left > r.budget.Fuel/heavyShare
	return nil
}

// Affords reports whether a reply would leave the run the margins that arguments must.
// Large is the part of its bytes that comes in large blocks. It may collect garbage.
func (r *Run) Affords(bytes, large, fuel int64) bool {
	if bytes <= smallArguments {
		return true
	}
	h, b := &r.in.heap, &r.budget
	need := uint64(bytes) + h.Limit()/memoryMargin
	tight, toll := !h.Fits(need) || !r.mayReserve(bytes), h.Toll(uint64(bytes))
	if tight {
		toll = h.Toll(h.Limit())
	}
	if need > h.Limit() || r.Fuel()-toll-b.Fuel/budgetMargin < fuel || b.Allocated-b.Allocated/budgetMargin-r.allocatedSoFar() < bytes {
		return false
	}
	if tight {
		r.Collect()
	}
	return !tight || h.HasRoom(need, uint64(large)) && r.mayReserve(bytes)
}

// mayReserve reports whether the instance's keeper would let it grow by a reply, and a buffer to go on with.
func (r *Run) mayReserve(bytes int64) bool {
	more, spare := r.in.heap.Lacks(uint64(bytes)+heap.BufferSize), r.in.cfg.Spare
	return more == 0 || spare == nil || spare(more)
}
