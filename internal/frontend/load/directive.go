package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"
)

const directivePrefix = "//cordon:"

// A Directive is a comment of the form //cordon:name args.
type Directive struct {
	Name string
	Args []string
	Pos  token.Pos
}

// Directives returns those in the doc comment of a function, method, type,
// variable, struct field or interface method.
func (p *Program) Directives(obj types.Object) []Directive {
	if obj == nil || p.byTypes[obj.Pkg()] == nil {
		return nil
	}
	return p.byTypes[obj.Pkg()].unit.directives[obj.Pos()]
}

// Intrinsic returns the name in the //cordon:intrinsic directive of a function
// of the runtime, or of an instance of one. It returns "" for any other function.
func (p *Program) Intrinsic(fn *ssa.Function) string {
	if obj := fn.Object(); obj != nil && obj.Pkg() == p.Runtime.Types {
		for _, d := range p.Directives(obj) {
			if d.Name == "intrinsic" {
				return d.Args[0]
			}
		}
	}
	return ""
}

func directivesIn(group *ast.CommentGroup) (found []Directive) {
	if group == nil {
		return nil
	}
	for _, c := range group.List {
		if rest, ok := strings.CutPrefix(c.Text, directivePrefix); ok {
			d := Directive{Pos: c.Pos()}
			if words := strings.Fields(rest); len(words) > 0 {
				d.Name, d.Args = words[0], words[1:]
			}
			found = append(found, d)
		}
	}
	return found
}

func (u *unit) findDirectives() {
	u.directives = map[token.Pos][]Directive{}
	for _, f := range u.files {
		loose := map[*ast.CommentGroup][]Directive{}
		for _, group := range f.Comments {
			if found := directivesIn(group); found != nil {
				loose[group] = found
			}
		}
		if len(loose) == 0 {
			continue
		}
		attach := func(doc *ast.CommentGroup, names ...*ast.Ident) {
			for _, name := range names {
				u.directives[name.Pos()] = append(u.directives[name.Pos()], directivesIn(doc)...)
				delete(loose, doc)
			}
		}
		for n := range ast.Preorder(f) {
			switch n := n.(type) {
			case *ast.FuncDecl:
				attach(n.Doc, n.Name)
			case *ast.Field:
				attach(n.Doc, n.Names...)
			case *ast.GenDecl:
				for _, spec := range n.Specs {
					switch spec := spec.(type) {
					case *ast.TypeSpec:
						attach(specDoc(n, spec.Doc), spec.Name)
					case *ast.ValueSpec:
						attach(specDoc(n, spec.Doc), spec.Names...)
					}
				}
			}
		}
		for _, group := range f.Comments {
			u.stray = append(u.stray, loose[group]...)
		}
	}
}

// specDoc returns the doc comment of a specification of decl, given its own.
func specDoc(decl *ast.GenDecl, own *ast.CommentGroup) *ast.CommentGroup {
	if decl.Lparen.IsValid() {
		return own
	}
	return decl.Doc
}
