package frontend

import (
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// A globalTable tracks package variables and the code that initializes them.
type globalTable struct {
	globals   map[*types.Var]ir.GlobalID
	setters   map[*types.Var][]initializer
	initFuncs map[*load.Initializer]ir.FuncID // those reached; NoFunc if static data does the work
	statics   map[*load.Initializer]ir.Data
	recipes   map[*load.Initializer]recipe
	boxes     map[boxKey]ir.GlobalID
}

type initializer struct {
	pkg *load.Package
	*load.Initializer
}

func newGlobalTable(prog *load.Program) globalTable {
	g := globalTable{
		globals:   map[*types.Var]ir.GlobalID{},
		setters:   map[*types.Var][]initializer{},
		initFuncs: map[*load.Initializer]ir.FuncID{},
		statics:   map[*load.Initializer]ir.Data{},
		recipes:   map[*load.Initializer]recipe{},
		boxes:     map[boxKey]ir.GlobalID{},
	}
	for _, pkg := range prog.Packages {
		for _, in := range pkg.Initializers {
			for _, v := range slices.Concat(in.Vars, in.Changes) {
				g.setters[v] = append(g.setters[v], initializer{pkg, in})
			}
		}
	}
	return g
}

// globalID reaches a package variable, and so its initializers.
func (t *translator) globalID(v *types.Var) ir.GlobalID {
	if id, ok := t.globals[v]; ok {
		return id
	}
	if err := t.prog.CheckVar(v); err != nil {
		t.refuse(err, t.isLibrary(v.Pkg()))
	}
	id := t.addGlobal(ir.Global{Pkg: t.pkgID(v.Pkg()), Name: v.Name(), Type: t.typeID(v.Type())})
	if !t.isLibrary(v.Pkg()) {
		t.k.Globals[id].Pos = t.position(v.Pos())
	}
	t.globals[v] = id
	for _, in := range t.setters[v] {
		t.later(func() {
			if t.reachInitializer(in) {
				data := t.staticData(in)
				t.k.Globals[id].Init = data
			}
		})
	}
	return id
}

func (t *translator) addGlobal(g ir.Global) ir.GlobalID {
	if g.Name == "" && !t.k.Packages[g.Pkg].Library {
		g.Pos = t.position(t.blame.pos)
	}
	t.k.Globals = append(t.k.Globals, g)
	return ir.GlobalID(len(t.k.Globals) - 1)
}

// reachInitializer puts an initializer's code in the kernel, unless it is static.
func (t *translator) reachInitializer(in initializer) (static bool) {
	if !in.pkg.Library && in.Expr != nil {
		t.blame = site{pkg: in.pkg, pos: in.Expr.Pos()}
	}
	if id, ok := t.initFuncs[in.Initializer]; ok {
		return id == ir.NoFunc
	}
	if t.isStatic(in) {
		t.initFuncs[in.Initializer] = ir.NoFunc
		return true
	}
	if tab, data := t.tableFor(in); tab != nil {
		id := t.tabulate(in, tab, data)
		t.initFuncs[in.Initializer] = id
		return false
	}
	fn, err := t.prog.InitFunc(in.Initializer)
	if err != nil {
		t.refuse(err, in.pkg.Library)
		return false
	}
	id := t.define(fn, t.pkgID(in.pkg.Types))
	t.funcs[fn], t.initFuncs[in.Initializer] = id, id
	return false
}
