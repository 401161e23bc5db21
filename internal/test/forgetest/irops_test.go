package forgetest

import (
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

func (b *builder) statements(n int) {
	for range n {
		switch choice := b.IntN(23); {
		case choice < 3 && b.depth > 0:
			b.depth--
			b.construct()
			b.depth++
		case choice < 4:
			b.jump()
		case choice < 6:
			b.variable()
		case choice < 9:
			b.memory()
		case choice < 11:
			b.sequence()
		case choice < 13:
			b.calling()
		case choice < 14:
			b.reflection()
		case choice < 17:
			b.bySignature()
		case choice < 19:
			b.lifetime()
		case choice < 20:
			b.overlay()
		default:
			b.observe(b.ofKind(func(k ir.Kind) bool { return k >= ir.Array }), 2)
		}
	}
}

func (b *builder) construct() {
	body := func() { b.statements(1 + b.IntN(5)) }
	switch b.IntN(4) {
	case 0:
		b.within(ir.OpBlock, nil, body)
	case 1:
		b.within(ir.OpIf, regs(b.value(ir.TBool)), body)
	case 2:
		b.guard(body)
	default:
		b.loop(body)
	}
}

func (b *builder) jump() {
	if len(b.open) > 0 && b.oneIn(4) {
		i, _ := b.index()
		b.emit(ir.OpSwitch, b.Uint64N(uint64(len(b.open)+1)), regs(i))
		return
	}
	// The condition depends on all that went before, and holds for a quarter of it, or in main for far less.
	mask := uint64(3 << 20)
	choice := b.IntN(6)
	if choice > 3 && b.main {
		mask = 255 << 20
	}
	some := b.op(ir.OpAnd, ir.TUint64, b.hash()[0], b.def(ir.OpConst, mask, ir.TUint64))
	b.within(ir.OpIf, regs(b.op(ir.OpEq, ir.TBool, some, b.op(ir.OpZero, ir.TUint64))), func() {
		switch {
		case choice < 4:
			b.emit(ir.OpBr, b.Uint64N(uint64(len(b.open))), nil)
		case choice == 4:
			b.leave()
		case b.main && b.oneIn(4):
			b.emit(ir.OpAbort, 0, regs(b.number(b.Uint64N(5)), b.value(ir.TString), b.op(ir.OpZero, b.slice(ir.TUintptr))))
		default:
			b.emit(ir.OpRaise, 0, nil)
		}
		if b.oneIn(4) {
			b.statements(1) // never reached
		}
	})
}

func (b *builder) variable() {
	if len(b.vars) == 0 || b.oneIn(4) {
		b.op(ir.OpVar, b.anyType())
	}
	v := pick(b.Rand, b.vars[max(len(b.vars)-6, 0):]...)
	old := b.op(ir.OpGet, b.typeOf(v), v)
	if !b.oneIn(4) {
		b.emit(ir.OpSet, 0, regs(v, b.value(b.typeOf(v))))
	}
	b.observe(old, 2)
}

func (b *builder) memory() {
	p := b.ofKind(among(ir.Pointer))
	if b.oneIn(3) {
		p = b.value(b.pointer(b.anyType()))
	} else if b.oneIn(4) {
		g := hashGlobal + 1 + b.Uint64N(uint64(min(len(b.k.Globals)-1, 12)))
		p = b.sure(b.def(ir.OpGlobal, g, b.pointer(b.k.Globals[g].Type)))
	}
	elem := b.under(p).Elem
	switch t := *b.k.Under(elem); {
	case len(t.Fields) > 0 && !b.oneIn(3):
		i := b.IntN(len(t.Fields))
		b.try(b.safe[p], ir.OpFieldAddr, uint64(i), regs(p), b.pointer(t.Fields[i].Type))
	case t.Kind == ir.Array && !b.oneIn(3):
		b.elements(p, t.Elem, b.safe[p] && t.Len >= safeLen)
	case elem == b.named["Node"] && b.oneIn(2):
		b.try(true, ir.OpRetype, 0, regs(p), pick(b.Rand, b.pointer(b.named["Twin"]), b.named["Table"], b.named["Pipe"]))
	case elem != ir.TUint64 && b.oneIn(2): // the hash is not to be overwritten
		b.try(b.safe[p], ir.OpStore, 0, regs(p, b.value(elem)))
	default:
		b.try(b.safe[p], ir.OpLoad, 0, regs(p), elem)
	}
}

// elements indexes or slices a slice or a pointer to an array.
func (b *builder) elements(x ir.Reg, elem ir.TypeID, safe bool) {
	i, ok := b.index()
	if b.oneIn(2) {
		b.try(safe && ok, ir.OpIndexAddr, 0, regs(x, i), b.pointer(elem))
		return
	}
	high, _ := b.index()
	switch b.IntN(4) {
	case 0:
		b.try(safe, ir.OpSlice, 0, regs(x), b.slice(elem))
	case 1:
		b.try(safe && ok, ir.OpSlice, pick[uint64](b.Rand, ir.HasLow, ir.HasHigh), regs(x, i), b.slice(elem))
	case 2:
		b.try(false, ir.OpSlice, pick[uint64](b.Rand, ir.HasLow, ir.HasMax)|ir.HasHigh, regs(x, i, high), b.slice(elem))
	default:
		b.try(safe && ok, ir.OpSlice, ir.HasLow|ir.HasHigh|ir.HasMax, regs(x, i, b.number(safeLen), b.number(safeLen)), b.slice(elem))
	}
}

func (b *builder) sequence() {
	s := b.ofKind(among(ir.Slice))
	elem, bytes := b.under(s).Elem, b.named["Bytes"]
	switch b.IntN(12) {
	case 0:
		n := pick[uint64](b.Rand, 0, 1, 1, 2, 9, 40, 1<<63)
		b.try(n < 1<<63, ir.OpGrow, 0, regs(s, b.number(n)), b.typeOf(s))
	case 1:
		b.try(false, ir.OpCopy, 0, regs(s, b.value(b.slice(elem))), ir.TInt)
	case 2:
		b.try(false, ir.OpClear, 0, regs(s))
	case 3:
		b.try(b.safe[s], ir.OpArrayPtr, 0, regs(s), b.pointer(b.array(elem, b.Uint64N(safeLen+1))))
	case 4:
		n, _ := b.index()
		b.try(false, ir.OpMakeSlice, 0, regs(n, b.number(b.Uint64N(4))), b.typeOf(s))
	case 5:
		dst := b.value(bytes)
		b.try(false, ir.OpCopy, 0, regs(dst, b.value(ir.TString)), ir.TInt)
		b.try(true, ir.OpToString, 0, regs(dst), b.typeWhere(among(ir.String)))
	case 6:
		from := b.value(pick(b.Rand, bytes, ir.TString))
		b.try(false, ir.OpPeek, 0, regs(from, b.number(b.Uint64N(3))), pick(b.Rand, ir.TUint16, ir.TUint32, ir.TUint64))
	case 7:
		i, _ := b.index()
		if x := b.ofKind(among(ir.String, ir.Array)); b.under(x).Kind == ir.Array {
			b.try(false, ir.OpIndex, 0, regs(x, i), b.under(x).Elem)
		} else if b.oneIn(2) {
			b.try(false, ir.OpIndex, 0, regs(x, i), ir.TUint8)
		} else {
			b.try(false, ir.OpSlice, pick[uint64](b.Rand, ir.HasLow, ir.HasHigh), regs(x, i), ir.TString)
		}
	case 8:
		b.try(true, ir.OpFromBits, 0, regs(b.value(ir.TUint64)), ir.TFloat64)
	default:
		b.elements(s, elem, b.safe[s])
	}
}

func (b *builder) calling() {
	switch b.IntN(12) {
	case 0, 1, 2:
		f := b.ofKind(among(ir.Signature))
		b.try(false, ir.OpCallValue, 0, append(regs(f), b.each(b.under(f).Params)...), b.under(f).Results...)
	case 3, 4:
		b.try(false, ir.OpInvoke, 0, regs(b.value(b.named["Hasher"]), b.value(ir.TInt)), ir.TInt)
	case 5:
		x := b.ofKind(among(ir.Interface))
		t := pick(b.Rand, b.implementer(b.typeOf(x)), b.named["Hasher"], b.named["Any"])
		b.try(false, ir.OpAssert, 0, regs(x), []ir.TypeID{t, ir.TBool}[:1+b.IntN(2)]...)
	case 6:
		if b.loose && b.oneIn(2) {
			e, sig := b.extern("test.later", true)
			b.def(ir.OpStart, e, ir.TInt, b.each(sig.Params)...)
			b.try(true, ir.OpFinish, e, regs(b.op(ir.OpAwait, ir.TInt, b.def(ir.OpConst, 1, ir.TBool))), sig.Results...)
		} else {
			e, sig := b.extern("test.now", false)
			b.try(true, ir.OpExtern, e, b.each(sig.Params), sig.Results...)
		}
	case 7:
		if b.main {
			b.coroutine()
		}
	default:
		id := b.IntN(len(b.k.Funcs))
		if f := b.k.Funcs[id]; f.Captures == 0 {
			b.try(false, ir.OpCall, uint64(id), b.each(b.k.Types[f.Sig].Params), b.k.Types[f.Sig].Results...)
		}
	}
}

// coroutine starts one that stays suspended, with values on its stack, while its maker allocates.
func (b *builder) coroutine() {
	captures := b.someTypes(3)
	task := b.begin(captures, b.k.Underlying(b.named["Task"]), 0)
	task.within(ir.OpGuard, nil, func() { task.statements(3) })
	task.emit(ir.OpResume, 0, regs(task.number(0), task.value(ir.TString)))
	for r := range captures {
		task.observe(ir.Reg(r), 2)
	}
	id := b.op(ir.OpSpawn, ir.TInt, b.def(ir.OpClosure, uint64(task.finish()), b.named["Task"], b.each(captures)...))
	for range 2 {
		b.emit(ir.OpResume, 0, regs(id, b.value(ir.TString)))
		b.fresh(b.named["Bytes"], 1)
	}
}

// reflection gives the operations on two refs targets whose types suit each other.
func (b *builder) reflection() {
	t := b.anyType()
	small := func() ir.Reg { return b.number(b.Uint64N(4)) }
	target := b.refTo(pick(b.Rand, t, b.slice(t), b.pointer(t), b.named["Any"]))
	switch b.IntN(8) {
	case 0:
		b.try(true, ir.OpRefAssign, 0, regs(target, b.refTo(t)), ir.TBool)
	case 1:
		b.try(true, ir.OpRefPoint, 0, regs(target, b.refTo(t)), ir.TBool)
	case 2:
		b.try(true, ir.OpRefMake, 0, regs(target, small(), small()), ir.TBool)
	case 3:
		b.try(true, ir.OpRefSlice, 0, regs(target, b.refTo(b.array(t, 3)), b.number(b.Uint64N(2)), small(), b.number(3)), ir.TBool)
	case 4:
		b.try(true, ir.OpRefCopy, 0, regs(target, b.refTo(b.slice(t))), ir.TInt)
	case 5:
		b.try(true, ir.OpRefCast, 0, regs(target), b.pointer(t))
	default:
		b.try(true, pick(b.Rand, ir.OpRefField, ir.OpRefIndex), 0, regs(target, small()), ir.TRef)
	}
	b.observe(target, 2)
}

// classes gives the kinds that each letter of a signature stands for.
var classes = func() map[string]func(ir.Kind) bool {
	number := func(k ir.Kind) bool { return k.IsInteger() || k.IsFloat() }
	nilable := func(k ir.Kind) bool { return k.IsReference() || k == ir.Slice || k == ir.Interface }
	return map[string]func(ir.Kind) bool{
		"T": func(ir.Kind) bool { return true }, "B": among(ir.Bool), "S": among(ir.String), "F": ir.Kind.IsFloat,
		"X": among(ir.Interface), "P": among(ir.Pointer), "I": ir.Kind.IsInteger, "J": ir.Kind.IsInteger, "N": number, "M": number,
		"L": func(k ir.Kind) bool { return k.IsInteger() || k == ir.Bool }, "W": among(ir.Uint32, ir.Uint64),
		"O": func(k ir.Kind) bool { return number(k) || k == ir.String },
		"E": func(k ir.Kind) bool { return number(k) || among(ir.String, ir.Bool, ir.Map, ir.Chan)(k) },
		"Z": nilable, "A": func(k ir.Kind) bool { return nilable(k) || k == ir.String },
	}
}()

// unspecified lists the operations whose results may depend on addresses or on timing.
var unspecified = []ir.Op{ir.OpAddrInt, ir.OpPosition, ir.OpUnwound, ir.OpCallers, ir.OpSite, ir.OpStrong, ir.OpAside, ir.OpAwait, ir.OpMakeType, ir.OpMakeStruct}

// scheduling lists the operations that finish a kernel which has no scheduler.
var scheduling = []ir.Op{ir.OpAlarm, ir.OpReady, ir.OpOwn, ir.OpSuspend}

// bySignature emits any operation that needs no more than operands of the types in its signature.
func (b *builder) bySignature() {
	op := ir.OpAdd + ir.Op(b.IntN(int(ir.NumOps-ir.OpAdd)))
	if b.oneIn(3) {
		op = ir.OpAdd + ir.Op(b.IntN(int(ir.OpConvert-ir.OpAdd+1)))
	}
	if op == ir.OpRoutine || b.oneIn(24) {
		b.routine()
		return
	}
	if op.Info().Sig == "" || slices.Contains([]ir.Op{ir.OpSpawn, ir.OpResume, ir.OpAbort}, op) ||
		!b.loose && (op == ir.OpRefOf || slices.Contains(scheduling, op) || slices.Contains(unspecified, op)) {
		b.bySignature()
		return
	}
	types := map[string]ir.TypeID{
		"bool": ir.TBool, "int": ir.TInt, "uint32": ir.TUint32, "uint64": ir.TUint64, "uintptr": ir.TUintptr, "string": ir.TString,
		"opaque": ir.TOpaque, "ref": ir.TRef, "any": b.named["Any"],
		"[]uintptr": b.slice(ir.TUintptr), "[]uint32": b.slice(ir.TUint32), "[]string": b.slice(ir.TString), "[]uint8": b.named["Bytes"],
	}
	var args []ir.Reg
	var results []ir.TypeID
	words := strings.Fields(op.Info().Sig)
	for i, word := range words {
		if word != "->" && types[word] == ir.NoType {
			types[word] = b.typeWhere(classes[word])
		}
		switch arrow := slices.Index(words, "->"); {
		case i > arrow:
			results = append(results, types[word])
		case i == arrow:
		case word == "uint32":
			args = append(args, b.handle())
		case word == "int" && op != ir.OpRotl:
			args = append(args, b.number(b.Uint64N(pick[uint64](b.Rand, 3, 22))))
		case op == ir.OpSHA256 && !b.oneIn(4):
			n := b.number(pick[uint64](b.Rand, 7, 8, 8, 9, 64, 130, 130))
			args = append(args, b.op(ir.OpMakeSlice, types[word], n, n))
		default:
			args = append(args, b.value(types[word]))
		}
	}
	if b.try(!op.Is(ir.Faults), op, 0, args, results...); op.Is(ir.Writes) || op == ir.OpSHA256 {
		b.observe(args[0], 2)
	}
}
