package verify

import (
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/ir"
)

func TestEveryOpHasOneRule(t *testing.T) {
	for op := ir.OpInvalid + 1; op < ir.NumOps; op++ {
		sig := op.Info().Sig
		if _, own := ownRules[op]; own == (sig != "") {
			t.Errorf("%v needs either a signature or a rule of its own", op)
		}
		for word := range strings.FieldsSeq(sig) {
			if word != "->" && parseTerm(word).kinds == 0 {
				t.Errorf("%v: the word %s means nothing", op, word)
			}
		}
	}
}

// TestClasses holds the letters of signatures to the definitions in package ir.
func TestClasses(t *testing.T) {
	for k := ir.Bool; k <= ir.Ref; k++ {
		ordered := k.IsInteger() || k.IsFloat() || k == ir.String
		nillable := k.IsReference() || k == ir.Slice || k == ir.Interface
		want := map[string]bool{
			"T": true, "B": k == ir.Bool, "S": k == ir.String, "F": k.IsFloat(), "X": k == ir.Interface, "P": k == ir.Pointer,
			"I": k.IsInteger(), "J": k.IsInteger(), "N": k.IsInteger() || k.IsFloat(), "M": k.IsInteger() || k.IsFloat(),
			"L": k.IsInteger() || k == ir.Bool, "W": k == ir.Uint32 || k == ir.Uint64, "O": ordered,
			"E": ordered || k == ir.Bool || k.IsReference() && k != ir.Signature,
			"Z": nillable, "A": nillable || k == ir.String,
		}
		for letter, class := range letters {
			if class.has(k) != want[letter] {
				t.Errorf("class %s has %v: %t", letter, k, class.has(k))
			}
		}
	}
}

// TestEveryOperandMatters takes each valid instruction, and checks that it is
// refused with an operand or result of a foreign type, or with one too many or too few.
func TestEveryOperandMatters(t *testing.T) {
	// These may have any type, or be optional.
	free := func(in *ir.Instr, s slot) bool {
		return in.Op == ir.OpZero || in.Op == ir.OpVar || in.Op == ir.OpAssert && s == def(0) || in.Op == ir.OpBox && s == arg(0)
	}
	used := map[ir.Op]bool{}
	for _, s := range samples(t, "accept") {
		s.text += "\ntype alien struct{ alien [3]alien2 }\ntype alien2 int"
		k := s.parse(t)
		alien := ir.TypeID(slices.IndexFunc(k.Types, func(t ir.Type) bool { return t.Name == "alien" }))
		for i := range k.Funcs {
			f := &k.Funcs[i]
			for pc, in := range f.Code {
				used[in.Op] = true
				// The changed instruction follows a definition of the register fresh, and precedes none.
				fresh, spare := ir.Reg(len(f.Regs)), ir.Reg(len(f.Regs)+1)
				refuse := func(what string, args, defs []ir.Reg) {
					original := *f
					defer func() { *f = original }()
					f.Regs = append(slices.Clone(f.Regs), alien, alien)
					f.Code = append(slices.Clone(f.Code[:pc]), ir.Instr{Op: ir.OpZero, Defs: []ir.Reg{fresh}},
						ir.Instr{Op: in.Op, Pos: ir.Pos{File: f.Pos.File, Line: 9999}, Aux: in.Aux, Args: args, Defs: defs})
					if err := Kernel(k); err == nil || !strings.Contains(err.Error(), ":9999: ") {
						t.Errorf("%s: %v at line %d is accepted with %s", s.name, in.Op, in.Pos.Line, what)
					}
				}
				for j := range in.Args {
					if !free(&in, arg(j)) {
						refuse("a foreign operand", slices.Replace(slices.Clone(in.Args), j, j+1, fresh), in.Defs)
					}
				}
				for j := range in.Defs {
					if !free(&in, def(j)) {
						refuse("a foreign result", in.Args, slices.Replace(slices.Clone(in.Defs), j, j+1, spare))
					}
				}
				refuse("an extra operand", append(slices.Clone(in.Args), fresh), in.Defs)
				refuse("an extra result", in.Args, append(slices.Clone(in.Defs), spare))
				if len(in.Args) > 0 {
					refuse("no operands", nil, in.Defs)
				}
				if len(in.Defs) > 0 {
					refuse("no results", in.Args, nil)
				}
			}
		}
	}
	for op := ir.OpInvalid + 1; op < ir.NumOps; op++ {
		if !used[op] {
			t.Errorf("testdata/accept.txtar does not use %v", op)
		}
	}
}
