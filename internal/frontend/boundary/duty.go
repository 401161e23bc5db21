package boundary

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/ir"
)

// dutyOf returns the duty of a function or variable that is being exported.
func (g *generator) dutyOf(obj types.Object) ir.Duty {
	if fn, ok := obj.(*types.Func); ok {
		obj = fn.Origin()
	}
	for _, d := range g.contracts.Duties {
		if d.Object != obj {
			continue
		}
		key := ir.Duty{Role: d.Role, Event: d.Event}
		if other := g.duties[key]; other != nil && d.Role == ir.RoleHandler {
			g.Errorf(d.Pos, "%s already handles the event %s", other.Name(), d.Event).Fix("keep one handler, and let it call the other")
		} else if other != nil {
			g.Errorf(d.Pos, "%s already has the directive //cordon:%s", other.Name(), d.Role).Fix("keep one")
		}
		g.duties[key], g.dutiful[obj] = obj, true
		return d.Duty
	}
	return ir.Duty{}
}

// reportIdle reports the plugin's directives that stand on no export, and so would do nothing.
func (g *generator) reportIdle() {
	for _, d := range g.contracts.Duties {
		if d.Object.Pkg() != g.prog.Main.Types || g.dutiful[d.Object] {
			continue
		}
		remedy := "put it above a function that is not generic, or a method of a //cordon:extension"
		if g.prog.Main.Name == "main" {
			remedy = "rename the package, since a command exports only main"
		}
		g.Errorf(d.Pos, "%s has a directive, but is not an export", d.Object.Name()).Fix("%s", remedy)
	}
}

// exportSettings writes the export that replaces the plugin's settings. It takes
// a patch, in which each field is optional, and lays it over the defaults.
func (g *generator) exportSettings() {
	for _, d := range g.contracts.Duties {
		if d.Role != ir.RoleSettings || d.Object.Pkg() != g.prog.Main.Types || g.prog.Main.Name == "main" {
			continue
		}
		t := d.Object.Type()
		variable, defaults, name := g.pkg(g.prog.Main.Path)+"."+d.Object.Name(), g.name("defaults"), g.name("settings")
		patch, body := g.patch(t, "p", "next")
		result, validate, done := "", "", ""
		if g.validates(d) {
			result, done = g.typ(g.wireNamed(ir.WireError)), "return "+g.adaptError(toWire, "nil")
			validate = fmt.Sprintf("if err := next.Validate(); err != nil { return %s }", g.adaptError(toWire, "err"))
		}
		g.decl("var %s %s", defaults, g.typ(t))
		g.setup = append(g.setup, defaults+" = "+variable)
		g.decl("func %s(p %s) %s {\nnext := %s\n%s\n%s\n%s = next\n%s\n}", name, g.typ(patch), result, defaults, body, validate, variable, done)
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

// patch returns the type of a patch for the struct t, and the statements that apply the patch from to the value to.
func (g *generator) patch(t types.Type, from, to string) (types.Type, string) {
	s := t.Underlying().(*types.Struct)
	var fields []*types.Var
	var tags, stmts []string
	for i := range s.NumFields() {
		f, tag := s.Field(i), reflect.StructTag(s.Tag(i)).Get("json")
		inner, isStruct := f.Type().Underlying().(*types.Struct)
		nested := isStruct && !contract.IsTime(f.Type()) && len(exportedFields(inner)) > 0
		if !f.Exported() && f.Embedded() && nested && tag != "-" {
			g.Errorf(f.Pos(), "the settings embed the unexported struct %s, whose fields could not be set", f.Name()).Fix("export it")
		}
		if !f.Exported() || tag == "-" {
			continue
		}
		src, dst := from+"."+f.Name(), to+"."+f.Name()
		var part types.Type
		var stmt string
		if nested {
			part, stmt = g.patch(f.Type(), src, dst)
		} else if bad := contract.CheckValue(f.Type(), ""); bad != nil {
			g.Errorf(f.Pos(), "the setting %s cannot cross the boundary: %s", f.Name(), bad.Message).Fix("tag it `json:\"-\"`, or %s", bad.Remedy)
			continue
		} else {
			part, stmt = g.wire(f.Type()), dst+" = "+g.adapt(fromWire, f.Type(), "*"+src, "0")
		}
		fields = append(fields, types.NewField(token.NoPos, f.Pkg(), f.Name(), types.NewPointer(part), f.Embedded() && nested))
		tags = append(tags, s.Tag(i))
		stmts = append(stmts, fmt.Sprintf("if %s != nil {\n%s\n}", src, stmt))
	}
	// It has the name of the original, for the sake of messages.
	pkg, name := g.prog.Main.Types, "settings"
	if named, ok := types.Unalias(t).(*types.Named); ok {
		pkg, name = cmp.Or(named.Obj().Pkg(), pkg), named.Obj().Name()
	}
	return types.NewNamed(types.NewTypeName(token.NoPos, pkg, name, nil), types.NewStruct(fields, tags), nil), strings.Join(stmts, "\n")
}
