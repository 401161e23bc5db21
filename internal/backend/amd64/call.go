package amd64

// The registers in which integers pass. The fuel comes first in both, and the stack word second in parameters.
var (
	IntParams  = [...]reg{r14, r13, rbx, rsi, rdi, r8, r9, r10, r12, rbp, rdx, rcx}
	IntResults = [...]reg{r14, rbx, rsi, rdi, r8, r9, r10, r12, rbp, rdx, rcx, r13}
)

// FloatParams counts the vector registers in which floats pass.
const FloatParams = 8

// A convention hands out the places of a call's values, in order.
type convention struct {
	ints             []reg
	floats, overflow int
}

func (p *convention) next(float bool) (r reg, ok bool) {
	switch {
	case float && p.floats < FloatParams:
		p.floats++
		return xmm0 + reg(p.floats-1), true
	case !float && len(p.ints) > 0:
		r, p.ints = p.ints[0], p.ints[1:]
		return r, true
	}
	p.overflow++
	return noReg, false
}

func (c *compiler) nextPlace(p *convention, float bool) place {
	if r, ok := p.next(float); ok {
		return direct(r)
	}
	return c.shared(c.Globals + p.overflow - 1)
}

// shared returns a word of the control block.
func (c *compiler) shared(i int) place { return at(inControl, r15, c.target.Shared+8*int32(i)) }

// receive takes some inputs from where they have been passed.
func (c *compiler) receive(first ref, n int, passing convention) {
	for r := first; r < first+ref(n); r++ {
		switch from := c.nextPlace(&passing, c.values[r].float); {
		case c.values[r].uses == 0:
		case from.kind == inRegister:
			c.result(r, from.base)
		default:
			c.copyTo(c.slotOf(r), from)
		}
	}
}

// send puts the present instruction's values where they are to pass, and keeps nothing in a register.
func (c *compiler) send(v *value, passing convention) {
	for _, r := range c.argsOf(v) {
		c.plan(c.nextPlace(&passing, c.values[r].float), c.placeOf(r))
	}
	if v.op == opCallIndirect {
		c.plan(direct(rax), c.placeOf(v.in[0]))
	}
	c.vacate(generalRegs | vectorRegs)
}

func (c *compiler) transfer(v *value) {
	piece := &c.pieces[c.block]
	switch v.op {
	case opCall, opCallIndirect:
		c.send(v, convention{ints: IntParams[:]})
		if c.hasCalls = true; v.op == opCall {
			c.invoke(uint32(v.imm), false)
		} else {
			c.invokeElement()
		}
		results := 0
		for c.values[c.now+1+ref(results)].op == opInput {
			results++
		}
		c.receive(c.now+1, results, convention{ints: IntResults[:]})
	case opTailCall:
		c.send(v, convention{ints: IntParams[:]})
	case opReturn:
		c.send(v, convention{ints: IntResults[:]})
	case opBranch:
		piece.cc = c.compare(v)
	case opSwitch:
		c.plan(direct(rax), c.placeOf(v.in[0]))
		c.vacate(only(rax) | only(r11))
	}
}

// invoke calls a function, or jumps to it.
func (c *compiler) invoke(f uint32, jumps bool) {
	near, entry := byte(0xe8), c.target.Entry(f)
	if jumps {
		near = 0xe9
	}
	switch {
	case f == c.index:
		c.emit(near)
		c.refer(toSelf, 0)
	case entry != 0:
		c.emit(near)
		c.refer(toPlace, entry)
	default:
		slot := int32(c.target.Elements) + int32(f)
		c.throughSlot(slot, uint32(slot), jumps)
	}
}

func (c *compiler) throughSlot(slot int32, request uint32, jumps bool) {
	c.emit(0xb8)
	c.emit32(int32(request))
	if jumps {
		c.emit(0xff, 0x25)
	} else {
		c.emit(0xff, 0x15)
	}
	c.refer(toPlace, 8*slot)
}

// askHost jumps through the slot of the first import, which always leads to the host.
func (c *compiler) askHost(request uint32) { c.throughSlot(int32(c.target.Elements), request, true) }

// invokeElement calls the element in EAX.
func (c *compiler) invokeElement() {
	c.emit(0x25) // and eax
	c.emit32(int32(c.target.Elements - 1))
	c.emit(0x4c, 0x8d, 0x1d) // lea r11
	c.refer(toPlace, 0)
	c.op(0xff, false, 2, place{kind: asAddress, base: r11, index: rax, shift: 3})
}
