package amd64

import "github.com/cordon/cordon/internal/wasm"

var aluOps = [...]reg{opAdd: aluAdd, opSub: aluSub, opAnd: aluAnd, opOr: aluOr, opXor: aluXor}

func (c *compiler) arithmetic(v *value) {
	if n, ok := c.immediate(v.in[1], v.wide); ok {
		c.arithmeticConst(v, n)
		return
	}
	if v.op == opSub && !v.memory && c.isZero(v.in[0], v.wide) {
		c.op(0xf7, v.wide, 3, direct(c.overwrite(c.use(v.in[1]), 0))) // neg
		return
	}
	x := c.use(v.in[0])
	y := c.second(v)
	c.release()
	avoid, natural := y.regs()&^only(x), x
	if commutes(v.op) && y.kind == inRegister {
		if avoid = 0; c.used.has(x) {
			natural = y.base
		}
	}
	to := c.define(avoid, natural)
	switch {
	case y.is(to) && to != x:
		y = direct(x)
	case v.op == opAdd && y.kind == inRegister && to != x:
		c.op(lea, v.wide, to, place{kind: asAddress, base: x, index: y.base})
		return
	default:
		c.load(to, direct(x))
	}
	if v.op == opMul {
		c.op(0x0faf, v.wide, to, y)
		return
	}
	c.alu(aluOps[v.op], v.wide, to, y)
	c.flags, c.flagsAt = c.now, len(c.code)
}

// overwrite returns the result's register, with a copy of x in it.
func (c *compiler) overwrite(x reg, avoid regSet) reg {
	to := c.define(avoid, x)
	c.load(to, direct(x))
	return to
}

func (c *compiler) arithmeticConst(v *value, n int32) {
	x := c.use(v.in[0])
	to := c.define(0, x)
	switch {
	case v.op == opMul && (n == 3 || n == 5 || n == 9):
		c.op(lea, v.wide, to, place{kind: asAddress, base: x, index: x, shift: uint8(n/4 + 1)})
	case v.op == opMul:
		c.op(0x69, v.wide, to, direct(x))
		c.emit32(n)
	case v.op == opAnd && n == 0xff:
		c.op(0x0fb6|byteRegister, false, to, direct(x))
	case v.op == opAdd && to != x:
		c.op(lea, v.wide, to, at(asAddress, x, n))
	case v.op == opSub && to != x && n != -n:
		c.op(lea, v.wide, to, at(asAddress, x, -n))
	default:
		c.load(to, direct(x))
		c.aluConst(aluOps[v.op], v.wide, direct(to), n)
		c.flags, c.flagsAt = c.now, len(c.code)
	}
}

// compare sets the flags, and returns the condition to test.
func (c *compiler) compare(v *value) condition {
	x, y := v.in[0], v.in[1]
	n, isConst := c.immediate(y, v.wide)
	switch first, firstIsConst := c.immediate(x, v.wide); {
	case v.how == asFloats:
		ucomis := vex0F | 0x2e
		if v.wide {
			ucomis |= vex66
		}
		r := c.use(x)
		c.vex(ucomis, false, r, noReg, c.second(v))
	case v.how == byAnd && isConst:
		c.op(0xf7, v.wide, 0, c.useAnywhere(x))
		c.emit32(n)
	case v.how == byAnd:
		r := c.use(x)
		c.op(0x85, v.wide, r, c.second(v))
	case v.memory && firstIsConst:
		c.aluConst(aluCmp, v.wide, c.second(v), first)
		return v.cc.swapped()
	case isConst && n == 0 && c.regOf(x) != noReg:
		return c.compareWithZero(v)
	case isConst:
		c.aluConst(aluCmp, v.wide, c.useAnywhere(x), n)
	default:
		r := c.use(x)
		c.alu(aluCmp, v.wide, r, c.second(v))
	}
	return v.cc
}

func (c *compiler) compareWithZero(v *value) condition {
	if c.flags == v.in[0] && c.flagsAt == len(c.code) && c.values[c.flags].wide == v.wide {
		switch v.cc {
		case equal, notEqual:
			return v.cc
		case less, greaterOrEqual:
			return negative + v.cc - less
		}
	}
	r := c.use(v.in[0])
	c.op(0x85, v.wide, r, direct(r))
	return v.cc
}

func (c *compiler) materialize(v *value) {
	cc := c.compare(v)
	to := c.define(0, noReg)
	c.op(0x0f90|instruction(cc)|byteRegister, false, 0, direct(to))
	c.op(0x0fb6|byteRegister, false, to, direct(to))
}

func (c *compiler) choose(v *value) {
	yes, no := c.use(v.in[2]), c.use(v.in[3])
	cc := c.compare(v)
	c.release()
	natural := no
	if c.used.has(no) {
		natural = yes
	}
	to := c.define(0, natural)
	if to == yes {
		yes, no, cc = no, yes, cc^1
	}
	c.load(to, direct(no))
	if !v.float {
		c.op(0x0f40|instruction(cc), true, to, direct(yes))
		return
	}
	past := c.skip(cc ^ 1)
	c.load(to, direct(yes))
	c.reach(past)
}

var (
	shiftOps = [...]reg{opShl: shiftShl, opShrS: shiftSar, opShrU: shiftShr, opRotl: shiftRol, opRotr: shiftRor}
	// shiftsByRegister need no particular one.
	shiftsByRegister = [...]vexInstruction{opShl: vex66 | vex0F38 | 0xf7, opShrS: vexF3 | vex0F38 | 0xf7, opShrU: vexF2 | vex0F38 | 0xf7}
)

func (c *compiler) shiftOrRotate(v *value) {
	switch {
	case v.in[1] == 0:
		c.shiftConst(shiftOps[v.op], v.wide, c.overwrite(c.use(v.in[0]), 0), v.shift)
	case v.op < opRotl:
		count, x := c.use(v.in[1]), c.useAnywhere(v.in[0])
		c.vex(shiftsByRegister[v.op], v.wide, c.define(0, x.base), count, x)
	default:
		c.plan(direct(rax), c.placeOf(v.in[0]))
		c.plan(direct(rcx), c.placeOf(v.in[1]))
		c.vacate(only(rax) | only(rcx))
		c.op(0xd3, v.wide, shiftOps[v.op], direct(rax))
		c.result(c.now, rax)
	}
}

type unaryForm struct {
	in   instruction
	wide bool
}

var unaryForms = map[wasm.Op]unaryForm{
	wasm.I32Clz: {in: 0xf30fbd}, wasm.I32Ctz: {in: 0xf30fbc}, wasm.I32Popcnt: {in: 0xf30fb8},
	wasm.I64ExtendI32S: {0x63, true}, wasm.I64ExtendI32U: {in: movLoad},
	wasm.I32Extend8S: {in: 0x0fbe | byteRegister}, wasm.I32Extend16S: {in: 0x0fbf},
}

func (c *compiler) unary(v *value) {
	form, x := unaryForms[v.code], c.useAnywhere(v.in[0])
	c.op(form.in, form.wide || v.wide, c.define(0, x.base), x)
}
