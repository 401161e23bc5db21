package frontend

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// finish tidies the code and stores it in the kernel.
func (b *builder) finish() ir.FuncID {
	b.removeDeadCode()
	b.repairScopes()
	fn := &b.t.k.Funcs[b.id]
	fn.Regs, fn.Code = b.regs, b.code
	return b.id
}

// removeDeadCode drops instructions whose only effect is a result that nothing
// uses, and branches to where control would go anyway.
func (b *builder) removeDeadCode() {
	uses := make([]int, len(b.regs))
	for _, in := range b.code {
		for _, r := range in.Args {
			uses[r]++
		}
	}
	for i, in := range slices.Backward(b.code) {
		if len(in.Defs) == 1 && uses[in.Defs[0]] == 0 && in.Op.Removable() {
			for _, r := range in.Args {
				uses[r]--
			}
			b.code[i].Op = ir.OpInvalid
		}
	}
	var open []ir.Op
	kept := b.code[:0]
	for _, in := range b.code {
		switch {
		case in.Op == ir.OpInvalid:
			continue
		case in.Op.Is(ir.Opens):
			open = append(open, in.Op)
		case in.Op == ir.OpEnd:
			if last := kept[len(kept)-1]; last.Op == ir.OpBr && last.Aux == 0 && open[len(open)-1] != ir.OpLoop {
				kept = kept[:len(kept)-1]
			}
			open = open[:len(open)-1]
		}
		kept = append(kept, in)
	}
	b.code = kept
}

// A scopeMap says where in the code each register is visible.
type scopeMap struct {
	parent []int // for an instruction, the one that opens its construct, or -1
	end    []int // for an instruction that opens a construct, the one that closes it
	def    []int // for a register, its instruction, or -1 for a parameter
}

func (b *builder) mapScopes() *scopeMap {
	s := &scopeMap{
		parent: make([]int, len(b.code)),
		end:    make([]int, len(b.code)),
		def:    slices.Repeat([]int{-1}, len(b.regs)),
	}
	inner := -1
	for i, in := range b.code {
		s.parent[i] = inner
		for _, r := range in.Defs {
			s.def[r] = i
		}
		if in.Op.Is(ir.Opens) {
			inner = i
		} else if in.Op == ir.OpEnd {
			s.end[inner] = i
			inner = s.parent[inner]
		}
	}
	return s
}

// reaches reports whether what is defined just before instruction def is visible at use.
func (s *scopeMap) reaches(def, use int) bool {
	return def < 0 || def <= use && (s.parent[def] < 0 || use < s.end[s.parent[def]])
}

// repairScopes carries each value that is used outside its scope in a variable,
// which it declares as late and as deep as it can. Variables, and allocations
// that can be reused, move out themselves.
func (b *builder) repairScopes() {
	s := b.mapScopes()
	anchors := map[ir.Reg]int{} // the instruction before which a register's carrier is declared
	var strays []ir.Reg
	for i, in := range b.code {
		for _, r := range in.Args {
			if s.reaches(s.def[r], i) {
				continue
			}
			if v, ok := b.copies[r]; ok && !b.dispatch {
				r = v
			}
			at, seen := anchors[r]
			if !seen {
				at, strays = s.def[r], append(strays, r)
			}
			for !b.dispatch && !s.reaches(at, i) {
				at = s.parent[at]
			}
			if b.dispatch {
				at = 0
			}
			anchors[r] = at
		}
	}
	if len(strays) == 0 {
		return
	}
	declare := map[int][]ir.Reg{}
	for _, r := range strays {
		declare[anchors[r]] = append(declare[anchors[r]], r)
	}
	old := b.code
	b.code = nil
	carriers := map[ir.Reg]ir.Reg{}
	moved := map[ir.Reg]bool{}
	for i, in := range old {
		b.pos = in.Pos
		for _, r := range declare[i] {
			if def := old[s.def[r]]; def.Op == ir.OpVar || b.reusable[r] {
				b.code = append(b.code, def)
				moved[r] = true
			} else {
				carriers[r] = b.op(ir.OpVar, b.typeOf(r))
			}
		}
		if len(in.Defs) == 1 && moved[in.Defs[0]] {
			if p := in.Defs[0]; in.Op == ir.OpNew {
				b.store(p, b.zero(b.under(p).Elem))
			}
			continue
		}
		for j, r := range in.Args {
			if s.reaches(s.def[r], i) || moved[r] {
				continue
			}
			if v, ok := carriers[r]; ok {
				in.Args[j] = b.get(v)
			} else {
				in.Args[j] = b.get(b.copies[r])
			}
		}
		b.code = append(b.code, in)
		for _, r := range in.Defs {
			if v, ok := carriers[r]; ok {
				b.set(v, r)
			}
		}
	}
}
