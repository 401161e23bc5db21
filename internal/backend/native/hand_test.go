//go:build linux && amd64

package native

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/backend/amd64"
	"github.com/cordon/cordon/internal/backend/check"
	"github.com/cordon/cordon/internal/test/machine"
	"github.com/cordon/cordon/internal/wasm"
)

// These tests stand in for a hostile generator.

// The functions of blank, after the imports.
const second, first = uint32(abi.NumImports), uint32(abi.NumImports) + 1

// blank returns code with two functions, neither yet compiled.
func blank(t *testing.T) *code {
	machine.Need(t, Backend{})
	m, body := machine.NewModule(), wasm.NewCode(machine.EnterParams...).I32(0).I64(0)
	m.Define(m.Declare(m.Sig(machine.EnterParams, machine.EnterResults)), body)
	return machine.Compile(t, Backend{}, machine.Finish(m, body)).(*code)
}

// A text is the next function of some code.
type text struct {
	*code
	b []byte
}

func (c *code) begin() *text { return &text{c, []byte("\x45\x33\xdb")} }

func (x *text) emit(bytes string, words ...uint32) *text {
	x.b = append(x.b, bytes...)
	for _, w := range words {
		x.b = binary.LittleEndian.AppendUint32(x.b, w)
	}
	return x
}

const calls, jumps = "\xff\x15", "\xff\x25"

func (x *text) slot(f uint32) uint32 { return uint32(x.target.Elements) + f }

// ask goes through the slot of an import.
func (x *text) ask(how string, request uint32) *text {
	x.emit("\xb8", request)
	return x.emit(how, 8*x.slot(0)-uint32(x.next)-uint32(len(x.b)+6))
}

func (x *text) moveStack(by int32) *text { return x.emit("\x48\x8d\xa4\x24", uint32(by)) }

// frame begins function f, which asks for more stack if it must.
func (x *text) frame(f uint32, size int32) *text {
	return x.moveStack(-size).emit("\x49\x3b\x27\x72\x02\xeb\x13").moveStack(size).ask(jumps, amd64.Grow+f)
}

const dumpSize = 16*8 + 16*16

// dump stores each register that code can name in linear memory.
func (x *text) dump(at uint32) *text {
	for r := range byte(16) {
		if r != 4 && r != 15 {
			x.emit(string([]byte{0x65, 0x67, 0x48 | r>>3<<2, 0x89, r&7<<3 | 4, 0x25}), at+8*uint32(r))
		}
		x.emit(string([]byte{0x65, 0x67, 0xc5, 0xf8 ^ r>>3<<7, 0x11, r&7<<3 | 4, 0x25}), at+16*8+16*uint32(r))
	}
	return x
}

func (x *text) define(t *testing.T, f uint32) {
	t.Helper()
	if err := x.install(f, &amd64.Func{Bytes: x.b, CodeSize: len(x.b)}); err != nil {
		t.Fatal(err)
	}
}

var idle = machine.Host(func(_ abi.Import, fuel int32, _ ...uint64) (int32, uint64) { return fuel, 0 })

func TestRefusedCodeIsNeverWritten(t *testing.T) {
	c := blank(t)
	place, x := c.next, c.begin().emit("\x0f\x05\xc3") // syscall
	if _, ok := errors.AsType[*check.Refusal](c.install(first, &amd64.Func{Bytes: x.b, CodeSize: len(x.b)})); !ok {
		t.Error("it is not refused")
	}
	if written := *(*uint64)(unsafe.Add(c.region.base, place)); written != 0 || c.funcs[first].place.Load() != 0 || c.layout.IsEntry(int64(place)) {
		t.Errorf("it has left %#x, or an entry", written)
	}
	large := append(c.begin().b, slices.Repeat([]byte{0xc3}, int(c.region.size-place)-2)...)
	if err := c.install(first, &amd64.Func{Bytes: large, CodeSize: len(large)}); err == nil {
		t.Error("code is written past the end of its region")
	}
}

// It looks on entry, after an import, after a request, and over the stale frames of a stack that has grown.
func TestCodeSeesNothingOfTheHosts(t *testing.T) {
	const large, frameAt = 4*firstStack - 8, 4 * dumpSize
	c := blank(t)
	c.begin().frame(first, 120).dump(0).ask(calls, uint32(c.target.Elements)).dump(dumpSize).
		moveStack(120).ask(jumps, uint32(c.target.Elements)+second).define(t, first)
	reader := c.begin().frame(second, large).dump(2 * dumpSize)
	for at := uint32(0); at < large; at += 8 {
		if at%line != line-8 {
			reader.emit("\x48\x8b\x84\x24", at).emit("\x65\x67\x48\x89\x04\x25", frameAt+at)
		}
	}
	reader.moveStack(large).emit("\xc3").define(t, second)
	in, memory := machine.Instantiate(t, c)
	seen := memory[:frameAt+large]
	copy(seen[frameAt:], "the frame is copied over this")
	if _, _, err := in.NewStack(idle).Enter(1, 2, 3, 4); err != nil {
		t.Fatal(err)
	}
	var sum uint64
	for at := 0; at < len(seen); at += 8 {
		word := binary.LittleEndian.Uint64(seen[at:])
		if sum += word; word > 4 {
			t.Errorf("the code has seen %#x, and stored it at %d", word, at)
		}
	}
	if sum != 3*(1+2+3+4) {
		t.Errorf("the three dumps add up to %d", sum)
	}
}

func TestAnyRequestIsSafe(t *testing.T) {
	funcs := first + 1
	for _, request := range []uint32{0, 1 + funcs, 1 << 20, amd64.Trap, amd64.Grow - 1, amd64.Grow + funcs, math.MaxUint32} {
		c := blank(t)
		c.begin().ask(jumps, request).define(t, first)
		in, _ := machine.Instantiate(t, c)
		if _, _, err := in.NewStack(idle).Enter(0, 0, 0, 0); err == nil {
			t.Errorf("the request %#x is served", request)
		}
	}
}

func TestStackIsBounded(t *testing.T) {
	in, _ := machine.Instantiate(t, blank(t))
	s := in.NewStack(idle).(*stack)
	s.in.control.sp = s.top - 8
	if err := s.grow(maxStack); !errors.Is(err, backend.ErrStackOverflow) {
		t.Errorf("got %v", err)
	}
}

// straightOpcodes returns those that the checker has been seen to accept, less any that transfer control.
func straightOpcodes(r *rand.Rand, l *check.Layout) []machine.Opcode {
	return slices.DeleteFunc(machine.Opcodes(), func(op machine.Opcode) bool {
		if b := op.Byte; !op.VEX && (op.Map == 0 && (b>>4 == 7 || b>>4 == 0xe || b == 0x0f || b == 0xff) || op.Map == 1 && b>>4 == 8) {
			return true
		}
		for range 12 {
			if machine.Instruction(r, op, l) != nil {
				return false
			}
		}
		return true
	})
}

// fence moves an instance's control block and a stack among canaries, and returns whether those are whole.
func fence(in *instance, s *stack) (whole func() bool) {
	const canary, margin = 0x5a5a5a5a5a5a5a5a, 1024
	controlWords := int(in.code.layout.SharedEnd / 8)
	words := slices.Repeat([]uint64{canary}, 3*margin+firstStack/8+controlWords)
	frames, block := words[margin:][:firstStack/8], words[2*margin+firstStack/8:][:controlWords]
	clear(frames)
	clear(block)
	before := *in.control
	in.control = (*control)(unsafe.Pointer(&block[0]))
	*in.control = before
	s.memory = unsafe.Slice((*byte)(unsafe.Pointer(&frames[0])), firstStack)
	base := uintptr(unsafe.Pointer(&frames[0]))
	s.limit, s.top = base+line, base+firstStack
	return func() bool {
		changed := func(from int) bool {
			return slices.ContainsFunc(words[from:][:margin], func(w uint64) bool { return w != canary })
		}
		return !changed(0) && !changed(margin+len(frames)) && !changed(len(words)-margin) && in.control.memory == before.memory && in.control.limit == s.limit
	}
}

// A fault would end the process. The two runs of each program have all their addresses
// different, so they agree only if none of those is seen, and neither reaches the other.
func TestAcceptedCodeRunsConfined(t *testing.T) {
	r, layout := rand.New(rand.NewPCG(1, 1)), blank(t).layout
	opcodes := straightOpcodes(r, &layout)
	if len(opcodes) < 80 {
		t.Fatalf("only %d opcodes are accepted", len(opcodes))
	}
	for range 150 {
		t.Run("", func(t *testing.T) {
			x := &text{}
			for reg := range byte(15) {
				if n := [...]uint32{0, 1, 1 << 31, math.MaxUint32, r.Uint32()}; reg != 4 {
					x.emit(string([]byte{0x48 | reg>>3, 0xb8 | reg&7}), n[r.IntN(5)], n[r.IntN(5)])
				}
			}
			for len(x.b) < 1000 {
				longer := slices.Concat(x.b, machine.Instruction(r, opcodes[r.IntN(len(opcodes))], &layout))
				if r.IntN(40) == 0 {
					longer = append(longer, divisions[r.IntN(len(divisions))]...)
				}
				f := machine.Function(longer)
				if _, err := check.Func(f, len(f), 0, &layout); err == nil { // unless it reads a constant
					x.b = longer
				}
			}
			// The last of these reaches past 4 GiB.
			body := machine.Function(x.dump(0).emit("\x65\x67\xc5\xf8\x11\x04\x25", math.MaxUint32).b)
			var memories [2][]byte
			for i := range memories {
				c := blank(t)
				(&text{c, body}).define(t, first)
				in, memory := machine.Instantiate(t, c)
				s := in.NewStack(idle).(*stack)
				whole := fence(s.in, s)
				if _, _, err := s.Enter(1, 2, 3, 4); err != nil || !whole() {
					t.Fatalf("%x gives %v, or has changed a canary", body, err)
				}
				memories[i] = memory
			}
			if !slices.Equal(memories[0], memories[1]) || !slices.ContainsFunc(memories[0], func(b byte) bool { return b != 0 }) {
				t.Fatalf("%x leaves different memories, or empty ones", body)
			}
		})
	}
}

var divisions = []string{
	"\x83\xf9\x01\xba\x01\x00\x00\x00\x0f\x42\xca\x33\xd2\xf7\xf1",
	"\x48\x83\xf9\x01\xba\x01\x00\x00\x00\x48\x0f\x42\xca\x33\xd2\x48\xf7\xf1",
	"\x8d\x51\x01\x83\xfa\x02\xba\x01\x00\x00\x00\x0f\x42\xca\x99\xf7\xf9",
	"\x48\x8d\x51\x01\x48\x83\xfa\x02\xba\x01\x00\x00\x00\x48\x0f\x42\xca\x48\x99\x48\xf7\xf9",
}

func TestNoDivisionFaults(t *testing.T) {
	edges := []uint64{0, 1, 1 << 31, 1<<32 - 1, 1 << 32, 1 << 63, math.MaxUint64, 0xffffffff_80000000}
	for _, division := range divisions {
		c := blank(t)
		// It loads RAX, RCX and RDX from memory.
		c.begin().emit("\x65\x67\x48\x8b\x04\x25", 0).emit("\x65\x67\x48\x8b\x0c\x25", 8).emit("\x65\x67\x48\x8b\x14\x25", 16).emit(division+"\xc3").define(t, first)
		in, memory := machine.Instantiate(t, c)
		for n := range 8 * 8 * 8 {
			for i := range 3 {
				binary.LittleEndian.PutUint64(memory[8*i:], edges[n>>(3*i)&7])
			}
			if _, _, err := in.NewStack(idle).Enter(0, 0, 0, 0); err != nil {
				t.Fatal(err)
			}
		}
	}
}
