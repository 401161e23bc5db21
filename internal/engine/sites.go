package engine

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// A siteInstr is all that the engine needs of the instruction at a site.
type siteInstr struct {
	Op  ir.Op
	Pos ir.Pos
	Aux uint64
	// from and to are the types of an assertion that can fail, or of a span.
	from, to ir.TypeID
}

// dropCode keeps what sites need of the functions' bodies, and lets go of the
// rest, which is several times the size of the native code.
func (p *Program) dropCode() {
	p.instrs = make([]siteInstr, len(p.module.Sites))
	for id := int(abi.FirstSite); id < len(p.instrs); id++ {
		site, kept := p.module.Sites[id], &p.instrs[id]
		fn := &p.k.Funcs[site.Func]
		kept.Pos = fn.Pos
		if site.Index < 0 {
			continue
		}
		instr := &fn.Code[site.Index]
		kept.Op, kept.Pos, kept.Aux = instr.Op, instr.Pos, instr.Aux
		if site.Fault == abi.FaultAssertion || instr.Op == ir.OpSpan {
			kept.from, kept.to = fn.Regs[instr.Args[0]], fn.Regs[instr.Defs[0]]
		}
	}
	p.k.DropCode()
}
