package boundary

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/ir"
)

// The host parses settings, but cannot run a type's own UnmarshalJSON or UnmarshalText.
// So where a setting has such a type, the host passes its text, and the code that
// this file writes calls the method. That code runs in functions with the result e, a wire error.

// firstUnmarshaler returns the method that package json prefers among some, or "".
func firstUnmarshaler(methods []string) string {
	for _, method := range []string{"UnmarshalJSONFrom", "UnmarshalJSON", "UnmarshalText"} {
		if slices.Contains(methods, method) {
			return method
		}
	}
	return ""
}

// unmarshaler returns the method that reads a value of type t, or "" if the host can.
func unmarshaler(t types.Type) string {
	if _, named := types.Unalias(t).(*types.Named); !named {
		return "" // package json does not take its address
	}
	return firstUnmarshaler(ownMethods(t))
}

// targetUnmarshaler is unmarshaler for what a pointer leads to, which needs no name.
func targetUnmarshaler(t types.Type) string {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return firstUnmarshaler(ownMethods(p.Elem()))
	}
	return ""
}

// keyUnmarshaler is unmarshaler for the keys of t, if it is a map. They must have a method for text.
func keyUnmarshaler(t types.Type) string {
	if m, ok := t.Underlying().(*types.Map); ok && slices.Contains(jsonMethods(m.Key()), "UnmarshalText") {
		return firstUnmarshaler(jsonMethods(m.Key()))
	}
	return ""
}

// needsMethods reports whether reading a value of type t can call a method.
func needsMethods(t types.Type) bool {
	calls := func(t types.Type) bool { return unmarshaler(t)+targetUnmarshaler(t)+keyUnmarshaler(t) != "" }
	return calls(t) || contains(t, calls)
}

// deferred returns the type in which the host passes the text for a method.
func (g *generator) deferred(method string) types.Type {
	name := ir.JSONValue
	if method == "UnmarshalText" {
		name = ir.JSONString
	}
	return g.jsonPackage().Scope().Lookup(name).Type()
}

// settingType returns the type that stands in for t, which is all or part of the type of a setting.
func (g *generator) settingType(t types.Type, setting *types.Var) types.Type {
	t = types.Unalias(t)
	if method := unmarshaler(t); method != "" {
		return g.deferred(method)
	}
	if !needsMethods(t) {
		g.checkSetting(t, setting)
		return g.wire(t)
	}
	return g.settingMirror(t, setting)
}

func (g *generator) checkSetting(t types.Type, setting *types.Var) {
	if bad := contract.CheckValue(t, ""); bad != nil {
		g.Errorf(setting.Pos(), "the setting %s cannot cross the boundary: %s", setting.Name(), bad.Message).Fix("tag it `json:\"-\"`, or %s", bad.Remedy)
	}
}

// settingMirror returns a type with the stand-ins of t's parts, whatever methods t has.
func (g *generator) settingMirror(t types.Type, setting *types.Var) types.Type {
	if mirror, ok := g.settingMirrors.At(t).(types.Type); ok {
		return mirror
	}
	name := g.namesake(t)
	if _, isMap := t.Underlying().(*types.Map); isMap {
		name = types.NewTypeName(token.NoPos, g.wirePackage(), ir.WireMap, nil)
	} else if _, named := types.Unalias(t).(*types.Named); !named {
		mirror := g.settingParts(t, setting)
		g.settingMirrors.Set(t, mirror)
		return mirror
	}
	mirror := types.NewNamed(name, nil, nil)
	g.settingMirrors.Set(t, mirror)
	mirror.SetUnderlying(g.settingParts(t, setting))
	return mirror
}

func (g *generator) settingParts(t types.Type, setting *types.Var) types.Type {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		if method := targetUnmarshaler(t); method != "" {
			return types.NewPointer(g.deferred(method))
		}
		return types.NewPointer(g.settingType(u.Elem(), setting))
	case *types.Slice:
		return types.NewSlice(g.settingType(u.Elem(), setting))
	case *types.Array:
		return types.NewArray(g.settingType(u.Elem(), setting), u.Len())
	case *types.Map:
		if method := keyUnmarshaler(t); method != "" {
			return g.mapFields(g.deferred(method), g.settingType(u.Elem(), setting))
		}
		g.checkSetting(types.NewMap(u.Key(), types.Typ[types.Bool]), setting)
		return g.mapFields(g.wire(u.Key()), g.settingType(u.Elem(), setting))
	}
	s := t.Underlying().(*types.Struct)
	var fields []*types.Var
	var tags []string
	for i := range s.NumFields() {
		if !g.settable(s, i) {
			continue
		}
		f := s.Field(i)
		var part types.Type
		switch target := indirect(f.Type()); {
		case !flattened(s, i):
			part = g.settingType(f.Type(), setting)
		case target == f.Type():
			part = g.settingMirror(target, setting)
		default:
			part = types.NewPointer(g.settingMirror(target, setting))
		}
		fields = append(fields, types.NewField(token.NoPos, f.Pkg(), f.Name(), part, flattened(s, i)))
		tags = append(tags, g.settingTag(s, i))
	}
	return types.NewStruct(fields, tags)
}

// decode returns a statement that sets dst, of type t, from src, of its settingType.
func (g *generator) decode(t types.Type, src, dst string) string {
	if method := unmarshaler(t); method != "" {
		return g.unmarshal(method, src, dst)
	}
	if !needsMethods(t) {
		return dst + " = " + g.adapt(fromWire, t, src, "0")
	}
	return g.decodeParts(t, src, dst)
}

// decodeParts is decode for the settingMirror of t.
func (g *generator) decodeParts(t types.Type, src, dst string) string {
	g.unmarshals = true
	name, ok := g.decoders.At(t).(string)
	if !ok {
		name = g.name("decode")
		g.decoders.Set(t, name)
		mirror := g.settingMirrors.At(t).(types.Type)
		g.decl("func %s(v %s) (r %s, e %s) {\n%s\nreturn\n}", name, g.typ(mirror), g.typ(t), g.typ(g.wireNamed(ir.WireError)), g.decoderBody(t))
	}
	return fmt.Sprintf("if %s, e = %s(%s); e.Failed { return }", dst, name, src)
}

// decoderBody returns the statements that set r from v.
func (g *generator) decoderBody(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		start := fmt.Sprintf("if v == nil { return }\nx := new(%s)\nr = x\n", g.typ(u.Elem()))
		if method := targetUnmarshaler(t); method != "" {
			return start + g.unmarshal(method, "*v", "*x")
		}
		return start + g.decode(u.Elem(), "*v", "*x")
	case *types.Slice:
		return fmt.Sprintf("if v == nil { return }\nr = make(%s, len(v))\nfor i := range v { %s }", g.typ(t), g.decode(u.Elem(), "v[i]", "r[i]"))
	case *types.Array:
		return fmt.Sprintf("for i := range len(v) { %s }", g.decode(u.Elem(), "v[i]", "r[i]"))
	case *types.Map:
		key := "k = " + g.adapt(fromWire, u.Key(), "v.Keys[i]", "0")
		if method := keyUnmarshaler(t); method != "" {
			key = g.unmarshal(method, "v.Keys[i]", "k")
		}
		return fmt.Sprintf(`if v.Keys == nil { return }
r = make(%s, len(v.Keys))
for i := range v.Keys {
	var k %s
	var x %s
	%s
	%s
	r[k] = x
}`, g.typ(t), g.typ(u.Key()), g.typ(u.Elem()), g.decode(u.Elem(), "v.Values[i]", "x"), key)
	}
	s := t.Underlying().(*types.Struct)
	var stmts []string
	for i := range s.NumFields() {
		f := s.Field(i)
		src, dst := "v."+f.Name(), "r."+f.Name()
		switch target := indirect(f.Type()); {
		case !f.Exported() || jsonTag(s, i) == "-":
		case !flattened(s, i):
			stmts = append(stmts, g.decode(f.Type(), src, dst))
		case target == f.Type():
			stmts = append(stmts, g.decodeParts(target, src, dst))
		default:
			stmts = append(stmts, fmt.Sprintf("if %s != nil {\n%s = new(%s)\n%s\n}", src, dst, g.typ(target), g.decodeParts(target, "*"+src, "*"+dst)))
		}
	}
	return strings.Join(stmts, "\n")
}

// unmarshal returns a statement that calls a method of dst with the text in src, if the settings gave any.
func (g *generator) unmarshal(method, src, dst string) string {
	g.unmarshals = true
	given, call := `t.Text != ""`, fmt.Sprintf("(&%s).%s([]byte(t.Text))", dst, method)
	switch method {
	case "UnmarshalText":
		given = `t.Path != ""`
	case "UnmarshalJSONFrom":
		call = fmt.Sprintf("%s.Unmarshal([]byte(t.Text), &%s)", g.pkg("encoding/json"), dst)
	}
	return fmt.Sprintf(`if t := (%s); %s {
	if err := %s; err != nil {
		e = %s
		e.Message = "settings" + t.Path + ": " + e.Message
		return
	}
}`, src, given, call, g.adaptError(toWire, "err"))
}

// unmarshalOver is unmarshal for a setting that holds its default. The method sees that, as it would in Go, but must
// not change it for later settings. So a list or a map starts as nil, as does a value that is all hidden references.
func (g *generator) unmarshalOver(t types.Type, method, src, dst string) string {
	start := ""
	switch {
	case hasFields(t):
		start = dst + " = " + g.clone(t, dst, "0")
	case refers(t):
		start = fmt.Sprintf("%s = *new(%s)", dst, g.typ(t))
	}
	return start + "\n" + g.unmarshal(method, src, dst)
}
