package frontend

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// maxAbsent bounds the functions that the warning names.
const maxAbsent = 4

// absences returns one warning if plugin code names functions of the library that
// lead to one marked //cordon:absent, which stands for the operating system.
func (t *translator) absences() diag.List {
	leads := t.leadingToAbsent()
	var names []string
	var first *ir.Func
	var at ir.Pos
	for i := range t.k.Funcs {
		fn := &t.k.Funcs[i]
		if t.k.Packages[fn.Pkg].Library {
			continue
		}
		for _, in := range fn.Code {
			if in.Op.Info().Aux != ir.AuxFunc || !leads[in.Aux] {
				continue
			}
			if name := t.k.FuncName(ir.FuncID(in.Aux)); !slices.Contains(names, name) {
				names = append(names, name)
			}
			if first == nil || at.File == 0 {
				first, at = fn, in.Pos
			}
		}
	}
	if first == nil {
		return nil
	}
	warning := diag.Errorf(diag.BuildAbsent, "%s can reach the operating system%s, and will then fail as on a machine with no files, network or processes",
		diag.Enumerate(names, maxAbsent), t.importChain(t.prog.Lookup(t.k.Packages[first.Pkg].Path)))
	if at.File != 0 {
		warning.Pos = fmt.Sprintf("%s:%d", t.k.Files[at.File], at.Line)
	}
	return diag.List{warning.Fix("if the plugin needs one of those, use a binding that the host offers")}
}

// leadingToAbsent says of each function of the library whether it names a marked one, however indirectly.
func (t *translator) leadingToAbsent() []bool {
	namers := make([][]ir.FuncID, len(t.k.Funcs))
	for id, fn := range t.k.Funcs {
		for _, in := range fn.Code {
			if in.Op.Info().Aux == ir.AuxFunc && t.k.Packages[fn.Pkg].Library && !t.k.Packages[fn.Pkg].Support {
				namers[in.Aux] = append(namers[in.Aux], ir.FuncID(id))
			}
		}
	}
	var todo []ir.FuncID
	for fn, id := range t.funcs { // the result does not depend on the order
		if slices.ContainsFunc(t.prog.Directives(fn.Object()), func(d load.Directive) bool { return d.Name == "absent" }) {
			todo = append(todo, id)
		}
	}
	leads := make([]bool, len(t.k.Funcs))
	for ; len(todo) > 0; todo = todo[1:] {
		if id := todo[0]; !leads[id] {
			leads[id], todo = true, append(todo, namers[id]...)
		}
	}
	return leads
}

// isInert reports whether nothing in the kernel makes a value of typ. That is so of the
// certificates behind http.Response.TLS, unless the plugin handles certificates itself.
func (t *translator) isInert(typ types.Type) bool {
	isTLS := func(path string) bool { return path == "crypto/tls" || path == "crypto/x509" }
	named, ok := types.Unalias(typ).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || !isTLS(named.Obj().Pkg().Path()) {
		return false
	}
	return !isTLS(t.prog.Main.Path) && !slices.ContainsFunc(t.prog.Packages, func(pkg *load.Package) bool {
		return !pkg.Library && slices.ContainsFunc(pkg.Imports, func(dep *load.Package) bool { return isTLS(dep.Path) })
	})
}
