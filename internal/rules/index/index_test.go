package index

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/ir"
)

var update = flag.Bool("update", false, "rewrite the file of the Go release in use")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func goCommand(t *testing.T, args ...string) []string {
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	check(t, err)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// A listing is a set of pairs: a line's prefix, and one of its words.
type listing map[[2]string]bool

func (l listing) add(prefix, word string) { l[[2]string{prefix, word}] = true }

func (l listing) String() string {
	lines := map[string][]string{}
	for pair := range l {
		lines[pair[0]] = append(lines[pair[0]], pair[1])
	}
	var text strings.Builder
	for _, prefix := range slices.Sorted(maps.Keys(lines)) {
		slices.Sort(lines[prefix])
		fmt.Fprintln(&text, prefix, strings.Join(lines[prefix], " "))
	}
	return text.String()
}

// addPackage adds a package's exported symbols, as a kernel has them. Constants are not symbols.
func (l listing) addPackage(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		if !obj.Exported() {
			continue
		}
		l.addType(obj.Type())
		switch obj := obj.(type) {
		case *types.Const:
		case *types.TypeName:
			if named, ok := types.Unalias(obj.Type()).(*types.Named); ok && obj.IsAlias() {
				l.add(symbol(obj), ">"+symbol(named.Obj()))
			}
		default:
			l.add(pkg.Path(), name)
		}
	}
}

func symbol(obj types.Object) string { return obj.Pkg().Path() + "." + obj.Name() }

// addType adds the named types that a value of type t leads to, exported or not, with their members.
func (l listing) addType(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		l.addNamed(t.Origin())
	case *types.Signature:
		for _, v := range slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())) {
			l.addType(v.Type())
		}
	case interface{ Elem() types.Type }:
		l.addType(t.Elem())
	}
}

func (l listing) addNamed(t *types.Named) {
	obj := t.Obj()
	if obj.Pkg() == nil || obj.Pkg().Path() == guest.RuntimePath || l[[2]string{obj.Pkg().Path(), obj.Name()}] {
		return
	}
	l.add(obj.Pkg().Path(), obj.Name())
	var members []types.Object
	for m := range t.Methods() {
		members = append(members, m)
	}
	switch u := t.Underlying().(type) {
	case *types.Interface:
		for m := range u.Methods() {
			members = append(members, m)
		}
	case *types.Struct:
		for f := range u.Fields() {
			members = append(members, f)
			l.addEmbedded(obj, f)
		}
	default:
		l.addType(u)
	}
	for _, m := range members {
		if m.Exported() {
			l.add(symbol(obj), m.Name())
			l.addType(m.Type())
		}
	}
}

func (l listing) addEmbedded(outer types.Object, f *types.Var) {
	t := types.Unalias(f.Type())
	if p, ok := t.(*types.Pointer); ok {
		t = types.Unalias(p.Elem())
	}
	if named, ok := t.(*types.Named); ok && f.Embedded() && named.Obj().Pkg() != nil {
		l.add(symbol(outer), ">"+symbol(named.Obj()))
		l.addType(named)
	}
}

// addSource adds what Go's own source of a package declares. To deny what a kernel lacks anyway is no mistake.
func (l listing) addSource(t *testing.T, path, dir string) {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	check(t, err)
	for _, name := range names {
		// A newer release may have syntax that this one lacks, and the rest of such a file is still of use.
		file, _ := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if strings.HasSuffix(name, "_test.go") || file.Name.Name == "main" || !ast.FileExports(file) {
			continue
		}
		for _, decl := range file.Decls {
			l.addDecl(path, decl)
		}
	}
}

func (l listing) addDecl(path string, decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			l.add(path, decl.Name.Name)
			return
		}
		receiver, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*"), "[")
		if token.IsExported(receiver) {
			l.add(path+"."+receiver, decl.Name.Name)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			if spec, ok := spec.(*ast.TypeSpec); ok && !spec.Assign.IsValid() {
				l.add(path, spec.Name.Name)
			}
			if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
				for _, name := range spec.Names {
					l.add(path, name.Name)
				}
			}
		}
	}
}

var externDirective = regexp.MustCompile(`(?:(?m:^)//cordon:extern | concurrent=)(\S+)\.(\w+)\s`)

// addExterns adds those that the source beneath dir declares.
func (l listing) addExterns(t *testing.T, dir string) {
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		for _, m := range externDirective.FindAllStringSubmatch(string(text), -1) {
			l.add("extern:"+m[1], m[2])
		}
		return err
	}))
}

// survey lists everything for the Go release in use.
func survey(t *testing.T, goroot string) listing {
	l, file := listing{}, filepath.Join(t.TempDir(), "p.go")
	t.Setenv("GOOS", "linux") // so that every machine lists the same packages
	t.Setenv("CGO_ENABLED", "0")
	for _, path := range goCommand(t, "list", "std", guest.SDKPath+"/...") {
		if strings.HasPrefix(path, "vendor/") || slices.Contains(strings.Split(path, "/"), "internal") {
			continue
		}
		check(t, os.WriteFile(file, fmt.Appendf(nil, "package p\nimport _ %q\n", path), 0o600))
		prog, err := load.Load(t.Context(), file)
		loaded := err == nil && prog.Lookup(path) != nil
		if loaded {
			l.addPackage(prog.Lookup(path).Types)
		}
		if !loaded || guest.Replacements[path].Whole {
			l.addSource(t, path, filepath.Join(goroot, "src", path))
		}
	}
	l.addExterns(t, "../../../kernel")
	l.addExterns(t, "../../guest")
	for op := ir.Op(1); op < ir.NumOps; op++ {
		if forUnsafe := op >= ir.OpView && op <= ir.OpRefSpan; op.Is(ir.Host) && !forUnsafe || op >= ir.OpRefOf && op <= ir.OpTypeInfo {
			l.add("intrinsic", op.String())
		}
	}
	return l
}

func TestIndexIsCurrent(t *testing.T) {
	env := goCommand(t, "env", "GOROOT", "GOVERSION")
	release := version.Lang(strings.Fields(env[1])[0])
	want := survey(t, env[0])
	for _, other := range load.TestedReleases() {
		text, err := os.ReadFile(other + ".txt")
		if err != nil && !*update {
			t.Errorf("%v: run this test with that release, and -update", err)
		}
		if version.Compare(other, release) >= 0 {
			continue
		}
		for line := range strings.Lines(string(text)) {
			words := strings.Fields(line)
			for _, word := range words[1:] {
				delete(want, [2]string{words[0], word})
			}
		}
	}
	if *update {
		check(t, os.WriteFile(release+".txt", []byte(want.String()), 0o666))
	}
	got, err := os.ReadFile(release + ".txt")
	check(t, err)
	if strings.ReplaceAll(string(got), "\r", "") != want.String() {
		t.Errorf("%s.txt is out of date: run go test ./internal/rules/index -update with each Go release, oldest first", release)
	}
}
