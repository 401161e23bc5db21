package frontend

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cordon/cordon/internal/ir"
)

// typeName returns the name that reflect gives a declared type.
func (t *translator) typeName(typ *types.Named) string {
	obj := typ.Origin().Obj()
	if obj.Pkg() != nil && obj.Pkg().Path() == ir.WirePath {
		return obj.Name()
	}
	var lists []string
	for _, args := range [][]types.Type{t.outerArgs[obj], slices.Collect(typ.TypeArgs().Types())} {
		if len(args) > 0 {
			lists = append(lists, t.spellAll(args, ","))
		}
	}
	if len(lists) == 0 {
		return obj.Name()
	}
	return obj.Name() + "[" + strings.Join(lists, ";") + "]"
}

func (t *translator) spellAll(list []types.Type, separator string) string {
	parts := make([]string, len(list))
	for i, typ := range list {
		parts[i] = t.spell(typ)
	}
	return strings.Join(parts, separator)
}

// spell writes a type argument as Go does inside a name: with whole import
// paths, without aliases, and with a number after each local type.
func (t *translator) spell(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.Basic:
		return t.k.TypeString(basicTypes[typ.Kind()])
	case *types.Named:
		name := symbolPrefix(typ.Obj().Pkg()) + t.typeName(typ)
		if n := t.localNumber(typ.Origin().Obj()); n > 0 {
			name += "·" + strconv.Itoa(n)
		}
		return name
	case *types.Pointer:
		return "*" + t.spell(typ.Elem())
	case *types.Slice:
		return "[]" + t.spell(typ.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", typ.Len(), t.spell(typ.Elem()))
	case *types.Map:
		return "map[" + t.spell(typ.Key()) + "]" + t.spell(typ.Elem())
	case *types.Chan:
		return t.spellChan(typ)
	case *types.Signature:
		return "func" + t.spellSignature(typ)
	case *types.Struct:
		var parts []string
		for i := range typ.NumFields() {
			parts = append(parts, t.spellField(typ.Field(i), typ.Tag(i)))
		}
		return braces("struct", parts)
	case *types.Interface:
		var parts []string
		for m := range typ.Methods() {
			parts = append(parts, memberName(m)+t.spellSignature(m.Signature()))
		}
		return braces("interface", parts)
	}
	return typ.String()
}

func (t *translator) spellChan(typ *types.Chan) string {
	elem := t.spell(typ.Elem())
	switch {
	case typ.Dir() == types.RecvOnly:
		return "<-chan " + elem
	case typ.Dir() == types.SendOnly:
		return "chan<- " + elem
	case strings.HasPrefix(elem, "<-"):
		return "chan (" + elem + ")"
	}
	return "chan " + elem
}

func (t *translator) spellField(f *types.Var, tag string) string {
	s := t.spell(f.Type())
	switch {
	case !f.Embedded():
		s = memberName(f) + " " + s
	case !strings.HasSuffix(s, "."+f.Name()):
		s = memberName(f) + " = " + s
	}
	if tag != "" {
		s += " " + strconv.Quote(tag)
	}
	return s
}

func (t *translator) spellSignature(sig *types.Signature) string {
	list := func(vars *types.Tuple) (parts []string) {
		for v := range vars.Variables() {
			parts = append(parts, t.spell(v.Type()))
		}
		return parts
	}
	params, results := list(sig.Params()), list(sig.Results())
	if last := len(params) - 1; sig.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	s := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return s
	case 1:
		return s + " " + results[0]
	}
	return s + " (" + strings.Join(results, ", ") + ")"
}

func braces(keyword string, parts []string) string {
	if len(parts) == 0 {
		return keyword + " {}"
	}
	return keyword + " { " + strings.Join(parts, "; ") + " }"
}

func memberName(obj types.Object) string {
	if obj.Exported() {
		return obj.Name()
	}
	return symbolPrefix(obj.Pkg()) + obj.Name()
}

func symbolPrefix(pkg *types.Package) string {
	switch {
	case pkg == nil:
		return ""
	case pkg.Name() == "main":
		return "main."
	}
	return pkg.Path() + "."
}

// localNumber counts a type among those that its package declares inside
// functions, from 1. It returns 0 for any other type.
func (t *translator) localNumber(obj *types.TypeName) int {
	if obj.Pkg() == nil || obj.Parent() == obj.Pkg().Scope() {
		return 0
	}
	pkg := t.prog.PackageOf(obj.Pkg())
	if pkg == nil {
		return 0
	}
	n := 0
	for _, file := range pkg.Files {
		for node := range ast.Preorder(file) {
			stmt, ok := node.(*ast.DeclStmt)
			if !ok {
				continue
			}
			for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && !spec.Assign.IsValid() {
					n++
					if spec.Name.Pos() == obj.Pos() {
						return n
					}
				}
			}
		}
	}
	return 0
}

// funcName returns a function's name as in a Go traceback, less the package.
func funcName(fn *ssa.Function) string {
	if parent := fn.Parent(); parent != nil {
		return closureName(fn, parent)
	}
	name := fn.Name()
	if n, ok := strings.CutPrefix(name, "init#"); ok {
		if i, _ := strconv.Atoi(n); i > 0 {
			return "init." + strconv.Itoa(i-1)
		}
		return "init"
	}
	if i := strings.IndexAny(name, "[$"); i > 0 {
		name = name[:i]
	}
	recv := fn.Signature.Recv()
	if obj, ok := fn.Object().(*types.Func); ok && recv == nil {
		recv = obj.Signature().Recv()
	}
	if obj, ok := fn.Object().(*types.Func); ok && recv != nil && obj.Origin().Signature().TypeParams() != nil {
		name += "[...]"
	}
	switch {
	case recv != nil && strings.HasSuffix(fn.Name(), "$bound"):
		return receiverName(recv.Type()) + "." + name + "-fm"
	case recv != nil:
		return receiverName(recv.Type()) + "." + name
	case len(fn.TypeArgs()) > 0:
		return name + "[...]"
	}
	return name
}

func closureName(fn, parent *ssa.Function) string {
	n := 1
	for _, sibling := range parent.AnonFuncs[:max(0, slices.Index(parent.AnonFuncs, fn))] {
		if isRangeBody(sibling) == isRangeBody(fn) {
			n++
		}
	}
	infix := ".func"
	switch {
	case isRangeBody(fn):
		infix = "-range"
	case parent.Parent() != nil && !isRangeBody(parent):
		infix = "."
	}
	return funcName(parent) + infix + strconv.Itoa(n)
}

func isRangeBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

func receiverName(recv types.Type) string {
	switch recv := types.Unalias(recv).(type) {
	case *types.Pointer:
		return "(*" + receiverName(recv.Elem()) + ")"
	case *types.Named:
		if recv.TypeArgs().Len() > 0 {
			return recv.Obj().Name() + "[...]"
		}
		return recv.Obj().Name()
	case *types.Interface:
		return "interface"
	}
	return "struct"
}
