package lower

import (
	"math"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

// Every function's first two locals.
const (
	fuel  wasm.Local = 0
	stack wasm.Local = 1
)

// contextEvery is how many instructions of a long function pass between looks at the context.
const contextEvery = 256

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
	// origin is always 0. Static addresses are offsets from it.
	origin wasm.Local
	outs   []operand // the addresses for big results

	scopes  []scope
	handler *handler
	exits   []exit
	facts
	barriers
	// writable holds the pointers and slices that cannot lead to a literal.
	writable map[ir.Reg]bool
	// dead says that control cannot reach this point.
	dead bool

	// selfUnwinds is what a call of this function from itself assumes.
	selfUnwinds, recursive, calls bool
	// moved counts the bytes of code for variables that are not yet paid for.
	moved int
	// line is the last probe on every path to this point, or 0.
	line abi.ProbeID
}

func (l *lowerer) lowerFunc(id ir.FuncID) {
	l.checkContext()
	p, sites := l.planFrame(id), len(l.out.Sites)
	info := &l.funcs[id]
	// Hope that a recursive function cannot unwind, and start again if it can.
	for _, selfUnwinds := range []bool{false, true} {
		l.out.Sites = l.out.Sites[:sites]
		f := &function{lowerer: l, id: id, fn: &l.k.Funcs[id], plan: p, selfUnwinds: selfUnwinds}
		f.takeRoom()
		info.unwinds = f.emit()
		f.leaveRoom()
		if selfUnwinds || !f.recursive || !info.unwinds {
			l.define(l.funcIndex(id), f.c)
			break
		}
	}
	info.done, info.owner, info.usage = true, nil, nil
}

// emit writes the function, and reports whether it can unwind.
func (f *function) emit() bool {
	params, results := f.signature(f.fn.Sig, f.funcs[f.id].isValue)
	f.c = f.room.code.Restart(params...)
	f.frame = f.c.Local(i32)
	f.origin = f.c.Local(i32)
	f.index = -1
	f.handler = &handler{}
	f.probeHere()
	f.bindParams()
	f.spend(1 + f.c.Size()/codeBytesPerFuel)
	for i := range f.fn.Code {
		if i%contextEvery == contextEvery-1 {
			f.checkContext()
		}
		f.index, f.in = int32(i), &f.fn.Code[i]
		if f.probes != nil {
			f.probedInstruction()
		} else {
			f.instruction()
		}
		if f.c.Size() > maxFuncBytes || f.c.Tangle() > maxFuncTangle {
			panic(tooLarge{"function " + f.k.FuncName(f.id)})
		}
	}
	if !f.dead {
		f.returnZeroes()
	}
	f.index = -1
	var checked bool
	weight := f.weight()
	f.c.Prepend(func() {
		checked = f.prologue(weight)
		f.openHandler()
		for range f.exits {
			f.c.Block()
		}
	})
	for _, e := range f.exits {
		f.c.End()
		f.takeExit(e)
	}
	unwinds := f.closeHandler()
	if unwinds {
		for _, t := range results[1:] {
			f.c.Const(t, 0)
		}
		f.c.Op(wasm.Return)
	}
	f.funcs[f.id].checks = checked
	if checked {
		f.enterSlowly(len(params), weight)
	}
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

// weight returns what a frame of this function takes from the stack.
func (f *function) weight() uint64 {
	// A small function keeps most of its values in registers. In a large one, every
	// local and merge may have a slot, as may what wazero loads again after each call,
	// and enterSlowly can put the frame on the stack twice.
	const smallFunc = 256
	values := f.c.NumLocals()
	if most := values + f.c.Merges() + f.c.Size()/128; most > smallFunc {
		values += 2*(most-smallFunc) - max(values-smallFunc, 0)
	}
	return min(roundUp(f.plan.size+abi.NativeFrame+abi.NativeValue*uint64(values), abi.FrameWeight), math.MaxInt32)
}

// prologue makes the frame. If the fuel or the stack is short, it leaves a block
// that enterSlowly must close. It reports whether it wrote anything: a small
// function that calls nothing is covered by its caller's checks.
func (f *function) prologue(weight uint64) bool {
	const smallLeaf = 64 // locals
	c := f.c
	if !f.calls && f.plan.size == 0 && c.NumLocals() <= smallLeaf && c.Merges() <= 4*smallLeaf {
		return false
	}
	short := c.Block()
	c.Get(stack).Op(wasm.I32WrapI64).I32(uint32(weight)).Op(wasm.I32Sub).Get(fuel).Op(wasm.I32Or).I32(0).Op(wasm.I32LtS).BrIf(short)
	size := f.plan.size + f.plan.probeRoom
	if size == 0 {
		c.Get(stack).I64(weight).Op(wasm.I64Sub).Set(stack)
		return true
	}
	c.Get(stack).I64(32).Op(wasm.I64ShrU, wasm.I32WrapI64).Set(f.frame)
	c.Get(stack).I64(size<<32 - weight).Op(wasm.I64Add).Set(stack)
	return true
}

// enterSlowly gets more fuel or stack, and calls the function again. If it went
// back instead, wazero would spill the parameters on the usual path too.
func (f *function) enterSlowly(params int, weight uint64) {
	f.c.End().Rare().Get(fuel, stack).I32(uint32(weight)).I32(f.site()).Call(f.enterHelper())
	for p := stack + 1; int(p) < params; p++ {
		f.c.Get(p)
	}
	f.c.Call(f.funcIndex(f.id))
}

// emitters holds the back end of each operation.
var emitters [ir.NumOps]func(*function)

func init() {
	for _, group := range []map[ir.Op]func(*function){
		controlOps, registerOps, arithmeticOps, memoryOps, sliceOps, callOps, interfaceOps, reflectOps, routineOps, knownOps,
	} {
		for op, emit := range group {
			emitters[op] = emit
		}
	}
	for op := range ir.NumOps {
		if op.Is(ir.Host) && emitters[op] == nil {
			emitters[op] = (*function).hostOp
		}
	}
}

func (f *function) instruction() {
	op, before := f.in.Op, f.c.Size()
	emitters[op](f)
	f.noteBlank()
	f.noteSettled()
	if f.aliasing.writesStrings {
		f.noteWritable()
	}
	if op.Is(ir.Ends) {
		f.dead = true
	}
	// What takes no code is free, and what takes much of it costs more.
	switch size := f.c.Size() - before; {
	case size == 0 || f.dead || controlOps[op] != nil:
	case op == ir.OpVar || op == ir.OpGet || op == ir.OpSet:
		f.moved += size
		f.spend(f.moved / moveBytesPerFuel)
		f.moved %= moveBytesPerFuel
	default:
		f.spend(1 + size/codeBytesPerFuel)
	}
}

// site returns a new site at the current instruction.
func (f *function) site() abi.SiteID { return f.faultSite(abi.FaultNone, false) }

func (f *function) faultSite(fault abi.Fault, unsigned bool) abi.SiteID {
	s := abi.Site{Func: f.id, Index: f.index, Fault: fault, Unsigned: unsigned}
	if n := len(f.out.Sites); n == int(abi.FirstSite) || f.out.Sites[n-1] != s {
		f.out.Sites = append(f.out.Sites, s)
	}
	return abi.SiteID(len(f.out.Sites) - 1)
}

// markSite prepares the frame for a safepoint at the current instruction.
func (f *function) markSite() {
	site := operand{typ: i32, local: f.frame}.plus(uint32(f.plan.size) - 4)
	f.storeLeaf(site, wasm.I32Store, constant(i32, uint64(f.site())))
	for _, r := range f.plan.late[f.index] {
		f.saveRoots(r, f.vals[r])
	}
}
