package gen

import (
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
)

var (
	hostPackage    = types.NewPackage("github.com/cordon/cordon", "cordon")
	contextPackage = types.NewPackage("context", "context")
)

// locals are the names that the glue gives its own variables.
var locals = []string{"c", "ctx", "err", "impl", "in", "opts", "out", "target"}

// A writer collects the declarations of one file.
type writer struct {
	bytes.Buffer
	contract.Report
	pkg      *types.Package
	imports  map[string]imported // by path
	declared map[string]bool
}

type imported struct {
	name    string
	renamed bool
}

func newWriter(pkg *types.Package, position func(token.Pos) string) *writer {
	return &writer{Report: contract.Report{Position: position}, pkg: pkg, imports: map[string]imported{}, declared: map[string]bool{}}
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

// declare claims a name in the package for the glue of a contract.
func (w *writer) declare(name string, owner *types.TypeName) string {
	if obj := w.pkg.Scope().Lookup(name); obj != nil {
		w.Errorf(obj.Pos(), "the glue for %s needs the name %s", owner.Name(), name).Fix("rename this declaration")
	} else if w.declared[name] {
		w.Errorf(owner.Pos(), "the glue for %s needs the name %s, and so does that of another contract", owner.Name(), name).Fix("rename one")
	}
	w.declared[name] = true
	return name
}

// taken reports whether an identifier already means something in the file.
func (w *writer) taken(name string) bool {
	for _, imp := range w.imports {
		if imp.name == name {
			return true
		}
	}
	return slices.Contains(locals, name) || w.pkg.Scope().Lookup(name) != nil || types.Universe.Lookup(name) != nil
}

// qualify imports a package, and returns its local name.
func (w *writer) qualify(pkg *types.Package) string {
	if pkg == w.pkg {
		return ""
	}
	if _, ok := w.imports[pkg.Path()]; !ok {
		name := pkg.Name()
		for i := 2; w.taken(name); i++ {
			name = fmt.Sprint(pkg.Name(), i)
		}
		w.imports[pkg.Path()] = imported{name, name != pkg.Name()}
	}
	return w.imports[pkg.Path()].name
}

func (w *writer) host(name string) string { return w.qualify(hostPackage) + "." + name }

func (w *writer) contextType() string { return w.qualify(contextPackage) + ".Context" }

// typ spells the type of a parameter or result.
func (w *writer) typ(v *types.Var) string {
	if obj := w.hidden(v.Type()); obj != nil {
		w.Errorf(v.Pos(), "the glue in package %s cannot name %s", w.pkg.Name(), contract.TypeString(obj.Type())).Fix("export that type")
	}
	return types.TypeString(v.Type(), w.qualify)
}

// hidden returns a name in the spelling of t that the package may not use, or nil.
func (w *writer) hidden(t types.Type) *types.TypeName {
	var parts []types.Type
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if obj := t.Obj(); !obj.Exported() && obj.Pkg() != nil && obj.Pkg() != w.pkg {
			return obj
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case *types.Struct:
		for f := range t.Fields() {
			parts = append(parts, f.Type())
		}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	}
	for _, part := range parts {
		if obj := w.hidden(part); obj != nil {
			return obj
		}
	}
	return nil
}

// A field is one member of a frame: the struct that carries a call's parameters or results.
type field struct{ name, typ string }

// fields names some variables as the contract does, where that hides nothing.
func (w *writer) fields(vars []*types.Var, prefix string) []field {
	fields := make([]field, len(vars))
	for i, v := range vars {
		fields[i].typ = w.typ(v)
	}
	for i, v := range vars {
		name := v.Name()
		for n := i; name == "" || name == "_" || w.taken(name) || slices.ContainsFunc(fields, func(f field) bool { return f.name == name }); n++ {
			name = fmt.Sprint(prefix, n)
		}
		fields[i].name = name
	}
	return fields
}

func frame(fields []field) string {
	body := join(fields, "\n", func(f field) string { return f.name + " " + f.typ })
	if len(fields) > 1 {
		body = "\n" + body + "\n"
	}
	return "struct{" + body + "}"
}

func join(fields []field, sep string, spell func(field) string) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = spell(f)
	}
	return strings.Join(parts, sep)
}

// file returns the whole text, unformatted.
func (w *writer) file() []byte {
	var groups [2]string // the standard library's, then the rest
	for _, path := range slices.Sorted(maps.Keys(w.imports)) {
		spec := fmt.Sprintf("%q\n", path)
		if imp := w.imports[path]; imp.renamed {
			spec = imp.name + " " + spec
		}
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") {
			groups[1] += spec
		} else {
			groups[0] += spec
		}
	}
	return fmt.Appendf(nil, "%spackage %s\n\nimport (\n%s\n%s)\n%s", header, w.pkg.Name(), groups[0], groups[1], w.String())
}
