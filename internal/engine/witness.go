package engine

import (
	"errors"
	"iter"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
)

// This file has what recording and replay need: ways to look at an instance,
// and to act on it, that leave its fuel and its heap as they would have been.

// Aside runs f, which must not allocate, on fuel of its own and not the call's.
// It abandons f, and is not ok, if that runs out. The call's time runs on.
func (m *Memory) Aside(fuel int64, f func()) (spent int64, ok bool) {
	in, c := m.in, &m.in.call
	slice, reserve := c.fuel, c.reserve
	c.fuel = min(fuel, firstSlice)
	c.reserve = fuel - c.fuel
	defer func() {
		spent = fuel - m.Fuel()
		c.fuel, c.reserve = slice, reserve
		// Not errors.Is, since the cause of a cancellation may be another call's limit.
		if e, _ := errors.AsType[*diag.Error](in.err); !ok && e != nil && e.Code == diag.LimitFuel {
			_, in.err = recover(), nil
		}
	}()
	m.Deeply(f)
	return 0, true
}

// Allocations yields the address and size of what the running extern or exchange
// has allocated, in order. It leaves out what is empty.
func (m *Memory) Allocations() iter.Seq2[Addr, uint32] {
	return func(yield func(Addr, uint32) bool) {
		for _, addr := range m.in.heap.pinned {
			if addr != abi.AddrEmpty && !yield(addr, m.in.load32(addr-abi.HeaderSize)-abi.HeaderSize) {
				return
			}
		}
	}
}

// Stop ends the call with e, and adds where the kernel is. It does not return.
func (m *Memory) Stop(e *diag.Error) { m.in.stop(e) }

// An Arrivals sees or decides when the replies of async externs reach the kernel,
// which otherwise depends on timing. Tickets count an instance's async calls, from 1.
type Arrivals struct {
	// Seen, if not nil, is told the answer each time that the kernel asks for a
	// completed call: a ticket, or 0 for none.
	Seen func(ticket int64)
	// Choose, if not nil, gives that answer, and the work of each call is then done
	// as it starts. If waits is true, the kernel can do nothing until it has a ticket.
	Choose func(m *Memory, waits bool) (ticket int64)
}
