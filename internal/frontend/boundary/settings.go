package boundary

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"go/version"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/ir"
)

// exportSettings writes the export that replaces the plugin's settings. It takes
// a patch, in which each field is optional, and lays it over the defaults.
// The statement then, which may be empty, follows each change, or initialization if there are no settings.
func (g *generator) exportSettings(then string) {
	follows := false
	defer func() {
		if then != "" && !follows {
			g.setup = append(g.setup, then)
		}
	}()
	for _, d := range g.contracts.Duties {
		if d.Role != ir.RoleSettings || d.Object.Pkg() != g.prog.Main.Types || g.prog.Main.Name == "main" {
			continue
		}
		t := d.Object.Type()
		variable, defaults, name := g.pkg(g.prog.Main.Path)+"."+d.Object.Name(), g.name("defaults"), g.name("settings")
		patch, body := g.patchSettings(d)
		validates := g.validates(d)
		if validates {
			body += fmt.Sprintf("\nif err := next.Validate(); err != nil { return %s }", g.adaptError(toWire, "err"))
		}
		result := ""
		if validates || g.unmarshals {
			result = fmt.Sprintf("(e %s)", g.typ(g.wireNamed(ir.WireError)))
		}
		g.decl("var %s %s", defaults, g.typ(t))
		g.setup = append(g.setup, defaults+" = "+variable)
		g.decl("func %s(p %s) %s {\nnext := %s\n%s\n%s = next\n%s\nreturn\n}", name, g.typ(patch), result, defaults, body, variable, then)
		follows = true
		i := len(g.entry.Exports)
		g.entry.Exports = append(g.entry.Exports, Export{Name: d.Object.Name(), Duty: g.dutyOf(d.Object)})
		g.link(name, func(fn *types.Func) { g.entry.Exports[i].Func = fn })
	}
}

// validates reports whether the settings have the method Validate() error.
func (g *generator) validates(d *contract.Duty) bool {
	obj, _, _ := types.LookupFieldOrMethod(d.Object.Type(), true, nil, "Validate")
	fn, ok := obj.(*types.Func)
	if !ok {
		return false
	}
	if sig := contract.Split(fn); sig.Context || !sig.Fails || len(sig.Params)+len(sig.Results) > 0 {
		g.Errorf(fn.Pos(), "the method Validate of the settings has the wrong signature").Fix("write Validate() error")
	}
	return true
}

// patchSettings is patch for the whole of the settings, from p to next.
func (g *generator) patchSettings(d *contract.Duty) (types.Type, string) {
	t := d.Object.Type()
	method := firstUnmarshaler(jsonMethods(t))
	if method == "" {
		return g.patch(t, "p", "next", nil)
	}
	if method == "UnmarshalText" {
		g.Errorf(d.Pos, "the settings %s have the method UnmarshalText, so they cannot be read from an object", d.Object.Name()).
			Fix("move that method to the type of a field, or give a name to the embedded field that it comes from")
	}
	return g.deferred(method), g.unmarshalOver(t, method, "p", "next")
}

// patch returns the type of a patch for the struct t, and the statements that apply the
// patch from to the value to. The structs in open embed t, by pointers.
func (g *generator) patch(t types.Type, from, to string, open []types.Type) (types.Type, string) {
	s := t.Underlying().(*types.Struct)
	var fields []*types.Var
	var tags, stmts []string
	for i := range s.NumFields() {
		f, flat := s.Field(i), flattened(s, i)
		if !g.settable(s, i) {
			continue
		}
		src, dst := from+"."+f.Name(), to+"."+f.Name()
		var part types.Type
		var stmt string
		switch method, target := unmarshaler(f.Type()), indirect(f.Type()); {
		case flat && target != f.Type():
			if slices.ContainsFunc(open, func(outer types.Type) bool { return types.Identical(outer, target) }) {
				continue // all that it has is hidden
			}
			part, stmt = g.patch(target, src, dst, append(slices.Clip(open), target))
			stmt = fmt.Sprintf("var x %s\nif %s != nil { x = *%[2]s }\n%[2]s = &x\n%s", g.typ(target), dst, stmt)
		case flat || method == "" && hasFields(f.Type()):
			part, stmt = g.patch(f.Type(), src, dst, open)
		case method != "":
			part, stmt = g.deferred(method), g.unmarshalOver(f.Type(), method, "*"+src, dst)
		default:
			part, stmt = g.settingType(f.Type(), f), g.decode(f.Type(), "*"+src, dst)
		}
		fields = append(fields, types.NewField(token.NoPos, f.Pkg(), f.Name(), types.NewPointer(part), flat))
		tags = append(tags, g.settingTag(s, i))
		stmts = append(stmts, fmt.Sprintf("if %s != nil {\n%s\n}", src, stmt))
	}
	return types.NewNamed(g.namesake(t), types.NewStruct(fields, tags), nil), strings.Join(stmts, "\n")
}

// namesake returns a new name for a type that stands in for t. It is t's own, for the sake of messages.
func (g *generator) namesake(t types.Type) *types.TypeName {
	pkg, name := g.prog.Main.Types, "settings"
	if named, ok := types.Unalias(t).(*types.Named); ok {
		pkg, name = cmp.Or(named.Obj().Pkg(), pkg), named.Obj().Name()
	}
	return types.NewTypeName(token.NoPos, pkg, name, nil)
}

// settable reports whether JSON can set a field. It reports one whose own fields would be lost.
func (g *generator) settable(s *types.Struct, i int) bool {
	f := s.Field(i)
	if jsonTag(s, i) == "-" {
		return false
	}
	if !f.Exported() && f.Embedded() && hasFields(indirect(f.Type())) {
		g.Errorf(f.Pos(), "the settings embed the unexported struct %s, whose fields could not be set", f.Name()).Fix("export it")
	}
	return f.Exported()
}

func jsonTag(s *types.Struct, i int) string { return reflect.StructTag(s.Tag(i)).Get("json") }

// hasFields reports whether t is a struct with exported fields.
func hasFields(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && len(exportedFields(s)) > 0
}

// flattened reports whether JSON has the fields of an embedded struct in its place. None of that struct's methods then runs.
func flattened(s *types.Struct, i int) bool {
	name, _, _ := strings.Cut(jsonTag(s, i), ",")
	return s.Field(i).Embedded() && name == "" && hasFields(indirect(s.Field(i).Type()))
}

// settingTag returns a field's tag, less an option string that its type makes void.
// The host could not tell, since it sees only what stands in for that type.
func (g *generator) settingTag(s *types.Struct, i int) string {
	words := strings.Split(jsonTag(s, i), ",")
	if !slices.Contains(words[1:], "string") || g.quotable(indirect(s.Field(i).Type())) {
		return s.Tag(i)
	}
	return "json:" + strconv.Quote(words[0]+",")
}

// quotable reports whether the option string applies to a type. From Go 1.27 a type's own method gets the quotes too.
func (g *generator) quotable(t types.Type) bool {
	if unmarshaler(t) != "" && version.Compare(g.prog.Runtime.Types.GoVersion(), "go1.27") >= 0 {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsComplex == 0
}
