package lower

import "github.com/cordon/cordon/internal/wasm"

// A room is the memory that each function takes over from the last.
type room struct {
	code     wasm.Code
	regs     []regPlan
	sums     []sum
	vals     []value
	operands []operand
	exits    []exit
	scopes   []scope
	facts    facts
}

// zeroed returns n zeroes, in the place of old if they fit.
func zeroed[T any](old []T, n int) []T { return append(old[:0], make([]T, n)...) }

func (f *function) takeRoom() {
	r := &f.room
	r.vals, r.operands = zeroed(r.vals, len(f.fn.Regs)), r.operands[:0]
	f.vals, f.exits, f.scopes = r.vals, r.exits[:0], r.scopes[:0]
	f.facts = facts{known: r.facts.known[:0], undo: r.facts.undo[:0]}
}

func (f *function) leaveRoom() {
	f.room.exits, f.room.scopes, f.room.facts = f.exits, f.scopes, f.facts
}

// newValue returns an empty value with room for n operands, which lasts as long as the function.
func (f *function) newValue(n int) value {
	list := f.room.operands
	if len(list)+n >= cap(list) {
		list = make([]operand, 0, max(n, 2*cap(list), 1024))
	}
	f.room.operands = list[:len(list)+n]
	return list[len(list) : len(list) : len(list)+n]
}
