package verify

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/rules"
)

// A sample is one kernel's text. A comment `// ERROR "text"` expects an error
// that contains the text, on that line if the error has a line.
type sample struct{ name, text string }

const sampleFile = "sample.ir"

func samples(t testing.TB, pattern string) (all []sample) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join("testdata", pattern+".txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range archive.Files {
			all = append(all, sample{strings.TrimSuffix(filepath.Base(file), ".txtar") + "/" + strings.TrimSpace(f.Name), string(f.Data)})
		}
	}
	return all
}

func (s sample) parse(t testing.TB) *ir.Kernel {
	t.Helper()
	k, err := irtext.Parse(sampleFile, s.text)
	if err != nil {
		t.Fatalf("%s: %v", s.name, err)
	}
	return k
}

// rules returns those in a "// rules:" comment, or else all.
func (s sample) rules(t *testing.T) *rules.Set {
	t.Helper()
	_, rest, ok := strings.Cut(s.text, "// rules:")
	if !ok {
		return rules.All()
	}
	line, _, _ := strings.Cut(rest, "\n")
	set, err := rules.Parse(s.name, strings.ReplaceAll(line, " ", "\n"))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// expect fails unless errs are exactly those that the sample's comments ask for.
func (s sample) expect(t *testing.T, errs diag.List) {
	t.Helper()
	errs = slices.Clone(errs)
	for i, line := range strings.Split(s.text, "\n") {
		_, rest, _ := strings.Cut(line, "// ERROR")
		for rest = strings.TrimSpace(rest); rest != ""; rest = strings.TrimSpace(rest) {
			quoted, err := strconv.QuotedPrefix(rest)
			if err != nil {
				t.Fatalf("line %d: %v", i+1, err)
			}
			rest = rest[len(quoted):]
			want, _ := strconv.Unquote(quoted)
			found := slices.IndexFunc(errs, func(e *diag.Error) bool {
				return strings.Contains(e.Message, want) && (e.Pos == "" || e.Pos == fmt.Sprintf("%s:%d", sampleFile, i+1))
			})
			if found < 0 {
				t.Errorf("line %d: no error %q", i+1, want)
				continue
			}
			errs = slices.Delete(errs, found, found+1)
		}
	}
	for _, e := range errs {
		t.Errorf("unexpected error: %v", e)
	}
}

// declaredChecks finds the identity of every check in the package's source.
func declaredChecks(t *testing.T) map[check]token.Position {
	identity := regexp.MustCompile(`^"[a-z]+\.[a-z]+"$`)
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	fset := token.NewFileSet()
	var calls []*ast.CallExpr
	takesCheck := map[string]bool{}
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(fset, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.CallExpr:
				calls = append(calls, node)
			case *ast.FuncDecl:
				if params := node.Type.Params.List; len(params) > 0 && fmt.Sprint(params[0].Type) == "check" {
					takesCheck[node.Name.Name] = true
				}
			}
		}
	}
	checks := map[check]token.Position{}
	for _, call := range calls {
		if method, ok := call.Fun.(*ast.SelectorExpr); !ok || !takesCheck[method.Sel.Name] || fmt.Sprint(call.Args[0]) == "id" {
			continue
		}
		pos := fset.Position(call.Pos())
		literal, ok := call.Args[0].(*ast.BasicLit)
		if !ok || !identity.MatchString(literal.Value) {
			t.Fatalf("%v: a check's identity must be a literal of the form subject.aspect", pos)
		}
		id := check(strings.Trim(literal.Value, `"`))
		if other, ok := checks[id]; ok {
			t.Errorf("%v: check %s is also at %v", pos, id, other)
		}
		checks[id] = pos
	}
	return checks
}

// TestChecks runs every sample, and proves that each check is behind an error
// that some sample expects. So removing any check fails that sample.
func TestChecks(t *testing.T) {
	unbroken := declaredChecks(t)
	t.Logf("%d checks", len(unbroken))
	skipped := 0
	run := func(name string, test func(*testing.T) *verifier) {
		skipped++
		t.Run(name, func(t *testing.T) {
			skipped--
			v := test(t)
			for i, id := range v.broken {
				delete(unbroken, id)
				subject, _, _ := strings.Cut(string(id), ".")
				want, ok := map[string]diag.Code{"limit": diag.PackageSize, "manifest": diag.VerifyManifest, "access": diag.VerifyAccess}[subject]
				if !ok {
					want = diag.VerifyIR
				}
				if !errors.Is(v.errs[i], want) || v.errs[i].Remedy == "" {
					t.Errorf("%v: want code %s and a remedy", v.errs[i], want)
				}
			}
		})
	}
	for _, s := range append(samples(t, "*"), deepSamples()...) {
		run(s.name, func(t *testing.T) *verifier {
			v := &verifier{k: s.parse(t)}
			if v.kernel() {
				v.access(s.rules(t), nil)
			}
			s.expect(t, v.errs)
			return v
		})
	}
	for _, lie := range lies {
		run("manifest/"+lie.name, lie.test)
	}
	if skipped == 0 {
		for id, pos := range unbroken {
			t.Errorf("%v: no sample breaks check %s", pos, id)
		}
	}
}

// A lie is a change to the weather sample's manifest.
type lie struct {
	name   string
	change func(*ir.Manifest)
	want   string
}

var lies = []lie{
	{"name", func(m *ir.Manifest) { m.Name = "other" }, "omits name example.com/weather"},
	{"hidden export", func(m *ir.Manifest) { m.Exports = nil }, `omits export "Score"`},
	{"extension", func(m *ir.Manifest) { m.Exports[0].Extension = "" }, `claims export "Score"`},
	{"receiver", func(m *ir.Manifest) { m.Exports[0].Receiver = "T" }, `claims export "Score"`},
	{"duty", func(m *ir.Manifest) { m.Exports[0].Role = ir.RoleStart }, `(role "start"`},
	{"schedule", func(m *ir.Manifest) { m.Exports[0].Duty = ir.Duty{Role: ir.RoleEvery, When: "1s"} }, `at "1s"`},
	{"export signature", func(m *ir.Manifest) { m.Exports[0].Signature = "func()" }, `claims export "Score" "func()"`},
	{"hidden binding", func(m *ir.Manifest) { m.Bindings = nil }, `omits binding "host.weather.API.CurrentCelsius"`},
	{"version", func(m *ir.Manifest) { m.Bindings[0].Version = "2.0" }, `version "2.0"`},
	{"binding signature", func(m *ir.Manifest) { m.Bindings[0].Signature = "func()" }, "claims binding"},
	{"binding capability", func(m *ir.Manifest) { m.Bindings[0].Capability = "" }, `capability ""`},
	{"binding effects", func(m *ir.Manifest) { m.Bindings[0].Effects = nil }, "effects []"},
	{"async", func(m *ir.Manifest) { m.Bindings[0].Async = true }, "async true"},
	{"hidden capability", func(m *ir.Manifest) { m.Capabilities = nil }, `omits capability "weather.current.read"`},
	{"extra capability", func(m *ir.Manifest) { m.Capabilities = append(m.Capabilities, "z") }, `claims capability "z"`},
	{"repeated capability", func(m *ir.Manifest) { m.Capabilities = slices.Repeat(m.Capabilities, 2) }, "repeated or misplaced capability"},
	{"hidden effect", func(m *ir.Manifest) { m.Effects = []string{"Cpu"} }, `omits effect "HostStateRead"`},
}

func (l lie) test(t *testing.T) *verifier {
	k := samples(t, "accept")[0].parse(t)
	claimed := ir.DeriveManifest(k)
	l.change(claimed)
	if _, _, err := Package(ir.Encode(k, claimed), rules.Default()); !errors.Is(err, diag.VerifyManifest) || !strings.Contains(err.Error(), l.want) {
		t.Errorf("got %v, want %q", err, l.want)
	}
	v := &verifier{k: k}
	v.manifest(claimed, ir.DeriveManifest(k))
	return v
}
