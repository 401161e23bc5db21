package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A changeFinder finds the package variables that a step of initialization may change,
// or change something behind: png's init changes image's list of formats, through
// image.RegisterFormat and a method of atomic.Value.
//
// It reads every function that the step calls by name or passes to one that calls it,
// in any package, and notes which variables each parameter, local and result may lead to.
// It heeds neither order nor caller, and follows no call through an interface.
type changeFinder struct {
	units   map[*types.Package]*unit
	bodies  []body
	entered map[ast.Node]bool
	// origins gives the package variables and function bodies that a local variable,
	// or the result of a function, may lead to.
	origins map[types.Object][]origin
	changed []*types.Var
	grew    bool
}

// A body is code that may run.
type body struct {
	home *unit
	code ast.Node
	fn   *types.Func // nil unless it is a declared function's
	sig  *types.Signature
}

// An origin is a package variable, or else a function.
type origin struct {
	variable *types.Var
	function body
}

// changesOf returns the package variables that running code of u may change.
func (u *unit) changesOf(code ast.Node, units map[*types.Package]*unit) []*types.Var {
	c := &changeFinder{units: units, entered: map[ast.Node]bool{}, origins: map[types.Object][]origin{}}
	for c.enter(body{home: u, code: code}); c.grew; {
		c.grew = false
		for i := 0; i < len(c.bodies); i++ {
			c.read(c.bodies[i])
		}
	}
	return c.changed
}

// addUnits adds u and all beneath it to units.
func (u *unit) addUnits(units map[*types.Package]*unit) {
	if units[u.types] == nil {
		units[u.types] = u
		for _, dep := range u.imports {
			dep.addUnits(units)
		}
	}
}

func (c *changeFinder) enter(b body) {
	if !c.entered[b.code] {
		c.entered[b.code], c.grew = true, true
		c.bodies = append(c.bodies, b)
	}
}

func (c *changeFinder) read(b body) {
	u := b.home
	ast.Inspect(b.code, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				c.assign(u, target, n.Rhs[min(i, len(n.Rhs)-1)])
			}
		case *ast.ValueSpec:
			for i, name := range n.Names {
				if len(n.Values) > 0 {
					c.assign(u, name, n.Values[min(i, len(n.Values)-1)])
				}
			}
		case *ast.RangeStmt:
			if n.Value != nil {
				c.assign(u, n.Value, n.X)
			}
		case *ast.IncDecStmt:
			c.assign(u, n.X, nil)
		case *ast.SendStmt:
			c.change(u, n.Chan)
		case *ast.ReturnStmt:
			for _, result := range n.Results {
				if b.fn != nil && canRefer(u.info.TypeOf(result)) {
					c.bind(b.fn, c.originsOf(u, result))
				}
			}
		case *ast.CallExpr:
			c.call(u, n)
		}
		return true
	})
}

func (c *changeFinder) assign(u *unit, target, value ast.Expr) {
	name, _ := ast.Unparen(target).(*ast.Ident)
	if name == nil {
		if !u.isPartOfLocal(target) {
			c.change(u, target)
		}
		return
	}
	switch v, ok := u.info.ObjectOf(name).(*types.Var); {
	case ok && v.Kind() == types.PackageVar:
		c.change(u, target)
	case ok && canRefer(v.Type()):
		c.bind(v, c.originsOf(u, value))
	}
}

// isPartOfLocal reports whether e lies within a local variable, behind no pointer.
func (u *unit) isPartOfLocal(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, ok := u.info.Uses[e].(*types.Var)
		return ok && v.Kind() != types.PackageVar
	case *ast.SelectorExpr:
		sel := u.info.Selections[e]
		return sel != nil && !sel.Indirect() && u.isPartOfLocal(e.X)
	case *ast.IndexExpr:
		if typ := u.info.TypeOf(e.X); typ != nil {
			_, isArray := typ.Underlying().(*types.Array)
			return isArray && u.isPartOfLocal(e.X)
		}
	}
	return false
}

func (c *changeFinder) change(u *unit, target ast.Expr) {
	for _, o := range c.originsOf(u, target) {
		if o.variable != nil && !slices.Contains(c.changed, o.variable) {
			c.changed = append(c.changed, o.variable)
		}
	}
}

func (c *changeFinder) bind(obj types.Object, origins []origin) {
	for _, o := range origins {
		if !slices.Contains(c.origins[obj], o) {
			c.origins[obj], c.grew = append(c.origins[obj], o), true
		}
	}
}

func (c *changeFinder) call(u *unit, call *ast.CallExpr) {
	if name, ok := ast.Unparen(call.Fun).(*ast.Ident); ok && u.info.Types[call.Fun].IsBuiltin() {
		if slices.Contains([]string{"clear", "close", "copy", "delete"}, name.Name) {
			c.change(u, call.Args[0])
		}
		return
	}
	for _, o := range c.originsOf(u, call.Fun) {
		callee := o.function
		if callee.sig == nil {
			continue
		}
		c.enter(callee)
		if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && callee.sig.Recv() != nil && canRefer(callee.sig.Recv().Type()) {
			c.bind(callee.sig.Recv(), c.originsOf(u, method.X))
		}
		params := callee.sig.Params()
		for i, arg := range call.Args[:min(len(call.Args), params.Len())] {
			if canRefer(params.At(i).Type()) {
				c.bind(params.At(i), c.originsOf(u, arg))
			}
		}
	}
}

// originsOf returns what e is, is a part of, or points into.
func (c *changeFinder) originsOf(u *unit, e ast.Expr) []origin {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return c.named(u.info.ObjectOf(e))
	case *ast.SelectorExpr:
		if sel := u.info.Selections[e]; sel != nil && sel.Kind() == types.FieldVal {
			return c.originsOf(u, e.X)
		}
		return c.named(u.info.Uses[e.Sel])
	case *ast.FuncLit:
		sig, _ := u.info.TypeOf(e).(*types.Signature)
		return []origin{{function: body{home: u, code: e.Body, sig: sig}}}
	case *ast.IndexExpr:
		return c.originsOf(u, e.X)
	case *ast.IndexListExpr:
		return c.originsOf(u, e.X)
	case *ast.SliceExpr:
		return c.originsOf(u, e.X)
	case *ast.StarExpr:
		return c.originsOf(u, e.X)
	case *ast.TypeAssertExpr:
		return c.originsOf(u, e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return c.originsOf(u, e.X)
		}
	case *ast.CallExpr:
		if u.info.Types[e.Fun].IsType() && len(e.Args) == 1 {
			return c.originsOf(u, e.Args[0])
		}
		var results []origin
		for _, o := range c.originsOf(u, e.Fun) {
			if o.function.fn != nil {
				results = append(results, c.origins[o.function.fn]...)
			}
		}
		return results
	}
	return nil
}

func (c *changeFinder) named(obj types.Object) []origin {
	switch obj := obj.(type) {
	case *types.Var:
		if obj.Kind() == types.PackageVar {
			return []origin{{variable: obj}}
		}
		return c.origins[obj]
	case *types.Func:
		fn, home := obj.Origin(), c.units[obj.Pkg()]
		if home == nil || leavesNoTrace(fn) {
			return nil
		}
		if decl := home.funcAt(fn.Pos()); decl != nil && decl.Body != nil {
			return []origin{{function: body{home, decl.Body, fn, fn.Signature()}}}
		}
	}
	return nil
}

// leavesNoTrace reports whether all that fn changes is a cache, a pool or a lock.
func leavesNoTrace(fn *types.Func) bool {
	switch fn.Pkg().Path() {
	case RuntimePath, "reflect", "internal/reflectlite", "unique":
		return true
	case "sync":
		return slices.Contains([]string{"Get", "Put", "Lock", "Unlock", "RLock", "RUnlock"}, fn.Name())
	}
	return false
}

// canRefer reports whether a copy of a value of typ can lead to what the original does.
func canRefer(typ types.Type) bool {
	if typ == nil {
		return false
	}
	_, isBasic := typ.Underlying().(*types.Basic)
	return !isBasic
}

// funcAt returns the function whose name is at pos, or nil.
func (u *unit) funcAt(pos token.Pos) *ast.FuncDecl {
	f := u.fileAt(pos)
	if f == nil {
		return nil
	}
	for _, decl := range f.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Pos() == pos {
			return fn
		}
	}
	return nil
}
