package lower

import (
	"math"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

// Every function's first two locals.
const (
	fuel  wasm.Local = 0
	stack wasm.Local = 1
)

// A function is the state of emitting one function.
type function struct {
	*lowerer
	meter
	id   ir.FuncID
	fn   *ir.Func
	plan *plan
	c    *wasm.Code

	index int32 // of the current instruction
	in    *ir.Instr
	vals  []value
	frame wasm.Local
	outs  []operand // the addresses for big results

	scopes  []scope
	handler *handler
	// checked holds the locals known not to be nil, and checks the order in which they joined.
	checked map[wasm.Local]bool
	checks  []wasm.Local
	// dead says that control cannot reach this point.
	dead bool

	// selfUnwinds is what a call of this function from itself assumes.
	selfUnwinds, recursive, calls bool
}

func (l *lowerer) lowerFunc(id ir.FuncID) {
	p, sites := l.planFrame(id), len(l.out.Sites)
	info := &l.funcs[id]
	// Hope that a recursive function cannot unwind, and start again if it can.
	for _, selfUnwinds := range []bool{false, true} {
		l.out.Sites = l.out.Sites[:sites]
		f := &function{lowerer: l, id: id, fn: &l.k.Funcs[id], plan: p, selfUnwinds: selfUnwinds}
		info.unwinds = f.emit()
		if selfUnwinds || !f.recursive || !info.unwinds {
			l.define(l.funcIndex(id), f.c)
			break
		}
	}
	info.done = true
}

// emit writes the function, and reports whether it can unwind.
func (f *function) emit() bool {
	params, results := f.signature(f.fn.Sig, f.funcs[f.id].isValue)
	f.c = wasm.NewCode(params...)
	f.frame = f.c.Local(i32)
	f.vals = make([]value, len(f.fn.Regs))
	f.checked = map[wasm.Local]bool{}
	f.index = -1
	f.openHandler()
	f.bindParams()
	f.spend(1)
	for i := range f.fn.Code {
		f.index, f.in = int32(i), &f.fn.Code[i]
		f.instruction()
		if f.c.Size() > maxFuncBytes {
			panic(tooLarge{"function " + f.k.FuncName(f.id)})
		}
	}
	if !f.dead {
		f.returnZeroes()
	}
	unwinds := f.closeHandler()
	if unwinds {
		f.c.Get(fuel)
		for _, t := range results[1:] {
			f.c.Const(t, 0)
		}
	}
	f.index = -1
	f.c.Prepend(f.prologue)
	return unwinds
}

func (f *function) bindParams() {
	sig, next := f.k.Under(f.fn.Sig), stack+1
	take := func(t wasm.Type) operand {
		next++
		return operand{typ: t, local: next - 1}
	}
	for i, t := range sig.Params {
		var v value
		for _, lf := range f.form(t).leaves {
			v = append(v, take(lf.typ))
		}
		f.bind(ir.Reg(f.fn.Captures+i), v)
	}
	for _, t := range sig.Results {
		if f.form(t).big {
			f.outs = append(f.outs, take(i32))
		}
	}
	if f.fn.Captures > 0 {
		closure, offsets := take(i32), f.layout.Tuple(closureTuple(f.fn)).Offsets
		for r := range f.fn.Captures {
			f.defineFrom(ir.Reg(r), closure.plus(offsets[r+1]))
		}
	}
}

// prologue checks the fuel and makes the frame. A small function that calls
// nothing needs neither: its caller's checks cover it.
func (f *function) prologue() {
	const (
		smallLeaf = 64 // locals
		// What wazero needs for a call, and for each value that it may spill.
		nativeFrame, nativeLocal = 64, 8
	)
	c := f.c
	if !f.calls && f.plan.size == 0 && c.NumLocals() <= smallLeaf {
		return
	}
	weight := roundUp(f.plan.size+nativeFrame+nativeLocal*uint64(c.NumLocals()), FrameWeight)
	weight = min(weight, math.MaxInt32)
	c.Get(stack).Op(wasm.I32WrapI64).I32(uint32(weight)).Op(wasm.I32Sub).Get(fuel).Op(wasm.I32Or).I32(0).Op(wasm.I32LtS).If()
	c.Get(fuel, stack).I32(uint32(weight)).I32(f.site()).Call(f.enterHelper()).Set(fuel, stack).End()
	if f.plan.size == 0 {
		c.Get(stack).I64(weight).Op(wasm.I64Sub).Set(stack)
		return
	}
	c.Get(stack).I64(32).Op(wasm.I64ShrU, wasm.I32WrapI64).Set(f.frame)
	c.Get(stack).I64(f.plan.size<<32 - weight).Op(wasm.I64Add).Set(stack)
}

// emitters holds the back end of each operation.
var emitters [ir.NumOps]func(*function)

func init() {
	for _, group := range []map[ir.Op]func(*function){
		controlOps, registerOps, arithmeticOps, memoryOps, sliceOps, callOps, interfaceOps, reflectOps,
	} {
		for op, emit := range group {
			emitters[op] = emit
		}
	}
	for op := range ir.NumOps {
		if op.Is(ir.Host) {
			emitters[op] = (*function).hostOp
		}
	}
}

func (f *function) instruction() {
	op, before := f.in.Op, f.c.Size()
	emitters[op](f)
	if op.Is(ir.Ends) {
		f.dead = true
	}
	// What takes no code is free, and what takes much of it costs more.
	if size := f.c.Size() - before; size > 0 && !f.dead && controlOps[op] == nil {
		f.spend(1 + size/codeBytesPerFuel)
	}
}

// site returns a new site at the current instruction.
func (f *function) site() SiteID { return f.faultSite(FaultNone, false) }

func (f *function) faultSite(fault Fault, unsigned bool) SiteID {
	s := Site{f.id, f.index, fault, unsigned}
	if n := len(f.out.Sites); n == int(FirstSite) || f.out.Sites[n-1] != s {
		f.out.Sites = append(f.out.Sites, s)
	}
	return SiteID(len(f.out.Sites) - 1)
}

// markSite records the current instruction in the frame, before a safepoint.
func (f *function) markSite() {
	f.c.Get(f.frame).I32(f.site()).Mem(wasm.I32Store, uint32(f.plan.size)-4)
}
