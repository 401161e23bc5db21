package engine

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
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
	// midway says that the heap is being changed, so a limit must wait until that is done.
	midway bool
	// asked counts the bytes that the copy has tried to allocate.
	asked uint64
	// bytes and fuel are what the kernel is expected to spend in unpacking the arguments.
	bytes, fuel int64
	// large is the part of bytes that comes in blocks too large for the usual holes.
	large int64
	// collected says that a collection followed the last allocation.
	collected bool
	heavy     bool
}

// Expect says what the kernel will spend on an argument before the export's own code has it.
func (m *Memory) Expect(bytes, fuel int64) {
	g := &m.in.call.guard
	g.bytes += bytes
	g.fuel += fuel
	if bytes > runSize/8 {
		g.large += bytes
	}
}

// Collect collects garbage, for an exchange that has made all of its allocations.
func (m *Memory) Collect() {
	in, g := m.in, &m.in.call.guard
	g.midway, g.collected = g.on, true
	in.retireRun()
	in.collect()
	g.midway = false
}

// Collected reports whether the arguments were followed by a collection, which a replay must repeat.
func (m *Memory) Collected() bool { return m.in.call.guard.collected }

// Put implements [Exchange].
func (x *Guarded) Put(m *Memory, args Addr) (err error) {
	in, returned := m.in, false
	g := &in.call.guard
	g.on = true
	defer func() {
		g.on, g.midway = false, false
		if returned {
			return
		}
		if limit := in.limitMet(); limit != nil && !in.fullByItself(limit) {
			_ = recover()
			in.err, err = nil, in.blameArguments(limit)
		}
	}()
	err = x.Exchange.Put(m, args)
	if err == nil && g.asked > smallArguments {
		err = in.checkMargins()
	}
	returned = true
	return err
}

// Take implements [Exchange].
func (x *Guarded) Take(m *Memory, results Addr) (err error) {
	in, returned := m.in, false
	defer func() {
		if returned {
			return
		}
		if limit := in.limitMet(); limit != nil {
			_ = recover()
			in.err, err = nil, limit
		}
	}()
	err = x.Exchange.Take(m, results)
	returned = true
	return err
}

// limitMet returns the instance's failure if that is only a limit.
func (in *Instance) limitMet() *diag.Error {
	e, ok := errors.AsType[*diag.Error](in.err)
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
func (in *Instance) fullByItself(limit *diag.Error) bool {
	return limit.Code == diag.LimitMemory && in.call.guard.asked <= smallArguments
}

func (in *Instance) blameArguments(limit *diag.Error) *diag.Error {
	var e *diag.Error
	switch {
	case in.call.guard.asked <= smallArguments:
		return limit
	case limit.Code == diag.LimitFuel:
		e = in.argumentsTakeTheFuel()
	case limit.Code == diag.LimitMemory:
		e = diag.Errorf(diag.CallArgument, "the arguments are too large: %s", limit.Message).Fix("pass less, or raise that limit")
	default:
		return limit
	}
	e.Cause = limit
	return e
}

func (in *Instance) argumentsTakeTheFuel() *diag.Error {
	return diag.Errorf(diag.CallArgument, "the arguments are too large to copy and use within the call's %d fuel", in.call.budget.Fuel).
		Fix("pass less, or raise the fuel limit")
}

// checkMargins refuses arguments that fit, but would leave the kernel too little.
func (in *Instance) checkMargins() error {
	c, g := &in.call, &in.call.guard
	unpacked, margin := uint64(g.bytes), in.maxMemory/memoryMargin
	size := in.allocated() - c.allocated + unpacked
	tight := size > margin && uint64(in.heap.tail)+unpacked+margin > in.maxMemory
	// A collection that the arguments have made due is part of their cost.
	if tight || size > runSize && in.allocated()+unpacked+runSize > in.heap.due {
		in.view.Collect()
	}
	if tight && !in.hasRoom(unpacked+margin, uint64(g.large)) {
		return diag.Errorf(diag.CallArgument, "the arguments take %s, which leaves the instance no room within its memory limit of %s",
			bytesize.Format(int64(size)), bytesize.Format(int64(in.cfg.Limits.Memory))).Fix("pass less, or raise the memory limit")
	}
	if most := c.budget.Allocated; int64(size) > most-most/budgetMargin {
		return diag.Errorf(diag.CallArgument, "the arguments take %d of the %d bytes that the call may allocate", size, most).Fix("pass less, or raise that limit")
	}
	left := in.view.Fuel() - g.fuel
	if left < c.budget.Fuel/budgetMargin {
		return in.argumentsTakeTheFuel()
	}
	g.heavy = size > in.maxMemory/heavyShare || c.budget.Fuel-left > c.budget.Fuel/heavyShare
	return nil
}

// hasRoom reports whether a heap that has just been collected has so many bytes free, some of them in one block.
func (in *Instance) hasRoom(bytes, block uint64) bool {
	h := &in.heap
	if uint64(h.base)+h.live+bytes > in.maxMemory {
		return false
	}
	if uint64(h.tail)+block+abi.Slack <= in.maxMemory {
		return true
	}
	for _, holes := range h.holes[bits.Len64(block|1)-1:] {
		if slices.ContainsFunc(holes, func(free hole) bool { return uint64(free.size()) >= block }) {
			return true
		}
	}
	return false
}
