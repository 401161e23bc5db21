package frontend

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// Package unsafe becomes instructions that check what they do against the real
// object. This file has its builtins, and casts that give a true pointer.
// unsafeview.go has the casts that are only read or written through, which can
// also reach the words of a header, and unsafenumber.go has pointers as numbers.

// unsafeState is what a function needs for package unsafe.
type unsafeState struct {
	// virtual holds the pointers that are never made, since every use can do with an address.
	virtual map[ssa.Value]virtualPointer
	// extents holds, for the result of pointer arithmetic, the bytes known to follow it.
	extents map[ssa.Value]ir.Reg
	// drafts holds the header that is being written through a cast, in the current block.
	drafts map[ssa.Value]ir.Reg
	// origins is a *rt.Origins, if the function may turn numbers into pointers.
	origins    ir.Reg
	hasOrigins bool
	// bases holds the pointer behind each number that is only the base of a sum.
	bases map[ssa.Value]ir.Reg
}

// A virtualPointer is an offset from the address in the register of root.
type virtualPointer struct {
	root   ssa.Value
	offset int64
}

func isOpaque(typ types.Type) bool {
	if named, ok := types.Unalias(typ).(*types.Named); ok && named.Obj().Name() == "Ref" && named.Obj().Pkg().Path() == load.RuntimePath {
		return false
	}
	return typ.Underlying() == types.Typ[types.UnsafePointer]
}

// pointee returns what typ points to, or nil.
func pointee(typ types.Type) types.Type {
	if p, ok := typ.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return nil
}

// isCast reports whether v converts an unsafe.Pointer to a pointer with a type.
func isCast(v ssa.Value) bool {
	c, ok := v.(*ssa.Convert)
	return ok && isOpaque(c.X.Type()) && pointee(c.Type()) != nil
}

// unsafeCall returns the name and the arguments if v calls a builtin of package unsafe.
func unsafeCall(v any) (string, []ssa.Value) {
	if call, ok := v.(*ssa.Call); ok {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok && types.Unsafe.Scope().Lookup(builtin.Name()) != nil {
			return builtin.Name(), call.Call.Args
		}
	}
	return "", nil
}

// takesAddress reports whether a use of a pointer has no need of its type.
func takesAddress(use ssa.Instruction) bool {
	if c, ok := use.(*ssa.Convert); ok {
		return isOpaque(c.Type())
	}
	name, _ := unsafeCall(use)
	return name == "Slice" || name == "String"
}

func everyUse(v ssa.Value, test func(ssa.Instruction) bool) bool {
	return !slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool { return !test(use) })
}

// emitUnsafe translates an instruction if it has to do with package unsafe.
func (f *function) emitUnsafe(instr ssa.Instruction) bool {
	if f.emitThroughView(instr) || f.emitNumber(instr) {
		return true
	}
	if c, ok := instr.(*ssa.Convert); ok {
		switch {
		case isCast(c):
			f.emitCast(c)
		case isOpaque(c.Type()) && pointee(c.X.Type()) != nil:
			f.define(c, f.address(c.X))
		default:
			return false
		}
		return true
	}
	name, args := unsafeCall(instr)
	switch call, _ := instr.(*ssa.Call); name {
	case "":
		return false
	case "Add":
		f.emitAdd(call, args[0], f.address(args[0]), f.number(f.value(args[1]), ir.TInt))
	case "Slice", "String":
		f.define(call, f.emitSequence(name, call, args[0], args[1]))
	case "SliceData", "StringData":
		f.emitData(call, f.value(args[0]))
	default:
		f.define(call, f.constant(ir.TUintptr, uint64(f.measureOf(name, args[0]))))
	}
	return true
}

// address returns what a pointer or an unsafe.Pointer points to, as an opaque.
func (f *function) address(v ssa.Value) ir.Reg {
	if p, ok := f.virtual[v]; ok {
		return f.advance(f.values[p.root][0], p.offset)
	}
	x := f.value(v)
	if f.kind(x) == ir.Opaque {
		return f.as(x, ir.TOpaque)
	}
	return f.op(ir.OpAddr, ir.TOpaque, x)
}

func (f *function) defineVirtual(v ssa.Value, address ir.Reg) {
	if f.virtual == nil {
		f.virtual = map[ssa.Value]virtualPointer{}
	}
	f.virtual[v], f.values[v] = virtualPointer{root: v}, []ir.Reg{address}
}

// uncast returns the value that v is a conversion of, through any number of conversions between pointers.
func uncast(v ssa.Value) ssa.Value {
	for {
		var x ssa.Value
		switch c := v.(type) {
		case *ssa.Convert:
			x = c.X
		case *ssa.ChangeType:
			x = c.X
		}
		if x == nil || !isOpaque(x.Type()) && pointee(x.Type()) == nil {
			return v
		}
		v = x
	}
}

// extent returns a slice of elem that begins where v points, if the source shows one.
// What lies within its capacity needs no help from the engine.
func (f *function) extent(v ssa.Value, elem ir.TypeID) (ir.Reg, bool) {
	v = uncast(v)
	known := func(s ssa.Value) bool {
		typ := f.t.k.Under(f.t.typeID(s.Type()))
		return typ.Kind == ir.Slice && typ.Elem == elem
	}
	if s, ok := f.extents[v]; ok {
		return s, elem == ir.TUint8
	}
	switch name, args := unsafeCall(v); {
	case name == "SliceData" && known(args[0]):
		return f.valueAs(args[0], f.t.sliceOf(elem)), true
	case name == "StringData" && elem == ir.TUint8:
		return f.op(ir.OpView, f.t.sliceOf(elem), f.value(args[0])), true
	}
	if at, ok := v.(*ssa.IndexAddr); ok && known(at.X) {
		return f.opAux(ir.OpSlice, ir.HasLow, f.t.sliceOf(elem), f.value(at.X), f.value(at.Index)), true
	}
	return 0, false
}

// either gives the result of then or of otherwise.
func (b *builder) either(typ ir.TypeID, cond ir.Reg, then, otherwise func() ir.Reg) ir.Reg {
	result := b.op(ir.OpVar, typ)
	done := b.open(ir.OpBlock)
	b.when(cond, func() {
		b.set(result, then())
		b.br(done)
	})
	b.set(result, otherwise())
	b.end()
	return b.get(result)
}

// atMost tests that 0 <= x <= y, for a y that is not negative.
func (b *builder) atMost(x, y ir.Reg) ir.Reg {
	return b.test(ir.OpLe, b.number(x, ir.TUint), b.number(y, ir.TUint))
}

func (b *builder) capacity(s ir.Reg) ir.Reg { return b.op(ir.OpCap, ir.TInt, s) }

func (b *builder) typeText(id ir.TypeID) ir.Reg { return b.text(b.t.k.TypeString(id)) }

const helperSuffix = ".unsafewrap"

// helper returns a function that is made once for each package and type. It belongs to
// the package, so that the access rules see its instructions, and is named after its first user.
func (b *builder) helper(name string, typ ir.TypeID, params, results []ir.TypeID, body func(*builder)) ir.FuncID {
	t := b.t
	key := derivation{name: helperSuffix + name, typ: typ, pkg: b.pkg}
	id, ok := t.derived[key]
	if !ok {
		w := t.newWrapper(b.pkg, strings.TrimSuffix(t.k.Funcs[b.id].Name, helperSuffix)+helperSuffix, t.signature(params, results, false))
		w.pos = b.pos
		body(w)
		id = w.finish()
		t.derived[key] = id
	}
	return id
}

// add is unsafe.Add.
func (b *builder) add(p, n ir.Reg) ir.Reg {
	return b.call(b.helper("add", ir.NoType, []ir.TypeID{ir.TOpaque, ir.TInt}, []ir.TypeID{ir.TOpaque}, func(b *builder) {
		p, n := b.params[0], b.params[1]
		b.when(b.test(ir.OpEq, n, b.int(0)), func() { b.ret(p) })
		sum := b.op(ir.OpOffset, ir.TOpaque, p, n)
		b.when(b.test(ir.OpIsNil, sum), func() { b.callRuntime("BadOffset", p, n) })
		b.ret(sum)
	}), p, n)[0]
}

func (b *builder) advance(p ir.Reg, n int64) ir.Reg {
	if n == 0 {
		return p
	}
	return b.add(p, b.int(n))
}

// emitAdd defines v as base, whose address is p, plus n bytes.
func (f *function) emitAdd(v, base ssa.Value, p, n ir.Reg) {
	bytes, ok := f.extent(base, ir.TUint8)
	if !ok {
		f.define(v, f.add(p, n))
		return
	}
	typ, room := f.typeOf(bytes), f.capacity(bytes)
	rest := f.either(typ, f.atMost(n, room),
		func() ir.Reg { return f.opAux(ir.OpSlice, ir.HasLow|ir.HasHigh, typ, bytes, n, room) },
		func() ir.Reg { return f.zero(typ) })
	f.define(v, f.either(ir.TOpaque, f.test(ir.OpEq, f.length(rest), f.int(0)),
		func() ir.Reg { return f.add(p, n) },
		func() ir.Reg { return f.op(ir.OpAddr, ir.TOpaque, rest) }))
	if f.extents == nil {
		f.extents = map[ssa.Value]ir.Reg{}
	}
	f.extents[v] = rest
}

// cast converts an address to a true pointer to elem.
func (b *builder) cast(p ir.Reg, elem ir.TypeID) ir.Reg {
	typ := b.t.pointerTo(elem)
	return b.call(b.helper("cast", elem, []ir.TypeID{ir.TOpaque}, []ir.TypeID{typ}, func(b *builder) {
		p := b.params[0]
		b.when(b.test(ir.OpIsNil, p), func() { b.ret(b.zero(typ)) })
		s := b.op(ir.OpSpan, b.t.sliceOf(elem), p, b.int(1))
		b.when(b.test(ir.OpEq, b.length(s), b.int(0)), func() { b.callRuntime("Misfit", p, b.typeText(elem), b.int(1)) })
		b.ret(b.elemAddr(s, b.int(0)))
	}), p)[0]
}

func (f *function) emitCast(c *ssa.Convert) {
	elem, from := pointee(c.Type()), uncast(c)
	_, fromVirtual := f.virtual[from]
	switch was := pointee(from.Type()); {
	case was != nil && !fromVirtual && types.Identical(was.Underlying(), elem.Underlying()):
		f.define(c, f.value(from))
	case isViewOnly(c):
		f.defineVirtual(c, f.address(c.X))
	default:
		f.define(c, f.cast(f.address(c.X), f.t.typeID(elem)))
	}
}

// emitData is SliceData or StringData. Go leaves open where an empty one points.
func (f *function) emitData(call *ssa.Call, s ir.Reg) {
	if everyUse(call, takesAddress) {
		f.defineVirtual(call, f.dataWord(s))
		return
	}
	typ := f.t.typeID(call.Type())
	elem, isString := f.t.k.Under(typ).Elem, f.kind(s) == ir.String
	if isString {
		s = f.op(ir.OpView, f.t.sliceOf(elem), s)
	}
	room := f.capacity(s)
	f.define(call, f.either(typ, f.test(ir.OpLt, f.int(0), room), func() ir.Reg {
		return f.elemAddr(f.opAux(ir.OpSlice, ir.HasHigh, f.typeOf(s), s, room), f.int(0))
	}, func() ir.Reg {
		if isString {
			return f.zero(typ)
		}
		return f.either(typ, f.test(ir.OpIsNil, s), func() ir.Reg { return f.zero(typ) }, func() ir.Reg { return f.alloc(elem) })
	}))
}

// dataWord returns the first word of a slice or a string. That of an empty string is nil.
func (b *builder) dataWord(s ir.Reg) ir.Reg {
	p := b.op(ir.OpAddr, ir.TOpaque, s)
	if b.kind(s) == ir.String {
		return b.op(ir.OpChoose, ir.TOpaque, b.test(ir.OpEq, b.length(s), b.int(0)), b.zero(ir.TOpaque), p)
	}
	return p
}

// viewAs turns a string into bytes, or bytes into a string, with the same memory.
func (b *builder) viewAs(s ir.Reg, typ ir.TypeID) ir.Reg {
	v := b.op(ir.OpView, typ, s)
	if b.kind(s) == ir.String {
		return b.op(ir.OpChoose, typ, b.test(ir.OpEq, b.length(s), b.int(0)), b.zero(typ), v)
	}
	return v
}

// emitSequence is unsafe.Slice or unsafe.String.
func (f *function) emitSequence(name string, call *ssa.Call, p, n ssa.Value) ir.Reg {
	typ, elem := f.t.typeID(call.Type()), f.t.typeID(pointee(p.Type()))
	if data, args := unsafeCall(p); isLenOf(n, args) && (name == "String" && data == "SliceData" || name == "Slice" && data == "StringData") {
		return f.viewAs(f.value(args[0]), typ)
	}
	known, ok := f.extent(p, elem)
	if !ok {
		known = f.zero(f.t.sliceOf(elem))
	}
	length := f.number(f.value(n), ir.TInt)
	s := f.sequence(name, known, f.address(p), length, length)
	if name == "String" {
		return f.viewAs(s, typ)
	}
	return s
}

// isLenOf reports whether n is the length of the first of args.
func isLenOf(n ssa.Value, args []ssa.Value) bool {
	call, ok := n.(*ssa.Call)
	if !ok || len(args) == 0 {
		return false
	}
	builtin, ok := call.Call.Value.(*ssa.Builtin)
	return ok && builtin.Name() == "len" && call.Call.Args[0] == args[0]
}

// sequence returns the slice at p, with as much of a capacity as exists. known has its
// type, and either begins at p or is nil. A failure is blamed on the builtin of a name.
func (b *builder) sequence(name string, known, p, length, capacity ir.Reg) ir.Reg {
	typ := b.typeOf(known)
	return b.call(b.helper("unsafe"+name, typ, []ir.TypeID{typ, ir.TOpaque, ir.TInt, ir.TInt}, []ir.TypeID{typ}, func(b *builder) {
		known, p, length := b.params[0], b.params[1], b.params[2]
		capacity := b.arith(ir.OpMax, length, b.params[3])
		fits := b.arith(ir.OpAnd, b.atMost(length, capacity), b.atMost(capacity, b.capacity(known)))
		b.when(b.arith(ir.OpAnd, fits, b.test(ir.OpLt, b.int(0), b.capacity(known))), func() {
			b.ret(b.opAux(ir.OpSlice, ir.HasHigh|ir.HasMax, typ, known, length, capacity))
		})
		s := b.op(ir.OpSpan, typ, p, capacity)
		b.when(b.arith(ir.OpNot, b.atMost(length, b.length(s))), func() {
			b.callRuntime("BadLength", b.text(name), p, b.typeText(b.t.k.Under(typ).Elem), length)
		})
		b.ret(b.opAux(ir.OpSlice, ir.HasHigh, typ, s, length))
	}), known, p, length, capacity)[0]
}
