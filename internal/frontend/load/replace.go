package load

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/guest"
)

// supersede takes out of u's first n files what the later ones declare again.
func (u *unit) supersede(n int) {
	if n == len(u.files) {
		return
	}
	patched := map[string]bool{}
	for _, f := range u.files[n:] {
		for _, decl := range f.Decls {
			for _, name := range declared(decl) {
				patched[name] = name != "_"
			}
		}
	}
	for _, f := range u.files[:n] {
		f.Decls = slices.DeleteFunc(f.Decls, func(decl ast.Decl) bool { return dropPatched(decl, patched) })
	}
}

// replace applies a change to a parsed library package. The files after the
// first n are its patches.
func (u *unit) replace(change guest.Replacement, n int) {
	remedy := useOther
	if change.Instead != "" {
		remedy = change.Instead
	}
	for i, f := range u.files {
		base := path.Base(u.fset.File(f.FileStart).Name())
		if base == guest.UnavailableFile || i < n && change.Sealed && !slices.Contains(change.Keep, base) {
			u.seal(f, change.Keep, remedy)
		}
		if i < n && slices.Contains(change.Hollow, base) {
			hollow(f)
		}
		for _, decl := range f.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && slices.ContainsFunc(directivesIn(fn.Doc), givesBody) {
				fn.Body = nil
			}
		}
		dropUnusedImports(f)
	}
}

// givesBody reports whether the translator supplies the function that d marks.
func givesBody(d Directive) bool { return d.Name == "intrinsic" || d.Name == "extern" }

// declared lists what decl declares. A method is T.M.
func declared(decl ast.Decl) (names []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		names = append(names, funcKey(decl))
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			for _, name := range specNames(spec) {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

func specNames(spec ast.Spec) []*ast.Ident {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		return []*ast.Ident{spec.Name}
	case *ast.ValueSpec:
		return spec.Names
	}
	return nil
}

// dropPatched takes the patched names out of decl, and reports whether nothing is left.
func dropPatched(decl ast.Decl, patched map[string]bool) bool {
	gen, ok := decl.(*ast.GenDecl)
	if !ok {
		return patched[funcKey(decl.(*ast.FuncDecl))]
	}
	gen.Specs = slices.DeleteFunc(gen.Specs, func(spec ast.Spec) bool {
		names, gone := specNames(spec), 0
		for _, name := range names {
			if patched[name.Name] {
				name.Name = "_"
				gone++
			}
		}
		return gone > 0 && gone == len(names) && gen.Tok != token.CONST // which would shift iota
	})
	return len(gen.Specs) == 0
}

// seal leaves f's declarations for others to type-check against, but refuses its
// functions, and the variables that these would have set.
func (u *unit) seal(f *ast.File, keep []string, remedy string) {
	refuse := func(name *ast.Ident, key string) bool {
		if slices.Contains(keep, key) {
			return false
		}
		u.refuse(name, &refusal{name.Pos(), "is not available in a kernel", remedy})
		return true
	}
	f.Decls = slices.DeleteFunc(f.Decls, func(decl ast.Decl) bool {
		for _, spec := range varSpecs(decl) {
			for _, name := range spec.Names {
				if len(spec.Values) == 0 {
					refuse(name, name.Name)
				}
			}
		}
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || !refuse(fn.Name, funcKey(fn)) {
			return false
		}
		fn.Body = nil
		return funcKey(fn) == "init"
	})
}

// hollow gives each function of f a body that panics, and drops its init functions.
func hollow(f *ast.File) {
	f.Decls = slices.DeleteFunc(f.Decls, func(decl ast.Decl) bool {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok {
			return false
		}
		pos := fn.Type.End() - 1
		text := &ast.BasicLit{ValuePos: pos, ValueEnd: pos, Kind: token.STRING, Value: `"a kernel has no open files or sockets"`}
		call := &ast.CallExpr{Fun: &ast.Ident{NamePos: pos, Name: "panic"}, Lparen: pos, Args: []ast.Expr{text}, Rparen: pos}
		fn.Body = &ast.BlockStmt{Lbrace: pos, List: []ast.Stmt{&ast.ExprStmt{X: call}}, Rbrace: pos}
		return funcKey(fn) == "init"
	})
}

// dropUnusedImports spares loading what only the removed code needed. In the
// library, a package's name is the last element of its path that is not a version.
func dropUnusedImports(f *ast.File) {
	used := map[string]bool{".": true}
	for n := range ast.Preorder(f) {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := sel.X.(*ast.Ident); ok {
				used[id.Name] = true
			}
		}
	}
	unused := func(spec *ast.ImportSpec) bool {
		if spec.Name != nil {
			return !used[spec.Name.Name]
		}
		return !used[path.Base(strings.TrimSuffix(importPath(spec), "/v2"))]
	}
	f.Imports = slices.DeleteFunc(f.Imports, unused)
	f.Decls = slices.DeleteFunc(f.Decls, func(decl ast.Decl) bool {
		gen, ok := decl.(*ast.GenDecl)
		if !ok || gen.Tok != token.IMPORT {
			return false
		}
		gen.Specs = slices.DeleteFunc(gen.Specs, func(spec ast.Spec) bool { return unused(spec.(*ast.ImportSpec)) })
		return len(gen.Specs) == 0
	})
}
