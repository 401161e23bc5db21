package lower

import (
	"math/bits"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

// These instructions look among the engine's earlier answers before they ask it: see abi.Place.
var knownOps = map[ir.Op]func(*function){
	ir.OpOffset:  (*function).offset,
	ir.OpSpan:    (*function).span,
	ir.OpRefAt:   (*function).refAt,
	ir.OpRefSpan: (*function).refSpan,
}

// recallCost is for looking in both tables.
const recallCost = 20

func (l *lowerer) placeKnown() {
	if l.k.Uses(ir.OpOffset, ir.OpSpan, ir.OpRefAt) {
		l.out.Known = l.reserve(abi.KnownSize)
	}
}

// hostOpUnless leaves the instruction to the engine if cond is 0. Otherwise quick gives its results.
func (f *function) hostOpUnless(cond operand, quick func() []value) {
	results := make([]value, len(f.in.Defs))
	for i, r := range f.in.Defs {
		results[i] = f.temps(f.fn.Regs[r])
	}
	f.flush()
	f.push(cond).If()
	before := f.mark()
	for i, v := range quick() {
		f.assign(results[i], v)
	}
	f.flush()
	f.forget(before)
	f.c.Op(wasm.Else)
	f.hostOp()
	f.forget(before)
	for i, r := range f.in.Defs {
		f.assign(results[i], f.vals[r])
	}
	f.c.End()
	for i, r := range f.in.Defs {
		f.bind(r, results[i])
	}
}

func (f *function) offset() {
	f.spend(recallCost)
	f.push(f.arg(0)[0], f.arg(1)[0]).Call(f.moveHelper())
	sum := f.pop(i32)
	f.hostOpUnless(sum, func() []value { return []value{{sum}} })
}

// recallFit returns the answer to a question about what lies at p, or 0.
func (f *function) recallFit(p, handle operand) operand {
	f.spend(recallCost)
	f.push(p, handle).Call(f.fitHelper())
	return f.pop(i32)
}

func (f *function) span() {
	p, n, elem := f.arg(0)[0], f.arg(1)[0], f.elem(f.defType())
	single, kind := n.isConst && n.bits == 1, f.k.Kind(elem)
	numbers := kind.IsInteger() || kind.IsFloat()
	if !single && !numbers {
		f.hostOp()
		return
	}
	f.spend(recallCost)
	if single {
		f.push(p).I32(abi.Handle(f.k, elem)).Call(f.fitHelper())
	} else {
		f.c.I32(0)
	}
	fits := f.pop(i32)
	if numbers {
		some := f.temp(i32)
		f.push(fits).Tee(some.local).Op(wasm.I32Eqz).If()
		f.push(n).I64(1).Op(wasm.I64Sub) // so that none, and fewer, are too many
		f.push(p).Call(f.roomHelper()).I32(uint32(bits.TrailingZeros32(f.size(elem)))).Op(wasm.I32ShrU, wasm.I64ExtendI32U, wasm.I64LtU)
		f.c.Set(some.local).End()
		fits = some
	}
	f.hostOpUnless(fits, func() []value { return []value{{p, n, n}} })
}

func (f *function) refAt() {
	p := f.arg(0)[0]
	handle := f.recallFit(p, f.arg(1)[0])
	f.hostOpUnless(handle, func() []value { return []value{{handle, p}, {constant(i64, 0)}} })
}

func (f *function) refSpan() {
	if f.out.Known == 0 || f.static.descriptors == 0 {
		f.hostOp()
		return
	}
	dst, p := f.arg(0), f.arg(1)[0]
	f.push(f.recallFit(p, f.elemHandle(dst))).I32(0)
	f.pushIsKind(dst[0], ir.Pointer).Op(wasm.Select)
	f.hostOpUnless(f.pop(i32), func() []value { return f.point(dst, p) })
}

// noteNew enters the place of a struct that reflection has just allocated, since a codec goes on to fill it by offsets.
func (f *function) noteNew(handle, p, size operand) {
	if f.out.Known == 0 {
		return
	}
	f.spend(recallCost / 2)
	shape := f.shapeOf(handle)
	f.pushIsKind(handle, ir.Struct).If()
	f.push(p, shape, size).Call(f.noteHelper()).End()
}

// noteHelper is func(address, type, size). It does what abi.PlaceOf does, but that an empty value is no object.
func (l *lowerer) noteHelper() wasm.Func {
	return l.helper(helperKey{name: "note"}, []wasm.Type{i32, i32, i64}, nil, func(c *wasm.Code) {
		const p, typ, size = 0, 1, 2
		entry, table := c.Local(i32), l.out.Known+abi.KnownAddresses
		c.Get(size).I64(1).Op(wasm.I64Sub).I64(1<<abi.PlaceSizeBits - 1).Op(wasm.I64LtU)
		c.Get(typ).I32(1<<abi.PlaceTypeBits).Op(wasm.I32LtU, wasm.I32And).If()
		pushIndex(c.Get(p).Op(wasm.I64ExtendI32U), abi.AddressBits, abi.EntrySize).Tee(entry)
		c.Get(typ).Op(wasm.I64ExtendI32U).I64(abi.PlaceSizeBits).Op(wasm.I64Shl).Get(size).Op(wasm.I64Or)
		c.I64(abi.PlaceSizeBits).Op(wasm.I64Shl).Mem(wasm.I64Store, table+abi.EntryPlace)
		c.Get(entry, p).Mem(wasm.I32Store, table).End()
	})
}

// fitHelper is func(address, handle) answer.
func (l *lowerer) fitHelper() wasm.Func {
	return l.helper(helperKey{name: "fit"}, []wasm.Type{i32, i32}, []wasm.Type{i32}, func(c *wasm.Code) {
		const p, handle = 0, 1
		c.Get(l.findAnswer(c, l.findPlace(c, p), handle))
	})
}

// moveHelper is func(address, bytes) address. It gives 0 if it does not know.
func (l *lowerer) moveHelper() wasm.Func {
	return l.helper(helperKey{name: "offset"}, []wasm.Type{i32, i64}, []wasm.Type{i32}, func(c *wasm.Code) {
		const p, bytes = 0, 1
		question, moving := c.Local(i32), c.Local(i64)
		c.Get(bytes).Op(wasm.I32WrapI64).Tee(question).Op(wasm.I64ExtendI32S).Get(bytes).Op(wasm.I64Ne)
		giveUpIf(c)
		place := l.findPlace(c, p)
		distance := c.Local(i32)
		pushIsBytes(c, place).If()
		pushPlacePart(c, place, 0).Get(question).Tee(distance).Op(wasm.I32Add)
		pushPlacePart(c, place, abi.PlaceSizeBits).Op(wasm.I32GtU)
		giveUpIf(c)
		c.Op(wasm.Else).Get(place).I64(uint64(abi.Moving)).Op(wasm.I64Or).Set(moving)
		c.Get(l.findAnswer(c, moving, question)).Tee(distance).Op(wasm.I32Eqz)
		giveUpIf(c)
		c.End()
		moved := l.out.Known + abi.KnownMoved
		c.I32(0).Get(place, distance).Op(wasm.I64ExtendI32S, wasm.I64Add).Mem(wasm.I64Store, moved+abi.EntryPlace)
		c.I32(0).Get(p, distance).Op(wasm.I32Add).Tee(p).Mem(wasm.I32Store, moved).Get(p)
	})
}

// roomHelper is func(address) bytes. It gives how many follow in an object of bytes, or 0.
func (l *lowerer) roomHelper() wasm.Func {
	return l.helper(helperKey{name: "room"}, []wasm.Type{i32}, []wasm.Type{i32}, func(c *wasm.Code) {
		place := l.findPlace(c, 0)
		pushIsBytes(c, place).Op(wasm.I32Eqz)
		giveUpIf(c)
		pushPlacePart(c, place, abi.PlaceSizeBits)
		pushPlacePart(c, place, 0).Op(wasm.I32Sub)
	})
}

func pushIsBytes(c *wasm.Code, place wasm.Local) *wasm.Code {
	return c.Get(place).I64(2 * abi.PlaceSizeBits).Op(wasm.I64ShrU).I64(uint64(ir.TUint8)).Op(wasm.I64Eq)
}

// pushPlacePart pushes the offset or the size in a place, which begins at a bit.
func pushPlacePart(c *wasm.Code, place wasm.Local, bit uint64) *wasm.Code {
	return c.Get(place).I64(bit).Op(wasm.I64ShrU, wasm.I32WrapI64).I32(1<<abi.PlaceSizeBits - 1).Op(wasm.I32And)
}

// giveUpIf returns 0 from a helper, if the top of the stack is not 0.
func giveUpIf(c *wasm.Code) {
	c.If()
	c.Rare().I32(0).Op(wasm.Return).End()
}

// pushIndex turns the i64 on the stack into the offset of its entry, in a table with an index of some bits.
func pushIndex(c *wasm.Code, bits uint64, size uint32) *wasm.Code {
	return c.I64(abi.KnownFactor).Op(wasm.I64Mul).I64(64-bits).Op(wasm.I64ShrU, wasm.I32WrapI64).I32(size).Op(wasm.I32Mul)
}

// findPlace returns a local with the place of the address in p, or gives up.
func (l *lowerer) findPlace(c *wasm.Code, p wasm.Local) wasm.Local {
	entry, place := c.Local(i32), c.Local(i64)
	c.I32(abi.KnownMoved).Get(p).Op(wasm.I64ExtendI32U)
	pushIndex(c, abi.AddressBits, abi.EntrySize).I32(abi.KnownAddresses).Op(wasm.I32Add)
	c.I32(0).Mem(wasm.I32Load, l.out.Known+abi.KnownMoved).Get(p).Op(wasm.I32Eq, wasm.Select)
	c.Tee(entry).Mem(wasm.I32Load, l.out.Known).Get(p).Op(wasm.I32Ne)
	giveUpIf(c)
	c.Get(entry).Mem(wasm.I64Load, l.out.Known+abi.EntryPlace).Set(place)
	return place
}

// findAnswer returns a local with the answer to a question about a place, or gives up.
func (l *lowerer) findAnswer(c *wasm.Code, place, question wasm.Local) wasm.Local {
	entry, answer, table := c.Local(i32), c.Local(i32), l.out.Known+abi.KnownAnswers
	c.Get(place, question).Op(wasm.I64ExtendI32U).I64(abi.QuestionShift).Op(wasm.I64Shl, wasm.I64Add)
	pushIndex(c, abi.AnswerBits, 2*abi.EntrySize).Set(entry)
	pushDiffers := func() {
		c.Get(entry).Mem(wasm.I64Load, table+abi.EntryPlace).Get(place).Op(wasm.I64Xor)
		c.Get(entry).Mem(wasm.I32Load, table).Get(question).Op(wasm.I32Xor, wasm.I64ExtendI32U, wasm.I64Or).I64(0).Op(wasm.I64Ne)
	}
	pushDiffers()
	c.If()
	c.Get(entry).I32(abi.EntrySize).Op(wasm.I32Add).Set(entry)
	pushDiffers()
	giveUpIf(c)
	c.End().Get(entry).Mem(wasm.I32Load, table+abi.EntryAnswer).Set(answer)
	return answer
}
