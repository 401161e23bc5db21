package guest_test

import (
	"errors"
	"fmt"
	"go/build"
	"go/doc"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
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
			dir, examples := extractExamples(t, pkg)
			// Building is the slow part, so examples share a kernel unless one is refused.
			var try func(examples []*doc.Example)
			try = func(examples []*doc.Example) {
				outputs, err := runExamples(t, dir, examples)
				switch half := len(examples) / 2; {
				case err != nil && half > 0:
					try(examples[:half])
					try(examples[half:])
				case errors.Is(err, diag.VerifyAccess):
					denied.Add(1)
				case err != nil:
					t.Errorf("Example%s: %v", examples[0].Name, err)
				default:
					for i, ex := range examples {
						if got, want := normalize(outputs[i], ex), normalize(ex.Output, ex); got != want {
							t.Errorf("Example%s printed\n%s\nwant\n%s", ex.Name, got, want)
						} else {
							passed.Add(1)
						}
					}
				}
			}
			if len(examples) > 0 {
				try(examples)
			}
		})
	}
}

func normalize(output string, ex *doc.Example) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if ex.Unordered {
		slices.Sort(lines)
	}
	return strings.Join(lines, "\n")
}

// extractExamples makes a module in which a package's example files are package
// main, and returns the examples that state their output.
func extractExamples(t *testing.T, pkg goPackage) (dir string, examples []*doc.Example) {
	t.Helper()
	dir = t.TempDir()
	writeFile(t, filepath.Join(dir, "go.mod"), "module examples\n\ngo 1.26\n")
	names, _ := filepath.Glob(filepath.Join(pkg.dir, "*example*_test.go"))
	portable := build.Context{GOOS: "wasip1", GOARCH: "wasm", Compiler: "gc", ReleaseTags: build.Default.ReleaseTags}
	for _, name := range names {
		if ok, _ := portable.MatchFile(filepath.Split(name)); !ok {
			continue
		}
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		found := slices.DeleteFunc(doc.Examples(file), func(ex *doc.Example) bool { return ex.Output == "" && !ex.EmptyOutput })
		if len(found) > 0 {
			examples = append(examples, found...)
			text := strings.Replace(string(source), "package "+file.Name.Name, "package main", 1)
			writeFile(t, filepath.Join(dir, strings.TrimSuffix(filepath.Base(name), "_test.go")+".go"), text)
		}
	}
	return dir, examples
}

// runExamples returns the standard output of each example.
func runExamples(t *testing.T, dir string, examples []*doc.Example) ([]string, error) {
	const separator = "end of example"
	main := "package main\n\nfunc main() {\n"
	for _, ex := range examples {
		main += fmt.Sprintf("\tExample%s()\n\tprint(%q)\n", ex.Name, separator)
	}
	writeFile(t, filepath.Join(dir, "main.go"), main+"}\n")
	k, _, err := frontend.Compile(t.Context(), dir, rules.Default())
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
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
