package frontend

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The specification leaves open whether a statement reads a variable before or
// after it calls a function. go/ssa reads first and Go's compiler calls first,
// and real code depends on the latter:
//
//	return v, json.Unmarshal(data, &v)
//	t.nodes[i].left = t.newNode()
//
// So reads, and what is computed from them, wait until something needs them.

// A span is the source of a simple statement, or of an expression in the head of a compound one.
type span struct{ from, to token.Pos }

func (s span) holds(pos token.Pos) bool { return s.from <= pos && pos < s.to }

// findSpans returns, in order, the spans of a function's own code.
func findSpans(syntax ast.Node) []span {
	var spans []span
	if syntax == nil {
		return nil
	}
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.FieldList:
			return false
		case ast.Expr, *ast.AssignStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.ValueSpec:
			if n != syntax {
				spans = append(spans, span{n.Pos(), n.End()})
				return false
			}
		}
		return true
	})
	slices.SortFunc(spans, func(a, b span) int { return int(a.from - b.from) })
	return spans
}

// spanAt returns the span that holds pos, or an empty one.
func (f *function) spanAt(pos token.Pos) span {
	i, _ := slices.BinarySearchFunc(f.spans, pos, func(s span, pos token.Pos) int { return int(s.from - pos - 1) })
	if i > 0 && f.spans[i-1].holds(pos) {
		return f.spans[i-1]
	}
	return span{}
}

// A scheduler orders the instructions of one block.
type scheduler struct {
	done      []ssa.Instruction
	statement span
	waiting   []ssa.Instruction
	isWaiting map[ssa.Instruction]bool
	fills     map[ssa.Value][]ssa.Instruction // the waiting stores to each composite literal
}

// schedule returns a block's instructions, less its branch, in the order in which Go runs them.
func (f *function) schedule(block *ssa.BasicBlock) []ssa.Instruction {
	instrs := block.Instrs[:len(block.Instrs)-1]
	lastCall := map[span]int{}
	for i, instr := range instrs {
		if isCall(instr) {
			lastCall[f.spanAt(instr.Pos())] = i
		}
	}
	delete(lastCall, span{})
	if len(lastCall) == 0 {
		return instrs
	}
	s := scheduler{isWaiting: map[ssa.Instruction]bool{}, fills: map[ssa.Value][]ssa.Instruction{}}
	for i, instr := range instrs {
		if pos := instr.Pos(); pos.IsValid() && !s.statement.holds(pos) {
			s.flush()
			s.statement = f.spanAt(pos)
		}
		if i > lastCall[s.statement] {
			s.flush()
			s.done = append(s.done, instr)
		} else {
			s.add(instr)
		}
	}
	s.flush()
	return s.done
}

func isCall(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.Call)
	op, _ := instr.(*ssa.UnOp)
	return ok || op != nil && op.Op == token.ARROW
}

func (s *scheduler) add(instr ssa.Instruction) {
	wait := false
	switch instr := instr.(type) {
	case *ssa.UnOp:
		// A load that nothing uses is there to check a pointer, as in &*p.
		isRead := instr.Op == token.MUL && instr.Pos().IsValid()
		wait = !isCall(instr) && len(*instr.Referrers()) > 0 && (isRead || len(s.needs(instr)) > 0)
	case *ssa.Lookup:
		wait = true
	case *ssa.BinOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Extract,
		*ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface:
		wait = len(s.needs(instr)) > 0
	case *ssa.Slice:
		wait = len(s.fills[instr.X]) > 0
	case *ssa.Convert:
		wait = isNumber(instr.X.Type()) && isNumber(instr.Type()) && len(s.needs(instr)) > 0
	case *ssa.Store:
		if lit := s.literalAt(instr.Addr); lit == nil {
			s.flush()
		} else if wait = len(s.needs(instr)) > 0; wait {
			s.fills[lit] = append(s.fills[lit], instr)
		}
	case *ssa.Call:
		if !instr.Pos().IsValid() {
			s.flush()
		}
	case *ssa.Select:
		s.flush()
	case ssa.Value:
	default:
		s.flush()
	}
	if wait {
		s.waiting, s.isWaiting[instr] = append(s.waiting, instr), true
	} else {
		s.run(instr)
	}
}

// literalAt returns the temporary of this statement that addr is an element of, or nil.
func (s *scheduler) literalAt(addr ssa.Value) ssa.Value {
	var base ssa.Value
	switch addr := addr.(type) {
	case *ssa.FieldAddr:
		base = addr.X
	case *ssa.IndexAddr:
		base = addr.X
	}
	if alloc, ok := base.(*ssa.Alloc); ok && s.statement.holds(alloc.Pos()) &&
		(alloc.Comment == "complit" || alloc.Comment == "slicelit" || alloc.Comment == "varargs") {
		return alloc
	}
	return nil
}

// needs returns the waiting instructions that must run before instr.
func (s *scheduler) needs(instr ssa.Instruction) (before []ssa.Instruction) {
	if len(s.waiting) == 0 {
		return nil
	}
	v, _ := instr.(ssa.Value)
	isElement := s.literalAt(v) != nil && isStoredTo(v)
	for _, operand := range instr.Operands(nil) {
		if def, ok := (*operand).(ssa.Instruction); ok && s.isWaiting[def] {
			before = append(before, def)
		}
		if !isElement {
			before = append(before, s.fills[*operand]...)
		}
	}
	return before
}

func (s *scheduler) run(instr ssa.Instruction) {
	delete(s.isWaiting, instr)
	for _, first := range s.needs(instr) {
		if s.isWaiting[first] {
			s.run(first)
		}
	}
	s.done = append(s.done, instr)
}

func (s *scheduler) flush() {
	for _, instr := range s.waiting {
		if s.isWaiting[instr] {
			s.run(instr)
		}
	}
	s.waiting = s.waiting[:0]
	clear(s.fills)
}
