package guest_test

import (
	"errors"
	"fmt"
	"go/build"
	"go/doc"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/rules"
)

// A goPackage is a public package of the standard library.
type goPackage struct{ path, dir string }

// allowedPackages lists those of which the default rules allow anything. Unless
// CORDON_CONFORMANCE is "all", it keeps only the ones in sample.
func allowedPackages(t *testing.T, sample ...string) (packages []goPackage) {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{.Dir}}", "std").Output()
	if err != nil {
		t.Fatalf("go list std: %v", err)
	}
	partly := []string{"archive/zip", "net/http", "os", "path/filepath", "reflect", "runtime", "runtime/debug"}
	for line := range strings.Lines(string(out)) {
		path, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		allowed := slices.Contains(partly, path) || rules.Default().Allows(path+".Anything") && !strings.Contains(path, "internal")
		if allowed && (os.Getenv("CORDON_CONFORMANCE") == "all" || slices.Contains(sample, path)) {
			packages = append(packages, goPackage{path, dir})
		}
	}
	return packages
}

// TestExamples runs the examples of the allowed packages, from GOROOT, and
// compares their output. It skips those that the default rules refuse.
func TestExamples(t *testing.T) {
	t.Parallel()
	var passed, denied atomic.Int64
	t.Cleanup(func() { t.Logf("%d examples pass, and the rules refuse %d", passed.Load(), denied.Load()) })
	for _, pkg := range allowedPackages(t, "errors", "sort", "encoding/json", "text/tabwriter") {
		t.Run(pkg.path, func(t *testing.T) {
			t.Parallel()
			m := extractExamples(t, pkg)
			// Building is the slow part, so examples share a kernel unless one is refused.
			var try func(examples []example)
			try = func(examples []example) {
				if len(examples) == 0 {
					return
				}
				outputs, err := m.run(t, examples)
				admitted := slices.DeleteFunc(slices.Clone(examples), func(ex example) bool { return ex.denied(t, err, len(examples) == 1) })
				switch half := len(examples) / 2; {
				case len(admitted) < len(examples):
					denied.Add(int64(len(examples) - len(admitted)))
					try(admitted)
				case err != nil && half > 0:
					try(examples[:half])
					try(examples[half:])
				case err != nil:
					t.Errorf("Example%s: %v", examples[0].Name, err)
				default:
					for i, ex := range examples {
						if got, want := ex.normalize(outputs[i]), ex.normalize(ex.Output); got != want {
							t.Errorf("Example%s printed\n%s\nwant\n%s", ex.Name, got, want)
						} else {
							passed.Add(1)
						}
					}
				}
			}
			try(m.examples)
		})
	}
}

type example struct {
	*doc.Example
	from, to token.Position
}

// denied reports whether err blames ex for a symbol that plugins may not use.
func (ex example) denied(t *testing.T, err error, alone bool) bool {
	list, _ := errors.AsType[diag.List](err)
	return slices.ContainsFunc(list, func(e *diag.Error) bool {
		var line int
		_, _ = fmt.Sscanf(e.Pos, ex.from.Filename+":%d", &line) // it stays 0 for another file
		blamed := (alone || ex.from.Line <= line && line <= ex.to.Line) && e.Code == diag.VerifyAccess
		if blamed {
			t.Logf("Example%s is refused: %s", ex.Name, e.Message)
		}
		return blamed
	})
}

func (ex example) normalize(output string) string {
	output = strings.ReplaceAll(output, "_test.go", ".go") // as the files are named in the plugin
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if ex.Unordered {
		slices.Sort(lines)
	}
	return strings.Join(lines, "\n")
}

// preludes supply what examples take from their package's other test files.
var preludes = map[string]string{
	"context": "const shortDuration = 1e6",
	"os":      "func isOSSymlinkUnsupportedError(error) bool { return true }",
	"time":    `import "time"; func init() { time.Local, _ = time.LoadLocation("America/Los_Angeles") }`,
}

// unmovable says why some examples work only in their own directory, for native Go too.
var unmovable = map[string]string{
	"go/doc.ExampleNewFromFiles":    "its file imports an internal package",
	"go/printer.ExampleFprint":      "it reads its own source",
	"net/http/cookiejar.ExampleNew": "it uses another test file",
	"runtime.ExampleFrames":         "it prints the path of its package",
}

// An exampleModule is a plugin that holds one package's example files.
type exampleModule struct {
	dir, header string
	examples    []example // those that state their output
}

func extractExamples(t *testing.T, pkg goPackage) *exampleModule {
	t.Helper()
	m := &exampleModule{dir: t.TempDir()}
	writeFile(t, filepath.Join(m.dir, "go.mod"), "module examples\n\ngo "+strings.TrimPrefix(version.Lang(runtime.Version()), "go")+"\n")
	writeFile(t, filepath.Join(m.dir, "main.go"), `package main; import x "examples/x"; func main() { x.Run() }`)
	m.dir = filepath.Join(m.dir, "x")
	names, _ := filepath.Glob(filepath.Join(pkg.dir, "*example*_test.go"))
	portable := build.Context{GOOS: "wasip1", GOARCH: "wasm", Compiler: "gc", ReleaseTags: build.Default.ReleaseTags, ToolTags: build.Default.ToolTags}
	for _, name := range names {
		if ok, _ := portable.MatchFile(filepath.Split(name)); !ok {
			continue
		}
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		fset, base := token.NewFileSet(), strings.TrimSuffix(filepath.Base(name), "_test.go")+".go"
		file, err := parser.ParseFile(fset, "x/"+base, source, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, ex := range doc.Examples(file) {
			if (ex.Output != "" || ex.EmptyOutput) && unmovable[pkg.path+".Example"+ex.Name] == "" {
				m.examples = append(m.examples, example{ex, fset.Position(ex.Code.Pos()), fset.Position(ex.Code.End())})
				m.header = "package " + file.Name.Name + "\n" + preludes[pkg.path] + "\n"
				writeFile(t, filepath.Join(m.dir, base), string(source))
			}
		}
	}
	return m
}

// run returns the standard output of each example.
func (m *exampleModule) run(t *testing.T, examples []example) ([]string, error) {
	const separator = "end of example"
	source := m.header + "func Run() {\n"
	for _, ex := range examples {
		source += fmt.Sprintf("\tExample%s()\n\tprint(%q)\n", ex.Name, separator)
	}
	writeFile(t, filepath.Join(m.dir, "run.go"), source+"}\n")
	k, _, err := frontend.Compile(t.Context(), filepath.Dir(m.dir), rules.Default())
	if err != nil {
		return nil, err
	}
	outputs := []string{""}
	err = run(t, k, func(stream int, text string) {
		if stream == 1 {
			outputs[len(outputs)-1] += text
		} else if text == separator {
			outputs = append(outputs, "")
		}
	})
	return outputs, err
}

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}
