package frontend

import (
	"go/token"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

var binaryOps = map[token.Token]ir.Op{
	token.ADD: ir.OpAdd, token.SUB: ir.OpSub, token.MUL: ir.OpMul, token.QUO: ir.OpDiv, token.REM: ir.OpRem,
	token.AND: ir.OpAnd, token.OR: ir.OpOr, token.XOR: ir.OpXor, token.SHL: ir.OpShl, token.SHR: ir.OpShr,
}

func (f *function) emitBinOp(v *ssa.BinOp, typ ir.TypeID) ir.Reg {
	switch v.Op {
	case token.EQL, token.NEQ:
		return f.emitEquality(v.X, v.Y, v.Op == token.EQL)
	case token.SHL, token.SHR:
		return f.binary(v.Op, f.valueAs(v.X, typ), f.value(v.Y))
	}
	if isConcat(v) {
		return f.op(ir.OpConcat, typ, f.concatOperands(nil, v, typ)...)
	}
	x := f.value(v.X)
	y := f.valueAs(v.Y, f.typeOf(x))
	switch v.Op {
	case token.LSS:
		return f.test(ir.OpLt, x, y)
	case token.LEQ:
		return f.test(ir.OpLe, x, y)
	case token.GTR:
		return f.test(ir.OpLt, y, x)
	case token.GEQ:
		return f.test(ir.OpLe, y, x)
	}
	return f.binary(v.Op, x, y)
}

func (b *builder) binary(op token.Token, x, y ir.Reg) ir.Reg {
	switch {
	case b.kind(x).IsComplex():
		return b.complexBinary(op, x, y)
	case op == token.AND_NOT:
		return b.arith(ir.OpAnd, x, b.arith(ir.OpNot, y))
	}
	return b.arith(binaryOps[op], x, y)
}

func (b *builder) complexBinary(op token.Token, x, y ir.Reg) ir.Reg {
	typ := b.typeOf(x)
	if op == token.ADD || op == token.SUB {
		return b.op(ir.OpCompose, typ,
			b.arith(binaryOps[op], b.field(x, 0), b.field(y, 0)),
			b.arith(binaryOps[op], b.field(x, 1), b.field(y, 1)))
	}
	// Go multiplies and divides at full width, and rounds once.
	x, y = b.convert(x, ir.TComplex128), b.convert(y, ir.TComplex128)
	if op == token.QUO {
		return b.convert(b.callRuntime("ComplexDiv", x, y)[0], typ)
	}
	product := func(i, j int) ir.Reg { return b.arith(ir.OpMul, b.field(x, i), b.field(y, j)) }
	return b.convert(b.op(ir.OpCompose, ir.TComplex128,
		b.arith(ir.OpSub, product(0, 0), product(1, 1)),
		b.arith(ir.OpAdd, product(0, 1), product(1, 0))), typ)
}

func (b *builder) unary(op token.Token, x ir.Reg) ir.Reg {
	switch {
	case op == token.MUL:
		return b.load(x)
	case op == token.ARROW:
		return b.callRep(x, "Recv")[0]
	case op != token.SUB:
		return b.arith(ir.OpNot, x)
	case b.kind(x).IsComplex():
		return b.op(ir.OpCompose, b.typeOf(x), b.arith(ir.OpNeg, b.field(x, 0)), b.arith(ir.OpNeg, b.field(x, 1)))
	}
	return b.arith(ir.OpNeg, x)
}

// convert performs a conversion that changes a value's representation.
func (b *builder) convert(x ir.Reg, typ ir.TypeID) ir.Reg {
	k := b.t.k
	switch from, to := b.kind(x), k.Kind(typ); {
	case from == to:
		return b.as(x, typ)
	case to.IsComplex():
		part := partType(to)
		return b.op(ir.OpCompose, typ, b.number(b.field(x, 0), part), b.number(b.field(x, 1), part))
	case to == ir.String && from.IsInteger():
		return b.as(b.callRuntime("RuneToString", b.number(x, ir.TInt64))[0], typ)
	case to == ir.String && k.Kind(b.under(x).Elem) == ir.Uint8:
		return b.op(ir.OpToString, typ, x)
	case to == ir.String:
		return b.as(b.callRuntime("RunesToString", b.renameElements(x, b.t.sliceOf(ir.TInt32)))[0], typ)
	case from == ir.String && k.Kind(k.Under(typ).Elem) == ir.Uint8:
		n := b.length(x)
		bytes := b.op(ir.OpMakeSlice, typ, n, n)
		b.op(ir.OpCopy, ir.TInt, bytes, x)
		return bytes
	case from == ir.String:
		return b.renameElements(b.callRuntime("StringToRunes", x)[0], typ)
	}
	return b.number(x, typ)
}

// renameElements converts between slices of rune and of a type declared as rune.
func (b *builder) renameElements(x ir.Reg, typ ir.TypeID) ir.Reg {
	if b.under(x).Elem == b.t.k.Under(typ).Elem {
		return b.as(x, typ)
	}
	n := b.length(x)
	out := b.op(ir.OpMakeSlice, typ, n, n)
	b.repeat(n, func(i ir.Reg) { b.store(b.elemAddr(out, i), b.load(b.elemAddr(x, i))) })
	return out
}
