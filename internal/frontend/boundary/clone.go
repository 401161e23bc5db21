package boundary

import (
	"fmt"
	"go/types"
	"strings"
)

// refers reports whether a copy of a value of type t shares memory that can change.
func refers(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Array:
		return refers(u.Elem())
	case *types.Struct:
		for f := range u.Fields() {
			if refers(f.Type()) {
				return true
			}
		}
		return false
	}
	return true
}

// bigCopiers names the method that copies each of the library's types that reuses its hidden memory.
var bigCopiers = map[string]string{"math/big.Int": "Set", "math/big.Rat": "Set", "math/big.Float": "Copy"}

// clone returns an expression for a copy of x that shares nothing that JSON can set. Beyond maxDepth it shares the rest.
func (g *generator) clone(t types.Type, x, depth string) string {
	if !refers(t) {
		return x
	}
	name, ok := g.cloners.At(t).(string)
	if !ok {
		name = g.name("clone")
		g.cloners.Set(t, name)
		g.decl("func %s(v %s, depth int) (r %[2]s) {\nr = v\nif depth > %d { return r }\n%s\nreturn r\n}", name, g.typ(t), maxDepth, g.clonerBody(t))
	}
	return fmt.Sprintf("%s(%s, %s)", name, x, depth)
}

// clonerBody returns the statements that give r, a shallow copy of v, parts of its own.
func (g *generator) clonerBody(t types.Type) string {
	if method := bigCopiers[types.Unalias(t).String()]; method != "" {
		return fmt.Sprintf("r = *new(%s).%s(&v)", g.typ(t), method)
	}
	var stmts []string
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		// JSON sets nothing in an object such as a time.Location, whose address is its identity.
		if _, isStruct := u.Elem().Underlying().(*types.Struct); isStruct && !hasFields(u.Elem()) && len(jsonMethods(u.Elem())) == 0 {
			return ""
		}
		return fmt.Sprintf("if v == nil { return r }\nx := %s\nr = &x", g.clone(u.Elem(), "*v", "depth+1"))
	case *types.Slice:
		return fmt.Sprintf("if v == nil { return r }\nr = make(%s, len(v))\nfor i := range v { r[i] = %s }", g.typ(t), g.clone(u.Elem(), "v[i]", "depth+1"))
	case *types.Array:
		return fmt.Sprintf("for i := range len(v) { r[i] = %s }", g.clone(u.Elem(), "v[i]", "depth"))
	case *types.Map:
		return fmt.Sprintf("if v == nil { return r }\nr = make(%s, len(v))\nfor k, x := range v { r[k] = %s }", g.typ(t), g.clone(u.Elem(), "x", "depth+1"))
	case *types.Struct:
		for i := range u.NumFields() {
			if f := u.Field(i); f.Exported() && jsonTag(u, i) != "-" {
				stmts = append(stmts, fmt.Sprintf("r.%s = %s", f.Name(), g.clone(f.Type(), "v."+f.Name(), "depth")))
			}
		}
	}
	return strings.Join(stmts, "\n")
}
