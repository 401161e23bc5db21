package amd64

import "math/bits"

// divide leaves the quotient of RAX by RCX. Lowering has seen to a divisor of 0 or -1,
// but the checker wants to see that it cannot fault, so either is replaced by 1.
func (c *compiler) divide(v *value) {
	signed, d := v.op == opDivS, c.values[v.in[1]].imm
	if !v.wide && signed {
		d = int64(int32(d))
	} else if !v.wide {
		d = int64(uint32(d))
	}
	changed := only(rax) | only(rcx) | only(rdx)
	if c.isConst(v.in[1]) && (d > 1 || signed && d < -1 && d != -d) {
		c.plan(direct(rcx), c.placeOf(v.in[0]))
		c.vacate(changed)
		c.result(c.now, c.divideByConst(d, signed, v.wide))
		return
	}
	c.plan(direct(rax), c.placeOf(v.in[0]))
	c.plan(direct(rcx), c.placeOf(v.in[1]))
	c.vacate(changed)
	if signed {
		c.op(lea, v.wide, rdx, at(asAddress, rcx, 1))
		c.aluConst(aluCmp, v.wide, direct(rdx), 2)
	} else {
		c.aluConst(aluCmp, v.wide, direct(rcx), 1)
	}
	c.loadConst(rdx, 1)
	c.op(0x0f40|instruction(below), v.wide, rcx, direct(rdx))
	if signed {
		if v.wide {
			c.emit(0x48)
		}
		c.emit(0x99) // cdq
		c.op(0xf7, v.wide, 7, direct(rcx))
	} else {
		c.loadConst(rdx, 0)
		c.op(0xf7, v.wide, 6, direct(rcx))
	}
	c.result(c.now, rax)
}

// divideByConst multiplies RCX by a reciprocal (Granlund and Montgomery, 1994), and returns the quotient's register.
func (c *compiler) divideByConst(d int64, signed, wide bool) reg {
	const mul, imul, neg = 4, 5, 3
	size := uint64(max(d, -d))
	log := uint8(bits.Len64(size - 1))
	reciprocal := func(high uint64, how reg) {
		m, _ := bits.Div64(high, 0, size)
		c.loadConst(rax, int64(m+1))
		c.op(0xf7, true, how, direct(rcx))
	}
	switch {
	case signed:
		if !wide {
			c.op(0x63, true, rcx, direct(rcx))
		}
		reciprocal(1<<(log-1), imul)
		c.alu(aluAdd, true, rdx, direct(rcx))
		c.shiftConst(shiftSar, true, rdx, log-1)
		c.shiftConst(shiftSar, true, rcx, 63)
		c.alu(aluSub, true, rdx, direct(rcx))
		if d < 0 {
			c.op(0xf7, true, neg, direct(rdx))
		}
	case wide:
		reciprocal(1<<log-size, mul)
		c.alu(aluSub, true, rcx, direct(rdx))
		c.shiftConst(shiftShr, true, rcx, 1)
		c.alu(aluAdd, true, rdx, direct(rcx))
		c.shiftConst(shiftShr, true, rdx, log-1)
	default:
		c.op(movLoad, false, rcx, direct(rcx))
		reciprocal(1, mul)
	}
	return rdx
}
