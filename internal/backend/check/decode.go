package check

const (
	rsp, r15 = 4, 15
	none     = -1
)

// prefixes is what comes before an opcode.
type prefixes struct {
	// segmented says that an address has 32 bits, and is in GS.
	segmented bool
	wide      bool
	// These are added to the fields reg, index and base.
	r, x, b int
	other   int // of a VEX instruction
}

// ordinary checks an instruction that neither transfers control nor is part of a sequence.
func (c *checker) ordinary() {
	p := prefixes{segmented: c.match("\x65\x67")}
	op := c.opcode(&p)
	if op&^7 == 0xb8 { // mov of an immediate
		c.register(general, int(op&7)+p.b)
		c.require(!p.segmented, "a segment has no address")
		if c.take(4); p.wide {
			c.take(4)
		}
		return
	}
	f := &forms[op]
	c.require(f.rm != 0, "an instruction is not among the forms")
	modRM := int(c.byte())
	mode, reg, rm := modRM>>6, modRM>>3&7, modRM&7
	if f.reg != 0 {
		c.register(f.reg, reg+p.r)
	} else {
		c.require(f.extensions>>reg&1 != 0, "an instruction is not among the forms")
	}
	if f.other != 0 {
		c.register(f.other, p.other)
	} else {
		c.require(p.other == 0, "an instruction has a third operand")
	}
	if mode == 3 {
		c.require(!p.segmented, "a segment has no address")
		c.register(f.rm, rm+p.b)
	} else {
		c.address(f.rm, &p, mode, rm)
	}
	if c.take(f.immediate); op == groupF7 && reg == 0 {
		c.take(4)
	}
}

// opcode reads one, with the rest of its prefixes, which may come in only one order.
func (c *checker) opcode(p *prefixes) (op opcode) {
	b := c.byte()
	if b == 0xc4 || b == 0xc5 {
		return c.vexOpcode(p, b == 0xc4)
	}
	switch b {
	case 0x66:
		op, b = with66, c.byte()
	case 0xf3:
		op, b = withF3, c.byte()
	}
	if b&0xf0 == 0x40 {
		p.wide, p.r, p.x, p.b = b&8 != 0, int(b&4)<<1, int(b&2)<<2, int(b&1)<<3
		c.require(op != with66 || !p.wide, "an instruction has two widths")
		b = c.byte()
	}
	if b == 0x0f {
		op, b = op|map0F, c.byte()
	}
	return op | opcode(b)
}

func (c *checker) vexOpcode(p *prefixes, long bool) opcode {
	b, opcodes := c.byte(), map0F
	p.r = int(^b >> 7 << 3)
	if long {
		c.require(b&31 >= 1 && b&31 <= 3, "an instruction is not among the forms")
		p.x, p.b, opcodes = int(^b>>6&1<<3), int(^b>>5&1<<3), opcode(b&3)<<8
		b = c.byte()
	}
	c.require(b&4 == 0, "an instruction has 256 bits")
	p.other = int(^b >> 3 & 15)
	return withVEX | opcode(b&3)<<10 | opcodes | opcode(c.byte())
}

func (c *checker) register(kind operand, n int) {
	c.require(kind&(general|vector) != 0, "an operand must be in memory")
	c.require(kind&vector != 0 || n != rsp && n != r15, "an operand is RSP or R15")
}

// address checks an operand that is not a register.
func (c *checker) address(kind operand, p *prefixes, mode, rm int) {
	const hasSIB, hasNoBase = 4, 5
	if mode == 0 && rm == hasNoBase {
		// No form that takes a constant has an immediate, so this ends the instruction.
		at := c.relative()
		c.require(kind&constant != 0 && !p.segmented && at >= int64(len(c.code)) && at+word <= int64(c.end), "an operand is relative to the code")
		return
	}
	base, index := rm+p.b, none
	if rm == hasSIB {
		sib := int(c.byte())
		if base, index = sib&7+p.b, sib>>3&7+p.x; index == rsp {
			index = none
		}
		if mode == 0 && sib&7 == hasNoBase {
			base = none
		}
	}
	var disp int64
	if mode == 1 {
		disp = c.int8()
	} else if mode == 2 || base == none {
		disp = c.int32()
	}
	c.require(index != r15, "an index is R15")
	isWord := kind&memory != 0 && !p.segmented && index == none && disp%word == 0
	switch base {
	case rsp:
		c.require(isWord && disp >= 0 && disp < c.frame && disp%line != line-word, "an operand is not a word of the frame")
	case r15:
		c.require(isWord && disp >= int64(c.Shared) && disp < int64(c.SharedEnd), "an operand is not a shared word of the control block")
	default:
		c.require(p.segmented && kind&(memory|linear) != 0 || !p.segmented && kind == address, "an operand is outside linear memory")
	}
}
