// Package machine makes code by hand for the back ends' tests: instructions for amd64, and modules.
package machine

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/backend/check"
)

// An Opcode has its prefix and its map numbered as in VEX.
type Opcode struct {
	Byte, Prefix, Map byte
	VEX               bool
}

// Opcodes returns all that there can be.
func Opcodes() (all []Opcode) {
	for n := range 1 << 13 {
		all = append(all, Opcode{byte(n), byte(n >> 8 & 3), byte(n >> 10 & 3), n>>12 == 1})
	}
	return all
}

const leave = "\x48\x8d\x64\x24\x78\xc3"

// Function puts a frame of 120 bytes before some instructions, and a return after them. A short stack only returns.
func Function(body []byte) []byte {
	n := len(body)
	code := append([]byte("\x45\x33\xdb\x48\x8d\x64\x24\x88\x49\x3b\x27\x0f\x82"), byte(n), byte(n>>8), byte(n>>16), 0)
	return append(append(code, body...), leave...)
}

// Constants is how many bytes of those Instruction expects.
const Constants = 64

// Instruction gives an opcode random operands, and returns as many bytes as
// the checker takes for it in a Function, or nil if it is refused at any length.
func Instruction(r *rand.Rand, op Opcode, l *check.Layout) []byte {
	bytes := op.encode(r)
	head := len(bytes)
	// A displacement or an immediate is often one that fits a frame, a control block or the constants.
	for range 11 {
		bytes = append(bytes, [...]byte{0, 0, 0, 0xff, byte(8 * r.IntN(32)), byte(r.Uint32())}[r.IntN(6)])
	}
	if r.IntN(3) == 0 {
		copy(bytes[len(bytes)-11-r.IntN(2):], []byte{byte(8 * r.IntN(32)), 0, 0, 0})
	}
	for n := head - 2; n <= len(bytes); n++ {
		code := Function(bytes[:n])
		_, err := check.Func(slices.Concat(code, make([]byte, Constants)), len(code), 1<<24, l)
		if err == nil {
			return bytes[:n]
		}
		// More bytes cannot mend an opcode.
		if e, _ := errors.AsType[*check.Refusal](err); n == head && e.Offset < len(code)-len(leave)-n+1 && strings.HasSuffix(e.Reason, "forms") {
			break
		}
	}
	return nil
}

// encode goes as far as a ModRM and a SIB.
func (op Opcode) encode(r *rand.Rand) (b []byte) {
	if r.IntN(3) == 0 {
		b = append(b, 0x65, 0x67)
	}
	// This is the third operand and the length, which is seldom 256 bits.
	last := [...]byte{0x78, 0x78, byte(r.Uint32()) & 0x78, byte(r.Uint32()) & 0x7c}[r.IntN(4)] | byte(r.Uint32())&0x80 | op.Prefix
	switch {
	case op.VEX && op.Map == 1 && r.IntN(2) == 0:
		b = append(b, 0xc5, last)
	case op.VEX:
		b = append(b, 0xc4, byte(r.Uint32())&0xe0|op.Map, last)
	default:
		b = append(b, [...]string{"", "\x66", "\xf3", "\xf2"}[op.Prefix]...)
		if r.IntN(3) > 0 {
			b = append(b, 0x40|byte(r.IntN(16)))
		}
		b = append(b, [...]string{"", "\x0f", "\x0f\x38", "\x0f\x3a"}[op.Map]...)
	}
	modRM, sib := byte(r.Uint32()), byte(r.Uint32())
	switch r.IntN(8) {
	case 0:
		modRM, sib = modRM&^7|4, 0x24 // RSP
	case 1:
		modRM = modRM&0x38 | 5 // RIP
	}
	return append(b, op.Byte, modRM, sib)
}
