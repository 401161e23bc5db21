package lower

import (
	"math"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

// The engine performs the instructions behind package unsafe, but for view and for what known.go
// recalls. What is here is what the rest of a kernel's code must do once it has any of them.

// aliasing says what a kernel can do to memory besides using it as its own type.
type aliasing struct {
	// locates: the engine may have to find the object behind an address.
	locates bool
	// reinterprets: numbers may be read as those of another type.
	reinterprets bool
	// writesStrings: a pointer or a slice may lead to the bytes of a string.
	writesStrings bool
}

func findAliasing(k *ir.Kernel) (a aliasing) {
	for i := range k.Funcs {
		fn := &k.Funcs[i]
		for j := range fn.Code {
			switch in := &fn.Code[j]; in.Op {
			case ir.OpSpan, ir.OpRefAt, ir.OpRefSpan:
				return aliasing{true, true, true}
			case ir.OpOffset, ir.OpPosition:
				a.locates = true
			case ir.OpView:
				a.writesStrings = a.writesStrings || k.Kind(fn.Regs[in.Defs[0]]) == ir.Slice
			}
		}
	}
	return a
}

func (f *function) view() {
	s := f.arg(0)
	if f.argKind(0) == ir.String {
		f.def(s[0], s[1], s[1])
	} else {
		f.def(s[0], s[1])
	}
}

// placeLiterals puts the strings in static data beside those of the code, so that one comparison tells a literal.
func (l *lowerer) placeLiterals(id ir.TypeID, d *ir.Data) {
	switch t := l.k.Under(id); d.Form {
	case ir.FormText:
		if t.Kind == ir.String {
			l.stringAddr(d.Text)
		}
	case ir.FormElems:
		for i := range d.Elems {
			l.placeLiterals(t.Part(i), &d.Elems[i])
		}
	case ir.FormBox:
		l.placeLiterals(ir.TypeID(d.Bits), &d.Elems[0])
	}
}

// reserveObject is reserve for count values that the kernel can point to. A gap
// follows them, or a pointer just past their end would lead to the next object.
func (l *lowerer) reserveObject(t ir.TypeID, count uint32) uint32 {
	size := l.size(t) * count
	if !l.aliasing.locates || size == 0 {
		return l.reserve(size)
	}
	addr := l.reserve(size + 1)
	l.out.Objects = append(l.out.Objects, abi.Object{Addr: addr, Size: size, Type: t})
	return addr
}

// noteWritable follows an instruction, and notes if its result cannot lead to a literal.
func (f *function) noteWritable() {
	var writable bool
	switch f.in.Op {
	case ir.OpNew, ir.OpGlobal, ir.OpMakeSlice:
		writable = true
	case ir.OpFieldAddr, ir.OpIndexAddr, ir.OpSlice:
		writable = f.isWritable(0)
	}
	if writable {
		if f.writable == nil {
			f.writable = map[ir.Reg]bool{}
		}
		f.writable[f.in.Defs[0]] = true
	}
}

// isWritable reports whether the nth operand is known not to lead to a literal, which holds no references.
func (f *function) isWritable(n int) bool {
	target := f.layout.Of(f.elem(f.argType(n)))
	return !f.aliasing.writesStrings || target.Traced || target.Size == 0 || f.writable[f.in.Args[n]]
}

// checkWritable faults if p, which is not nil, is in a literal. If there is a size, an i32 or an i64, only if that is not 0.
func (f *function) checkWritable(p operand, size ...operand) {
	if !f.aliasing.writesStrings {
		return
	}
	f.push(p).I32(f.static.literalsEnd).Op(wasm.I32LtU)
	for _, n := range size {
		f.push(n).Op(wasm.I32Eqz.For(n.typ), wasm.I32Eqz, wasm.I32And)
	}
	f.faultIf(abi.FaultLiteral)
}

// checkRefWritable is checkWritable for the target of a ref, whose descriptor is d.
func (f *function) checkRefWritable(r value, d operand) {
	if f.aliasing.writesStrings {
		f.checkWritable(r[1], f.load(d.plus(abi.DescSize), ir.TUint32)...)
	}
}

// stored returns what memory is to hold for x. Processors differ in the NaN that
// they make, so where its bits can be read, each becomes that of math.NaN.
func (f *function) stored(x operand) operand {
	if !f.aliasing.reinterprets || x.typ != f32 && x.typ != f64 || x.isConst {
		return x
	}
	nan, equal := constant(f64, math.Float64bits(math.NaN())), wasm.F64Eq
	if x.typ == f32 {
		nan, equal = constant(f32, nan32), wasm.F32Eq
	}
	f.pushEither(x, nan, func() { f.push(x, x).Op(equal) })
	return f.pop(x.typ)
}

// nan32 is float32(math.NaN()).
const nan32 = 0x7fc00000
