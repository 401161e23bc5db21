package lower

import (
	"math"
	"math/bits"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

var arithmeticOps = map[ir.Op]func(*function){
	ir.OpAdd: simple(wasm.I32Add, wasm.F32Add),
	ir.OpSub: simple(wasm.I32Sub, wasm.F32Sub),
	ir.OpMul: simple(wasm.I32Mul, wasm.F32Mul),
	ir.OpDiv: (*function).divide,
	ir.OpRem: (*function).divide,
	ir.OpAnd: func(f *function) {
		x, y := f.arg(0)[0], f.arg(1)[0]
		result := operand{typ: x.typ, local: f.c.Local(x.typ)}
		f.push(x, y).Op(wasm.I32And.For(x.typ)).Set(result.local)
		f.def(result.atMost(min(x.greatest(), y.greatest())))
	},
	ir.OpOr:  simple(wasm.I32Or, 0),
	ir.OpXor: simple(wasm.I32Xor, 0),
	ir.OpShl: (*function).shift,
	ir.OpShr: (*function).shift,
	ir.OpNeg: (*function).negate,
	ir.OpNot: (*function).not,
	ir.OpMin: extreme(wasm.F32Min, wasm.I32LtS, wasm.I32LtU),
	ir.OpMax: extreme(wasm.F32Max, wasm.I32GtS, wasm.I32GtU),
	ir.OpEq:  comparison(wasm.F32Eq, wasm.I32Eq, wasm.I32Eq),
	ir.OpNe:  comparison(wasm.F32Ne, wasm.I32Ne, wasm.I32Ne),
	ir.OpLt:  comparison(wasm.F32Lt, wasm.I32LtS, wasm.I32LtU),
	ir.OpLe:  comparison(wasm.F32Le, wasm.I32LeS, wasm.I32LeU),

	ir.OpConvert:  (*function).convert,
	ir.OpSqrt:     simple(0, wasm.F32Sqrt),
	ir.OpFloor:    simple(0, wasm.F32Floor),
	ir.OpCeil:     simple(0, wasm.F32Ceil),
	ir.OpTrunc:    simple(0, wasm.F32Trunc),
	ir.OpAbs:      simple(0, wasm.F32Abs),
	ir.OpBits:     (*function).floatBits,
	ir.OpFromBits: (*function).floatFromBits,
	ir.OpClz:      simple(wasm.I32Clz, 0),
	ir.OpCtz:      simple(wasm.I32Ctz, 0),
	ir.OpPopcnt:   simple(wasm.I32Popcnt, 0),
	ir.OpRotl: func(f *function) {
		x := f.arg(0)[0]
		f.push(x)
		f.pushAs(x.typ, f.arg(1)[0]).Op(wasm.I32Rotl.For(x.typ))
		f.defTop()
	},
}

// simple emits an operation that WebAssembly has, given its 32-bit forms.
func simple(integer, float wasm.Op) func(*function) {
	return func(f *function) {
		for n := range f.in.Args {
			f.push(f.arg(n)[0])
		}
		f.c.Op(f.pick(float, integer, integer))
		f.defNumber()
	}
}

// pick chooses an instruction for the type of the first operand.
func (f *function) pick(float, signed, unsigned wasm.Op) wasm.Op {
	op := unsigned
	if k := f.argKind(0); k.IsFloat() {
		op = float
	} else if k.IsSigned() {
		op = signed
	}
	return op.For(f.arg(0)[0].typ)
}

// defNumber is defTop for a result that may have overflowed a narrow type.
func (f *function) defNumber() {
	switch f.k.Kind(f.defType()) {
	case ir.Int8:
		f.c.Op(wasm.I32Extend8S)
	case ir.Int16:
		f.c.Op(wasm.I32Extend16S)
	case ir.Uint8:
		f.c.I32(math.MaxUint8).Op(wasm.I32And)
	case ir.Uint16:
		f.c.I32(math.MaxUint16).Op(wasm.I32And)
	}
	f.defTop()
}

// pushAs pushes the low bits of an i64 as type t.
func (f *function) pushAs(t wasm.Type, x operand) *wasm.Code {
	switch {
	case x.isConst:
		return f.c.Const(t, x.bits)
	case t == i32:
		return f.push(x).Op(wasm.I32WrapI64)
	}
	return f.push(x)
}

func extreme(float, signed, unsigned wasm.Op) func(*function) {
	return func(f *function) {
		x, y, op := f.arg(0)[0], f.arg(1)[0], f.pick(float, signed, unsigned)
		if f.argKind(0).IsFloat() {
			f.push(x, y).Op(op)
		} else {
			f.push(x, y, x, y).Op(op, wasm.Select)
		}
		f.defTop()
	}
}

func comparison(float, signed, unsigned wasm.Op) func(*function) {
	return func(f *function) {
		x, y := f.arg(0), f.arg(1)
		switch {
		case f.argKind(0) != ir.String:
			f.push(x[0], y[0]).Op(f.pick(float, signed, unsigned))
		case f.in.Op == ir.OpEq:
			f.pushStringsEqual(x, y)
		case f.in.Op == ir.OpNe:
			f.pushStringsEqual(x, y)
			f.c.Op(wasm.I32Eqz)
		default:
			f.pushStringsOrder(x, y)
			f.c.I32(0).Op(signed)
		}
		f.defTop()
	}
}

func (f *function) negate() {
	if x := f.arg(0)[0]; f.argKind(0).IsFloat() {
		f.push(x).Op(wasm.F32Neg.For(x.typ))
	} else {
		f.push(constant(x.typ, 0), x).Op(wasm.I32Sub.For(x.typ))
	}
	f.defNumber()
}

func (f *function) not() {
	if x := f.arg(0)[0]; f.argKind(0) == ir.Bool {
		f.push(x).Op(wasm.I32Eqz)
	} else {
		f.push(x, constant(x.typ, math.MaxUint64)).Op(wasm.I32Xor.For(x.typ))
	}
	f.defNumber()
}

func (f *function) divide() {
	c, x, y, kind := f.c, f.arg(0)[0], f.arg(1)[0], f.argKind(0)
	t, isRem := x.typ, f.in.Op == ir.OpRem
	op := f.pick(wasm.F32Div, wasm.I32DivS, wasm.I32DivU)
	if kind.IsInteger() && (!y.isConst || y.bits == 0) {
		f.push(y).Op(wasm.I32Eqz.For(t))
		f.faultIf(abi.FaultDivide)
	}
	minusOne := constant(t, math.MaxUint64)
	switch {
	case kind.IsInteger() && y.isConst && bits.OnesCount64(y.bits) == 1 && y.bits < 1<<(width(t)-1):
		f.divideByPowerOfTwo(x, y.bits, isRem)
	case isRem:
		f.remainder(x, y, op)
		f.pending += 2
	case kind.IsSigned() && (!y.isConst || y.bits == minusOne.bits):
		// WebAssembly traps where Go wraps: on the least integer over -1.
		q := c.Local(t)
		f.push(y, minusOne).Op(wasm.I32Ne.For(t)).If()
		f.push(x, y).Op(op).Set(q).Op(wasm.Else)
		f.push(constant(t, 0), x).Op(wasm.I32Sub.For(t)).Set(q).End().Get(q)
		f.pending += 2
	default:
		f.push(x, y).Op(op)
		f.pending += 2
	}
	f.defNumber()
}

// remainder pushes x - x/y*y, because package wasm has no instruction for it.
// It does so on every machine, so that the code and its fuel are the same on all.
func (f *function) remainder(x, y operand, div wasm.Op) {
	t := x.typ
	// The least integer over -1 would trap. 1 leaves the same remainder.
	one, minusOne := constant(t, 1), constant(t, math.MaxUint64)
	switch {
	case !f.argKind(0).IsSigned():
	case !y.isConst:
		f.push(y, one, y, minusOne).Op(wasm.I32Ne.For(t), wasm.Select)
		y = f.pop(t)
	case y.bits == minusOne.bits:
		y = one
	}
	f.push(x, x, y).Op(div)
	f.push(y).Op(wasm.I32Mul.For(t), wasm.I32Sub.For(t))
}

func width(t wasm.Type) uint64 {
	if t == i32 {
		return 32
	}
	return 64
}

func (f *function) divideByPowerOfTwo(x operand, d uint64, isRem bool) {
	t := x.typ
	if isRem {
		f.push(x)
	}
	f.push(x)
	if f.argKind(0).IsSigned() { // round toward zero
		f.push(x).Const(t, width(t)-1).Op(wasm.I32ShrS.For(t)).Const(t, d-1).Op(wasm.I32And.For(t), wasm.I32Add.For(t))
	}
	if isRem {
		f.c.Const(t, -d).Op(wasm.I32And.For(t), wasm.I32Sub.For(t))
	} else {
		f.c.Const(t, uint64(bits.TrailingZeros64(d))).Op(f.pick(0, wasm.I32ShrS, wasm.I32ShrU))
	}
}

// shift differs from WebAssembly's, which takes the count modulo the width.
func (f *function) shift() {
	x, n := f.arg(0)[0], f.wide(1)
	t, op := x.typ, f.pick(0, wasm.I32ShrS, wasm.I32ShrU)
	if f.in.Op == ir.OpShl {
		op = wasm.I32Shl.For(t)
	}
	if !n.unsigned && n.greatest() > math.MaxInt64 {
		f.push(n).I64(0).Op(wasm.I64LtS)
		f.faultIf(abi.FaultShift)
	}
	f.push(x)
	f.pushAs(t, n)
	switch {
	case n.greatest() < width(t):
		f.c.Op(op)
	case f.in.Op == ir.OpShr && f.argKind(0).IsSigned():
		f.c.Const(t, width(t)-1)
		f.push(n).I64(width(t)).Op(wasm.I64LtU, wasm.Select, op)
	default:
		f.c.Op(op).Const(t, 0)
		f.push(n).I64(width(t)).Op(wasm.I64LtU, wasm.Select)
	}
	f.defNumber()
}

func (f *function) convert() {
	x, from, to := f.arg(0)[0], f.argKind(0), f.k.Kind(f.defType())
	t := f.defForm().leaves[0].typ
	switch {
	case from.IsInteger() && to.IsInteger() && t == i64:
		x = f.wide(0)
		x.unsigned = false
		f.def(x)
		return
	case from.IsInteger() && to.IsInteger() && x.typ == i64:
		f.pushAs(i32, x)
	case x.typ == t:
		f.push(x)
	case from.IsInteger():
		op := wasm.F32ConvertI64S
		if !from.IsSigned() && x.typ == i64 {
			op = wasm.F32ConvertI64U
		}
		if t == f64 {
			op += wasm.F64ConvertI64S - wasm.F32ConvertI64S
		}
		f.push(f.wide(0)).Op(op)
	case to == ir.Float32:
		f.push(x).Op(wasm.F32DemoteF64)
	default:
		f.push(x)
		if from == ir.Float32 {
			f.c.Op(wasm.F64PromoteF32)
		}
		if to.IsInteger() {
			f.pushFloatToInt(f.pop(f64), to)
		}
	}
	f.defNumber()
}

func (f *function) pushFloatToInt(x operand, to ir.Kind) {
	two63 := constant(f64, math.Float64bits(1<<63))
	switch {
	case to == ir.Uint32:
		f.pushTruncated(x, i64).Op(wasm.I32WrapI64)
	case to.Bits() < 64:
		f.pushTruncated(x, i32)
	case to.IsSigned():
		f.pushTruncated(x, i64)
	default:
		f.push(x, two63).Op(wasm.F64Sub)
		upper := f.pop(f64)
		f.pushTruncated(x, i64)
		f.pushTruncated(upper, i64).I64(1 << 63).Op(wasm.I64Or)
		f.push(x, two63).Op(wasm.F64Lt, wasm.Select)
	}
}

// pushTruncated converts an f64 to a signed t. What is too large, or NaN, gives the least t.
func (f *function) pushTruncated(x operand, t wasm.Type) *wasm.Code {
	op, least := wasm.I64TruncSatF64S, uint64(1)<<(width(t)-1)
	if t == i32 {
		op = wasm.I32TruncSatF64S
	}
	f.push(x).Op(op).Const(t, least)
	return f.push(x, constant(f64, math.Float64bits(float64(least)))).Op(wasm.F64Lt, wasm.Select)
}

// floatBits hides the payload of a NaN, which depends on the processor.
func (f *function) floatBits() {
	x := f.arg(0)[0]
	f.push(x)
	if x.typ == f32 {
		f.c.Op(wasm.I32ReinterpretF32).I32(nan32)
	} else {
		f.c.Op(wasm.I64ReinterpretF64).I64(math.Float64bits(math.NaN()))
	}
	f.push(x, x).Op(wasm.F32Eq.For(x.typ), wasm.Select)
	f.defTop()
}

func (f *function) floatFromBits() {
	if x := f.arg(0)[0]; x.typ == i32 {
		f.push(x).Op(wasm.F32ReinterpretI32)
	} else {
		f.push(x).Op(wasm.F64ReinterpretI64)
	}
	f.defTop()
}
