package wasm

// An Op is an opcode. One above 0xff carries its prefix in the high byte.
type Op uint16

const (
	opEnd      = 0x0b
	opI32Const = 0x41
)

// Instructions that stand alone.
const (
	Unreachable Op = 0x00
	Else        Op = 0x05
	Return      Op = 0x0f
	Drop        Op = 0x1a
	Select      Op = 0x1b
	// What these give for NaN, or a number out of range, is the back end's choice. Lowering replaces it.
	I32TruncSatF64S Op = 0xfc02
	I64TruncSatF64S Op = 0xfc06
)

// Loads and stores, for [Code.Mem].
const (
	I32Load Op = 0x28 + iota
	I64Load
	F32Load
	F64Load
	I32Load8S
	I32Load8U
	I32Load16S
	I32Load16U
	I64Load8S
	I64Load8U
	I64Load16S
	I64Load16U
	I64Load32S
	I64Load32U
	I32Store
	I64Store
	F32Store
	F64Store
	I32Store8
	I32Store16
	I64Store8
	I64Store16
	I64Store32
)

// Numeric instructions, in the order of their opcodes.
const (
	I32Eqz Op = 0x45 + iota
	I32Eq
	I32Ne
	I32LtS
	I32LtU
	I32GtS
	I32GtU
	I32LeS
	I32LeU
	I32GeS
	I32GeU
	I64Eqz
	I64Eq
	I64Ne
	I64LtS
	I64LtU
	I64GtS
	I64GtU
	I64LeS
	I64LeU
	I64GeS
	I64GeU
	F32Eq
	F32Ne
	F32Lt
	F32Gt
	F32Le
	F32Ge
	F64Eq
	F64Ne
	F64Lt
	F64Gt
	F64Le
	F64Ge
	I32Clz
	I32Ctz
	I32Popcnt
	I32Add
	I32Sub
	I32Mul
	I32DivS
	I32DivU
	// The remainders have no names, so that nothing emits them. On arm64, wazero 1.12 sets
	// the result's register twice, and loses the quotient if it must spill in between.
	_
	_
	I32And
	I32Or
	I32Xor
	I32Shl
	I32ShrS
	I32ShrU
	I32Rotl
	I32Rotr
	I64Clz
	I64Ctz
	I64Popcnt
	I64Add
	I64Sub
	I64Mul
	I64DivS
	I64DivU
	_
	_
	I64And
	I64Or
	I64Xor
	I64Shl
	I64ShrS
	I64ShrU
	I64Rotl
	I64Rotr
	F32Abs
	F32Neg
	F32Ceil
	F32Floor
	F32Trunc
	F32Nearest
	F32Sqrt
	F32Add
	F32Sub
	F32Mul
	F32Div
	F32Min
	F32Max
	F32Copysign
	F64Abs
	F64Neg
	F64Ceil
	F64Floor
	F64Trunc
	F64Nearest
	F64Sqrt
	F64Add
	F64Sub
	F64Mul
	F64Div
	F64Min
	F64Max
	F64Copysign
	I32WrapI64
	I32TruncF32S
	I32TruncF32U
	I32TruncF64S
	I32TruncF64U
	I64ExtendI32S
	I64ExtendI32U
	I64TruncF32S
	I64TruncF32U
	I64TruncF64S
	I64TruncF64U
	F32ConvertI32S
	F32ConvertI32U
	F32ConvertI64S
	F32ConvertI64U
	F32DemoteF64
	F64ConvertI32S
	F64ConvertI32U
	F64ConvertI64S
	F64ConvertI64U
	F64PromoteF32
	I32ReinterpretF32
	I64ReinterpretF64
	F32ReinterpretI32
	F64ReinterpretI64
	I32Extend8S
	I32Extend16S
)

// For returns the counterpart for type t of an i32 or f32 comparison or arithmetic instruction.
func (op Op) For(t Type) Op {
	switch {
	case t == I32 || t == F32:
		return op
	case op <= I32GeU:
		return op + (I64Eqz - I32Eqz)
	case op <= F32Ge:
		return op + (F64Eq - F32Eq)
	case op <= I32Rotr:
		return op + (I64Clz - I32Clz)
	default:
		return op + (F64Abs - F32Abs)
	}
}
