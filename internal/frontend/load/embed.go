package load

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

const embedPrefix = "//go:embed"

// An embeddedFile is a name and its content. A directory's name ends in a slash.
type embeddedFile struct{ name, data string }

// embed gives each variable with a //go:embed directive an ordinary initializer,
// once u is checked. files are the absolute paths that the go command found for
// all of the package's patterns, under dir.
func (u *unit) embed(dir string, files []string) error {
	for _, f := range u.files {
		placed := map[*ast.CommentGroup]bool{}
		for i, decl := range f.Decls {
			// As for the compiler, a directive holds until the next variable, blank lines or not.
			from := f.Name.End()
			if i > 0 {
				from = f.Decls[i-1].End()
			}
			for _, spec := range varSpecs(decl) {
				var directives []ast.Directive
				for _, group := range f.Comments {
					if from <= group.Pos() && group.End() <= spec.Pos() {
						directives, placed[group] = append(directives, embedDirectives(group)...), true
					}
				}
				from = spec.End()
				if len(directives) > 0 {
					if err := u.embedVar(f, spec, directives, dir, files); err != nil {
						return err
					}
				}
			}
		}
		for _, group := range f.Comments {
			if found := embedDirectives(group); len(found) > 0 && !placed[group] {
				return u.errorAt(diag.BuildSyntax, found[0].Pos(), "misplaced go:embed directive").Fix("put it before a package variable")
			}
		}
	}
	return nil
}

func embedDirectives(group *ast.CommentGroup) (found []ast.Directive) {
	for _, c := range group.List {
		if d, ok := ast.ParseDirective(c.Slash, c.Text); ok && d.Tool == "go" && d.Name == "embed" {
			found = append(found, d)
		}
	}
	return found
}

func (u *unit) embedVar(f *ast.File, spec *ast.ValueSpec, directives []ast.Directive, dir string, files []string) error {
	at := directives[0].Pos()
	if !slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == "embed" }) {
		return u.errorAt(diag.BuildType, at, `go:embed needs package embed`).Fix(`add import _ "embed"`)
	}
	if len(spec.Names) != 1 || spec.Type == nil || len(spec.Values) != 0 {
		return u.errorAt(diag.BuildType, at, "go:embed applies to one variable that has a type and no value")
	}
	var patterns []ast.DirectiveArg
	for _, d := range directives {
		args, err := d.ParseArgs()
		if err != nil {
			return u.errorAt(diag.BuildSyntax, d.Pos(), "%v", err)
		}
		patterns = append(patterns, args...)
	}
	var found []embeddedFile
	for _, file := range files {
		name := filepath.ToSlash(strings.TrimPrefix(file, dir+string(filepath.Separator)))
		if !slices.ContainsFunc(patterns, func(p ast.DirectiveArg) bool { return embeds(p.Arg, name) }) {
			continue
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return u.errorAt(diag.BuildLoad, at, "%v", err)
		}
		found = append(found, embeddedFile{name, string(data)})
	}
	v := u.info.Defs[spec.Names[0]].(*types.Var)
	var source string
	home, scope := u.types, v.Pos()
	switch t := types.Unalias(v.Type()); {
	case t.String() == "embed.FS":
		source, home, scope = fileSystem(found), t.(*types.Named).Obj().Pkg(), token.NoPos
	case !holdsText(t):
		return u.errorAt(diag.BuildType, at, "go:embed cannot fill a %s", t).Fix("use string, []byte or embed.FS")
	case len(found) != 1:
		return u.errorAt(diag.BuildType, at, "go:embed matches %d files for a %s", len(found), t).Fix("name one file, or use embed.FS")
	default:
		source = fmt.Sprintf("(%s)(%q)", types.ExprString(spec.Type), found[0].data)
	}
	place := u.fset.Position(v.Pos())
	value, err := parser.ParseExprFrom(u.fset, place.Filename, strings.Repeat("\n", place.Line-1)+source, parser.SkipObjectResolution)
	if err == nil {
		err = types.CheckExpr(u.fset, home, scope, value, u.info)
	}
	if err != nil {
		return u.errorAt(diag.Internal, at, "go:embed: %v", err)
	}
	// It depends on nothing, so it can come first.
	in := &Initializer{Vars: []*types.Var{v}, Expr: value, owner: u.types, names: []ast.Expr{spec.Names[0]}}
	u.initializers = slices.Insert(u.initializers, 0, in)
	return nil
}

func holdsText(t types.Type) bool {
	if s, ok := t.Underlying().(*types.Slice); ok {
		return types.Identical(s.Elem().Underlying(), types.Typ[types.Byte])
	}
	return types.Identical(t.Underlying(), types.Typ[types.String])
}

// fileSystem spells an embed.FS as its own package would. Its list includes the
// directories, and is sorted by directory and then by name.
func fileSystem(files []embeddedFile) string {
	listed := map[string]bool{".": true}
	for _, f := range files {
		for dir := path.Dir(f.name); !listed[dir]; dir = path.Dir(dir) {
			listed[dir], files = true, append(files, embeddedFile{name: dir + "/"})
		}
	}
	slices.SortFunc(files, func(a, b embeddedFile) int {
		x, y := path.Clean(a.name), path.Clean(b.name)
		return cmp.Or(strings.Compare(path.Dir(x), path.Dir(y)), strings.Compare(x, y))
	})
	var b strings.Builder
	for _, f := range files {
		fmt.Fprintf(&b, "{name: %q, data: %q}, ", f.name, f.data)
	}
	return "FS{files: &[]file{" + b.String() + "}}"
}

// embeds reports whether a pattern takes the file with a slash-separated name.
func embeds(pattern, name string) bool {
	pattern, all := strings.CutPrefix(pattern, "all:")
	for ; name != "."; name = path.Dir(name) {
		if ok, _ := path.Match(pattern, name); ok {
			return true
		}
		if c := path.Base(name)[0]; !all && (c == '.' || c == '_') {
			break
		}
	}
	return false
}
