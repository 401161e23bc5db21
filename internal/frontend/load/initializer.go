package load

import (
	"go/ast"
	"go/types"
	"slices"
)

// An Initializer is one step of a package's initialization: the expression of
// some variables, or an init function. Those of the plugin, its dependencies and
// generated packages all run. One of the library runs only if one of its Vars or
// Changes is reached, unless it is an init function in a test file.
type Initializer struct {
	// Vars are the variables that Expr is assigned to.
	Vars []*types.Var
	// Changes are, in the library, the other variables of any package that it may change.
	Changes []*types.Var
	// Expr is nil for an init function.
	Expr ast.Expr
	// Always marks an init function that runs even if it is the library's.
	Always bool

	owner  *types.Package
	body   ast.Node   // Expr, or the function's, if it has one
	names  []ast.Expr // declare Vars
	number int        // of an init function in its package, from 1
}

// findInitializers takes the order of initialization out of go/ssa's hands.
func (u *unit) findInitializers() {
	names := map[types.Object]*ast.Ident{}
	var inits []*ast.FuncDecl
	for _, f := range u.files {
		for _, decl := range f.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && funcKey(fn) == "init" {
				inits = append(inits, fn)
			}
			for _, spec := range varSpecs(decl) {
				for _, name := range spec.Names {
					names[u.info.Defs[name]] = name
				}
			}
		}
	}
	for _, step := range u.info.InitOrder {
		in := &Initializer{Vars: step.Lhs, Expr: step.Rhs, owner: u.types, body: step.Rhs}
		for _, v := range step.Lhs {
			in.names = append(in.names, names[v])
		}
		u.initializers = append(u.initializers, in)
	}
	u.info.InitOrder = nil
	for i, decl := range inits {
		in := &Initializer{owner: u.types, number: i + 1, Always: isTestFile(u.fset, decl.Pos())}
		if decl.Body != nil {
			in.body = decl.Body
		}
		u.initializers = append(u.initializers, in)
	}
	if u.library && !u.generated {
		u.findChanges()
	}
}

// findChanges fills in what each initializer changes.
func (u *unit) findChanges() {
	units := map[*types.Package]*unit{}
	u.addUnits(units)
	for _, in := range u.initializers {
		if in.body != nil {
			in.Changes = slices.DeleteFunc(u.changesOf(in.body, units), func(v *types.Var) bool { return slices.Contains(in.Vars, v) })
		}
	}
}
