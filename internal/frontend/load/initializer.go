package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// An Initializer is one step of a package's initialization: the expression of
// some variables, or an init function. Those of the plugin, its dependencies and
// generated packages all run. One of the library runs only if one of its Vars is reached,
// unless it is an init function in a test file.
type Initializer struct {
	// Vars are the variables that Expr is assigned to. For an init function of the
	// library, they are those of any package that it may set up.
	Vars []*types.Var
	// Expr is nil for an init function.
	Expr ast.Expr
	// Always marks an init function that runs even if it is the library's.
	Always bool

	owner  *types.Package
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
		in := &Initializer{Vars: step.Lhs, Expr: step.Rhs, owner: u.types}
		for _, v := range step.Lhs {
			in.names = append(in.names, names[v])
		}
		u.initializers = append(u.initializers, in)
	}
	u.info.InitOrder = nil
	for i, decl := range inits {
		in := &Initializer{owner: u.types, number: i + 1, Always: isTestFile(u.fset, decl.Pos())}
		if u.library && !u.generated {
			u.findSetUp(decl, true, map[*ast.FuncDecl]bool{}, &in.Vars)
		}
		u.initializers = append(u.initializers, in)
	}
}

// findSetUp adds the package variables that decl may change. In an init function
// (top) any mention of one of the package's own counts, since close(c) and
// v.Store(x) change them too. In the functions that it calls, assignments do.
func (u *unit) findSetUp(decl *ast.FuncDecl, top bool, seen map[*ast.FuncDecl]bool, vars *[]*types.Var) {
	if decl == nil || decl.Body == nil || seen[decl] {
		return
	}
	seen[decl] = true
	add := func(id *ast.Ident) {
		if v, ok := u.info.Uses[id].(*types.Var); ok && v.Kind() == types.PackageVar && !slices.Contains(*vars, v) {
			*vars = append(*vars, v)
		}
	}
	ast.Inspect(decl.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.Ident:
			if obj := u.info.Uses[n]; top && obj != nil && obj.Pkg() == u.types {
				add(n)
			}
		case *ast.AssignStmt:
			for _, lhs := range n.Lhs {
				add(u.rootName(lhs))
			}
		case *ast.CallExpr:
			if fn, ok := u.info.Uses[u.rootName(n.Fun)].(*types.Func); ok {
				for _, home := range append([]*unit{u}, u.imports...) {
					if home.types == fn.Pkg() && (top || home == u) {
						home.findSetUp(home.funcAt(fn.Pos()), false, seen, vars)
					}
				}
			}
		}
		return true
	})
}

// rootName returns x for x.f[i] and for pkg.x.f[i], or nil.
func (u *unit) rootName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.IndexExpr:
		return u.rootName(e.X)
	case *ast.SelectorExpr:
		if u.info.Selections[e] == nil {
			return e.Sel
		}
		return u.rootName(e.X)
	}
	return nil
}

// funcAt returns the function whose name is at pos.
func (u *unit) funcAt(pos token.Pos) *ast.FuncDecl {
	for _, decl := range u.fileAt(pos).Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Pos() == pos {
			return fn
		}
	}
	return nil
}
