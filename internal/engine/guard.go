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
type Guarded struct{ Exchange }

// guard is the state of a guarded copy.
type guard struct {
	on bool
	// bytes and fuel are what the kernel is expected to spend in unpacking the arguments.
	bytes, fuel int64
	// large is the part of bytes that comes in blocks too large for the usual holes.
	large int64
	// collected says that a collection followed the last allocation.
	collected bool
}

// Expect says what the kernel will spend on an argument before the export's own code has it.
func (r *Run) Expect(bytes, fuel int64) {
	g := &r.guard
	g.bytes += bytes
	g.fuel += fuel
	if bytes > heap.BufferSize/8 {
		g.large += bytes
	}
}

// Collect collects garbage, for an exchange that has made all of its allocations.
func (r *Run) Collect() {
	r.guard.collected = true
	r.in.heap.Collect()
}

// Collected reports whether the arguments were followed by a collection, which a replay must repeat.
func (r *Run) Collected() bool { return r.guard.collected }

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
	returned = true
	return err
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
