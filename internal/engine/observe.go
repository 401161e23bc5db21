package engine

import (
	"errors"

	"github.com/cordon/cordon/internal/diag"
)

// This file has what recording and replay need: ways to look at an instance,
// and to act on it, that leave its fuel and its heap as they would have been.

// Aside runs f, which must not allocate, on fuel of its own and not the call's.
// It abandons f, and is not ok, if that runs out. The call's time runs on.
func (r *Run) Aside(fuel int64, f func()) (spent int64, ok bool) {
	in := r.in
	slice, reserve := in.heap.Fuel, r.reserve
	r.slice(fuel, firstSlice)
	defer func() {
		spent = fuel - r.Fuel()
		in.heap.Fuel, r.reserve = slice, reserve
		// Not errors.Is, since the cause of a cancellation may be another call's limit.
		if e, _ := errors.AsType[*diag.Error](in.err); !ok && e != nil && e.Code == diag.LimitFuel {
			_, in.err = recover(), nil
		}
	}()
	r.Deeply(f)
	return 0, true
}

// An Arrivals sees or decides when the replies of async externs reach the kernel,
// which otherwise depends on timing. Tickets count an instance's async calls, from 1.
type Arrivals struct {
	// Seen, if not nil, is told the answer each time that the kernel asks for a
	// completed call: a ticket, or 0 for none.
	Seen func(ticket int64)
	// Choose, if not nil, gives that answer, and the work of each call is then done
	// as it starts. If waits is true, the kernel can do nothing until it has a ticket.
	Choose func(r *Run, waits bool) (ticket int64)
}

// Revise gives a suspended call other bounds on all that it uses but time, and makes it late if it is to be.
func (r *Run) Revise(b Budget, late bool) {
	r.reserve, r.budget.Fuel = b.Fuel-r.usage.Fuel, b.Fuel
	r.budget.HostCalls, r.budget.Allocated = b.HostCalls, b.Allocated
	r.overlap.late = late
}
