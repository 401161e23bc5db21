package verify

import (
	"cmp"
	"slices"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// survey finds what the main pass must know in advance.
func (a *access) survey() {
	k := a.k
	first := func(sites map[uint64]ir.Pos, key uint64, pos ir.Pos) {
		if sites[key].File == 0 {
			sites[key] = pos
		}
	}
	noted := map[ir.TypeID]bool{}
	for i := range k.Funcs {
		f := &k.Funcs[i]
		if k.Packages[f.Pkg].Library || a.unsound[place{table: inFunc, index: i}] {
			continue
		}
		for pc := range f.Code {
			switch in := &f.Code[pc]; in.Op {
			case ir.OpCall, ir.OpClosure:
				first(a.funcSites, in.Aux, in.Pos)
			case ir.OpBox:
				first(a.boxSites, uint64(f.Regs[in.Args[0]]), in.Pos)
			case ir.OpRetype:
				for _, r := range [...]ir.Reg{in.Args[0], in.Defs[0]} {
					if t := a.pointee(f.Regs[r]); a.typeBases[t] != "" && k.Kind(t) == ir.Struct && !noted[t] {
						shape := a.shape[a.underlying(t)]
						noted[t], a.converted[shape] = true, append(a.converted[shape], t)
					}
				}
			}
		}
	}
}

// pointee returns what t points to, or t if it is not a pointer.
func (a *access) pointee(t ir.TypeID) ir.TypeID {
	if a.k.Kind(t) == ir.Pointer {
		return a.k.Under(t).Elem
	}
	return t
}

func (a *access) function(id int) {
	f := &a.k.Funcs[id]
	start := cmp.Or(f.Pos, a.funcSites[uint64(id)])
	if params := a.k.Types[f.Sig].Params; start.File == 0 && len(params) > 0 {
		start = a.boxSites[uint64(params[0])]
	}
	a.enter(site{f.Pkg, f.Name, start})
	plugin := a.inPlugin()
	if plugin {
		for _, t := range f.Regs[:f.Captures+len(a.k.Types[f.Sig].Params)] {
			a.takeType(t)
		}
	}
	var zeroes map[ir.Reg]bool
	for pc := range f.Code {
		in := &f.Code[pc]
		a.here.pos = cmp.Or(in.Pos, start)
		a.flow(f, in)
		if in.Op.Info().Aux == ir.AuxExtern && in.Op != ir.OpFinish {
			a.take("access.extern", rules.Extern+a.k.Externs[in.Aux].ID)
		}
		switch {
		case !plugin:
		case in.Op == ir.OpZero:
			// A literal gives zero to the fields that it does not name. Any other use counts.
			if zeroes == nil {
				zeroes = map[ir.Reg]bool{}
			}
			zeroes[in.Defs[0]] = true
		default:
			a.instr(f, in, zeroes)
		}
	}
}

func (a *access) instr(f *ir.Func, in *ir.Instr, zeroes map[ir.Reg]bool) {
	for _, r := range in.Defs {
		a.takeType(f.Regs[r])
	}
	for i, r := range in.Args {
		switch {
		case in.Op != ir.OpCompose:
			a.takeType(f.Regs[r])
		case !zeroes[r]:
			a.takeField("access.compose", f.Regs[in.Defs[0]], uint64(i))
		}
	}
	if symbol := a.unsafeSymbol(f, in); symbol != "" {
		a.take("access.unsafe", symbol)
	} else if intrinsic(in.Op) {
		a.take("access.intrinsic", "intrinsic."+in.Op.String())
	}
	switch in.Op {
	case ir.OpCall, ir.OpClosure:
		a.takeFunc("access.function", in.Aux)
	case ir.OpGlobal:
		a.take("access.global", a.globalSymbol(in.Aux))
	case ir.OpField, ir.OpFieldAddr:
		a.takeField("access.field", a.pointee(f.Regs[in.Args[0]]), in.Aux)
	}
}

// intrinsic reports whether op exists for the library to build reflection, stack
// traces and the scheduler on. Plugin code could otherwise do what a rule denies.
func intrinsic(op ir.Op) bool {
	return op.Is(ir.Host) && op.Info().Aux != ir.AuxExtern || op >= ir.OpRefOf && op <= ir.OpTypeInfo
}

func (a *access) takeFunc(id check, f uint64) {
	a.take(id, a.funcSymbol(f))
	for _, t := range a.k.Funcs[f].TypeArgs {
		if !a.step() {
			return
		}
		a.takeType(t)
	}
}

// takeField takes a field of t, and of each library struct that may have been converted to t.
func (a *access) takeField(id check, t ir.TypeID, i uint64) {
	if a.k.Kind(t) != ir.Struct {
		return
	}
	name := a.k.Under(t).Fields[i].Name
	a.take(id, a.member(t, name))
	for _, other := range a.converted[a.shape[a.underlying(t)]] {
		if !a.step() {
			return
		}
		a.take("access.converted", a.member(other, name))
	}
}

// takeType takes the library's named types that t is made of. One that t is, or
// points to, is reported once in a function; one that lies deeper, once in a kernel.
func (a *access) takeType(t ir.TypeID) {
	if t < ir.FirstType {
		return
	}
	direct := t
	if a.typeBases[t] == "" {
		direct = a.pointee(t)
	}
	if a.forbidden[direct] && !a.flagged[direct] {
		a.flagged[direct] = true
		a.deny("access.type", a.typeBases[direct], a.here)
	}
	if a.mentioned[t] {
		return
	}
	for todo := []ir.TypeID{t}; len(todo) > 0; {
		id := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if a.mentioned[id] {
			continue
		}
		a.mentioned[id] = true
		switch typ := &a.k.Types[id]; {
		case typ.Named() && a.k.Packages[typ.Pkg].Library:
			if id != direct {
				a.take("access.part", a.typeBases[id])
			}
		case slices.ContainsFunc(typ.Fields, func(f ir.Field) bool { return a.k.Packages[f.Pkg].Library }):
			// The structure of a library's type, as in "type Day time.Time": the plugin names none of its parts.
		default:
			todo = append(append(append(todo, typ.Underlying, typ.Elem, typ.Key), typ.Params...), typ.Results...)
			for _, f := range typ.Fields {
				todo = append(todo, f.Type)
			}
		}
	}
}

// static checks a static value of type t.
func (a *access) static(d *ir.Data, t ir.TypeID) {
	plugin := a.inPlugin()
	switch d.Form {
	case ir.FormElems:
		for i := range d.Elems {
			if plugin && d.Elems[i].Form != ir.FormZero {
				a.takeField("access.datafield", t, uint64(i))
			}
			a.static(&d.Elems[i], a.k.Under(t).Part(i))
		}
	case ir.FormBox:
		held := ir.TypeID(d.Bits)
		if plugin {
			a.takeType(held)
			a.boxSites[d.Bits] = cmp.Or(a.boxSites[d.Bits], a.here.pos)
		}
		a.noteBox(held, t)
		a.static(&d.Elems[0], held)
	case ir.FormAddr, ir.FormSlice:
		if plugin {
			a.take("access.dataglobal", a.globalSymbol(d.Bits))
		}
	case ir.FormFunc:
		if plugin {
			a.takeFunc("access.datafunction", d.Bits)
		}
	}
}
