package frontend

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// The time to compile a function to native code grows with the square of its
// checks, calls and allocations. A function with more than longFunction of them,
// which is usually a generated table, has its straight runs cut into parts.
const (
	longFunction = 1000
	partLength   = 100
)

func isCostly(in ir.Instr) bool { return in.Op.Is(ir.Faults | ir.Calls | ir.Collects) }

// outline moves parts of a very long function into functions of their own. They
// keep its name and lines, so a stack trace through one only repeats a frame.
func (b *builder) outline() {
	total := 0
	lastUse := make([]int, len(b.regs))
	for i, in := range b.code {
		if isCostly(in) {
			total++
		}
		for _, r := range in.Args {
			lastUse[r] = i
		}
	}
	if total <= longFunction {
		return
	}
	var code []ir.Instr
	start, cost := 0, 0
	for i, in := range b.code {
		if !b.isMovable(in) {
			code = append(code, b.code[start:i+1]...)
			start, cost = i+1, 0
			continue
		}
		if isCostly(in) {
			cost++
		}
		// After a store or a call that gives nothing, few values are in flight.
		if cost >= partLength && len(in.Defs) == 0 {
			code = append(code, b.extract(b.code[start:i+1], func(r ir.Reg) bool { return lastUse[r] > i }))
			start, cost = i+1, 0
		}
	}
	b.code = append(code, b.code[start:]...)
}

// isMovable reports whether an instruction means the same in another function's frame.
func (b *builder) isMovable(in ir.Instr) bool {
	switch in.Op {
	case ir.OpEnd, ir.OpSwitch, ir.OpVar, ir.OpGet, ir.OpSet:
		return false
	case ir.OpCall: // these count the frames above them
		callee := &b.t.k.Funcs[in.Aux]
		return callee.Pkg != b.t.runtimePkg() || !slices.Contains([]string{"Recover", "RunDefers", "Unwind"}, callee.Name)
	}
	return !in.Op.Is(ir.Opens | ir.Ends | ir.Host)
}

// extract makes a function of straight code, and returns the instruction that calls it.
func (b *builder) extract(code []ir.Instr, usedLater func(ir.Reg) bool) ir.Instr {
	call := ir.Instr{Op: ir.OpCall, Pos: code[0].Pos}
	var params, results []ir.TypeID
	seen := map[ir.Reg]bool{}
	for _, in := range code {
		for _, r := range in.Args {
			if !seen[r] {
				seen[r] = true
				call.Args, params = append(call.Args, r), append(params, b.typeOf(r))
			}
		}
		for _, r := range in.Defs {
			if seen[r] = true; usedLater(r) {
				call.Defs, results = append(call.Defs, r), append(results, b.typeOf(r))
			}
		}
	}
	whole := b.t.k.Funcs[b.id]
	part := b.t.newBuilder(b.t.declare(ir.Func{
		Pkg: whole.Pkg, Name: whole.Name, Pos: call.Pos, Wrapper: whole.Wrapper, Sig: b.t.signature(params, results, false),
	}))
	renamed := map[ir.Reg]ir.Reg{}
	rename := func(regs []ir.Reg) (out []ir.Reg) {
		for _, r := range regs {
			if _, ok := renamed[r]; !ok {
				renamed[r] = part.newReg(b.typeOf(r))
			}
			out = append(out, renamed[r])
		}
		return out
	}
	for i, r := range call.Args {
		renamed[r] = part.params[i]
	}
	for _, in := range code {
		in.Args, in.Defs = rename(in.Args), rename(in.Defs)
		part.code = append(part.code, in)
	}
	if len(results) > 0 {
		part.ret(rename(call.Defs)...)
	}
	call.Aux = uint64(part.commit())
	return call
}
