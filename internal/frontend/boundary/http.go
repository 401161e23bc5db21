package boundary

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/ir"
)

// findHTTP returns what the plugin has marked //cordon:http, or nil.
func (g *generator) findHTTP() (found *contract.Duty) {
	for _, d := range g.contracts.Duties {
		if !d.Role.Serves() || d.Object.Pkg() != g.prog.Main.Types || g.prog.Main.Name == "main" {
			continue
		}
		if g.dutiful[d.Object] = true; found != nil {
			g.Errorf(d.Pos, "%s already has the directive //cordon:http", found.Object.Name()).Fix("keep one, and let it use the other")
			continue
		}
		found = d
	}
	return found
}

// exportMarked exports the handler of a duty, which may be nil. It returns the statement that builds that.
func (g *generator) exportMarked(d *contract.Duty) (install string) {
	if d == nil {
		return ""
	}
	g.exportHTTP(d.Role)
	http, name := g.pkg("net/http"), g.pkg(g.prog.Main.Path)+"."+d.Object.Name()
	// A variable is read for each request, so a start hook can set it.
	serving := func(call string) string {
		return fmt.Sprintf("%[1]s.HandlerFunc(func(w %[1]s.ResponseWriter, r *%[1]s.Request) { %s(w, r) })", http, call)
	}
	handler := map[contract.HTTPForm]string{
		contract.HTTPValue: serving(name + ".ServeHTTP"), contract.HTTPFunc: serving(name),
		contract.HTTPMaker: name + "()", contract.HTTPMiddleware: name + "(next)",
	}[d.Form]
	install = g.name("install")
	g.decl("func %s() {\nerr := %s.Install(func(_ %s.Context, next %s.Handler) (%[4]s.Handler, error) { return %s, nil })\nif err != nil { panic(err) }\n}",
		install, g.pkg(guest.ServePath), g.pkg("context"), http, handler)
	return install + "()"
}

// exportHTTP writes the export that gives requests to the handler that was last installed.
func (g *generator) exportHTTP(role ir.Role) {
	serve, wire, failure := g.pkg(guest.ServePath), g.pkg(guest.HTTPWirePath), g.typ(g.wireNamed(ir.WireError))
	signature := fmt.Sprintf("(id int64, room %s.Room, req %s.Request) (%[2]s.Response, %s)", serve, wire, failure)
	adapter := g.name("serve")
	g.decl("func %s%s {\nresp, err := %s.Serve(id, room, req)\nreturn resp, %s\n}", adapter, signature, serve, g.adaptError(toWire, "err"))
	i := len(g.entry.Exports)
	g.entry.Exports = append(g.entry.Exports, Export{Name: "ServeHTTP", Duty: ir.Duty{Role: role}})
	g.link(g.overlapCall(signature, adapter+"(id, room, req)", []string{wire + ".Response", failure}), func(fn *types.Func) { g.entry.Exports[i].Func = fn })

	if g.mentions("crypto/tls", "PeerCertificates", "VerifiedChains") {
		g.setup = append(g.setup, serve+".ParseCertificates()")
	}
	if role != ir.RoleMiddleware {
		return
	}
	if g.mentions("net/http", "FormFile", "FormValue", "PostFormValue", "ParseMultipartForm") {
		g.setup = append(g.setup, serve+".KeepUploads()")
	}
	if cases := g.promotions(); len(cases) > 0 {
		g.setup = append(g.setup, fmt.Sprintf("%s.Promoted = func(w %s.Writer) %[2]s.Writer {\nswitch w := w.(type) {\n%s\n}\nreturn nil\n}",
			serve, g.pkg("io"), strings.Join(cases, "\n")))
	}
}

// mentions reports whether code outside the library names one of a package's fields or methods.
func (g *generator) mentions(path string, names ...string) bool {
	for _, p := range g.prog.Packages {
		if p.Library {
			continue
		}
		for _, obj := range p.Info.Uses {
			if obj.Pkg() != nil && obj.Pkg().Path() == path && slices.Contains(names, obj.Name()) {
				return true
			}
		}
	}
	return false
}

// promotions returns a case of a type switch for each struct whose method Write is that of an http.ResponseWriter which it embeds.
func (g *generator) promotions() (cases []string) {
	for _, p := range g.prog.Packages {
		if p.Library {
			continue
		}
		var found []*types.TypeName
		for _, obj := range p.Info.Defs {
			if name, ok := obj.(*types.TypeName); ok && name.Parent() == p.Types.Scope() && promotesWrite(name) {
				found = append(found, name)
			}
		}
		slices.SortFunc(found, func(a, b *types.TypeName) int { return cmp.Compare(a.Name(), b.Name()) })
		for _, name := range found {
			t := g.typ(name.Type())
			cases = append(cases, fmt.Sprintf("case %s: return w.ResponseWriter\ncase *%[1]s: if w != nil { return w.ResponseWriter }", t))
		}
	}
	return cases
}

func promotesWrite(name *types.TypeName) bool {
	named, ok := name.Type().(*types.Named)
	if !ok || named.TypeParams().Len() > 0 {
		return false
	}
	s, ok := named.Underlying().(*types.Struct)
	_, path, _ := types.LookupFieldOrMethod(named, true, nil, "Write")
	return ok && len(path) == 2 && s.Field(path[0]).Name() == "ResponseWriter" && contract.IsHTTP(s.Field(path[0]).Type(), "ResponseWriter")
}
