package lower

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/wasm"
)

// A handler is the code at the end of a function or guard that faults and
// unwinding calls branch to. Nothing in it allocates, so a function that can
// only fault needs no roots.
type handler struct {
	outer *handler // nil for the function's own
	// Each label takes a site. The one for faults with operands also takes those.
	plain, operands, unwind wasm.Label
	done                    wasm.Label
	faults, unwinds         bool
}

// An exit is a way into a handler.
type exit struct {
	site abi.SiteID
	// operands holds a fault's two, if it has any.
	operands []operand
	unwinds  bool
}

func (f *function) openHandler() {
	h, site := f.handler, f.mod.Sig(nil, []wasm.Type{i32})
	h.done = f.c.BlockOf(site)
	h.unwind = f.c.BlockOf(site)
	h.operands = f.c.BlockOf(f.mod.Sig(nil, []wasm.Type{i32, i64, i64}))
	h.plain = f.c.BlockOf(site)
}

// closeHandler must follow code that does not run on into it. It reports whether
// control can come out, which it does with the fuel, marked as unwinding, on the stack.
func (f *function) closeHandler() bool {
	c, h := f.c, f.handler
	c.End().I64(0).I64(0).End()
	if h.faults {
		c.Get(fuel).Call(f.faultHelper()).Br(h.done)
	} else {
		c.Op(wasm.Unreachable)
	}
	c.End()
	if h.unwinds {
		c.Get(fuel).Call(f.traceHelper())
	} else {
		c.Op(wasm.Unreachable)
	}
	c.End()
	if !h.faults && !h.unwinds {
		c.Op(wasm.Unreachable)
	}
	return h.faults || h.unwinds
}

// exitIf takes an exit if the top of the stack is true. wazero lays code out in
// the order given, so outside a guard the exit is left for the function's end.
func (f *function) exitIf(e exit) {
	if e.unwinds {
		f.handler.unwinds = true
	} else {
		f.handler.faults = true
	}
	if f.handler.outer == nil {
		f.c.BrIf(wasm.Outer(len(f.exits)))
		f.exits = append(f.exits, e)
		return
	}
	f.c.If()
	f.takeExit(e)
	f.c.End()
}

func (f *function) takeExit(e exit) {
	f.c.Rare().I32(e.site)
	switch {
	case e.unwinds:
		f.c.Br(f.handler.unwind)
	case e.operands != nil:
		f.push(e.operands...).Br(f.handler.operands)
	default:
		f.c.Br(f.handler.plain)
	}
}

func (f *function) raise() {
	e := exit{site: f.faultSite(abi.FaultRaise, false)}
	f.handler.faults = true
	if f.handler.outer != nil {
		f.takeExit(e)
		return
	}
	f.c.Br(wasm.Outer(len(f.exits)))
	f.exits = append(f.exits, e)
}

// faultIf starts unwinding if the top of the stack is true. The operands, none or two, are i64.
func (f *function) faultIf(fault abi.Fault, operands ...operand) {
	f.exitIf(exit{site: f.faultSite(fault, operands != nil && operands[0].unsigned), operands: operands})
}

// checkBound faults unless x is below y, or with orEqual not above it. Both are i64.
func (f *function) checkBound(fault abi.Fault, x, y operand, orEqual bool) {
	proven := y.isConst && x.greatest() < y.bits || orEqual && (x == y || x.greatest() == 0 || y.isConst && x.greatest() == y.bits)
	if (proven || f.isBelow(x, y)) && f.applies(opt.Checks) {
		return
	}
	f.push(x, y)
	if orEqual {
		f.c.Op(wasm.I64GtU)
	} else {
		f.c.Op(wasm.I64GeU)
	}
	f.faultIf(fault, x, y)
}

// checkNil faults if p is nil.
func (f *function) checkNil(p operand) {
	proven := p.nonNil || p.isConst && p.bits != 0 || !p.isConst && f.about(p.local).nonNil
	if proven && f.applies(opt.Checks) {
		return
	}
	f.push(p).Op(wasm.I32Eqz)
	f.faultIf(abi.FaultNil)
	if !p.isConst {
		fact := f.about(p.local)
		fact.nonNil = true
		f.learn(p.local, fact)
	}
}

// checkUnwinding follows a call, and goes on unwinding if the callee was.
func (f *function) checkUnwinding() {
	f.c.Get(fuel).I32(abi.Unwinding / 2).Op(wasm.I32GtS)
	f.exitIf(exit{site: f.site(), unwinds: true})
}

// faultHelper is func(site, x, y, fuel) fuel. It records a fault, and starts a new trace with it.
func (l *lowerer) faultHelper() wasm.Func {
	return l.helper(helperKey{name: "fault"}, []wasm.Type{i32, i64, i64, i32}, []wasm.Type{i32}, func(c *wasm.Code) {
		const site, x, y, left = 0, 1, 2, 3
		zero := c.Local(i32)
		c.Get(zero, site).Mem(wasm.I32Store, abi.AddrTrace)
		c.Get(zero).I32(1).Mem(wasm.I32Store, abi.AddrTraceLen)
		c.Get(zero, site).Mem(wasm.I32Store, abi.AddrFault)
		c.Get(zero, x).Mem(wasm.I64Store, abi.AddrFaultX)
		c.Get(zero, y).Mem(wasm.I64Store, abi.AddrFaultY)
		c.Get(left).I32(abi.Unwinding - maxPending).Op(wasm.I32Add)
	})
}

// traceHelper is func(site, fuel) fuel. It adds a site to the trace.
func (l *lowerer) traceHelper() wasm.Func {
	return l.helper(helperKey{name: "trace"}, []wasm.Type{i32, i32}, []wasm.Type{i32}, func(c *wasm.Code) {
		const site, left = 0, 1
		n := c.Local(i32)
		c.I32(0).Mem(wasm.I32Load, abi.AddrTraceLen).Tee(n).I32(abi.MaxTrace).Op(wasm.I32LtU).If()
		c.Get(n).I32(2).Op(wasm.I32Shl).Get(site).Mem(wasm.I32Store, abi.AddrTrace)
		c.I32(0).Get(n).I32(1).Op(wasm.I32Add).Mem(wasm.I32Store, abi.AddrTraceLen).End()
		c.Get(left)
	})
}
