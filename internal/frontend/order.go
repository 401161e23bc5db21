package frontend

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The specification leaves open whether a statement reads a variable before or
// after it calls a function, and real code depends on the choice of Go's compiler:
//
//	return v, json.Unmarshal(data, &v)      // v is read after the call
//	token := l.text[l.at-1 : l.scanName()]  // l.at is read before it
//
// That compiler takes some parts out of a statement, such as calls, and runs them
// first, from left to right. What remains runs when such a part needs it, or at the
// end. go/ssa runs everything from left to right, so here an instruction waits
// unless it is one of those parts. early.go says which they are.
//
// The marks that go/ssa leaves for debuggers tell which expression each value comes from.

// reorder puts fn's instructions in Go's order, and removes the marks. It does
// nothing the second time. An instruction may move to a later block than its Block.
func reorder(fn *ssa.Function) {
	if !detachMarks(fn) {
		return
	}
	s := scheduler{
		outline:   newOutline(fn),
		isWaiting: map[ssa.Instruction]bool{},
		effects:   map[ssa.Value][]ssa.Instruction{},
		carried:   map[*ssa.BasicBlock][]ssa.Instruction{},
	}
	for _, block := range fn.DomPreorder() {
		block.Instrs = s.schedule(block)
	}
}

func isMark(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.DebugRef)
	return ok
}

// detachMarks stops fn's marks from counting as uses, and reports whether it has any.
func detachMarks(fn *ssa.Function) bool {
	marked := map[ssa.Value]bool{}
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			mark, ok := instr.(*ssa.DebugRef)
			if !ok || marked[mark.X] {
				continue
			}
			marked[mark.X] = true
			if uses := mark.X.Referrers(); uses != nil {
				*uses = slices.DeleteFunc(*uses, isMark)
			}
		}
	}
	return len(marked) > 0
}

// A scheduler orders the instructions of one function.
type scheduler struct {
	*outline
	done      []ssa.Instruction
	waiting   []ssa.Instruction // may also hold some that have run since
	isWaiting map[ssa.Instruction]bool
	// effects holds the waiting instructions that any use of a value implies: the
	// stores that fill a literal, and the checks of a pointer or an interface.
	effects map[ssa.Value][]ssa.Instruction
	// carried holds what still waits at the block in which the paths of a && or || meet.
	carried map[*ssa.BasicBlock][]ssa.Instruction
}

// schedule returns a block's instructions in the order in which Go runs them.
func (s *scheduler) schedule(block *ssa.BasicBlock) []ssa.Instruction {
	s.done, s.waiting = nil, s.carried[block]
	var statement span
	if len(s.waiting) > 0 {
		statement = s.statementOf[s.waiting[0]]
	}
	body, branch := block.Instrs[:len(block.Instrs)-1], block.Instrs[len(block.Instrs)-1]
	for _, instr := range body {
		if _, isPhi := instr.(*ssa.Phi); isPhi {
			s.done = append(s.done, instr)
			continue
		}
		if s.statementOf[instr] != statement {
			s.flush()
			statement = s.statementOf[instr]
		}
		s.add(instr)
	}
	if join := logicalJoin(block); join != nil && statement.holds(join.Pos()) {
		s.run(branch)
		s.carried[join.Block()] = s.waiting
		return s.done
	}
	s.flush()
	return append(s.done, branch)
}

// logicalJoin returns the value of the && or || whose first branch ends block, or nil.
func logicalJoin(block *ssa.BasicBlock) *ssa.Phi {
	for _, next := range block.Dominees() {
		for _, instr := range next.Instrs {
			phi, ok := instr.(*ssa.Phi)
			if !ok {
				break
			}
			if isLogical(phi) {
				return phi
			}
		}
	}
	return nil
}

func isLogical(phi *ssa.Phi) bool { return phi.Comment == "&&" || phi.Comment == "||" }

func (s *scheduler) add(instr ssa.Instruction) {
	if mark, ok := instr.(*ssa.DebugRef); ok {
		if s.copies(mark) || !mark.IsAddr && s.isCopied(mark.X, mark) {
			s.force(mark.X)
		}
		return
	}
	// Package load has exchanged these, to have them evaluated from left to right.
	if index, ok := instr.(*ssa.Index); ok && !isAggregate(index.X.Type()) && !isString(index.X.Type()) {
		index.X, index.Index = index.Index, index.X
	}
	switch s.timingOf(instr) {
	case last:
		s.flush()
		s.run(instr)
	case early:
		s.run(instr)
	case free:
		if len(s.needs(instr)) == 0 {
			s.run(instr)
		} else {
			s.postpone(instr)
		}
	case late:
		s.postpone(instr)
	}
	for _, v := range s.copiedAt(instr) {
		s.force(v)
	}
}

func (s *scheduler) postpone(instr ssa.Instruction) {
	s.waiting, s.isWaiting[instr] = append(s.waiting, instr), true
	var subject ssa.Value
	switch instr := instr.(type) {
	case *ssa.Store:
		subject = s.temporaryAt(instr.Addr, instr)
	case *ssa.UnOp:
		if instr.Op == token.MUL && len(*instr.Referrers()) == 0 {
			subject = instr.X // as in &*p
		}
	case *ssa.TypeAssert:
		if len(*instr.Referrers()) == 0 {
			subject = instr.X // as in a method value
		}
	}
	if subject != nil {
		s.effects[subject] = append(s.effects[subject], instr)
	}
}

// needs returns the waiting instructions that must run before instr.
func (s *scheduler) needs(instr ssa.Instruction) (before []ssa.Instruction) {
	for _, operand := range instr.Operands(nil) {
		if def, ok := (*operand).(ssa.Instruction); ok && s.isWaiting[def] {
			before = append(before, def)
		}
		if v, ok := instr.(ssa.Value); ok && s.isElement(v) {
			continue
		}
		for _, effect := range s.effects[*operand] {
			if s.isWaiting[effect] {
				before = append(before, effect)
			}
		}
	}
	return before
}

// force computes v now, if it is waiting.
func (s *scheduler) force(v ssa.Value) {
	if def, ok := v.(ssa.Instruction); ok && s.isWaiting[def] {
		s.run(def)
	}
	for _, effect := range s.effects[v] {
		if s.isWaiting[effect] {
			s.run(effect)
		}
	}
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

// flush runs all that waits, in the order of the source.
func (s *scheduler) flush() {
	for _, instr := range s.waiting {
		if s.isWaiting[instr] {
			delete(s.isWaiting, instr)
			s.done = append(s.done, instr)
		}
	}
	s.waiting = nil
}
