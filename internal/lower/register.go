package lower

import (
	"math"
	"slices"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

var registerOps = map[ir.Op]func(*function){
	ir.OpConst: func(f *function) { f.def(constant(f.defForm().leaves[0].typ, f.in.Aux)) },
	ir.OpString: func(f *function) {
		s := f.k.Strings[f.in.Aux]
		f.def(constant(i32, uint64(f.stringAddr(s))), constant(i64, uint64(len(s))))
	},
	ir.OpZero:   (*function).zeroOp,
	ir.OpVar:    func(f *function) { f.declare(f.defType()) },
	ir.OpGet:    func(f *function) { f.read(f.arg(0)) },
	ir.OpSet:    func(f *function) { f.write(f.in.Args[0], f.argType(1), f.arg(0), f.arg(1)) },
	ir.OpRetype: func(f *function) { f.def(f.arg(0)...) },
	ir.OpChoose: (*function).choose,
}

// An operand is a constant, or a local that is never written again. An address
// can also have an offset, which a load or store takes for free.
type operand struct {
	typ     wasm.Type
	isConst bool
	bits    uint64 // the constant, or the offset
	local   wasm.Local
	nonNil  bool
	// unsigned says that an index came from an unsigned type.
	unsigned bool
	// limit, if not 0, is above the bits of an integer.
	limit uint64
}

// A value holds an operand for each leaf of its form. Two things differ: a big
// zero that is only ever stored has none, and a variable, or a pointer to an
// allocation in locals, has the locals that hold the contents.
type value []operand

func constant(t wasm.Type, bits uint64) operand {
	if t == i32 {
		bits = uint64(uint32(bits))
	}
	return operand{typ: t, isConst: true, bits: bits}
}

// greatest returns a bound on the bits of an integer.
func (o operand) greatest() uint64 {
	if o.isConst {
		return o.bits
	}
	return o.limit - 1
}

func (o operand) atMost(bits uint64) operand {
	o.limit = bits + 1
	return o
}

// plus returns the address offset bytes past p, which is not nil.
func (p operand) plus(offset uint32) operand {
	p.bits, p.nonNil = uint64(uint32(p.bits)+offset), true
	return p
}

func (f *function) push(operands ...operand) *wasm.Code {
	for _, o := range operands {
		if o.isConst {
			f.c.Const(o.typ, o.bits)
			continue
		}
		f.c.Get(o.local)
		if o.bits != 0 {
			f.c.I32(uint32(o.bits)).Op(wasm.I32Add)
		}
	}
	return f.c
}

// pop moves the top of the stack to a new local.
func (f *function) pop(t wasm.Type) operand {
	o := f.temp(t)
	f.c.Set(o.local)
	return o
}

func (f *function) temp(t wasm.Type) operand { return operand{typ: t, local: f.c.Local(t)} }

// temps returns new locals for a small value.
func (f *function) temps(t ir.TypeID) value {
	leaves := f.form(t).leaves
	v := f.newValue(len(leaves))
	for _, lf := range leaves {
		v = append(v, f.temp(lf.typ))
	}
	return v
}

func (f *function) zeroTemps(t ir.TypeID) value {
	v := f.temps(t)
	f.assign(v, f.zero(t))
	return v
}

func (f *function) assign(dst, src value) {
	for i := range dst {
		f.push(src[i]).Set(dst[i].local)
	}
}

func (f *function) arg(n int) value         { return f.vals[f.in.Args[n]] }
func (f *function) argType(n int) ir.TypeID { return f.fn.Regs[f.in.Args[n]] }
func (f *function) argKind(n int) ir.Kind   { return f.k.Kind(f.argType(n)) }
func (f *function) defType() ir.TypeID      { return f.fn.Regs[f.in.Defs[0]] }
func (f *function) defForm() *form          { return f.form(f.defType()) }

// wide returns the nth operand, an integer, as an i64.
func (f *function) wide(n int) operand {
	x, signed := f.arg(n)[0], f.argKind(n).IsSigned()
	switch {
	case x.typ == i64:
	case x.isConst && signed:
		x = constant(i64, uint64(int32(x.bits)))
	case x.isConst:
		x = constant(i64, x.bits)
	case signed:
		f.push(x).Op(wasm.I64ExtendI32S)
		if most := x.greatest(); most <= math.MaxInt32 {
			x = f.pop(i64).atMost(most)
		} else {
			x = f.pop(i64)
		}
	default:
		f.push(x).Op(wasm.I64ExtendI32U)
		x = f.pop(i64).atMost(min(x.greatest(), 1<<f.argKind(n).Bits()-1))
	}
	x.unsigned = !signed
	return x
}

// def gives the instruction's first result its value.
func (f *function) def(v ...operand) {
	var kept value
	if v != nil {
		kept = append(f.newValue(len(v)), v...)
	}
	f.bind(f.in.Defs[0], kept)
}

// defTop gives the instruction's scalar result the top of the stack.
func (f *function) defTop() { f.def(f.pop(f.defForm().leaves[0].typ)) }

func (f *function) bind(r ir.Reg, v value) {
	f.vals[r] = v
	if f.plan.regs[r].home == homeRoots {
		f.saveRoots(r, v)
	}
}

// saveRoots copies the references among some of a register's leaves to its home.
func (f *function) saveRoots(r ir.Reg, changed value) {
	t, at := f.fn.Regs[r], f.home(r)
	if f.isLocalObject(f.id, f.plan, r) {
		t = f.elem(t)
	}
	for i, lf := range f.form(t).leaves {
		if !lf.traced {
			continue
		}
		if x := f.vals[r][i]; slices.Contains(changed, x) {
			f.storeLeaf(at, wasm.I32Store, x)
		}
		at = at.plus(4)
	}
}

func (f *function) home(r ir.Reg) operand {
	return operand{typ: i32, local: f.frame}.plus(f.plan.regs[r].offset)
}

// defineFrom gives register r the value at an address.
func (f *function) defineFrom(r ir.Reg, p operand) {
	t := f.fn.Regs[r]
	switch {
	case !f.form(t).big:
		f.bind(r, f.load(p, t))
	case f.plan.regs[r].home == homeValue:
		f.copyMemory(f.home(r), p, f.size(t))
		f.bind(r, value{f.home(r)})
	default:
		f.bind(r, value{p})
	}
}

// zero returns the zero value of a small type.
func (f *function) zero(t ir.TypeID) value {
	leaves := f.form(t).leaves
	v := f.newValue(len(leaves))
	for _, lf := range leaves {
		v = append(v, constant(lf.typ, 0))
	}
	return v
}

func (f *function) zeroOp() {
	switch {
	case !f.defForm().big:
		f.def(f.zero(f.defType())...)
	case f.plan.regs[f.in.Defs[0]].home == homeValue:
		f.declare(f.defType())
	}
}

// declare makes the result stand for zeroed storage for a t, in the frame or in locals.
func (f *function) declare(t ir.TypeID) {
	r := f.in.Defs[0]
	if f.plan.regs[r].home == homeValue {
		f.clearMemory(f.home(r), f.size(t))
		f.vals[r] = value{f.home(r)}
		return
	}
	f.bind(r, f.zeroTemps(t))
}

// read gives the result a copy of what is now in storage from declare.
func (f *function) read(storage value) {
	if f.defForm().big {
		f.defineFrom(f.in.Defs[0], storage[0])
		return
	}
	v := f.temps(f.defType())
	f.assign(v, storage)
	f.def(v...)
}

// write puts v, a t, in all or part of the storage that r was declared with.
func (f *function) write(r ir.Reg, t ir.TypeID, storage, v value) {
	if f.form(t).big {
		f.store(storage[0], t, v)
		return
	}
	f.assign(storage, v)
	if f.plan.regs[r].home == homeRoots {
		f.saveRoots(r, storage)
	}
}

// pushEither pushes x if what condition pushes is true, or else y. It chooses among the bits of
// floats: on amd64, wazero 1.12 can give the register of the second to another value too soon.
func (f *function) pushEither(x, y operand, condition func()) {
	var toBits, fromBits []wasm.Op
	switch x.typ {
	case f32:
		toBits, fromBits = []wasm.Op{wasm.I32ReinterpretF32}, []wasm.Op{wasm.F32ReinterpretI32}
	case f64:
		toBits, fromBits = []wasm.Op{wasm.I64ReinterpretF64}, []wasm.Op{wasm.F64ReinterpretI64}
	}
	f.push(x).Op(toBits...)
	f.push(y).Op(toBits...)
	condition()
	f.c.Op(wasm.Select).Op(fromBits...)
}

func (f *function) choose() {
	var v value
	for i, lf := range f.defForm().leaves {
		f.pushEither(f.arg(1)[i], f.arg(2)[i], func() { f.push(f.arg(0)[0]) })
		v = append(v, f.pop(lf.typ))
	}
	if f.defForm().big {
		f.defineFrom(f.in.Defs[0], v[0])
	} else {
		f.def(v...)
	}
}
