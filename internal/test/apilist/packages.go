package apilist

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/cordon/cordon"

// Packages returns the facts about the public packages that match a pattern, under a build tag or none.
func Packages(t testing.TB, pattern, tag string) (facts []string) {
	t.Helper()
	load := func(mode packages.LoadMode, patterns ...string) []*packages.Package {
		loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | mode, BuildFlags: []string{"-tags=" + tag}}, patterns...)
		if err != nil || packages.PrintErrors(loaded) > 0 {
			t.Fatal("cannot load ", patterns, ": ", err)
		}
		return loaded
	}
	var public []string
	for _, p := range load(0, pattern) {
		if p.Name != "main" && !isInternal(p.PkgPath) && !strings.HasPrefix(p.PkgPath, module+"/examples/") {
			public = append(public, p.PkgPath)
		}
	}
	for _, p := range load(packages.NeedTypes, public...) {
		facts = append(facts, describe(p.Types)...)
	}
	return facts
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// A lister writes the facts of one package.
type lister struct {
	pkg   *types.Package
	facts []string
	// public gives the names by which users know internal types.
	public *strings.Replacer
}

func describe(pkg *types.Package) []string {
	l := &lister{pkg: pkg}
	var exported []types.Object
	var aliases []string
	for _, name := range pkg.Scope().Names() {
		if o := pkg.Scope().Lookup(name); o.Exported() {
			exported = append(exported, o)
			if named := hidden(o); named != nil {
				aliases = append(aliases, types.TypeString(named, l.qualify), name)
			}
		}
	}
	l.public = strings.NewReplacer(aliases...)
	for _, o := range exported {
		switch o := o.(type) {
		case *types.Const:
			l.add("const %s %s = %s", o.Name(), l.spell(o.Type()), o.Val().ExactString())
		case *types.Var:
			l.add("var %s %s", o.Name(), l.spell(o.Type()))
		case *types.Func:
			l.add("func %s%s", o.Name(), l.signature(o.Signature()))
		case *types.TypeName:
			l.typeName(o)
		}
	}
	return l.facts
}

// hidden returns the internal type that o is an alias of, or nil.
func hidden(o types.Object) *types.Named {
	name, _ := o.(*types.TypeName)
	if named, ok := types.Unalias(o.Type()).(*types.Named); ok && name != nil && name.IsAlias() && isInternal(named.Obj().Pkg().Path()) {
		return named
	}
	return nil
}

func (l *lister) add(format string, args ...any) {
	l.facts = append(l.facts, l.qualifyAny(l.pkg)+": "+fmt.Sprintf(format, args...))
}

func (l *lister) qualify(p *types.Package) string {
	if p == l.pkg {
		return ""
	}
	return l.qualifyAny(p)
}

func (*lister) qualifyAny(p *types.Package) string {
	return strings.Replace(p.Path(), module, "cordon", 1)
}

func (l *lister) spell(t types.Type) string {
	if sig, ok := t.(*types.Signature); ok {
		return "func" + l.signature(sig)
	}
	return l.public.Replace(types.TypeString(t, l.qualify))
}

// signature leaves out the names of parameters, which may change.
func (l *lister) signature(sig *types.Signature) string {
	list := func(tuple *types.Tuple) (parts []string) {
		for v := range tuple.Variables() {
			parts = append(parts, l.spell(v.Type()))
		}
		return parts
	}
	params := list(sig.Params())
	if last := len(params) - 1; sig.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := l.typeParams(sig.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
	if sig.Results().Len() > 0 {
		text += " (" + strings.Join(list(sig.Results()), ", ") + ")"
	}
	return text
}

func (l *lister) typeParams(list *types.TypeParamList) string {
	var parts []string
	for p := range list.TypeParams() {
		parts = append(parts, p.Obj().Name()+" "+l.spell(p.Constraint()))
	}
	if parts == nil {
		return ""
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (l *lister) typeName(o *types.TypeName) {
	name := o.Name()
	if o.IsAlias() && hidden(o) == nil {
		l.add("type %s = %s", name, l.spell(types.Unalias(o.Type())))
		return
	}
	t := types.Unalias(o.Type()).(*types.Named)
	head := "type " + name + l.typeParams(t.TypeParams())
	switch under := t.Underlying().(type) {
	case *types.Struct:
		l.add("%s struct", head)
		if types.Comparable(t) && slices.ContainsFunc(slices.Collect(under.Fields()), (*types.Var).Exported) {
			l.add("%s is comparable", head)
		}
		for i := range under.NumFields() {
			if f := under.Field(i); f.Exported() {
				l.add("field %s.%s %s", name, f.Name(), strings.TrimSpace(l.spell(f.Type())+" "+under.Tag(i)))
			}
		}
	case *types.Interface:
		// One that users can implement must not gain a method.
		var names []string
		for m := range under.Methods() {
			names = append(names, m.Name())
		}
		if slices.ContainsFunc(slices.Collect(under.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			names = []string{"sealed"}
		}
		l.add("%s interface { %s }", head, strings.Join(names, ", "))
	default:
		l.add("%s %s", head, l.spell(under))
	}
	onValue := types.NewMethodSet(t)
	for m := range onValue.Methods() {
		l.method(name, m)
	}
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if onValue.Lookup(m.Obj().Pkg(), m.Obj().Name()) == nil {
			l.method("*"+name, m)
		}
	}
}

func (l *lister) method(receiver string, m *types.Selection) {
	if m.Obj().Exported() {
		l.add("method (%s) %s%s", receiver, m.Obj().Name(), l.signature(m.Obj().(*types.Func).Signature()))
	}
}
