package amd64_test

import (
	"math"

	"github.com/cordon/cordon/internal/wasm"
)

const i32, i64, f32, f64 = wasm.I32, wasm.I64, wasm.F32, wasm.F64

var (
	types = []wasm.Type{i32, i64, f32, f64}
	loads = map[wasm.Type][]wasm.Op{
		i32: {wasm.I32Load, wasm.I32Load, wasm.I32Load8S, wasm.I32Load8U, wasm.I32Load16S, wasm.I32Load16U},
		i64: {wasm.I64Load, wasm.I64Load, wasm.I64Load8S, wasm.I64Load8U, wasm.I64Load16S, wasm.I64Load16U, wasm.I64Load32S, wasm.I64Load32U},
		f32: {wasm.F32Load}, f64: {wasm.F64Load},
	}
	stores = map[wasm.Type][]wasm.Op{
		i32: {wasm.I32Store, wasm.I32Store8, wasm.I32Store16}, i64: {wasm.I64Store, wasm.I64Store8, wasm.I64Store16, wasm.I64Store32},
		f32: {wasm.F32Store}, f64: {wasm.F64Store},
	}
	conversions = map[wasm.Type][]struct {
		op   wasm.Op
		from wasm.Type
	}{
		i32: {{wasm.I32WrapI64, i64}, {wasm.I32WrapI64, i64}, {wasm.I32ReinterpretF32, f32}, {wasm.I32Extend8S, i32}, {wasm.I32Extend16S, i32}},
		i64: {{wasm.I64ExtendI32S, i32}, {wasm.I64ExtendI32U, i32}, {wasm.I64ReinterpretF64, f64}},
		f32: {{wasm.F32ConvertI64S, i64}, {wasm.F32ConvertI64U, i64}, {wasm.F32DemoteF64, f64}, {wasm.F32ReinterpretI32, i32}},
		f64: {{wasm.F64ConvertI64S, i64}, {wasm.F64ConvertI64U, i64}, {wasm.F64PromoteF32, f32}, {wasm.F64ReinterpretI64, i64}},
	}
)

func isFloat(t wasm.Type) bool { return t == f32 || t == f64 }

// edge returns the bits of a number, most often of one at which something changes.
func (w *writer) edge(t wasm.Type) uint64 {
	if isFloat(t) {
		x := pick(w.Rand, 0, 1, 0.5, 2.5, math.Inf(1), math.NaN(), 1<<31, 1<<63, 5e-324, w.NormFloat64()*100) * pick(w.Rand, 1.0, -1)
		if t == f32 {
			return uint64(math.Float32bits(float32(x)))
		}
		return math.Float64bits(x)
	}
	near := w.Uint64N(3) - 1
	n := pick(w.Rand, w.Uint64N(4), w.Uint64N(70), 1<<w.IntN(64)+near, 1<<pick(w.Rand, 7, 8, 31, 32, 63)+near, w.Uint64()>>w.IntN(64))
	return pick(w.Rand, n, n, -n)
}

// value pushes an expression.
func (w *writer) value(t wasm.Type, depth int) {
	c, depth := w.c, depth-1
	switch how := w.IntN(12); {
	case depth < 0 && how < 3:
		c.Const(t, w.edge(t))
	case depth < 0 || how == 0:
		c.Get(w.local(t))
	case how == 1:
		w.address(depth)
		c.Mem(pick(w.Rand, loads[t]...), w.offset())
	case how == 2:
		to := pick(w.Rand, conversions[t]...)
		if w.value(to.from, depth); !isFloat(t) {
			w.hidePayload(to.from)
		}
		c.Op(to.op)
	case how == 3:
		w.value(t, depth)
		w.value(t, depth)
		w.condition(depth)
		c.Op(wasm.Select)
	case how == 4:
		w.rareValue(t, depth)
	case isFloat(t):
		w.value(t, depth)
		op := wasm.F32Abs + wasm.Op(w.IntN(int(wasm.F32Copysign-wasm.F32Abs)))
		if op = pick(w.Rand, op, wasm.F32Add+op%4); op >= wasm.F32Add {
			w.value(t, w.IntN(depth+1))
		}
		c.Op(op.For(t))
	case how == 5:
		w.quotient(t, depth)
	case how == 6 && t == i32:
		w.comparison(depth)
	default:
		w.value(t, depth)
		op := pick(w.Rand, wasm.I32Add, wasm.I32Add, wasm.I32Sub, wasm.I32Mul, wasm.I32Clz+wasm.Op(w.IntN(3)), wasm.I32And+wasm.Op(w.IntN(8)), wasm.I32And+wasm.Op(w.IntN(8)))
		if op >= wasm.I32Add {
			w.operand(t, depth)
		}
		c.Op(op.For(t))
	}
}

func (w *writer) operand(t wasm.Type, depth int) {
	if w.oneIn(3) {
		w.c.Const(t, w.edge(t))
	} else {
		w.value(t, w.IntN(depth+1))
	}
}

func (w *writer) rareValue(t wasm.Type, depth int) {
	switch c, how := w.c, w.IntN(4); {
	case how == 0:
		w.value(t, depth)
		c.Tee(w.local(t))
	case how == 1:
		end := c.BlockOf(w.m.Sig(nil, []wasm.Type{t}))
		w.value(t, depth)
		w.condition(depth)
		c.BrIf(end).Op(wasm.Drop)
		w.value(t, depth)
		c.End()
	case isFloat(t):
		w.value(t, depth)
	case how == 2:
		c.GetGlobal(w.globals[t])
	default: // as lowering has it, since the processor does not saturate
		x, op, least := w.local(f64), wasm.I64TruncSatF64S, math.MinInt64
		if t == i32 {
			op, least = wasm.I32TruncSatF64S, math.MinInt32
		}
		c.Get(x).Op(op).Const(t, uint64(least)).Get(x).Op(wasm.F64Abs).Const(f64, math.Float64bits(-float64(least))).Op(wasm.F64Lt, wasm.Select)
	}
}

// quotient keeps from the divisors that lowering does.
func (w *writer) quotient(t wasm.Type, depth int) {
	c, op := w.c, pick(w.Rand, wasm.I32DivS, wasm.I32DivU)
	w.value(t, depth)
	if d := w.edge(t); w.oneIn(2) && uint32(d) != 0 && (op == wasm.I32DivU || int32(d) != -1) {
		c.Const(t, d)
	} else {
		x := w.local(t)
		c.Get(x).Const(t, 7).Get(x).Const(t, 1).Op(wasm.I32Add.For(t)).Const(t, 1).Op(wasm.I32GtU.For(t), wasm.Select)
	}
	c.Op(op.For(t))
}

func (w *writer) comparison(depth int) {
	t := pick(w.Rand, i32, i32, i64, i64, f32, f64)
	op := wasm.I32Eqz + wasm.Op(w.IntN(11))
	if w.value(t, depth); isFloat(t) {
		op = wasm.F32Eq + wasm.Op(w.IntN(6))
	}
	if op != wasm.I32Eqz {
		w.operand(t, depth)
	}
	w.c.Op(op.For(t))
}

func (w *writer) condition(depth int) {
	switch w.IntN(6) {
	case 0:
		w.value(i32, depth)
	case 1:
		w.value(i32, depth)
		w.c.I32(1 << w.IntN(32)).Op(wasm.I32And)
	default:
		w.comparison(depth)
	}
	for w.oneIn(4) {
		w.c.Op(wasm.I32Eqz)
	}
}

// hidePayload makes all NaNs one, as lowering does before their bits can be seen.
func (w *writer) hidePayload(t wasm.Type) {
	if x := w.spare[t]; isFloat(t) {
		w.c.Tee(x).Const(t, 42).Get(x, x).Op(wasm.F32Eq.For(t), wasm.Select)
	}
}

// address pushes one within a few KiB, in the shapes that can be folded. Its parts may wrap round.
func (w *writer) address(depth int) {
	c := w.c
	masked := func() {
		w.value(i32, depth)
		c.I32(0xff).Op(wasm.I32And)
	}
	switch w.IntN(5) {
	case 0:
		c.I32(w.Uint32N(512))
	case 1:
		masked()
	case 2:
		masked()
		masked()
		c.I32(w.Uint32N(5)).Op(pick(w.Rand, wasm.I32Shl, wasm.I32Mul), wasm.I32Add)
	case 3:
		n := uint32(w.edge(i32))
		masked()
		c.I32(n).Op(wasm.I32Add).Tee(w.spare[i32]).I32(-n).Op(wasm.I32Add)
	default:
		w.value(i64, depth)
		c.I64(0xffffffff_000000ff).Op(wasm.I64And, wasm.I32WrapI64)
	}
}

func (w *writer) offset() uint32 { return pick(w.Rand, 0, w.Uint32N(256)) }
