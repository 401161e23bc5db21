package lower

import (
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

// Probes tell the engine which line spends the fuel. They are asides, which no
// cost or weight counts, and they use no local, no site and no memory that the
// kernel can reach. So a kernel does the same with them, for the same fuel.

// A prober is the state of lowering with probes.
type prober struct {
	ids        map[abi.Probe]abi.ProbeID
	where, due wasm.Global
	work       int // what the probes add to lowerer.work
}

// checkCost bounds what a function's probes cost wazero. They have limits of their
// own, so that a package near the usual ones can be profiled too.
func (p *prober) checkCost(c *wasm.Code) {
	size, complexity, tangle := c.AsideCost()
	p.work += size + complexity/complexityPerByte + tangle
	if tangle > maxFuncTangle || p.work > maxWork {
		panic(tooLarge{"with a profile, the package's code"})
	}
}

func (l *lowerer) startProbes() {
	l.probes = &prober{ids: map[abi.Probe]abi.ProbeID{}, where: l.mod.Global(abi.GlobalWhere, i64), due: l.mod.Global(abi.GlobalDue, i32)}
	l.out.Probes = []abi.Probe{{Func: ir.NoFunc}}
}

func (l *lowerer) finishProbes() {
	l.out.SiteProbes = make([]abi.ProbeID, abi.FirstSite, len(l.out.Sites))
	for _, s := range l.out.Sites[abi.FirstSite:] {
		l.out.SiteProbes = append(l.out.SiteProbes, l.probeAt(s.Func, s.Index))
	}
}

// probeAt returns the probe for an instruction, or with -1 for a function's entry.
func (l *lowerer) probeAt(id ir.FuncID, index int32) abi.ProbeID {
	fn := &l.k.Funcs[id]
	p := abi.Probe{Func: id, Pos: fn.Pos}
	if index >= 0 {
		p.Pos = fn.Code[index].Pos
	}
	n, ok := l.probes.ids[p]
	if !ok {
		n = abi.ProbeID(len(l.out.Probes))
		l.probes.ids[p], l.out.Probes = n, append(l.out.Probes, p)
	}
	return n
}

// probeRoom returns the bytes that a frame needs besides its own, to say where
// its calls are made. A frame's weight exceeds its size by far more.
func (l *lowerer) probeRoom(id ir.FuncID) uint64 {
	isCall := func(in ir.Instr) bool { return in.Op == ir.OpCall }
	if l.probes == nil || l.funcs[id].observed || !slices.ContainsFunc(l.k.Funcs[id].Code, isCall) {
		return 0
	}
	return 8
}

// probeHere says that the current line runs from here on.
func (f *function) probeHere() {
	if f.probes != nil {
		f.line = f.probeAt(f.id, f.index)
		f.insertProbe(f.c.Here(), f.pending, f.line)
	}
}

func (f *function) insertProbe(at wasm.Offset, pending int, line abi.ProbeID) {
	c := wasm.NewCode(i32, i64)
	left := func() *wasm.Code { return c.Get(fuel).I32(uint32(pending)).Op(wasm.I32Sub) }
	left().GetGlobal(f.probes.due).Op(wasm.I32LeS).If()
	left().I32(abi.SiteProbe).Call(wasm.Func(abi.ImportRefuel)).Op(wasm.Drop).End()
	c.Get(stack).I64(0xffffffff << 32).Op(wasm.I64And).I64(uint64(line)).Op(wasm.I64Or).SetGlobal(f.probes.where)
	f.c.Aside(at, c)
}

// probedInstruction is instruction, after a probe if it can spend fuel on another line than the last.
func (f *function) probedInstruction() {
	op, dead := f.in.Op, f.dead
	if op == ir.OpEnd || op == ir.OpBlock || op == ir.OpGuard || op == ir.OpBr && f.target(f.in.Aux).op != ir.OpLoop {
		if op == ir.OpEnd {
			f.line = 0
		}
		f.instruction()
		return
	}
	at, before, last, line := f.c.Here(), f.meter, f.line, f.probeAt(f.id, f.index)
	f.line = line
	f.instruction()
	switch idle := f.meter == before && (f.c.Here() == at || op == ir.OpVar || op == ir.OpGet || op == ir.OpSet); {
	case idle || dead:
		f.line = last
	case line != last:
		f.insertProbe(at, before.pending, line)
	}
	if op == ir.OpLoop {
		f.line = 0
	}
}

// markProbe is markSite for a call that is no safepoint.
func (f *function) markProbe() {
	if f.probes == nil {
		return
	}
	c := wasm.NewCode(i32, i64)
	c.Get(stack).I64(32).Op(wasm.I64ShrU, wasm.I32WrapI64).I32(4).Op(wasm.I32Sub)
	c.I32(abi.ProbeMark+f.probeAt(f.id, f.index)).Mem(wasm.I32Store, 0)
	f.c.Aside(f.c.Here(), c)
}
