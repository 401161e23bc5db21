package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

const linknamePrefix = "//go:linkname "

// A refusal is why a function or variable cannot be in a kernel.
type refusal struct {
	pos    token.Pos
	reason string // follows the name
	remedy string
}

const (
	usePureGo = "a kernel is Go only: use a version in pure Go"
	useOther  = "avoid it, or have the host offer it as a binding"
)

// refuse records a refusal of what name declares, unless there is one already.
func (u *unit) refuse(name *ast.Ident, r *refusal) {
	if u.refused == nil {
		u.refused = map[token.Pos]*refusal{}
	}
	if r != nil && u.refused[name.Pos()] == nil {
		u.refused[name.Pos()] = r
	}
}

// tolerate turns type errors into refusals of the declarations that hold them.
func (u *unit) tolerate(errs []types.Error) {
	for _, e := range errs {
		file := u.fileAt(e.Pos)
		if e.Soft || file == nil {
			continue
		}
		u.damaged, u.tolerated = true, append(u.tolerated, e)
		r := &refusal{e.Pos, "needs a part of Go's runtime that kernels lack (" + e.Msg + ")", useOther}
		if !u.library && !u.tolerant {
			r = &refusal{e.Pos, "depends on cgo", usePureGo}
		}
		holds := func(n ast.Node) bool { return n.Pos() <= e.Pos && e.Pos < n.End() }
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && holds(fn) {
				u.refuse(fn.Name, r)
				// go/ssa would build a generic body unasked. Any other stays, so that an
				// init function is refused when its variables are reached, not skipped.
				if obj, ok := u.info.Defs[fn.Name].(*types.Func); !ok || obj.Signature().TypeParams() != nil || obj.Signature().RecvTypeParams() != nil {
					fn.Body = nil
				}
			}
			for _, spec := range varSpecs(decl) {
				for _, name := range spec.Names {
					if holds(spec) {
						u.refuse(name, r)
					}
				}
			}
		}
	}
}

// usesDamage reports whether u names what an import declares with a type that did
// not check. go/types takes that for a later effect of the import's error, and is silent.
func (u *unit) usesDamage() bool {
	for _, obj := range u.info.Uses {
		if obj.Pkg() != nil && obj.Pkg() != u.types && obj.Type() == types.Typ[types.Invalid] {
			return true
		}
	}
	return false
}

// findRefusals finds all refusals but those that wait for refuseFunc.
func (u *unit) findRefusals() {
	linknames := map[string]*refusal{}
	for _, f := range u.files {
		for _, group := range f.Comments {
			for _, c := range group.List {
				rest, ok := strings.CutPrefix(c.Text, linknamePrefix)
				if names := strings.Fields(rest); ok && len(names) > 0 && (len(names) > 1 || !u.library) {
					linknames[names[0]] = &refusal{c.Pos(), "uses //go:linkname", usePureGo}
				}
			}
		}
	}
	for _, f := range u.files {
		for _, decl := range f.Decls {
			// The library also uses the directive to export what it defines, which is harmless.
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && !u.library {
				u.refuse(fn.Name, linknames[fn.Name.Name])
			}
			for _, spec := range varSpecs(decl) {
				for i, name := range spec.Names {
					if !u.library {
						u.refuse(name, linknames[name.Name])
					}
					if len(spec.Values) == len(spec.Names) {
						u.refuse(name, u.inspect(spec.Values[i]))
					} else {
						u.refuse(name, u.inspect(spec))
					}
				}
			}
		}
	}
}

// refuseFunc says why decl cannot be in a kernel, or returns nil.
func (u *unit) refuseFunc(decl *ast.FuncDecl) *refusal {
	switch r := u.refused[decl.Name.Pos()]; {
	case r != nil:
		return r
	case decl.Body != nil:
		return u.inspect(decl)
	case u.library:
		return &refusal{decl.Name.Pos(), "is part of Go's own runtime, which kernels lack", useOther}
	default:
		return &refusal{decl.Name.Pos(), "has no body in Go: it is written in assembly", usePureGo}
	}
}

// inspect looks in root for what did not type-check.
func (u *unit) inspect(root ast.Node) *refusal {
	if !u.damaged {
		return nil
	}
	for n := range ast.Preorder(root) {
		id, ok := n.(*ast.Ident)
		if !ok {
			continue
		}
		switch obj := u.info.ObjectOf(id).(type) {
		case nil, *types.Label:
		case *types.PkgName:
			if obj.Imported().Path() == "C" {
				return &refusal{id.Pos(), "uses cgo", usePureGo}
			}
		default:
			if _, builtin := obj.(*types.Builtin); !builtin && strings.Contains(obj.Type().String(), "invalid type") {
				return &refusal{id.Pos(), "uses " + id.Name + ", whose type comes from cgo or from Go's own runtime", usePureGo}
			}
		}
	}
	return nil
}

func usesCgo(f *ast.File) bool {
	return slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == "C" })
}
