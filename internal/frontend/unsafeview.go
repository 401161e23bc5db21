package frontend

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// A cast that is only read or written through is a view: no pointer of its type is
// made, and each access is checked by itself. So a view can do what no true pointer
// could do safely, such as to see a string's header, or any pointer as an unsafe.Pointer.

// endless is the size from which an array in a cast only stands for "as many as there are".
const endless = 1 << 16

// isViewOnly reports whether a cast needs no true pointer.
func isViewOnly(c *ssa.Convert) bool {
	elem := pointee(c.Type())
	if staysVirtual(c) {
		return true
	}
	_, isArray := elem.Underlying().(*types.Array)
	return everyUse(c, func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.IndexAddr:
			return isArray
		case *ssa.Slice:
			return isArray && (use.High != nil || load.Sizes.Sizeof(elem) >= endless)
		}
		return takesAddress(use)
	})
}

// onlyAccessed reports whether a pointer, and those to its parts, serve only to read and write.
func onlyAccessed(p ssa.Value) bool {
	return everyUse(p, func(use ssa.Instruction) bool {
		if part, _, ok := partOf(use); ok {
			return part == p && onlyAccessed(use.(ssa.Value))
		}
		at, _ := accessOf(use)
		store, _ := use.(*ssa.Store)
		return at == p && (store == nil || store.Val != p) || takesAddress(use)
	})
}

// partOf reports whether an instruction gives a pointer at a constant offset from another.
func partOf(instr ssa.Instruction) (p ssa.Value, offset int64, ok bool) {
	switch instr := instr.(type) {
	case *ssa.ChangeType:
		return instr.X, 0, true
	case *ssa.FieldAddr:
		return instr.X, fieldOffset(pointee(instr.X.Type()), instr.Field), true
	case *ssa.IndexAddr:
		if array := pointee(instr.X.Type()); array != nil {
			i, ok := indexBelow(instr.Index, array.Underlying().(*types.Array).Len())
			return instr.X, i * load.Sizes.Sizeof(pointee(instr.Type())), ok
		}
	}
	return nil, 0, false
}

// accessOf returns the pointer that an instruction reads or writes through, or nil.
func accessOf(instr ssa.Instruction) (p ssa.Value, writes bool) {
	switch instr := instr.(type) {
	case *ssa.UnOp:
		if instr.Op == token.MUL {
			return instr.X, false
		}
	case *ssa.Store:
		return instr.Addr, true
	case *ssa.Call:
		if name := atomicName(instr); name != "" {
			return instr.Call.Args[0], name != "Load"
		}
	}
	return nil, false
}

// atomicName returns the verb of a call of a function of sync/atomic on an unsafe.Pointer, or "".
func atomicName(call *ssa.Call) string {
	name, inAtomic := strings.CutPrefix(calleeName(call), "sync/atomic.")
	if verb, ok := strings.CutSuffix(name, "Pointer"); ok && inAtomic {
		return verb
	}
	return ""
}

// emitThroughView translates an instruction if it uses a virtual pointer.
func (f *function) emitThroughView(instr ssa.Instruction) bool {
	if len(f.virtual) == 0 {
		return false
	}
	if p, _ := accessOf(instr); f.virtual[p].root != nil {
		f.emitAccess(instr, p)
		return true
	}
	operands := instr.Operands(nil)
	if len(operands) == 0 || f.virtual[*operands[0]].root == nil {
		return false
	}
	from := f.virtual[*operands[0]]
	if _, offset, ok := partOf(instr); ok && staysVirtual(instr.(ssa.Value)) {
		if _, renames := instr.(*ssa.ChangeType); !renames {
			f.checkNil(f.values[from.root][0])
		}
		f.virtual[instr.(ssa.Value)] = virtualPointer{from.root, from.offset + offset}
		return true
	}
	switch instr := instr.(type) {
	case *ssa.IndexAddr:
		f.define(instr, f.elemAddr(f.elements(instr.X, instr.Index, 1), f.value(instr.Index)))
	case *ssa.Slice:
		args := []ir.Reg{f.elements(instr.X, instr.Max, 0)}
		var bounds uint64
		for i, bound := range []ssa.Value{instr.Low, instr.High, instr.Max} {
			if bound != nil {
				bounds, args = bounds|ir.HasLow<<i, append(args, f.value(bound))
			}
		}
		f.define(instr, f.opAux(ir.OpSlice, bounds, f.typeOf(args[0]), args...))
	default:
		return false
	}
	return true
}

// staysVirtual reports whether p points to a small value, and only serves to read and write it.
func staysVirtual(p ssa.Value) bool {
	elem := pointee(p.Type())
	if elem == nil {
		return false
	}
	_, small := cellsOf(elem)
	return small && onlyAccessed(p)
}

// elements returns as much of the array that p points to as exists. If bound is not nil,
// it looks no further than that and so many more, and panics unless they exist.
func (f *function) elements(p, bound ssa.Value, more int64) ir.Reg {
	array := pointee(p.Type()).Underlying().(*types.Array)
	elem, address := f.t.typeID(array.Elem()), f.address(p)
	f.checkNil(address)
	most, least := f.int(array.Len()), f.int(0)
	if bound != nil {
		wanted := f.arith(ir.OpAdd, f.number(f.value(bound), ir.TInt), f.int(more))
		inRange := f.arith(ir.OpAnd, f.atMost(wanted, most), f.test(ir.OpLe, f.int(more), wanted))
		most, least = f.op(ir.OpChoose, ir.TInt, inRange, wanted, most), f.op(ir.OpChoose, ir.TInt, inRange, wanted, least)
	}
	known, ok := f.extent(p, elem)
	if !ok {
		known = f.zero(f.t.sliceOf(elem))
	}
	s := f.sequence("Slice", known, address, least, most)
	return f.opAux(ir.OpSlice, ir.HasHigh, f.typeOf(s), s, f.capacity(s))
}

func (f *function) emitAccess(instr ssa.Instruction, p ssa.Value) {
	switch instr := instr.(type) {
	case *ssa.UnOp:
		f.define(instr, f.loadView(p))
	case *ssa.Store:
		f.storeView(instr, p, f.valueAs(instr.Val, f.t.typeID(pointee(p.Type()))))
	case *ssa.Call:
		f.emitAtomic(instr, p)
	}
}

// emitAtomic does through a view what a function of sync/atomic does. It first calls that
// on a variable of its own, which may let another goroutine run, as a spinning one needs.
func (f *function) emitAtomic(call *ssa.Call, p ssa.Value) {
	args := f.valuesOf(call.Call.Args[1:])
	f.apply(call.Common(), append([]ir.Reg{f.alloc(ir.TOpaque)}, args...))
	switch atomicName(call) {
	case "Load":
		f.define(call, f.loadView(p))
	case "Store":
		f.storeView(call, p, args[0])
	case "Swap":
		f.define(call, f.loadView(p))
		f.storeView(call, p, args[0])
	default:
		old := f.loadView(p)
		swaps := f.test(ir.OpEq, old, f.as(args[0], ir.TOpaque))
		f.storeView(call, p, f.op(ir.OpChoose, ir.TOpaque, swaps, f.as(args[1], ir.TOpaque), old))
		f.define(call, swaps)
	}
}

// loadView reads through a virtual pointer.
func (f *function) loadView(p ssa.Value) ir.Reg {
	elem, at := pointee(p.Type()), f.virtual[p]
	cells, _ := cellsOf(elem)
	draft, pending := f.drafts[at.root]
	if from := uncast(at.root); !pending && pointee(from.Type()) != nil && f.virtual[from].root == nil {
		if have, ok := cellsOf(pointee(from.Type())); ok {
			if src := (valueWords{f: f, words: wordsOf(have)}); src.has(wordsOf(cells), at.offset) {
				src.value = f.load(f.value(from))
				return f.assemble(cell{offset: at.offset, typ: elem}, src)
			}
		}
	}
	if !pending {
		draft = f.zero(f.t.pointerTo(f.t.runtimeType("Draft")))
	}
	typ := f.t.typeID(elem)
	slowly := func() ir.Reg {
		return f.call(f.loader(elem), f.address(p), draft, f.originsOrNil())[0]
	}
	bytes, size, ok := f.knownWord(p)
	if !ok {
		return slowly()
	}
	return f.either(typ, f.test(ir.OpLe, size, f.capacity(bytes)), func() ir.Reg {
		bytes = f.opAux(ir.OpSlice, ir.HasHigh, f.typeOf(bytes), bytes, size)
		if n := load.Sizes.Sizeof(elem); n > 1 {
			return f.number(f.op(ir.OpPeek, unsignedOfSize[n], bytes, f.int(0)), typ)
		}
		return f.number(f.load(f.elemAddr(bytes, f.int(0))), typ)
	}, slowly)
}

// knownWord returns the bytes that begin at p and the size of its target, if that is an integer and the source shows them.
func (f *function) knownWord(p ssa.Value) (bytes, size ir.Reg, ok bool) {
	elem, at := pointee(p.Type()), f.virtual[p]
	if at.offset != 0 || !f.t.k.Kind(f.t.typeID(elem)).IsInteger() {
		return 0, 0, false
	}
	bytes, ok = f.extent(at.root, ir.TUint8)
	return bytes, f.int(load.Sizes.Sizeof(elem)), ok
}

// accessParams are those of a loader: an address, a draft and origins.
func (t *translator) accessParams() []ir.TypeID {
	return []ir.TypeID{ir.TOpaque, t.pointerTo(t.runtimeType("Draft")), t.pointerTo(t.runtimeType("Origins"))}
}

// tryFit starts a loader or a storer. If a value of typ fits at the address, use must return.
func (b *builder) tryFit(typ ir.TypeID, use func(p ir.Reg)) {
	b.checkNil(b.params[0])
	if b.t.k.Kind(typ) == ir.Opaque {
		return // it would seldom fit, and the word costs no more
	}
	s := b.op(ir.OpSpan, b.t.sliceOf(typ), b.params[0], b.int(1))
	b.when(b.test(ir.OpLt, b.int(0), b.length(s)), func() { use(b.elemAddr(s, b.int(0))) })
}

// hasWords reports whether a value may be laid over a header.
func hasWords(cells []cell) bool {
	return slices.ContainsFunc(wordsOf(cells), func(w word) bool { return w.isPointer || isWordNumber(w.cell.typ) })
}

// loader returns the function that reads an elem at an address.
func (f *function) loader(elem types.Type) ir.FuncID {
	t, typ, name, traced := f.t, f.t.typeID(elem), "load", f.hasOrigins && holdsUintptr(elem)
	if traced {
		name = "loadAddress"
	}
	return f.helper(name, typ, t.accessParams(), []ir.TypeID{typ}, func(b *builder) {
		if cells, _ := cellsOf(elem); !hasWords(cells) {
			b.ret(b.load(b.cast(b.params[0], typ)))
			return
		}
		t.numbered = t.numbered || holdsUintptr(elem)
		b.tryFit(typ, func(p ir.Reg) { b.ret(b.load(p)) })
		b.ret(b.assemble(cell{typ: elem}, memoryWords{b, b.params[0], b.params[1], b.params[2], traced}))
	})
}

// isHeader reports whether writing through a cast to typ may change a header. A lone number never does.
func isHeader(typ types.Type) bool {
	return hasPointers(typ) || isAggregate(typ) && holdsUintptr(typ)
}

// storeView writes x through a virtual pointer, for an instruction.
func (f *function) storeView(instr ssa.Instruction, p ssa.Value, x ir.Reg) {
	t, elem, root := f.t, pointee(p.Type()), f.virtual[p].root
	typ := t.typeID(elem)
	if !isHeader(pointee(root.Type())) {
		done := f.open(ir.OpBlock)
		if bytes, size, ok := f.knownWord(p); ok {
			f.when(f.test(ir.OpLe, size, f.capacity(bytes)), func() {
				f.callRuntime("PutWord", f.opAux(ir.OpSlice, ir.HasHigh, f.typeOf(bytes), bytes, size), f.number(x, ir.TUint64))
				f.br(done)
			})
		}
		f.store(f.cast(f.address(p), typ), x)
		f.end()
		return
	}
	draft, pending := f.drafts[root]
	if !pending {
		draft = f.alloc(t.runtimeType("Draft"))
	}
	storer := f.helper("store", typ, append(t.accessParams(), typ), nil, func(b *builder) {
		b.tryFit(typ, func(p ir.Reg) {
			b.store(p, b.params[3])
			b.ret()
		})
		cells, _ := cellsOf(elem)
		memoryWords{b: b, p: b.params[0], draft: b.params[1], origins: b.params[2]}.write(b.params[3], wordsOf(cells))
	})
	f.call(storer, f.address(p), draft, f.originsOrNil(), x)
	delete(f.drafts, root)
	if !writesAgain(instr, root) {
		f.callRuntime("Commit", draft)
		return
	}
	f.callRuntime("TryCommit", draft)
	if f.drafts == nil {
		f.drafts = map[ssa.Value]ir.Reg{}
	}
	f.drafts[root] = draft
}

// writesAgain reports whether the block of an instruction goes on to write through the same cast.
func writesAgain(instr ssa.Instruction, root ssa.Value) bool {
	const near = 64 // instructions
	rest := instr.Block().Instrs
	rest = rest[slices.Index(rest, instr)+1:]
	return slices.ContainsFunc(rest[:min(len(rest), near)], func(next ssa.Instruction) bool {
		p, writes := accessOf(next)
		for writes && p != root {
			part, _ := p.(ssa.Instruction)
			whole, _, ok := partOf(part)
			p, writes = whole, ok && staysVirtual(p)
		}
		return writes
	})
}
