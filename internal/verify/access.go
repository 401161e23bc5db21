package verify

import (
	"cmp"
	"errors"
	"path"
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

// A need is a library package of which another takes something that is not allowed.
type need struct {
	pkg     ir.PkgID
	library string
}

// An access applies rules to a kernel: to what plugin code takes from
// library packages, and to every extern.
type access struct {
	*verifier
	rules   *rules.Set
	here    site
	allowed map[string]bool
	denials map[denial]check
	needs   map[need]bool
	steps   int

	typeBases []string           // by type: the symbol of a library's named type, or ""
	funcNames []string           // by function, likewise
	forbidden []bool             // by type: the rules do not allow its symbol
	mentioned []bool             // by type: plugin code uses it
	flagged   map[ir.TypeID]bool // denied types already reported in this function or global
	traced    map[ir.TypeID]bool // whether a value holds a reference, for the types that were asked about

	// Wrappers have no positions, and take those of the plugin code that leads to them.
	funcSites, boxSites map[uint64]ir.Pos
	// converted gives, for a shape, the library's structs that plugin code retypes to or from it.
	converted map[class][]ir.TypeID
	flows
}

// access checks a kernel that has been through every other stage, less its unsound entries. describe may be nil.
func (v *verifier) access(set *rules.Set, describe func(ir.PkgID) string) {
	k := v.k
	a := &access{
		verifier: v, rules: set, allowed: map[string]bool{}, denials: map[denial]check{}, needs: map[need]bool{},
		typeBases: make([]string, len(k.Types)), funcNames: make([]string, len(k.Funcs)), mentioned: make([]bool, len(k.Types)),
		forbidden: make([]bool, len(k.Types)),
		funcSites: map[uint64]ir.Pos{}, boxSites: map[uint64]ir.Pos{}, converted: map[class][]ir.TypeID{}, flows: newFlows(),
	}
	for id := range k.Types {
		if t := &k.Types[id]; t.Named() && a.governed(t.Pkg) {
			a.typeBases[id] = symbolOf(k.Packages[t.Pkg].Path, t.Name)
			a.forbidden[id] = !set.Allows(a.typeBases[id])
		}
	}
	a.survey()
	for i := range k.Globals {
		g := &k.Globals[i]
		if a.unsound[place{table: inGlobal, index: i}] {
			continue
		}
		a.enter(site{g.Pkg, g.Name, g.Pos})
		if a.inPlugin() {
			a.takeType(g.Type)
		}
		a.static(&g.Init, g.Type)
	}
	for id := range k.Funcs {
		if v.canceled() {
			return
		}
		if !a.unsound[place{table: inFunc, index: id}] {
			a.function(id)
		}
	}
	a.dispatch()
	a.publish(describe)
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
		ok = a.rules.Allows(symbol)
		if len(a.allowed) < remembered {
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
	at.name = at.name[:min(len(at.name), maxSymbol)]
	// Past the limit, each package still shows each library package that it needs, so that the advice is whole.
	need := need{at.pkg, rules.PackageOf(symbol)}
	if len(a.denials) <= maxDenials || len(a.denials) < 2*maxDenials && !a.needs[need] {
		a.needs[need] = true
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

// publish turns the denials into errors, in the order of the source.
func (a *access) publish(describe func(ir.PkgID) string) {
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
	var foreign []bool
	if len(denials) > 0 {
		foreign = a.dependencies()
	}
	for i, d := range denials {
		if i > 0 && d.pos.File != 0 && d.pos == denials[i-1].pos && d.symbol == denials[i-1].symbol {
			continue // another instance of a generic function, or a wrapper
		}
		e := a.rules.Check(d.symbol).At(a.position(d.pos))
		e.Message += ", and " + a.qualified(d.pkg, cmp.Or(d.name, "(static data)")) + " uses it"
		cause, _ := errors.AsType[*diag.Denial](e)
		if describe != nil {
			cause.Chain = describe(d.pkg)
			e.Message += cause.Chain
		}
		if foreign[d.pkg] {
			cause.Dependency = k.Packages[d.pkg].Path
		}
		a.errs, a.broken = append(a.errs, e), append(a.broken, a.denials[d])
	}
	if len(denials) > maxDenials {
		a.errs = append(a.errs, diag.Errorf(diag.VerifyAccess, "too many violations: there may be more"))
	}
}

// dependencies says of each package whether it is from another module than the plugin's.
// The files of such a one go by its import path, and the plugin's own by their paths within its module.
func (a *access) dependencies() []bool {
	foreign := make([]bool, len(a.k.Packages))
	for i := range a.k.Funcs {
		if f := &a.k.Funcs[i]; !a.unsound[place{table: inFunc, index: i}] && !a.k.Packages[f.Pkg].Library {
			foreign[f.Pkg] = foreign[f.Pkg] || path.Dir(clip(a.k.Files[f.Pos.File])) == a.k.Packages[f.Pkg].Path
		}
	}
	return foreign
}
