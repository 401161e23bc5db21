package boundary

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/guest"
)

// A Test is a function that go test would list.
type Test struct {
	Name string
	// Add puts the test in a kernel that has it among its [Entry.Setup]. It is nil for a benchmark.
	Add *types.Func
}

// testKinds gives, in the order of a listing, the prefix of each kind of function
// and the type in package testing that it takes.
var testKinds = []struct{ prefix, param string }{{"Test", "T"}, {"Benchmark", "B"}, {"Fuzz", "F"}}

// GenerateTests is [Generate] for a program with its tests, whose package is in dir.
// The only export is Step, as in package harness, and no test is in the kernel until it is added.
func GenerateTests(prog *load.Program, dir string) (*Entry, []*Test, error) {
	g, err := newGenerator(prog)
	if err != nil {
		return nil, nil, err
	}
	for _, svc := range g.contracts.Services {
		g.entry.providers[svc.Type] = nil
	}
	g.entry.Tests = true
	g.expose()
	t := &testGenerator{generator: g, dir: dir, harness: g.pkg(guest.HarnessPath), testing: g.pkg("testing")}
	t.main = fmt.Sprintf("new(%s.M).Run()", t.testing)
	for _, kind := range testKinds {
		t.eachFile(func(pkg *load.Package, file *ast.File) {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && hasTestPrefix(fn.Name.Name, kind.prefix) {
					t.function(pkg, fn, kind.param)
				}
			}
		})
	}
	t.eachFile(t.examples)
	if len(g.Errors) > 0 {
		return nil, nil, g.Errors
	}
	g.decl("var _ %s.M\n\nfunc step() (bool, int) { return %s.Step(func() { %s }) }", t.testing, t.harness, t.main)
	g.link("step", func(fn *types.Func) { g.entry.Exports = []Export{{Name: "Step", Func: fn}} })
	entry, err := g.finish()
	return entry, t.tests, err
}

type testGenerator struct {
	*generator
	dir              string
	harness, testing string // the imports' names
	main             string // the statement that runs the tests
	hasMain          bool
	tests            []*Test
}

func (t *testGenerator) eachFile(visit func(*load.Package, *ast.File)) {
	for _, pkg := range []*load.Package{t.prog.Main, t.prog.External} {
		for i := 0; pkg != nil && i < len(pkg.Files); i++ {
			if t.prog.InTestFile(pkg.Files[i].Pos()) {
				visit(pkg, pkg.Files[i])
			}
		}
	}
}

// hasTestPrefix accepts Test and TestX, but not Testify.
func hasTestPrefix(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	r, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(r)
}

// takes reports whether fn is a func(*testing.param).
func takes(fn types.Object, param string) bool {
	sig, ok := fn.Type().(*types.Signature)
	if !ok || sig.Params().Len() != 1 || sig.Results().Len() > 0 || sig.TypeParams() != nil {
		return false
	}
	pointer, ok := types.Unalias(sig.Params().At(0).Type()).(*types.Pointer)
	return ok && types.Unalias(pointer.Elem()).String() == "testing."+param
}

func (t *testGenerator) function(pkg *load.Package, decl *ast.FuncDecl, param string) {
	name, fn := decl.Name.Name, pkg.Info.Defs[decl.Name]
	refuse := func(message, remedy string) {
		t.Errors = append(t.Errors, &diag.Error{Code: diag.BuildType, Pos: t.Position(decl.Name.Pos()), Message: message, Remedy: remedy})
	}
	switch isMain := name == "TestMain" && !takes(fn, "T"); {
	case isMain && !takes(fn, "M"):
		refuse("wrong signature for TestMain", "write func TestMain(m *testing.M)")
	case isMain && t.hasMain:
		refuse("multiple definitions of TestMain", "keep one")
	case isMain:
		t.main, t.hasMain = fmt.Sprintf("%s.TestMain(new(%s.M))", t.pkg(pkg.Path), t.testing), true
	case !takes(fn, param):
		refuse("wrong signature for "+name, fmt.Sprintf("write func %s(%s *testing.%s)", name, strings.ToLower(param), param))
	case param == "B":
		t.tests = append(t.tests, &Test{Name: name})
	case param == "F":
		t.add(pkg, name, "Seeds: "+t.seeds(name))
	default:
		t.add(pkg, name, "")
	}
}

// examples adds those that say what they print.
func (t *testGenerator) examples(pkg *load.Package, file *ast.File) {
	found := doc.Examples(file)
	slices.SortFunc(found, func(a, b *doc.Example) int { return a.Order - b.Order })
	for _, ex := range found {
		if ex.Output != "" || ex.EmptyOutput {
			t.add(pkg, "Example"+ex.Name, fmt.Sprintf("Output: %q, Unordered: %t", ex.Output, ex.Unordered))
		}
	}
}

func (t *testGenerator) add(pkg *load.Package, name, fields string) {
	test, add := &Test{Name: name}, t.name("add")
	t.tests = append(t.tests, test)
	t.decl("func %s() { %s.Cases = append(%[2]s.Cases, %[2]s.Case{Name: %[3]q, Func: %[4]s.%[3]s, %[5]s}) }", add, t.harness, name, t.pkg(pkg.Path), fields)
	t.link(add, func(fn *types.Func) { test.Add = fn })
}
