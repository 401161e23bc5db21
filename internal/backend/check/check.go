// Package check decides whether a function's machine code for amd64 may run. It is the second
// wall of the native back end, and assumes that the code was made by an enemy.
//
// [Func] decodes the code once, from its first byte to its last, against a short list of forms
// (forms.go) and of fixed sequences that can be entered only at their start. No rule depends on
// what a register holds, so nothing is inferred. Linear memory and the tables are confined without
// a branch, and so under speculation too; the stack's limit and the targets of jumps are not.
//
// # What is proved
//
// Memory. An operand in memory is one of these:
//
//   - In the segment GS, with a 32-bit address. The runner points GS at an instance's 4 GiB and a
//     little more, all of which is mapped. No form can change a segment.
//   - An aligned word of the function's own frame.
//   - An aligned word of the shared part of the control block, at R15.
//   - To be read, one of the function's own constants.
//
// The stack. A function has one frame size. If that is not zero, it begins by taking as much from
// RSP and comparing that with the limit at R15, and gives it back just before each way out.
// Nothing else names RSP or R15. A frame and its return address fill whole lines of 64 bytes,
// so a return address is always the last word of a line, which no operand can be.
//
// Control. A jump lands at the start of an instruction or sequence of the same function. A call,
// or a jump that leaves, lands on the entry of a function that has passed, or goes through a
// slot of the table, which no operand can reach. An index of that, or of a table of jumps, is bounded just before its use.
//
// Secrets. A host's address is in a register only within a sequence, in R11, which is cleared
// wherever that lands. No return address can be read, not even a stale one. So registers and
// frames hold only what the runner and the instance have put there.
//
// Faults. No form needs alignment or privilege, and a division follows the replacement of a divisor that would trap.
//
// It does not prove that the code spends fuel, or that a frame fits its weight.
package check

import (
	"encoding/binary"
	"fmt"
)

// A Layout says what surrounds a function. Places are offsets from the table of slots.
type Layout struct {
	// Slots counts the table's words, of which the first Elements, a power of two, can be indexed.
	Slots, Elements int32
	// The shared part of the control block is from the offset Shared to SharedEnd.
	Shared, SharedEnd int32
	// IsEntry reports whether a function that has passed begins at a place.
	IsEntry func(place int64) bool
}

const (
	word, line = 8, 64
	// MaxFrame bounds a frame, so that taking it from any stack's address cannot wrap round.
	MaxFrame = 16 << 20
)

// A Refusal says which rule some code breaks.
type Refusal struct {
	Offset int
	Reason string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the machine code is refused at offset %d: %s", r.Offset, r.Reason)
}

// What may land at an offset.
const (
	landsNothing = iota
	landsJump
	landsShortStack // the frame is given back before anything else
)

type checker struct {
	*Layout
	code  []byte // less the constants
	end   int    // of the constants
	place int64
	// start is that of the present instruction or sequence, and at the next byte to read.
	start, at int
	frame     int64
	lands     []byte
	jumps     []jump
}

type jump struct{ from, to, needs int }

// Func checks text, which is size bytes of code and then its constants, to be run at a place. It
// returns the size of the frame, or a [*Refusal]. The code is to be entered at its first byte.
func Func(text []byte, size int, place int32, l *Layout) (frame int, err error) {
	if size < 0 || size > len(text) {
		return 0, &Refusal{0, "it is shorter than its code"}
	}
	c := &checker{Layout: l, code: text[:size], end: len(text), place: int64(place), lands: make([]byte, size)}
	defer func() {
		if r := recover(); r != nil {
			err = r.(*Refusal)
		}
	}()
	c.prologue()
	for goesOn := true; goesOn || c.at < size; {
		c.start = c.at
		c.require(c.at < size, "control runs off its end")
		c.lands[c.at] = landsJump
		goesOn = c.step()
	}
	for _, j := range c.jumps {
		c.start = j.from
		c.require(j.to >= 0 && j.to < size && int(c.lands[j.to]) >= j.needs, "a jump lands where it may not")
	}
	return int(c.frame), nil
}

func (c *checker) require(holds bool, reason string) {
	if !holds {
		panic(&Refusal{c.start, reason})
	}
}

func (c *checker) take(n int) []byte {
	c.require(n <= len(c.code)-c.at, "an instruction is cut short")
	c.at += n
	return c.code[c.at-n : c.at]
}

func (c *checker) byte() byte { return c.take(1)[0] }

func (c *checker) int8() int64 { return int64(int8(c.byte())) }

func (c *checker) int32() int64 { return int64(int32(binary.LittleEndian.Uint32(c.take(4)))) }

// has reports whether some bytes come so far ahead.
func (c *checker) has(ahead int, bytes string) bool {
	from := c.at + ahead
	return from+len(bytes) <= len(c.code) && string(c.code[from:from+len(bytes)]) == bytes
}

// match reads some bytes if they come next.
func (c *checker) match(bytes string) bool {
	found := c.has(0, bytes)
	if found {
		c.at += len(bytes)
	}
	return found
}

// relative reads a displacement of four bytes that ends an instruction, and returns the offset that it leads to.
func (c *checker) relative() int64 {
	d := c.int32()
	return int64(c.at) + d
}
