package forgetest

import (
	"math/rand/v2"
	"slices"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/verify"
)

// mutate tries changes that take no care for types or scopes, keeps each that
// the verifier accepts, and returns how many it kept.
func mutate(r *rand.Rand, k *ir.Kernel, tries int) (kept int) {
	for range tries {
		m := &mutator{Rand: r, k: k}
		for range 1 + r.IntN(8)/7 {
			if r.IntN(5) == 0 {
				m.table()
			} else {
				m.code()
			}
		}
		if verify.Kernel(k) == nil {
			kept++
			continue
		}
		for _, undo := range slices.Backward(m.undo) {
			undo()
		}
	}
	return kept
}

type mutator struct {
	*rand.Rand
	k    *ir.Kernel
	undo []func()
}

func change[T any](m *mutator, place *T, to T) {
	old := *place
	m.undo, *place = append(m.undo, func() { *place = old }), to
}

// changeOne changes an element of a list, if it has any.
func changeOne[T any](m *mutator, list []T, to T) {
	if len(list) > 0 {
		change(m, &list[m.IntN(len(list))], to)
	}
}

func (m *mutator) anyType() ir.TypeID { return ir.TypeID(m.IntN(len(m.k.Types))) }

func (m *mutator) edge() uint64 {
	return pick(m.Rand, m.Uint64N(4), m.Uint64N(40), 1<<m.IntN(64)-m.Uint64N(2), 1<<(28+m.IntN(6))-m.Uint64N(2), ^m.Uint64N(2))
}

func (m *mutator) code() {
	// Longer functions get more of the changes.
	fn, other := &m.k.Funcs[m.IntN(len(m.k.Funcs))], &m.k.Funcs[m.k.Exports[0].Func]
	if len(fn.Code) == 0 || m.IntN(2) == 0 {
		fn = other
	}
	i := m.IntN(len(fn.Code))
	in, near := &fn.Code[i], min(max(i+m.IntN(41)-20, 0), len(fn.Code)-1)
	switch m.IntN(9) {
	case 0:
		change(m, &in.Op, ir.Op(m.IntN(int(ir.NumOps))))
	case 1:
		change(m, &in.Op, in.Op+ir.Op(m.IntN(7)-3))
	case 2:
		change(m, &in.Aux, m.edge())
	case 3, 4:
		if from := slices.Concat(fn.Code[near].Args, fn.Code[near].Defs); len(from) > 0 {
			changeOne(m, in.Args, pick(m.Rand, from...))
		}
	case 5:
		if len(in.Defs) > 0 {
			change(m, &fn.Regs[pick(m.Rand, in.Defs...)], m.anyType())
		}
	case 6:
		change(m, &fn.Code, slices.Delete(slices.Clone(fn.Code), i, i+1))
	case 7:
		change(m, &fn.Code, slices.Insert(slices.Delete(slices.Clone(fn.Code), i, i+1), near, *in))
	default:
		change(m, &fn.Code, slices.Insert(slices.Clone(fn.Code), near, *in))
	}
}

func (m *mutator) table() {
	t, g := &m.k.Types[m.anyType()], &m.k.Globals[m.IntN(len(m.k.Globals))]
	switch m.IntN(10) {
	case 0:
		change(m, pick(m.Rand, &t.Elem, &t.Key, &t.Rep, &t.Underlying), m.anyType())
	case 1, 2:
		change(m, &t.Len, m.edge())
	case 3:
		change(m, &t.Kind, ir.Kind(m.IntN(int(ir.Ref)+1)))
	case 4:
		changeOne(m, t.Fields, ir.Field{Name: "Changed", Type: m.anyType()})
	case 5:
		changeOne(m, pick(m.Rand, t.Params, t.Results), m.anyType())
	case 6:
		change(m, &t.Methods, []ir.Method{{Func: ir.FuncID(m.IntN(8) - 1)}})
	case 7:
		change(m, &g.Type, m.anyType())
	case 8:
		change(m, &g.Init, m.k.Globals[m.IntN(len(m.k.Globals))].Init)
	default:
		change(m, &g.Init.Bits, m.edge())
	}
}
