package boundary

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/ir"
)

// exportProviders exports each binding of the services that the plugin has marked //cordon:provide.
func (g *generator) exportProviders() {
	for _, d := range g.contracts.Duties {
		if d.Role != ir.RoleProvider || d.Object.Pkg() != g.prog.Main.Types || g.prog.Main.Name == "main" {
			continue
		}
		g.dutiful[d.Object] = true
		svc := g.contracts.Service(d.Object.Type())
		if i := slices.IndexFunc(g.entry.Exports, func(e Export) bool { return e.Extension == svc.ID }); i >= 0 {
			g.Errorf(d.Pos, "%s already stands for %s", g.entry.Exports[i].Receiver, svc.ID).Fix("keep one")
			continue
		}
		for _, b := range svc.Bindings {
			g.exportProvider(d.Object, svc, b)
		}
	}
}

// exportProvider exports the function that makes every call of a binding's path.
// It reads the variable each time, so a start hook can set that.
func (g *generator) exportProvider(value types.Object, svc *contract.Service, b *contract.Binding) {
	leaf := b.Leaf()
	sig := contract.Signature{Func: leaf.Func, Params: b.Params(), Results: leaf.Results, Fails: true}
	params := each(sig.Params, func(i int, t types.Type) string { return fmt.Sprintf("p%d %s", i, g.typ(t)) })
	rest := each(sig.Params, func(i int, _ types.Type) string { return fmt.Sprint("p", i) })
	call := g.pkg(g.prog.Main.Path) + "." + value.Name()
	var names []string
	for _, m := range b.Path {
		args := slices.Clone(rest[:len(m.Params)])
		rest = rest[len(args):]
		if m.Variadic {
			args[len(args)-1] += "..."
		}
		if m.Context {
			args, sig.Context = slices.Insert(args, 0, "ctx"), true
		}
		names = append(names, m.Func.Name())
		call += "." + m.Func.Name() + "(" + strings.Join(args, ", ") + ")"
	}
	if sig.Context {
		params = slices.Insert(params, 0, "ctx "+g.pkg("context")+".Context")
	}
	results := append(each(sig.Results, func(_ int, t types.Type) string { return g.typ(t) }), "error")
	name := g.name("serve")
	g.decl("func %s(%s) (%s) { return %s }", name, strings.Join(params, ", "), strings.Join(results, ", "), call)

	e := Export{Extension: svc.ID, Receiver: value.Name(), Name: strings.Join(names, "_")}
	e.Duty = ir.Duty{Role: ir.RoleProvider, Binding: b.ID, Major: leaf.Major, Minor: leaf.Minor}
	for slices.ContainsFunc(g.entry.Exports, func(other Export) bool { return other.Extension == e.Extension && other.Name == e.Name }) {
		e.Name += "_"
	}
	g.export(e, name, sig)
}
