package lower

import "github.com/cordon/cordon/internal/wasm"

// A handler is the code at the end of a function or guard that faults and
// unwinding calls branch to. Nothing in it allocates, so a function that can
// only fault needs no roots.
type handler struct {
	outer *handler
	// Each label takes a site. The one for faults with operands also takes those.
	plain, operands, unwind wasm.Label
	faults, unwinds         bool
}

func (f *function) openHandler() {
	site := f.mod.Sig(nil, []wasm.Type{i32})
	h := &handler{outer: f.handler}
	h.unwind = f.c.BlockOf(site)
	h.operands = f.c.BlockOf(f.mod.Sig(nil, []wasm.Type{i32, i64, i64}))
	h.plain = f.c.BlockOf(site)
	f.handler = h
}

// closeHandler must follow code that does not run on into it. It reports
// whether control can come out, which it does with the fuel marked as unwinding.
func (f *function) closeHandler() bool {
	c, h := f.c, f.handler
	f.handler = h.outer
	c.End().I64(0).I64(0).End()
	if h.faults {
		c.Call(f.faultHelper()).Get(fuel).I32(Unwinding - maxPending).Op(wasm.I32Add).Set(fuel)
	} else {
		c.Op(wasm.Unreachable)
	}
	c.End()
	if !h.faults && !h.unwinds {
		c.Op(wasm.Unreachable)
		return false
	}
	c.Call(f.traceHelper())
	return true
}

// fault starts unwinding.
func (f *function) fault(fault Fault) {
	f.handler.faults = f.handler.faults || !f.dead
	f.c.I32(f.faultSite(fault, false)).Br(f.handler.plain)
}

// faultIf starts unwinding if the condition that cond pushes is true.
func (f *function) faultIf(fault Fault, cond func()) {
	f.handler.faults = true
	f.c.I32(f.faultSite(fault, false))
	cond()
	f.c.BrIf(f.handler.plain).Op(wasm.Drop)
}

// checkBound faults unless x is below y, or with orEqual not above it. Both are i64.
func (f *function) checkBound(fault Fault, x, y operand, orEqual bool) {
	if x.isConst && y.isConst && x.bits < y.bits || orEqual && (x == y || x.isConst && x.bits == 0) {
		return
	}
	op := wasm.I64GeU
	if orEqual {
		op = wasm.I64GtU
	}
	f.faultWith(fault, x, y, func() { f.push(x, y).Op(op) })
}

// faultWith is faultIf for a fault whose message has operands.
func (f *function) faultWith(fault Fault, x, y operand, cond func()) {
	f.handler.faults = true
	f.c.I32(f.faultSite(fault, x.unsigned))
	f.push(x, y)
	cond()
	f.c.BrIf(f.handler.operands).Op(wasm.Drop, wasm.Drop, wasm.Drop)
}

// checkNil faults if p is nil.
func (f *function) checkNil(p operand) {
	if p.nonNil || p.isConst && p.bits != 0 || !p.isConst && f.checked[p.local] {
		return
	}
	f.faultIf(FaultNil, func() { f.push(p).Op(wasm.I32Eqz) })
	if !p.isConst {
		f.checked[p.local] = true
		f.checks = append(f.checks, p.local)
	}
}

// checkUnwinding follows a call, and goes on unwinding if the callee was.
func (f *function) checkUnwinding() {
	f.handler.unwinds = true
	f.c.I32(f.site()).Get(fuel).I32(Unwinding / 2).Op(wasm.I32GtS).BrIf(f.handler.unwind).Op(wasm.Drop)
}

// faultHelper is func(site, x, y) site. It records a fault and starts a new trace.
func (l *lowerer) faultHelper() wasm.Func {
	return l.helper(helperKey{name: "fault"}, []wasm.Type{i32, i64, i64}, []wasm.Type{i32}, func(c *wasm.Code) {
		const site, x, y = 0, 1, 2
		c.I32(0).Get(site).Mem(wasm.I32Store, AddrFault)
		c.I32(0).Get(x).Mem(wasm.I64Store, AddrFaultX)
		c.I32(0).Get(y).Mem(wasm.I64Store, AddrFaultY)
		c.I32(0).I32(0).Mem(wasm.I32Store, AddrTraceLen)
		c.Get(site)
	})
}

// traceHelper is func(site). It adds a site to the trace.
func (l *lowerer) traceHelper() wasm.Func {
	return l.helper(helperKey{name: "trace"}, []wasm.Type{i32}, nil, func(c *wasm.Code) {
		const site = 0
		n := c.Local(i32)
		c.I32(0).Mem(wasm.I32Load, AddrTraceLen).Tee(n).I32(MaxTrace).Op(wasm.I32LtU).If()
		c.Get(n).I32(2).Op(wasm.I32Shl).Get(site).Mem(wasm.I32Store, AddrTrace)
		c.I32(0).Get(n).I32(1).Op(wasm.I32Add).Mem(wasm.I32Store, AddrTraceLen).End()
	})
}
