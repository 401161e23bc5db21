package amd64

import "encoding/binary"

// A reg is a general register, or from xmm0 a vector register.
type reg int8

const (
	rax reg = iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15 // the control block
	xmm0

	// These two are never allocated. The first holds a value within a cycle of moves, and the second within one move.
	xmm14, xmm15     = xmm0 + 14, xmm0 + 15
	numRegs          = 32
	noReg        reg = -1
)

func (r reg) isVector() bool { return r >= xmm0 }

type placeKind uint8

const (
	inRegister placeKind = iota
	inFrame
	inControl
	inMemory
	inPool    // disp is an index of the constants
	asAddress // for lea
	asConst   // disp is a ref; only a move takes it
)

// A place is an operand.
type place struct {
	kind        placeKind
	base, index reg
	shift       uint8
	disp        int32
}

func direct(r reg) place { return place{base: r, index: noReg} }

func at(kind placeKind, base reg, disp int32) place {
	return place{kind: kind, base: base, index: noReg, disp: disp}
}

func (p place) is(r reg) bool { return p.kind == inRegister && p.base == r }

// regs returns those that p reads.
func (p place) regs() (set regSet) {
	for _, r := range [...]reg{p.base, p.index} {
		if r != noReg {
			set |= only(r)
		}
	}
	return set
}

type fixupKind uint8

const (
	toPlace fixupKind = iota // of the target's
	toSelf
	toPool
)

// A fixup is four bytes of code that layout fills with a displacement.
type fixup struct {
	at, target int32
	kind       fixupKind
}

type encoder struct {
	code   []byte
	fixups []fixup
	pool   []int64
	pooled map[int64]int32
}

func (e *encoder) emit(b ...byte) { e.code = append(e.code, b...) }

func (e *encoder) emit32(n int32) { e.code = binary.LittleEndian.AppendUint32(e.code, uint32(n)) }

func (e *encoder) refer(kind fixupKind, target int32) {
	e.fixups = append(e.fixups, fixup{int32(len(e.code)), target, kind})
	e.emit32(0)
}

func (e *encoder) literal(bits int64) place {
	i, ok := e.pooled[bits]
	if !ok {
		i = int32(len(e.pool))
		e.pool, e.pooled[bits] = append(e.pool, bits), i
	}
	return at(inPool, noReg, i)
}

// An instruction is an opcode of one byte, or 0x0f and another, after any prefix in its third byte.
type instruction uint32

// byteRegister marks an instruction that names the low byte of a register.
const byteRegister instruction = 1 << 24

// extension returns the bits R, X and B for some operands.
func extension(r reg, p place) byte {
	high := func(r reg) byte { return byte(max(r, 0)) >> 3 & 1 }
	return high(r)<<2 | high(p.index)<<1 | high(p.base)
}

func (e *encoder) segment(p place) {
	if p.kind == inMemory {
		e.emit(0x65, 0x67)
	}
}

// op writes an instruction. r is a register, or more bits of the opcode.
func (e *encoder) op(in instruction, wide bool, r reg, p place) {
	e.segment(p)
	if prefix := byte(in >> 16); prefix != 0 {
		e.emit(prefix)
	}
	rex := extension(r, p)
	if wide {
		rex |= 8
	}
	if rex != 0 || in&byteRegister != 0 {
		e.emit(0x40 | rex)
	}
	if escape := byte(in >> 8); escape != 0 {
		e.emit(escape)
	}
	e.emit(byte(in))
	e.modRM(r, p)
}

// A vexInstruction is an opcode, after its map and the number of its prefix.
type vexInstruction uint32

const (
	vex0F, vex0F38, vex0F3A vexInstruction = 1 << 8, 2 << 8, 3 << 8
	vex66, vexF3, vexF2     vexInstruction = 1 << 16, 2 << 16, 3 << 16
)

// vex writes an instruction with three operands. other is noReg if it has two.
func (e *encoder) vex(in vexInstruction, wide bool, r, other reg, p place) {
	e.segment(p)
	high, opcodes := ^extension(r, p)&7, byte(in>>8)
	last := ^byte(max(other, 0))&15<<3 | byte(in>>16)
	if wide {
		last |= 0x80
	}
	if high&3 == 3 && opcodes == 1 && !wide {
		e.emit(0xc5, high&4<<5|last, byte(in))
	} else {
		e.emit(0xc4, high<<5|opcodes, last, byte(in))
	}
	e.modRM(r, p)
}

func (e *encoder) modRM(r reg, p place) {
	const hasIndex, absolute = 4, 5
	first, base, index := byte(r)&7<<3, byte(p.base)&7, byte(hasIndex)
	if p.index != noReg {
		index = byte(p.index) & 7
	}
	scaled := p.shift<<6 | index<<3
	var mode byte
	switch {
	case p.kind == inRegister:
		e.emit(0xc0 | first | base)
		return
	case p.kind == inPool:
		e.emit(first | absolute)
		e.refer(toPool, p.disp)
		return
	case p.base == noReg:
		e.emit(first|hasIndex, scaled|absolute)
		e.emit32(p.disp)
		return
	case p.disp != int32(int8(p.disp)):
		mode = 0x80
	case p.disp != 0 || base == absolute:
		mode = 0x40
	}
	if p.index != noReg || base == hasIndex {
		e.emit(mode|first|hasIndex, scaled|base)
	} else {
		e.emit(mode | first | base)
	}
	switch mode {
	case 0x80:
		e.emit32(p.disp)
	case 0x40:
		e.emit(byte(p.disp))
	}
}

// The operations that share the forms of add.
const (
	aluAdd reg = 0
	aluOr  reg = 1
	aluAnd reg = 4
	aluSub reg = 5
	aluXor reg = 6
	aluCmp reg = 7
)

func (e *encoder) alu(which reg, wide bool, r reg, p place) {
	e.op(instruction(which)<<3|3, wide, r, p)
}

func (e *encoder) aluConst(which reg, wide bool, p place, n int32) {
	if n == int32(int8(n)) {
		e.op(0x83, wide, which, p)
		e.emit(byte(n))
		return
	}
	e.op(0x81, wide, which, p)
	e.emit32(n)
}

// The shifts.
const (
	shiftRol, shiftRor           reg = 0, 1
	shiftShl, shiftShr, shiftSar reg = 4, 5, 7
)

func (e *encoder) shiftConst(which reg, wide bool, r reg, n uint8) {
	e.op(0xc1, wide, which, direct(r))
	e.emit(n)
}

const (
	movLoad, movStore, lea instruction = 0x8b, 0x89, 0x8d

	vmovsdLoad, vmovsdStore = vexF2 | vex0F | 0x10, vexF2 | vex0F | 0x11
	vmovaps                 = vex0F | 0x28
	vmovToVector            = vex66 | vex0F | 0x6e
	vmovFromVector          = vex66 | vex0F | 0x7e
	vandps, vorps, vxorps   = vex0F | 0x54, vex0F | 0x56, vex0F | 0x57
)

// loadConst may change the flags.
func (e *encoder) loadConst(r reg, bits int64) {
	switch {
	case r.isVector() && bits == 0:
		e.vex(vxorps, false, r, r, direct(r))
	case r.isVector():
		e.vex(vmovsdLoad, false, r, noReg, e.literal(bits))
	case bits == 0:
		e.alu(aluXor, false, r, direct(r))
	case bits == int64(uint32(bits)):
		if r >= r8 {
			e.emit(0x41)
		}
		e.emit(0xb8 | byte(r)&7)
		e.emit32(int32(bits))
	case bits == int64(int32(bits)):
		e.op(0xc7, true, 0, direct(r))
		e.emit32(int32(bits))
	default:
		e.emit(0x48|byte(r)>>3, 0xb8|byte(r)&7)
		e.code = binary.LittleEndian.AppendUint64(e.code, uint64(bits))
	}
}

// load copies 64 bits to a register.
func (e *encoder) load(r reg, p place) {
	isRegister := p.kind == inRegister
	switch {
	case p.is(r):
	case isRegister && r.isVector() && p.base.isVector():
		e.vex(vmovaps, false, r, noReg, p)
	case isRegister && r.isVector():
		e.vex(vmovToVector, true, r, noReg, p)
	case isRegister && p.base.isVector():
		e.vex(vmovFromVector, true, p.base, noReg, direct(r))
	case r.isVector():
		e.vex(vmovsdLoad, false, r, noReg, p)
	default:
		e.op(movLoad, true, r, p)
	}
}

func (e *encoder) store(p place, r reg) {
	if r.isVector() {
		e.vex(vmovsdStore, false, r, noReg, p)
	} else {
		e.op(movStore, true, r, p)
	}
}

// always stands where a condition could.
const always condition = 0xff

// skip begins a short jump forward, which reach ends.
func (e *encoder) skip(cc condition) int {
	if cc == always {
		e.emit(0xeb, 0)
	} else {
		e.emit(0x70|byte(cc), 0)
	}
	return len(e.code)
}

func (e *encoder) reach(from int) { e.code[from-1] = shortDistance(len(e.code) - from) }

func (e *encoder) repeat(cc condition, top int) {
	end := e.skip(cc)
	e.code[end-1] = shortDistance(top - end)
}

func shortDistance(n int) byte {
	if n != int(int8(n)) {
		panic("a short jump is too far")
	}
	return byte(n)
}
