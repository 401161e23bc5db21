package boundary

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"
)

const exposedPath = kernelPath + "/internal/exposed"

// An exposedType is a type marked //cordon:expose, with the members that typelib may reach.
type exposedType struct {
	obj     *types.TypeName
	name    string // in the entry package
	fields  []*types.Var
	tags    []string
	methods []*types.Func
}

// expose writes the accessors behind package typelib, if the plugin imports it.
// They are switches over the marked types, so nothing else can be reached.
func (g *generator) expose() {
	var all []exposedType
	for _, obj := range g.contracts.Exposed {
		all = append(all, g.exposedType(obj))
	}
	pkg := g.prog.Lookup(exposedPath)
	if pkg == nil {
		return
	}
	iface := pkg.Types.Scope().Lookup("Accessors").(*types.TypeName)
	g.decl("type accessors struct{}\n\nfunc provideAccessors() %s { return accessors{} }", g.typ(iface.Type()))
	g.link("provideAccessors", func(fn *types.Func) { g.entry.providers[iface] = fn })

	// method writes one whose body has a part for each type.
	method := func(head, open string, part func(n int, t exposedType) string, end string) {
		var b strings.Builder
		for n, t := range all {
			b.WriteString(part(n, t) + "\n")
		}
		g.decl("func (accessors) %s {\n%s\n%s%s\n}", head, open, b.String(), end)
	}
	sdk := g.pkg(exposedPath)
	method("Types() []"+sdk+".Type", "return []"+sdk+".Type{", g.describe, "}")
	method("Which(v any) (int, bool)", "switch v.(type) {", func(n int, t exposedType) string {
		return fmt.Sprintf("case %[1]s: return %[2]d, false\ncase *%[1]s: return %[2]d, true", t.name, n)
	}, "}\nreturn -1, false")
	method("Address(v any) any", "", func(_ int, t exposedType) string {
		return fmt.Sprintf("if p, ok := v.(*%[1]s); ok && p != nil { return p }\nif x, ok := v.(%[1]s); ok { return new(x) }", t.name)
	}, "return nil")
	method("New(t int) any", "switch t {", func(n int, t exposedType) string {
		return fmt.Sprintf("case %d: return new(%s)", n, t.name)
	}, "}\nreturn nil")
	method("Get(v any, member int) any", "", func(_ int, t exposedType) string {
		return memberSwitch(t, len(t.fields), func(i int) string { return "return p." + t.fields[i].Name() })
	}, "return nil")
	method("Set(v any, member int, x any) bool", "", func(_ int, t exposedType) string {
		return memberSwitch(t, len(t.fields), func(i int) string {
			return fmt.Sprintf("y, ok := %s\nif ok { p.%s = y }\nreturn ok", g.as(t.fields[i].Type(), "x"), t.fields[i].Name())
		})
	}, "return false")
	method("Call(v any, member int, args []any) ([]any, int)", "", func(_ int, t exposedType) string {
		return memberSwitch(t, len(t.methods), func(i int) string { return g.callExposed(t.methods[i]) })
	}, "return nil, -1")
}

func (g *generator) exposedType(obj *types.TypeName) exposedType {
	t := exposedType{obj: obj, name: g.typ(obj.Type())}
	if s, ok := obj.Type().Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			if f := s.Field(i); f.Exported() {
				t.fields, t.tags = append(t.fields, f), append(t.tags, s.Tag(i))
			}
		}
	}
	// The accessors are library code, so they would be a way round the access rules.
	if len(t.fields) > 0 && g.prog.PackageOf(t.fields[0].Pkg()).Library {
		g.Errorf(obj.Pos(), "%s cannot be exposed, since its fields are those of package %s", obj.Name(), t.fields[0].Pkg().Path()).
			Fix("expose a struct with fields of your own")
	}
	for fn := range obj.Type().(*types.Named).Methods() {
		if fn.Exported() && fn.Signature().TypeParams() == nil {
			t.methods = append(t.methods, fn)
		}
	}
	slices.SortFunc(t.methods, func(a, b *types.Func) int { return cmp.Compare(a.Name(), b.Name()) })
	return t
}

// memberSwitch returns a statement that, if v points to a t, sets p and runs the case for a member.
func memberSwitch(t exposedType, members int, body func(i int) string) string {
	if members == 0 {
		return ""
	}
	var b strings.Builder
	for i := range members {
		fmt.Fprintf(&b, "case %d:\n%s\n", i, body(i))
	}
	return fmt.Sprintf("if p, ok := v.(*%s); ok {\nswitch member {\n%s}\n}", t.name, b.String())
}

// describe returns an element of a slice of exposed.Type.
func (g *generator) describe(_ int, t exposedType) string {
	witness := func(_ int, t types.Type) string { return "(*" + g.typ(t) + ")(nil)" }
	fields := list(t.fields, func(i int, typ types.Type) string {
		return fmt.Sprintf("{%q, %q, %s}", t.fields[i].Name(), t.tags[i], witness(i, typ))
	})
	sdk := g.pkg(exposedPath)
	var methods []string
	for _, fn := range t.methods {
		sig := fn.Signature()
		_, pointer := types.Unalias(sig.Recv().Type()).(*types.Pointer)
		methods = append(methods, fmt.Sprintf("{%q, %v, []%s.Witness{%s}, []%[3]s.Witness{%[5]s}}", fn.Name(), pointer, sdk,
			list(slices.Collect(sig.Params().Variables()), witness), list(slices.Collect(sig.Results().Variables()), witness)))
	}
	return fmt.Sprintf("{%q, %q, %s, []%s.Field{%s}, []%[4]s.Method{%[6]s}},",
		t.obj.Pkg().Path(), t.obj.Name(), witness(0, t.obj.Type()), sdk, fields, strings.Join(methods, ", "))
}

// as returns an expression for the interface x as a t, and whether it is one.
func (g *generator) as(t types.Type, x string) string {
	return fmt.Sprintf("%s.As[%s](%s, %v)", g.pkg(exposedPath), g.typ(t), x, types.AssignableTo(types.Typ[types.UntypedNil], t))
}

// callExposed returns the statements that call a method of p with args.
func (g *generator) callExposed(fn *types.Func) string {
	sig := fn.Signature()
	params := slices.Collect(sig.Params().Variables())
	text := strings.Join(each(params, func(i int, t types.Type) string {
		return fmt.Sprintf("p%[1]d, ok := %[2]s\nif !ok { return nil, %[1]d }\n", i, g.as(t, fmt.Sprintf("args[%d]", i)))
	}), "")
	args := list(params, func(i int, _ types.Type) string { return fmt.Sprintf("p%d", i) })
	if sig.Variadic() {
		args += "..."
	}
	results := list(slices.Collect(sig.Results().Variables()), func(i int, _ types.Type) string { return fmt.Sprintf("r%d", i) })
	if results == "" {
		return text + fmt.Sprintf("p.%s(%s)\nreturn nil, -1", fn.Name(), args)
	}
	return text + fmt.Sprintf("%[1]s := p.%[2]s(%[3]s)\nreturn []any{%[1]s}, -1", results, fn.Name(), args)
}
