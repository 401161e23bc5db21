package amd64

import (
	"math"

	"github.com/cordon/cordon/internal/wasm"
)

// scalar returns an instruction for one f32, or one f64.
func scalar(opcode vexInstruction, wide bool) vexInstruction {
	if wide {
		return vexF2 | vex0F | opcode
	}
	return vexF3 | vex0F | opcode
}

func signBit(wide bool) int64 {
	if wide {
		return math.MinInt64
	}
	return 1 << 31
}

func (c *compiler) emitFloat(v *value) {
	x := c.use(v.in[0])
	switch v.op {
	case opFloat:
		y := c.second(v)
		c.vex(scalar([...]vexInstruction{0x58, 0x5c, 0x59, 0x5e}[v.code-wasm.F32Add], v.wide), false, c.define(0, x), x, y)
	case opFloatEqual:
		const isEqual, isNotEqual = 0, 4
		c.vex(scalar(0xc2, v.wide), false, xmm15, x, direct(c.use(v.in[1])))
		c.emit([...]byte{isEqual, isNotEqual}[v.code-wasm.F32Eq])
		to := c.define(0, noReg)
		c.vex(vmovFromVector, false, xmm15, noReg, direct(to))
		c.aluConst(aluAnd, false, direct(to), 1)
	case opFloatExtreme:
		c.extreme(v, x, c.use(v.in[1]))
	case opFloatUnary:
		c.floatUnary(v, x, c.define(0, x))
	default:
		c.convert(conversions[v.code], x)
	}
}

// extreme takes the least both ways round, since the instruction gives its second operand for a NaN
// or two zeroes, and joins the bits. The greatest is the same of the negations.
func (c *compiler) extreme(v *value, x, y reg) {
	to, least := c.define(only(x)|only(y), noReg), scalar(0x5d, v.wide)
	if v.code == wasm.F32Max {
		c.loadConst(to, signBit(v.wide))
		c.vex(vxorps, false, xmm14, to, direct(x))
		c.vex(vxorps, false, xmm15, to, direct(y))
		x, y = xmm14, xmm15
	}
	c.vex(least, false, to, x, direct(y))
	c.vex(least, false, xmm15, y, direct(x))
	c.vex(vorps, false, to, to, direct(xmm15))
	if v.code == wasm.F32Max {
		c.loadConst(xmm15, signBit(v.wide))
		c.vex(vxorps, false, to, to, direct(xmm15))
	}
}

func (c *compiler) floatUnary(v *value, x, to reg) {
	switch v.code {
	case wasm.F32Abs:
		c.loadConst(xmm15, ^signBit(v.wide))
		c.vex(vandps, false, to, x, direct(xmm15))
	case wasm.F32Neg:
		c.loadConst(xmm15, signBit(v.wide))
		c.vex(vxorps, false, to, x, direct(xmm15))
	case wasm.F32Sqrt:
		c.vex(scalar(0x51, v.wide), false, to, x, direct(x))
	default:
		const nearest, down, up, towardZero = 0, 1, 2, 3
		round := vex66 | vex0F3A | 0x0a
		if v.wide {
			round++
		}
		c.vex(round, false, to, x, direct(x))
		c.emit([...]byte{up, down, towardZero, nearest}[v.code-wasm.F32Ceil])
	}
}

type conversion struct {
	in vexInstruction
	// wide is the width of the integer, if there is one.
	toFloat, wide, unsigned bool
}

const intToF32, intToF64, f64ToInt = vexF3 | vex0F | 0x2a, vexF2 | vex0F | 0x2a, vexF2 | vex0F | 0x2c

var conversions = map[wasm.Op]conversion{
	wasm.I32TruncSatF64S: {in: f64ToInt}, wasm.I64TruncSatF64S: {in: f64ToInt, wide: true},
	wasm.F32ConvertI64S: {intToF32, true, true, false}, wasm.F32ConvertI64U: {intToF32, true, true, true},
	wasm.F64ConvertI64S: {intToF64, true, true, false}, wasm.F64ConvertI64U: {intToF64, true, true, true},
	wasm.F32DemoteF64: {in: vexF2 | vex0F | 0x5a, toFloat: true}, wasm.F64PromoteF32: {in: vexF3 | vex0F | 0x5a, toFloat: true},
	wasm.I32ReinterpretF32: {in: vmovFromVector}, wasm.I64ReinterpretF64: {in: vmovFromVector, wide: true},
	wasm.F32ReinterpretI32: {in: vmovToVector, toFloat: true}, wasm.F64ReinterpretI64: {vmovToVector, true, true, false},
}

func (c *compiler) convert(how conversion, x reg) {
	half := noReg
	if how.unsigned {
		half = c.take(false, c.locked)
	}
	switch to := c.define(0, x); how.in {
	case vmovFromVector:
		c.vex(how.in, how.wide, x, noReg, direct(to))
	case vmovToVector, f64ToInt:
		c.vex(how.in, how.wide, to, noReg, direct(x))
	case intToF32, intToF64:
		c.loadConst(to, 0) // or it would wait for what was there
		c.vex(how.in, true, to, to, direct(x))
		if how.unsigned {
			c.convertLarge(how, to, x, half)
		}
	default:
		c.vex(how.in, false, to, x, direct(x))
	}
}

// convertLarge corrects a conversion that took x for negative. It converts half of it, with a sticky bit, and doubles that.
func (c *compiler) convertLarge(how conversion, to, x, half reg) {
	c.op(0x85, true, x, direct(x))
	done := c.skip(notNegative)
	c.load(half, direct(x))
	c.shiftConst(shiftShr, true, half, 1)
	even := c.skip(aboveOrEqual)
	c.aluConst(aluOr, true, direct(half), 1)
	c.reach(even)
	c.vex(how.in, true, to, to, direct(half))
	c.vex(scalar(0x58, how.in == intToF64), false, to, to, direct(to))
	c.reach(done)
}
