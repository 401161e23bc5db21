package check

// The fixed sequences, and their parts.
const (
	clearR11     = "\x45\x33\xdb" // xor r11d, r11d
	compareLimit = "\x49\x3b\x27" // cmp rsp, [r15]
	leaR11       = "\x4c\x8d\x1d" // lea r11, [rip+disp32]

	// This follows and eax, imm32, and leaR11.
	callElement = "\x41\xff\x14\xc3" // call [r11+rax*8]

	// This follows mov r11d, imm32, and comes before one more entry than that.
	jumpByTable = "\x41\x3b\xc3" + // cmp eax, r11d
		"\x41\x0f\x43\xc3" + // cmovae eax, r11d
		leaR11 + "\x07\x00\x00\x00" + // the first entry
		"\x4d\x8d\x1c\xc3" + // lea r11, [r11+rax*8]
		"\x41\xff\xe3" // jmp r11

	oneInEDX = "\xba\x01\x00\x00\x00" // mov edx, 1
)

var divisions = [...]string{
	// cmp ecx, 1; oneInEDX; cmovb ecx, edx; xor edx, edx; div ecx
	"\x83\xf9\x01" + oneInEDX + "\x0f\x42\xca\x33\xd2\xf7\xf1",
	"\x48\x83\xf9\x01" + oneInEDX + "\x48\x0f\x42\xca\x33\xd2\x48\xf7\xf1",
	// lea edx, [rcx+1]; cmp edx, 2; oneInEDX; cmovb ecx, edx; cdq; idiv ecx
	"\x8d\x51\x01\x83\xfa\x02" + oneInEDX + "\x0f\x42\xca\x99\xf7\xf9",
	"\x48\x8d\x51\x01\x48\x83\xfa\x02" + oneInEDX + "\x48\x0f\x42\xca\x48\x99\x48\xf7\xf9",
}

var nops = [...]string{
	"\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

// fixed lists those two kinds by their first byte.
var fixed = func() (by [256][]string) {
	for _, s := range append(divisions[:], nops[:]...) {
		by[s[0]] = append(by[s[0]], s)
	}
	return by
}()

// prologue is not a place for any jump to land, since the frame is not yet made.
func (c *checker) prologue() {
	const below = 2
	c.require(c.match(clearR11), "it does not begin by clearing R11")
	by, moves := c.moveStack()
	if !moves {
		return
	}
	c.frame = -by
	c.require(c.frame > 0 && c.frame <= MaxFrame && c.frame%line == line-word, "the frame does not fill whole lines")
	c.require(c.match(compareLimit), "the stack is not compared with its limit")
	condition, to, ok := c.conditionalJump()
	c.require(ok && condition == below, "a stack that is too short is not left")
	c.jumps = append(c.jumps, jump{c.start, int(to), landsShortStack})
}

// moveStack reads lea rsp, [rsp+disp], if that is next.
func (c *checker) moveStack() (by int64, ok bool) {
	switch {
	case c.match("\x48\x8d\x64\x24"):
		return c.int8(), true
	case c.match("\x48\x8d\xa4\x24"):
		return c.int32(), true
	}
	return 0, false
}

func (c *checker) conditionalJump() (condition byte, to int64, ok bool) {
	switch rest := c.code[c.at:]; {
	case len(rest) > 0 && rest[0]&0xf0 == 0x70:
		condition = c.byte() & 15
		d := c.int8()
		return condition, int64(c.at) + d, true
	case len(rest) > 1 && rest[0] == 0x0f && rest[1]&0xf0 == 0x80:
		return c.take(2)[1] & 15, c.relative(), true
	}
	return 0, 0, false
}

func (c *checker) jumpTo(to int64) { c.jumps = append(c.jumps, jump{c.start, int(to), landsJump}) }

// step checks an instruction or a sequence, and reports whether control can go on to the next.
func (c *checker) step() (goesOn bool) {
	for _, s := range fixed[c.code[c.at]] {
		if c.match(s) {
			return true
		}
	}
	if by, moves := c.moveStack(); moves {
		c.require(c.frame != 0 && by == c.frame, "the stack pointer moves by other than the frame")
		c.lands[c.start] = landsShortStack
		if c.match("\xb8") { // mov eax, imm32
			c.int32()
		}
		c.require(c.leaves(), "the frame is given back, and the function goes on")
		return false
	}
	if _, to, ok := c.conditionalJump(); ok {
		c.jumpTo(to)
		return true
	}
	switch {
	case c.frame == 0 && c.leaves():
		return false
	case c.match("\xeb"):
		d := c.int8()
		c.jumpTo(int64(c.at) + d)
		return false
	case c.match("\xe9"):
		c.jumpTo(c.relative())
		return false
	case c.has(0, "\x41\xbb") && c.has(6, jumpByTable):
		c.jumpTable()
		return false
	case c.calls():
		c.require(c.frame != 0, "it calls without a frame")
	default:
		c.ordinary()
	}
	return true
}

// leaves reads a return, or a jump to a function, if that is next.
func (c *checker) leaves() bool {
	switch from := c.at; {
	case c.match("\xc3"):
	case c.match("\xff\x25"):
		c.slot()
	case c.match("\xe9") && c.isEntry(c.relative()):
	default:
		c.at = from
		return false
	}
	return true
}

// calls reads a call, if that is next.
func (c *checker) calls() bool {
	switch {
	case c.match("\xe8"):
		c.require(c.isEntry(c.relative()), "a call lands on no function")
	case c.match("\xff\x15"):
		c.slot()
	case c.match("\x25"): // and eax, imm32
		mask := c.int32()
		c.require(mask >= 0 && mask < int64(c.Elements), "the index of an element is not bounded")
		c.require(c.match(leaR11) && c.place+c.relative() == 0 && c.match(callElement), "a call of an element is not through the table")
	default:
		return false
	}
	return true
}

func (c *checker) isEntry(offset int64) bool { return offset == 0 || c.IsEntry(c.place+offset) }

func (c *checker) slot() {
	place := c.place + c.relative()
	c.require(place >= 0 && place%word == 0 && place/word < int64(c.Slots), "a call is not through a slot")
}

// jumpTable checks a computed jump, and its entries of eight bytes.
func (c *checker) jumpTable() {
	c.take(2)
	last := c.int32()
	c.take(len(jumpByTable))
	c.require(last >= 0, "a table of jumps is too long")
	for range last + 1 {
		c.require(c.match(clearR11+"\xe9"), "an entry of a table is not a jump")
		c.jumpTo(c.relative())
	}
}
