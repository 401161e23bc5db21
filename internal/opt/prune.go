package opt

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// pruneCode removes what has no effect and no result that is used.
func (o *optimizer) pruneCode(fn *ir.Func) {
	used, keep := make([]bool, len(fn.Regs)), len(fn.Code)
	for i := len(fn.Code) - 1; i >= 0; i-- {
		in := fn.Code[i]
		if len(in.Defs) == 1 && !used[in.Defs[0]] && in.Op.Removable() {
			continue
		}
		for _, r := range in.Args {
			used[r] = true
		}
		keep--
		fn.Code[keep] = in
	}
	fn.Code = fn.Code[keep:]
}

// pruneFuncs empties the functions that can no longer run. They keep their
// names and numbers, which stack traces use.
func (o *optimizer) pruneFuncs() {
	reached, invoked := make([]bool, len(o.Funcs)), make([]bool, len(o.Selectors))
	methods := make([][]ir.FuncID, len(o.Selectors))
	for i := range o.Types {
		for _, m := range o.Types[i].Methods {
			methods[m.Selector] = append(methods[m.Selector], m.Func)
		}
	}
	work := []ir.FuncID{o.Init}
	for _, e := range o.Exports {
		work = append(work, e.Func)
	}
	o.StaticFuncs(func(id ir.FuncID) { work = append(work, id) })
	for len(work) > 0 {
		id := work[len(work)-1]
		work = work[:len(work)-1]
		if id == ir.NoFunc || reached[id] {
			continue
		}
		reached[id] = true
		for i := range o.Funcs[id].Code {
			if in := &o.Funcs[id].Code[i]; in.Op.Info().Aux == ir.AuxFunc {
				work = append(work, ir.FuncID(in.Aux))
			} else if in.Op == ir.OpInvoke && !invoked[in.Aux] {
				invoked[in.Aux] = true
				work = append(work, methods[in.Aux]...)
			}
		}
	}
	for id, ok := range reached {
		if fn := &o.Funcs[id]; !ok {
			fn.Code, fn.Regs = nil, slices.Clone(fn.Regs[:o.numInputs(fn)])
		}
	}
}
