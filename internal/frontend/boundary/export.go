package boundary

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/ir"
)

// exportFunctions exports main, or else each exported function that can be
// called from outside. A plugin is an ordinary package, so it may have others.
func (g *generator) exportFunctions() {
	pkg := g.prog.Main
	scope := pkg.Types.Scope()
	if pkg.Name == "main" {
		if fn, ok := scope.Lookup("main").(*types.Func); ok {
			g.entry.Exports = append(g.entry.Exports, Export{Name: "main", Func: fn})
		} else {
			g.Errors = append(g.Errors, diag.Errorf(diag.BuildType, "package main has no function main").
				At(g.Position(pkg.Files[0].Name.Pos())).Fix("add one, or rename the package to export its functions"))
		}
		return
	}
	for _, name := range scope.Names() {
		fn, ok := scope.Lookup(name).(*types.Func)
		if !ok || !fn.Exported() || g.dutiful[fn] {
			continue
		}
		if g.traefik.isMiddleware() && !g.hasDuty(fn) {
			continue // it was written for a host that calls nothing else
		}
		sig := contract.Split(fn)
		switch bad := checkExport(fn, sig); {
		case bad != nil:
			g.entry.Skipped = append(g.entry.Skipped, diag.Errorf(diag.BuildDirective, "the host cannot call %s: %s", name, bad.Message).
				At(g.Position(fn.Pos())).Fix("unexport it, or %s", bad.Remedy))
		case plain(sig) && g.entry.Scheduler != ir.RoleConcurrent:
			g.noteMethods(sig.Params, sig)
			g.entry.Exports = append(g.entry.Exports, Export{Name: name, Func: fn, Duty: g.dutyOf(fn)})
		default:
			g.export(Export{Name: name}, g.pkg(pkg.Path)+"."+name, sig)
		}
	}
}

// checkExport says why the host cannot call a function or a method, or returns nil.
func checkExport(fn *types.Func, sig contract.Signature) *contract.Refusal {
	if fn.Signature().TypeParams().Len() > 0 {
		return &contract.Refusal{Message: "it is generic", Remedy: "export a function that calls it"}
	}
	return sig.Check()
}

// plain reports whether the host can call a function with no adapter.
func plain(sig contract.Signature) bool {
	return !sig.Context && !sig.Fails && !sig.Variadic &&
		!slices.ContainsFunc(slices.Concat(sig.Params, sig.Results), func(v *types.Var) bool { return needsAdapter(v.Type()) })
}

// export writes the adapter that calls callee.
func (g *generator) export(e Export, callee string, sig contract.Signature) {
	args := each(sig.Params, func(i int, t types.Type) string { return g.adapt(fromWire, t, fmt.Sprintf("p%d", i), "0") })
	if sig.Variadic {
		args[len(args)-1] += "..."
	}
	var before, after string
	if sig.Context {
		args = slices.Insert(args, 0, "ctx")
		before, after = "ctx := "+g.pkg(guest.CallerPath)+".Begin()\n", "\n"+g.pkg(guest.CallerPath)+".End()"
	}
	g.noteMethods(sig.Params, sig)
	name := g.name(e.Name)
	g.decl("func %s%s {\n%s\n}", name, g.wireSignature(sig.Params, sig), before+g.forward(toWire, callee+"("+strings.Join(args, ", ")+")"+after, sig))
	i := len(g.entry.Exports)
	e.Duty = cmp.Or(e.Duty, g.dutyOf(sig.Func))
	if g.entry.Scheduler == ir.RoleConcurrent && e.Duty.Role.Overlaps() {
		name = g.overlap(name, sig)
	}
	g.entry.Exports = append(g.entry.Exports, e)
	g.link(name, func(fn *types.Func) { g.entry.Exports[i].Func = fn })
}

// exportExtensions makes one value of each of the plugin's extensions, and exports its methods.
func (g *generator) exportExtensions() {
	for _, ext := range g.contracts.Extensions {
		if ext.Type.Pkg() != g.prog.Main.Types {
			continue
		}
		value := g.name("extension")
		g.decl("var %s %s", value, g.typ(ext.Type.Type()))
		g.setup = append(g.setup, g.inject(ext, value, ext.Type.Type().Underlying().(*types.Struct))...)
		g.exportMethods(ext, value)
	}
}

// writeSetup writes the function that runs after every init function, if there is work for it.
func (g *generator) writeSetup() {
	if len(g.setup) > 0 {
		g.decl("func setup() {\n%s\n}", strings.Join(g.setup, "\n"))
		g.link("setup", func(fn *types.Func) { g.entry.Setup = []*types.Func{fn} })
	}
}

// exportMethods exports an extension's own methods, and those promoted from the
// structs that it embeds. An embedded mutex or service lends it none.
func (g *generator) exportMethods(ext *contract.Extension, value string) {
	exports, errs := len(g.entry.Exports), len(g.Errors)
	for sel := range types.NewMethodSet(types.NewPointer(ext.Type.Type())).Methods() {
		fn := sel.Obj().(*types.Func)
		if !fn.Exported() || types.IsInterface(fn.Signature().Recv().Type()) || g.prog.PackageOf(fn.Pkg()).Library {
			continue
		}
		sig := contract.Split(fn)
		if bad := checkExport(fn, sig); bad != nil {
			g.Errorf(fn.Pos(), "%s.%s is an export: %s", ext.Type.Name(), fn.Name(), bad.Message).Fix("unexport it, or %s", bad.Remedy)
			continue
		}
		g.export(Export{Extension: ext.Name, Receiver: ext.Type.Name(), Name: fn.Name()}, value+"."+fn.Name(), sig)
	}
	if len(g.entry.Exports) == exports && len(g.Errors) == errs {
		g.Errorf(ext.Pos, "the extension %s has no exported method", ext.Name).Fix("give %s a method for the host to call", ext.Type.Name())
	}
}

// inject returns the statements that fill the service fields of s, which is the
// extension's struct or one that it embeds.
func (g *generator) inject(ext *contract.Extension, value string, s *types.Struct) []string {
	var stmts []string
	for f := range s.Fields() {
		svc := g.contracts.Service(f.Type())
		if inner, ok := f.Type().Underlying().(*types.Struct); ok && f.Embedded() {
			stmts = append(stmts, g.inject(ext, value, inner)...)
		}
		if svc == nil || f.Name() == "_" {
			continue
		}
		found, _, _ := types.LookupFieldOrMethod(ext.Type.Type(), true, f.Pkg(), f.Name())
		switch {
		case f.Exported() && found == f:
			stmts = append(stmts, fmt.Sprintf("%s.%s = %s()", value, f.Name(), g.providers[svc]))
		case f.Exported():
			g.Errorf(f.Pos(), "the service field %s is hidden by another of that name in %s", f.Name(), ext.Type.Name()).Fix("rename one")
		case !g.assigned(f):
			g.Errorf(f.Pos(), "the service field %s would stay nil, since only exported fields are injected", f.Name()).
				Fix("export it, or set it from kernel.Host")
		}
	}
	return stmts
}

// assigned reports whether the code of a field's package ever assigns to it.
func (g *generator) assigned(field *types.Var) bool {
	pkg := g.prog.PackageOf(field.Pkg())
	isField := func(e ast.Expr) bool {
		if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
			e = sel.Sel
		}
		id, ok := e.(*ast.Ident)
		if !ok {
			return false
		}
		v, ok := pkg.Info.Uses[id].(*types.Var)
		return ok && v.Origin() == field.Origin()
	}
	for _, file := range pkg.Files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.AssignStmt:
				if slices.ContainsFunc(node.Lhs, isField) {
					return true
				}
			case *ast.KeyValueExpr:
				if isField(node.Key) {
					return true
				}
			}
		}
	}
	return false
}
