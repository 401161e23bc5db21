package boundary

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
)

// provide writes a service's proxy, and the function that returns it.
func (g *generator) provide(svc *contract.Service) {
	name := g.name("provide")
	g.decl("func %s() %s { return %s{} }", name, g.typ(svc.Type.Type()), g.proxy(svc, svc, nil))
	g.providers[svc] = name
	g.link(name, func(fn *types.Func) { g.entry.providers[svc.Type] = fn })
}

// proxy writes a type that implements svc as it is reached from root by a path
// of methods, and returns its name. Its fields keep the arguments of those
// methods, so the host hears of none until a call ends the path.
func (g *generator) proxy(root, svc *contract.Service, path []*contract.Method) string {
	name := g.name(svc.Type.Name())
	kept := (&contract.Binding{Path: path}).Params()
	fields := each(kept, func(i int, t types.Type) string { return fmt.Sprintf("arg%d %s", i, g.typ(t)) })
	g.decl("type %s struct { %s }", name, strings.Join(fields, "; "))

	for _, m := range svc.Methods {
		path := append(slices.Clip(path), m)
		args := slices.Concat(
			each(kept, func(i int, _ types.Type) string { return fmt.Sprintf("s.arg%d", i) }),
			each(m.Params, func(i int, _ types.Type) string { return fmt.Sprintf("p%d", i) }))
		var body string
		if m.Sub != nil {
			body = fmt.Sprintf("return %s{%s}", g.proxy(root, m.Sub, path), strings.Join(args, ", "))
		} else {
			b := root.Bindings[slices.IndexFunc(root.Bindings, func(b *contract.Binding) bool { return slices.Equal(b.Path, path) })]
			wired := list(b.Params(), func(i int, t types.Type) string { return g.adapt(toWire, t, args[i], "0") })
			body = g.forward(fromWire, g.extern(b)+"("+wired+")", m.Signature)
		}
		g.decl("func (s %s) %s%s {\n%s\n}", name, m.Func.Name(), g.goSignature(m.Signature), body)
	}
	return name
}

// goSignature spells a method's own signature. The parameters that cross are p0, p1 and so on.
func (g *generator) goSignature(sig contract.Signature) string {
	params := each(sig.Params, func(i int, t types.Type) string {
		if sig.Variadic && i == len(sig.Params)-1 {
			return fmt.Sprintf("p%d ...%s", i, g.typ(t.(*types.Slice).Elem()))
		}
		return fmt.Sprintf("p%d %s", i, g.typ(t))
	})
	if sig.Context {
		params = slices.Insert(params, 0, "_ "+g.typ(sig.Func.Signature().Params().At(0).Type()))
	}
	results := each(sig.Results, func(_ int, t types.Type) string { return g.typ(t) })
	if sig.Fails {
		results = append(results, "error")
	}
	return fmt.Sprintf("(%s) (%s)", strings.Join(params, ", "), strings.Join(results, ", "))
}

// extern declares the function for a binding, once, and returns its name.
func (g *generator) extern(b *contract.Binding) string {
	if name := g.externs[b.ID]; name != "" {
		return name
	}
	name, m := g.name("extern"), b.Leaf()
	g.externs[b.ID] = name
	g.noteMethods(b.Params(), m.Signature)
	g.decl("func %s%s { for {} }", name, g.wireSignature(b.Params(), m.Signature))
	g.link(name, func(fn *types.Func) {
		g.entry.Externs[fn] = Extern{ID: b.ID, Major: m.Major, Minor: m.Minor, Capability: m.Capability, Effects: m.Effects, Async: m.Async}
	})
	return name
}
