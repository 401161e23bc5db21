package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/boundary"
	"github.com/cordon/cordon/internal/ir"
)

// callsPerInit bounds one part of the initialization, because the time to
// compile a function grows faster than its size.
const callsPerInit = 64

// reachRoots starts the walk from the exports and from the plugin's initializers.
func (t *translator) reachRoots() {
	for _, pkg := range t.prog.Packages {
		for _, in := range pkg.Initializers {
			if (!pkg.Library || pkg.Generated || in.Always) && !onlyCopies(initializer{pkg, in}) && !t.onlyTabulates(initializer{pkg, in}) {
				t.reachInitializer(initializer{pkg, in})
			}
		}
	}
	t.blame = site{}
	for _, fn := range t.entry.Setup {
		t.funcID(t.prog.FuncValue(fn))
	}
	for _, typ := range t.entry.Types {
		t.typeID(typ)
	}
	for _, x := range t.entry.Exports {
		t.k.Exports = append(t.k.Exports, ir.Export{
			Extension: x.Extension, Receiver: x.Receiver, Name: x.Name, Duty: x.Duty,
			Func: t.funcID(t.prog.FuncValue(x.Func)),
		})
	}
}

// reachScheduler exports the runtime's scheduler once the kernel can start a
// goroutine or a timer, and reports whether that has left work to do.
func (t *translator) reachScheduler() bool {
	role := t.entry.Scheduler
	if role == "" || slices.ContainsFunc(t.k.Exports, func(e ir.Export) bool { return e.Role == role }) {
		return false
	}
	if role != ir.RoleConcurrent && !t.hasRuntimeFunc("NewG") && !t.hasRuntimeFunc("checkTimers") {
		return false
	}
	t.blame = site{}
	t.k.Exports = append(t.k.Exports, ir.Export{Name: "_scheduler", Duty: ir.Duty{Role: role}, Func: t.runtimeFunc("Schedule")})
	return len(t.queue) > 0
}

// checkNeeds refuses a function of the SDK's that is marked //cordon:needs ROLE, in a plugin with no such export.
func (t *translator) checkNeeds(fn *ssa.Function) {
	for _, d := range t.prog.Directives(fn.Object()) {
		if d.Name != "needs" || t.entry.Tests || !t.isLibrary(fn.Object().Pkg()) {
			continue
		}
		role := ir.Role(d.Args[0])
		if !slices.ContainsFunc(t.entry.Exports, func(e boundary.Export) bool { return e.Duty.Role == role }) {
			t.refuse(diag.Errorf(diag.BuildDirective, "%s needs a function that is marked //cordon:%s, and the plugin has none", t.blame.symbol, role).
				Fix("add one"), true)
		}
	}
}

// onlyCopies reports whether an initializer just reads another package variable.
// That has no effect, so it waits until its own variable is reached: a dependency
// that sets "var source = rand.Reader" then needs no rule or capability for it.
func onlyCopies(in initializer) bool {
	_, ok := evaluator{initializer: in}.object(in.Expr).(*types.Var)
	return ok
}

// onlyTabulates reports whether an initializer in a test file is made of literals,
// constants and functions' names. It too can wait, so a table of cases that cannot
// be built keeps out only the tests that use it.
func (t *translator) onlyTabulates(in initializer) bool {
	if in.Expr == nil || !t.prog.InTestFile(in.Expr.Pos()) {
		return false
	}
	plain := true
	ast.Inspect(in.Expr, func(n ast.Node) bool {
		e, _ := n.(ast.Expr)
		if value := in.pkg.Info.Types[e]; value.Value != nil || value.IsType() {
			return false
		}
		switch n := n.(type) {
		case nil, *ast.CompositeLit, *ast.KeyValueExpr, *ast.ParenExpr, *ast.Ident:
		case *ast.FuncLit:
			return false
		case *ast.UnaryExpr:
			plain = plain && n.Op == token.AND
		case *ast.SelectorExpr:
			plain = plain && in.pkg.Info.Selections[n] == nil
		default:
			plain = false
		}
		return plain
	})
	return plain
}

// finishRoots writes the kernel's Init, and puts it and the exports under crash,
// the runtime's handler of unrecovered panics, unless that is NoFunc.
func (t *translator) finishRoots(crash ir.FuncID) {
	var steps []ir.FuncID
	for _, pkg := range t.prog.Packages {
		for _, in := range pkg.Initializers {
			if id, ok := t.initFuncs[in]; ok && id != ir.NoFunc {
				steps = append(steps, id)
			}
		}
	}
	for _, fn := range t.entry.Setup {
		steps = append(steps, t.funcID(t.prog.FuncValue(fn)))
	}
	for len(steps) > 1 {
		var parts []ir.FuncID
		for len(steps) > 0 {
			n := min(len(steps), callsPerInit)
			parts, steps = append(parts, t.sequence(steps[:n])), steps[n:]
		}
		steps = parts
	}
	if len(steps) == 1 {
		t.k.Init = t.guarded(steps[0], crash)
	}
	for i := range t.k.Exports {
		t.k.Exports[i].Func = t.guarded(t.k.Exports[i].Func, crash)
	}
}

func (t *translator) sequence(steps []ir.FuncID) ir.FuncID {
	b := t.newWrapper(t.runtimePkg(), "init", t.signature(nil, nil, false))
	for _, step := range steps {
		b.call(step)
	}
	return b.finish()
}

func (t *translator) guarded(id, crash ir.FuncID) ir.FuncID {
	if crash == ir.NoFunc {
		return id
	}
	b := t.newWrapper(t.runtimePkg(), "enter", t.k.Funcs[id].Sig)
	b.open(ir.OpGuard)
	b.ret(b.call(id, b.params...)...)
	b.end()
	b.call(crash)
	return b.finish()
}
