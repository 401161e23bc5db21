package frontend

import (
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// A small value can be taken apart into the words that Go keeps it in, and another
// put together from them. That is how a cast reads and writes a header, whose real
// form in a kernel is different.

const (
	wordSize = 8
	// maxHeader is the size of the largest value that is taken apart.
	maxHeader = 4 * wordSize
)

// A cell is a part of a value that is neither a struct nor an array.
type cell struct {
	offset int64
	typ    types.Type
	path   []int // of fields and elements
}

// cellsOf lists the cells of a type, unless it is too large or has one that words cannot make.
func cellsOf(typ types.Type) (cells []cell, ok bool) {
	var walk func(c cell) bool
	walk = func(c cell) bool {
		size := load.Sizes.Sizeof(c.typ)
		if size == 0 {
			return true
		}
		if size < 0 || size > maxHeader {
			return false
		}
		if !isAggregate(c.typ) {
			cells = append(cells, c)
			basic, isBasic := c.typ.Underlying().(*types.Basic)
			return !isBasic || basic.Info()&types.IsComplex == 0 && (basic.Kind() != types.UnsafePointer || isOpaque(c.typ))
		}
		for i, part := range partsOf(c.typ) {
			if !walk(cell{c.offset + part.offset, part.typ, append(slices.Clip(c.path), i)}) {
				return false
			}
		}
		return true
	}
	if !walk(cell{typ: typ}) {
		return nil, false
	}
	return cells, true
}

// partsOf lists the fields or elements of a small aggregate.
func partsOf(typ types.Type) (parts []cell) {
	if array, ok := typ.Underlying().(*types.Array); ok {
		for i := range array.Len() {
			parts = append(parts, cell{offset: i * load.Sizes.Sizeof(array.Elem()), typ: array.Elem()})
		}
		return parts
	}
	for i, field := range slices.Collect(typ.Underlying().(*types.Struct).Fields()) {
		parts = append(parts, cell{offset: fieldOffset(typ, i), typ: field.Type()})
	}
	return parts
}

// A word is a number or a pointer in a cell. Only a number can be narrower than wordSize.
type word struct {
	offset, size int64
	isPointer    bool
	cell         cell
	index        int // within the cell
}

func wordsOf(cells []cell) (words []word) {
	for _, c := range cells {
		if !hasPointers(c.typ) {
			words = append(words, word{c.offset, load.Sizes.Sizeof(c.typ), false, c, 0})
			continue
		}
		for i := range int(load.Sizes.Sizeof(c.typ) / wordSize) {
			words = append(words, word{c.offset + int64(i)*wordSize, wordSize, i == 0 || types.IsInterface(c.typ), c, i})
		}
	}
	return words
}

// isCapacity reports whether w is the last word of a slice.
func (w word) isCapacity() bool { return w.index == 2 }

// cellValue takes a cell out of a value.
func (b *builder) cellValue(x ir.Reg, c cell) ir.Reg {
	for _, i := range c.path {
		if b.kind(x) == ir.Array {
			x = b.op(ir.OpIndex, b.under(x).Elem, x, b.int(int64(i)))
		} else {
			x = b.field(x, i)
		}
	}
	return x
}

var unsignedOfSize = map[int64]ir.TypeID{1: ir.TUint8, 2: ir.TUint16, 4: ir.TUint32, 8: ir.TUint64}

// wordValue takes a word out of a value: an opaque, or an unsigned integer of its size.
func (b *builder) wordValue(x ir.Reg, w word) ir.Reg {
	x = b.cellValue(x, w.cell)
	switch kind, typ := b.kind(x), unsignedOfSize[w.size]; {
	case kind == ir.Interface:
		return b.callRuntime([]string{"TypeWord", "DataWord"}[w.index], x)[0]
	case w.isPointer:
		return b.dataWord(x)
	case w.isCapacity():
		return b.number(b.capacity(x), typ)
	case w.index > 0:
		return b.number(b.length(x), typ)
	case kind.IsFloat():
		return b.op(ir.OpBits, typ, x)
	case kind == ir.Bool:
		return b.op(ir.OpChoose, typ, x, b.constant(typ, 1), b.constant(typ, 0))
	default:
		return b.number(x, typ)
	}
}

// A wordSource gives the words of some memory, by offset.
type wordSource interface {
	// whole returns the value of a cell, if it needs no putting together.
	whole(c cell) (ir.Reg, bool)
	pointer(offset int64) ir.Reg
	// number returns an unsigned integer of a size.
	number(offset, size int64) ir.Reg
	// extent returns a slice that begins where the word at an offset points, or nil.
	extent(offset int64, typ ir.TypeID) ir.Reg
	// capacity returns the last word of the slice at an offset.
	capacity(offset int64) ir.Reg
}

// assemble makes a value of the words at an offset.
func (b *builder) assemble(c cell, src wordSource) ir.Reg {
	typ := b.t.typeID(c.typ)
	switch size := load.Sizes.Sizeof(c.typ); {
	case size == 0:
		return b.zero(typ)
	case !isAggregate(c.typ):
		return b.as(b.assembleCell(c, size, src), typ)
	}
	var parts []ir.Reg
	for _, part := range partsOf(c.typ) {
		parts = append(parts, b.assemble(cell{offset: c.offset + part.offset, typ: part.typ}, src))
	}
	if b.t.k.Kind(typ) == ir.Struct {
		return b.op(ir.OpCompose, typ, parts...)
	}
	array := b.alloc(typ)
	for i, part := range parts {
		b.store(b.elemAddr(array, b.int(int64(i))), part)
	}
	return b.load(array)
}

func (b *builder) assembleCell(c cell, size int64, src wordSource) ir.Reg {
	if x, ok := src.whole(c); ok {
		return x
	}
	typ := b.t.typeID(c.typ)
	kind, elem := b.t.k.Kind(typ), b.t.k.Under(typ).Elem
	length := func() ir.Reg { return b.number(src.number(c.offset+wordSize, wordSize), ir.TInt) }
	switch {
	case kind.IsInteger():
		return b.number(src.number(c.offset, size), typ)
	case kind.IsFloat():
		return b.op(ir.OpFromBits, typ, src.number(c.offset, size))
	case kind == ir.Bool:
		return b.test(ir.OpNe, src.number(c.offset, size), b.constant(ir.TUint8, 0))
	}
	p := src.pointer(c.offset)
	switch kind {
	case ir.Opaque:
		return p
	case ir.Pointer:
		return b.cast(p, elem)
	case ir.String:
		n := length()
		return b.viewAs(b.sequence("String", src.extent(c.offset, b.t.sliceOf(ir.TUint8)), p, n, n), typ)
	case ir.Slice:
		return b.sequence("Slice", src.extent(c.offset, b.t.sliceOf(elem)), p, length(), b.number(src.capacity(c.offset), ir.TInt))
	case ir.Interface:
		x := b.callRuntime("MakeInterface", p, src.pointer(c.offset+wordSize))[0]
		return b.either(typ, b.test(ir.OpIsNil, x), func() ir.Reg { return b.zero(typ) }, func() ir.Reg { return b.op(ir.OpAssert, typ, x) })
	}
	target := b.alloc(typ)
	fits := b.test(ir.OpRefSpan, b.refTo(target), p, b.int(0), b.int(0))
	b.when(b.arith(ir.OpNot, fits), func() { b.callRuntime("Misfit", p, b.typeText(typ), b.int(1)) })
	return b.load(target)
}

// valueWords are the words of a value whose type the source shows.
type valueWords struct {
	f     *function
	value ir.Reg
	words []word
}

func (v valueWords) at(offset int64) (word, bool) {
	i := slices.IndexFunc(v.words, func(w word) bool { return w.offset == offset })
	if i < 0 {
		return word{}, false
	}
	return v.words[i], true
}

// has reports whether there is a word for each of some others, at an offset. A string may pass for a slice that has no capacity.
func (v valueWords) has(wanted []word, offset int64) bool {
	return !slices.ContainsFunc(wanted, func(want word) bool {
		if w, ok := v.at(offset + want.offset); ok {
			return w.size != want.size
		}
		return !want.isCapacity()
	})
}

// cellAt returns the value of the cell that begins at an offset, if one does.
func (v valueWords) cellAt(offset int64) (ir.Reg, bool) {
	w, _ := v.at(offset)
	return v.f.cellValue(v.value, w.cell), w.index == 0
}

func (v valueWords) whole(c cell) (ir.Reg, bool) {
	f, typ := v.f, v.f.t.typeID(c.typ)
	x, ok := v.cellAt(c.offset)
	_, hasCapacity := v.at(c.offset + 2*wordSize)
	switch k := f.t.k; {
	case !ok:
	case k.Underlying(f.typeOf(x)) == k.Underlying(typ):
		return x, true
	case k.Kind(typ) == ir.String && f.isBytes(f.typeOf(x)), f.kind(x) == ir.String && f.isBytes(typ) && !hasCapacity:
		return f.viewAs(x, typ), true
	}
	return 0, false
}

func (b *builder) isBytes(typ ir.TypeID) bool {
	t := b.t.k.Under(typ)
	return t.Kind == ir.Slice && b.t.k.Kind(t.Elem) == ir.Uint8
}

func (v valueWords) pointer(offset int64) ir.Reg {
	w, _ := v.at(offset)
	x := v.f.wordValue(v.value, w)
	if !w.isPointer {
		return v.f.callRuntime("PointerOf", v.f.originsOrNil(), v.f.number(x, ir.TUintptr))[0]
	}
	return x
}

func (v valueWords) number(offset, _ int64) ir.Reg {
	w, _ := v.at(offset)
	x := v.f.wordValue(v.value, w)
	if w.isPointer {
		return v.f.number(v.f.numberOf(x), ir.TUint64)
	}
	return x
}

func (v valueWords) extent(offset int64, typ ir.TypeID) ir.Reg {
	f, elem := v.f, v.f.t.k.Under(typ).Elem
	switch x, ok := v.cellAt(offset); {
	case ok && f.kind(x) == ir.String && f.isBytes(typ):
		return f.viewAs(x, typ)
	case ok && f.kind(x) == ir.Slice && f.under(x).Elem == elem:
		return f.as(x, typ)
	}
	return f.zero(typ)
}

func (v valueWords) capacity(offset int64) ir.Reg {
	if _, ok := v.at(offset + 2*wordSize); ok {
		return v.number(offset+2*wordSize, wordSize)
	}
	return v.number(offset+wordSize, wordSize)
}

// memoryWords are the words at an address, whose type is known only at run time.
type memoryWords struct {
	b *builder
	// draft is a *rt.Draft, and origins a *rt.Origins. traced says that the latter is not nil.
	p, draft, origins ir.Reg
	traced            bool
}

// locate returns the operands by which the runtime takes a word. The instruction
// is here, and not there, so that the access rules see it.
func (m memoryWords) locate(offset int64) []ir.Reg {
	p := m.b.advance(m.p, offset)
	return append([]ir.Reg{p}, m.b.emit(ir.OpRefAt, 0, []ir.TypeID{ir.TRef, ir.TInt}, p, m.b.constant(ir.TUint32, 0))...)
}

func (memoryWords) whole(cell) (ir.Reg, bool) { return 0, false }

func (m memoryWords) pointer(offset int64) ir.Reg {
	b, at := m.b, m.locate(offset)
	cell, into := at[1], at[2]
	isPlain := b.arith(ir.OpAnd, b.test(ir.OpIsNil, m.draft), b.callRuntime("IsPointerWord", cell, into)[0])
	return b.either(ir.TOpaque, isPlain,
		func() ir.Reg { return b.callRuntime("FirstWord", cell)[0] },
		func() ir.Reg { return b.callRuntime("LoadPointer", append([]ir.Reg{m.draft}, at...)...)[0] })
}

func (m memoryWords) number(offset, size int64) ir.Reg {
	b, typ := m.b, unsignedOfSize[size]
	switch {
	case size < wordSize:
		return b.load(b.cast(b.advance(m.p, offset), typ))
	case m.traced:
		return b.number(b.callRuntime("LoadAddress", append([]ir.Reg{m.draft, m.origins}, m.locate(offset)...)...)[0], typ)
	}
	return b.number(b.callRuntime("LoadNumber", m.draft, b.advance(m.p, offset))[0], typ)
}

func (m memoryWords) extent(_ int64, typ ir.TypeID) ir.Reg { return m.b.zero(typ) }

func (m memoryWords) capacity(offset int64) ir.Reg {
	return m.b.callRuntime("LoadCapacity", m.draft, m.b.advance(m.p, offset))[0]
}

// write stores each word of x. They stay in the draft until it is committed.
func (m memoryWords) write(x ir.Reg, words []word) {
	b := m.b
	for _, w := range words {
		switch v := b.wordValue(x, w); {
		case w.size < wordSize:
			b.store(b.cast(b.advance(m.p, w.offset), b.typeOf(v)), v)
		case w.isPointer:
			b.callRuntime("StorePointer", slices.Concat([]ir.Reg{m.draft}, m.locate(w.offset), []ir.Reg{v})...)
		default:
			b.callRuntime("StoreNumber", slices.Concat([]ir.Reg{m.draft, m.origins}, m.locate(w.offset), []ir.Reg{b.number(v, ir.TUintptr)})...)
		}
	}
}
