package opt

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// wazero's time grows with the square of the branches along a path through a
// function. These sizes are in instructions.
const (
	maxWhole = 6000
	partSize = 1500
	// maxPartValues bounds the values and the exits of a part.
	maxPartValues = 200
)

// A splitter moves runs of whole statements out of one function, innermost first.
type splitter struct {
	*optimizer
	fn      ir.Func
	lastUse []int // by register, an index in the old code
	isVar   []bool
	hidden  uint32 // the file entry of calls of parts
	guards  int
}

// newSplitter prepares to write a function's code again, into s.fn.
func (o *optimizer) newSplitter(id ir.FuncID) *splitter {
	old := o.Funcs[id].Code
	s := &splitter{optimizer: o, fn: o.Funcs[id], hidden: o.addOrigin(0, origin{fn: ir.NoFunc, hidden: true})}
	s.fn.Code = nil
	s.lastUse, s.isVar = make([]int, len(s.fn.Regs)), make([]bool, len(s.fn.Regs))
	for i := range old {
		for _, r := range old[i].Args {
			s.lastUse[r] = i
		}
		if old[i].Op == ir.OpVar {
			s.isVar[old[i].Defs[0]] = true
		}
	}
	return s
}

func (o *optimizer) split(id ir.FuncID) {
	old := o.Funcs[id].Code
	if len(old) <= maxWhole {
		return
	}
	s := o.newSplitter(id)
	// Each open construct has a run of statements that might become a part.
	type run struct {
		op    ir.Op
		start int
	}
	runs := []run{{}}
	// A run that stays is looked at again with each construct around it.
	effort := 16 * len(old)
	for i, in := range old {
		s.fn.Code = append(s.fn.Code, in)
		if in.Op.Is(ir.Opens) {
			runs = append(runs, run{in.Op, len(s.fn.Code)})
			if in.Op == ir.OpGuard {
				s.guards++
			}
			continue
		}
		if in.Op == ir.OpEnd {
			if runs[len(runs)-1].op == ir.OpGuard {
				s.guards--
			}
			runs = runs[:len(runs)-1]
		}
		r := &runs[len(runs)-1]
		if size := len(s.fn.Code) - r.start; size >= partSize && size <= effort {
			effort -= size
			s.extract(r.start, i)
			r.start = len(s.fn.Code)
		}
	}
	o.Funcs[id] = s.fn
}

// A part is code on its way to becoming a function.
type part struct {
	code    []ir.Instr
	inputs  []ir.Reg // registers and variables from outside
	written []ir.Reg // those variables that it sets
	outputs []ir.Reg // what it defines, and later code uses
	// exits lists the labels outside it that it branches to. The function's return is one.
	exits   []uint64
	returns bool
}

// examine describes the code from start on, whose last instruction was number last of the old code.
func (s *splitter) examine(start, last int) (p part, ok bool) {
	p.code = s.fn.Code[start:]
	seen, depth, leaves := map[ir.Reg]bool{}, uint64(0), 0
	for _, in := range p.code {
		for _, r := range in.Args {
			if !seen[r] {
				seen[r], p.inputs = true, append(p.inputs, r)
			}
		}
		for _, r := range in.Defs {
			seen[r] = true
			if s.lastUse[r] > last {
				p.outputs = append(p.outputs, r)
			}
		}
		switch {
		case in.Op.Is(ir.Opens):
			depth++
		case in.Op == ir.OpEnd:
			depth--
		case in.Op == ir.OpReturn:
			p.returns, leaves = true, leaves+1
		case in.Op == ir.OpBr && in.Aux >= depth:
			leaves++
			if !slices.Contains(p.exits, in.Aux-depth) {
				p.exits = append(p.exits, in.Aux-depth)
			}
		case in.Op == ir.OpSet && slices.Contains(p.inputs, in.Args[0]) && !slices.Contains(p.written, in.Args[0]):
			p.written = append(p.written, in.Args[0])
		case in.Op == ir.OpSwitch && in.Aux > depth:
			return p, false
		}
		if len(p.inputs)+len(p.outputs)+len(p.exits)+len(s.Under(s.fn.Sig).Results) > maxPartValues {
			return p, false
		}
	}
	// Each way out lists all the results. And a part hands variables back only
	// when it returns, which is too late for a guard.
	listed := leaves * (len(p.written) + len(p.outputs) + len(s.Under(s.fn.Sig).Results))
	return p, listed <= len(p.code) && (s.guards == 0 || len(p.written) == 0)
}

// extract replaces the code from start on with a call of a new function, if it can.
// That returns the number of its exit, the variables that it set, the values that
// it defined, and the results that the whole function is to return.
func (s *splitter) extract(start, last int) {
	p, ok := s.examine(start, last)
	if !ok {
		return
	}
	results := []ir.TypeID{ir.TInt}
	for _, r := range slices.Concat(p.written, p.outputs) {
		results = append(results, s.fn.Regs[r])
	}
	carried := len(results)
	if p.returns {
		results = append(results, s.Under(s.fn.Sig).Results...)
	}
	s.Funcs = append(s.Funcs, s.partFunc(p, results, carried))

	s.fn.Code = s.fn.Code[:start]
	emit := func(op ir.Op, aux uint64, args []ir.Reg, types ...ir.TypeID) []ir.Reg {
		defs := appendInstr(&s.fn, ir.Instr{Op: op, Pos: ir.Pos{File: s.hidden, Line: 1}, Aux: aux, Args: args}, types)
		s.lastUse, s.isVar = append(s.lastUse, make([]int, len(defs))...), append(s.isVar, make([]bool, len(defs))...)
		return defs
	}
	args := slices.Clone(p.inputs)
	for i, r := range args {
		if s.isVar[r] {
			args[i] = emit(ir.OpGet, 0, []ir.Reg{r}, s.fn.Regs[r])[0]
		}
	}
	defs := emit(ir.OpCall, uint64(len(s.Funcs)-1), args, results...)
	for i, r := range slices.Concat(p.written, p.outputs) {
		if !s.isVar[r] {
			defs[1+i] = r
			continue
		}
		if i >= len(p.written) {
			s.fn.Code = append(s.fn.Code, ir.Instr{Op: ir.OpVar, Defs: []ir.Reg{r}})
		}
		emit(ir.OpSet, 0, []ir.Reg{r, defs[1+i]})
	}
	ifExit := func(n int, op ir.Op, aux uint64, args []ir.Reg) {
		number := emit(ir.OpConst, uint64(n), nil, ir.TInt)[0]
		emit(ir.OpIf, 0, emit(ir.OpEq, 0, []ir.Reg{defs[0], number}, ir.TBool))
		emit(op, aux, args)
		emit(ir.OpEnd, 0, nil)
	}
	if p.returns {
		ifExit(exitReturn, ir.OpReturn, 0, defs[carried:])
	}
	for i, label := range p.exits {
		ifExit(firstExit+i, ir.OpBr, label+1, nil)
	}
}

// How a part ends.
const (
	exitEnd = iota
	exitReturn
	firstExit
)

func (s *splitter) partFunc(p part, results []ir.TypeID, carried int) ir.Func {
	fn := ir.Func{Pkg: s.fn.Pkg, Name: s.fn.Name, Pos: p.code[0].Pos, Wrapper: s.fn.Wrapper, Sig: ir.TypeID(len(s.Types))}
	regs, pos := map[ir.Reg]ir.Reg{}, fn.Pos
	emit := func(op ir.Op, aux uint64, args []ir.Reg, types ...ir.TypeID) []ir.Reg {
		return appendInstr(&fn, ir.Instr{Op: op, Pos: pos, Aux: aux, Args: args}, types)
	}
	for i, r := range p.inputs {
		regs[r], fn.Regs = ir.Reg(i), append(fn.Regs, s.fn.Regs[r])
	}
	s.addType(ir.Type{Kind: ir.Signature, Params: slices.Clone(fn.Regs), Results: results})
	for i, r := range p.inputs {
		if s.isVar[r] {
			regs[r] = emit(ir.OpVar, 0, nil, fn.Regs[i])[0]
			emit(ir.OpSet, 0, []ir.Reg{regs[r], ir.Reg(i)})
		}
	}
	// leave returns the values of live, and then of returned, with zeroes in the gaps.
	leave := func(exit int, live, returned []ir.Reg) {
		values := emit(ir.OpConst, uint64(exit), nil, ir.TInt)
		for i := 1; i < len(results); i++ {
			switch {
			case i <= len(live) && s.isVar[live[i-1]]:
				values = append(values, emit(ir.OpGet, 0, []ir.Reg{regs[live[i-1]]}, results[i])...)
			case i <= len(live):
				values = append(values, regs[live[i-1]])
			case i >= carried && returned != nil:
				values = append(values, returned[i-carried])
			default:
				values = append(values, emit(ir.OpZero, 0, nil, results[i])...)
			}
		}
		emit(ir.OpReturn, 0, values)
	}
	depth := uint64(0)
	for _, in := range p.code {
		args, types := make([]ir.Reg, len(in.Args)), make([]ir.TypeID, len(in.Defs))
		for i, r := range in.Args {
			args[i] = regs[r]
		}
		for i, r := range in.Defs {
			types[i] = s.fn.Regs[r]
		}
		pos = in.Pos
		switch {
		case in.Op == ir.OpReturn:
			leave(exitReturn, nil, args)
		case in.Op == ir.OpBr && in.Aux >= depth:
			leave(firstExit+slices.Index(p.exits, in.Aux-depth), p.written, nil)
		default:
			for i, r := range emit(in.Op, in.Aux, args, types...) {
				regs[in.Defs[i]] = r
			}
		}
		if in.Op.Is(ir.Opens) {
			depth++
		} else if in.Op == ir.OpEnd {
			depth--
		}
	}
	leave(exitEnd, slices.Concat(p.written, p.outputs), nil)
	return fn
}

// addType appends to the table, which is the verified kernel's for as long as that has room.
func (o *optimizer) addType(t ir.Type) {
	o.ownsTypes = o.ownsTypes || len(o.Types) == cap(o.Types)
	o.Types = append(o.Types, t)
}

func appendInstr(fn *ir.Func, in ir.Instr, types []ir.TypeID) []ir.Reg {
	in.Defs = make([]ir.Reg, len(types))
	for i, t := range types {
		in.Defs[i], fn.Regs = ir.Reg(len(fn.Regs)), append(fn.Regs, t)
	}
	fn.Code = append(fn.Code, in)
	return in.Defs
}
