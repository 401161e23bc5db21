package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// maxDenials bounds the violations of access rules that are listed for one kernel.
const maxDenials = 1000

// maxSymbol is far above any real symbol. A longer one is cut, which bounds the cost of matching.
const maxSymbol = 200

// A site is where code or static data takes a symbol.
type site struct {
	pkg  ir.PkgID
	name string // of the function or global
	pos  ir.Pos
}

type denial struct {
	symbol string
	site
}

// An access applies rules to a verified kernel: to what plugin code takes from
// library packages, and to every extern.
type access struct {
	*verifier
	rules   *rules.Set
	here    site
	allowed map[string]bool
	denials map[denial]check
	steps   int

	typeBases []string           // by type: the symbol of a library's named type, or ""
	funcNames []string           // by function, likewise
	mentioned []bool             // by type
	flagged   map[ir.TypeID]bool // denied types already reported in this function or global

	// Wrappers have no positions, and take those of the plugin code that leads to them.
	funcSites, boxSites map[uint64]ir.Pos
	// converted gives, for a shape, the library's structs that plugin code retypes to or from it.
	converted map[class][]ir.TypeID
	flows
}

// access checks a kernel that has passed every other stage. describe may be nil.
func (v *verifier) access(set *rules.Set, describe func(ir.PkgID) string) {
	k := v.k
	a := &access{
		verifier: v, rules: set, allowed: map[string]bool{}, denials: map[denial]check{},
		typeBases: make([]string, len(k.Types)), funcNames: make([]string, len(k.Funcs)), mentioned: make([]bool, len(k.Types)),
		funcSites: map[uint64]ir.Pos{}, boxSites: map[uint64]ir.Pos{}, converted: map[class][]ir.TypeID{}, flows: newFlows(),
	}
	for id := range k.Types {
		if t := &k.Types[id]; t.Named() && a.governed(t.Pkg) {
			a.typeBases[id] = symbolOf(k.Packages[t.Pkg].Path, t.Name)
		}
	}
	a.survey()
	for i := range k.Globals {
		g := &k.Globals[i]
		a.enter(site{g.Pkg, g.Name, g.Pos})
		if a.inPlugin() {
			a.takeType(g.Type)
		}
		a.static(&g.Init, g.Type)
	}
	for id := range k.Funcs {
		a.function(id)
	}
	a.dispatch()
	a.list(describe)
}

// symbolOf returns the name by which rules know a package's function, method,
// variable or type: (*List[...]).Len in package x is x.List.Len.
func symbolOf(path, name string) string {
	var b strings.Builder
	b.WriteString(path[:min(len(path), maxSymbol)])
	b.WriteByte('.')
	depth := 0
	for i := 0; i < len(name) && b.Len() < 2*maxSymbol; i++ {
		switch c := name[i]; {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case depth == 0 && c != '(' && c != ')' && c != '*':
			b.WriteByte(c)
		}
	}
	return b.String()
}

// governed reports whether rules apply to a package's symbols.
func (a *access) governed(pkg ir.PkgID) bool {
	return a.k.Packages[pkg].Library && !a.k.Packages[pkg].Support
}

func (a *access) inPlugin() bool { return !a.k.Packages[a.here.pkg].Library }

func (a *access) enter(s site) {
	a.here = s
	if len(a.flagged) > 0 || a.flagged == nil {
		a.flagged = map[ir.TypeID]bool{}
	}
}

// step charges for work that is not linear, and reports whether it may go on.
func (a *access) step() bool {
	a.steps++
	return a.steps <= ir.MaxAccessSteps
}

func (a *access) allows(symbol string) bool {
	const remembered = 1 << 14 // a forged kernel can have millions of symbols
	ok, known := a.allowed[symbol]
	if !known {
		if ok = a.rules.Allows(symbol); len(a.allowed) < remembered {
			a.allowed[symbol] = ok
		}
	}
	return ok
}

// take records a violation if the rules do not allow a symbol. Nothing is known by "".
func (a *access) take(id check, symbol string) {
	if symbol != "" && !a.allows(symbol) {
		a.deny(id, symbol, a.here)
	}
}

func (a *access) deny(id check, symbol string, at site) {
	if at.name = at.name[:min(len(at.name), maxSymbol)]; len(a.denials) <= maxDenials {
		d := denial{symbol, at}
		a.denials[d] = cmp.Or(a.denials[d], id)
	}
}

// member returns the symbol of a field or method of a type, or "" if rules do not apply to it.
func (a *access) member(t ir.TypeID, name string) string {
	if a.typeBases[t] == "" {
		return ""
	}
	return a.typeBases[t] + "." + name[:min(len(name), maxSymbol)]
}

func (a *access) funcSymbol(id uint64) string {
	if f := &a.k.Funcs[id]; a.funcNames[id] == "" && a.governed(f.Pkg) {
		a.funcNames[id] = symbolOf(a.k.Packages[f.Pkg].Path, f.Name)
	}
	return a.funcNames[id]
}

func (a *access) globalSymbol(id uint64) string {
	g := &a.k.Globals[id]
	if g.Name == "" || !a.governed(g.Pkg) {
		return ""
	}
	return symbolOf(a.k.Packages[g.Pkg].Path, g.Name[:min(len(g.Name), maxSymbol)])
}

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
		if k.Packages[f.Pkg].Library {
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
	if intrinsic(in.Op) {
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
	return op.Is(ir.Host) && op.Info().Aux != ir.AuxExtern || op >= ir.OpRefOf && op <= ir.OpRefHeader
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
	if a.typeBases[direct] != "" && !a.flagged[direct] && !a.allows(a.typeBases[direct]) {
		a.flagged[direct] = true
		a.deny("access.type", a.typeBases[direct], a.here)
	}
	if a.mentioned[t] {
		return
	}
	for todo := []ir.TypeID{t}; len(todo) > 0; {
		id := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; a.mentioned[id] {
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
			a.static(&d.Elems[i], part(a.k.Under(t), i))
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

// list turns the denials into errors, in the order of the source.
func (a *access) list(describe func(ir.PkgID) string) {
	k := a.k
	denials := make([]denial, 0, len(a.denials))
	for d := range a.denials {
		denials = append(denials, d)
	}
	slices.SortFunc(denials, func(x, y denial) int {
		return cmp.Or(cmp.Compare(clip(k.Files[x.pos.File]), clip(k.Files[y.pos.File])), cmp.Compare(x.pos.Line, y.pos.Line),
			cmp.Compare(x.symbol, y.symbol), cmp.Compare(x.pkg, y.pkg), cmp.Compare(x.name, y.name))
	})
	a.at("", 0)
	a.within("limit.access", a.steps, ir.MaxAccessSteps, "steps in following conversions for the access rules")
	for i, d := range denials {
		if i > 0 && d.pos.File != 0 && d.pos == denials[i-1].pos && d.symbol == denials[i-1].symbol {
			continue // another instance of a generic function, or a wrapper
		}
		e := a.rules.Check(d.symbol).At(a.position(d.pos))
		e.Message += ", and " + a.qualified(d.pkg, cmp.Or(d.name, "(static data)")) + " uses it"
		if describe != nil {
			e.Message += describe(d.pkg)
		}
		a.errs, a.broken = append(a.errs, e), append(a.broken, a.denials[d])
	}
	if len(denials) > maxDenials {
		a.errs = append(a.errs, diag.Errorf(diag.VerifyAccess, "too many violations: there may be more"))
	}
}
