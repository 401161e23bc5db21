package langtest

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"hash/fnv"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/rules"
)

// suiteFolders are the parts of $GOROOT/test that the conformance test reads.
var suiteFolders = []string{".", "ken", "chan", "interface", "typeparam", "typeparam/mdempsky", "fixedbugs", "abi"}

var suiteDir = flag.String("suite", "", "the `directory` of Go's test suite, for a toolchain that was downloaded without one")

const knownFailuresFile = "testdata/known_failures.txt"

// TestConformance runs the programs of Go's test suite that import nothing, or
// only reflect, unsafe and packages that the default rules allow whole: a fixed sample of them, or
// all with CORDON_CONFORMANCE=all.
func TestConformance(t *testing.T) {
	s := openSuite(t)
	all := slices.Concat(s.plain, s.importing, s.reflecting, s.casting)
	for percent, names := range map[int][]string{99: s.plain, 98: all} {
		passing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.known[name] != "" })
		if len(passing)*100 < len(names)*percent {
			t.Errorf("only %d of %d programs are meant to pass, and %d%% must", len(passing), len(names), percent)
		}
	}
	for name := range s.known {
		if !slices.Contains(all, name) {
			t.Errorf("%s lists %s, which is not in the suite", knownFailuresFile, name)
		}
	}
	t.Run("plain", func(t *testing.T) { s.run(t, sample(s.plain, 3), engine.Options{}) })
	t.Run("importing", func(t *testing.T) { s.run(t, sample(s.importing, 19), engine.Options{}) })
	t.Run("reflecting", func(t *testing.T) { s.run(t, sample(s.reflecting, 13), engine.Options{}) })
	t.Run("casting", func(t *testing.T) { s.run(t, sample(s.casting, 5), engine.Options{}) })
}

// TestConformanceCollectAlways runs those that import nothing with a collection
// at every allocation, which exposes any reference that the collector misses.
func TestConformanceCollectAlways(t *testing.T) {
	s := openSuite(t)
	names := slices.DeleteFunc(sample(s.plain, 10), func(name string) bool { return slices.Contains(allocationHeavy, name) })
	s.run(t, names, engine.Options{CollectAlways: true})
}

// TestConformanceStepAlways runs them with a little marking at every allocation, which exposes a missing write barrier.
func TestConformanceStepAlways(t *testing.T) {
	s := openSuite(t)
	s.run(t, sample(s.plain, 13), engine.Options{StepAlways: true})
}

// TestConformanceUnoptimized runs them once more without the optimizer, which
// would otherwise hide from lowering much that a package may hold.
func TestConformanceUnoptimized(t *testing.T) {
	s := openSuite(t)
	s.run(t, sample(s.plain, 11), engine.Options{Skip: opt.All})
}

// allocationHeavy programs allocate too often to collect each time.
var allocationHeavy = []string{"stack.go", "fixedbugs/issue13169.go", "fixedbugs/issue67255.go"}

type suite struct {
	dir              string
	plain, importing []string
	reflecting       []string          // these import reflect, and may use all of it
	casting          []string          // these import unsafe, and may use reflect too
	known            map[string]string // why a program fails
}

func openSuite(t *testing.T) *suite {
	t.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatalf("go env GOROOT: %v", err)
	}
	s := &suite{dir: filepath.Join(strings.TrimSpace(string(root)), "test"), known: map[string]string{}}
	if *suiteDir != "" {
		s.dir = *suiteDir
	} else if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("this Go installation has no test suite at %s; the archives from go.dev include it", s.dir)
	}
	for _, folder := range suiteFolders {
		names, err := fs.Glob(os.DirFS(s.dir), path.Join(folder, "*.go"))
		if err != nil || len(names) == 0 {
			t.Fatalf("no programs in %s of %s: %v", folder, s.dir, err)
		}
		for _, name := range names {
			switch imports, ok := runnable(readFile(t, filepath.Join(s.dir, name))); {
			case !ok || slices.ContainsFunc(imports, func(path string) bool { return path != "reflect" && path != "unsafe" && isRestricted(path) }):
			case slices.Contains(imports, "unsafe"):
				s.casting = append(s.casting, name)
			case slices.Contains(imports, "reflect"):
				s.reflecting = append(s.reflecting, name)
			case len(imports) == 0:
				s.plain = append(s.plain, name)
			default:
				s.importing = append(s.importing, name)
			}
		}
	}
	for line := range strings.Lines(string(readFile(t, knownFailuresFile))) {
		name, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == "" || strings.HasPrefix(name, "#") {
			continue
		}
		if s.known[name] = strings.TrimSpace(reason); s.known[name] == "" {
			t.Errorf("%s gives no reason for %s", knownFailuresFile, name)
		}
	}
	return s
}

// isRestricted reports whether the default rules deny any part of a package.
func isRestricted(path string) bool { return !rules.Default().Allows(path + ".AnySymbol") }

// runnable returns the imports of a file that is headed exactly "// run", and has no build constraint.
func runnable(source []byte) (imports []string, ok bool) {
	if first, _, _ := bytes.Cut(source, []byte("\n")); string(bytes.TrimSuffix(first, []byte("\r"))) != "// run" {
		return nil, false
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly|parser.ParseComments)
	if err != nil {
		return nil, true // let it fail where that is counted
	}
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Package && (constraint.IsGoBuild(c.Text) || constraint.IsPlusBuild(c.Text)) {
				return nil, false
			}
		}
	}
	for _, spec := range file.Imports {
		imports = append(imports, strings.Trim(spec.Path.Value, "\"`"))
	}
	return imports, true
}

// sample picks a fixed one in every so many programs, unless all are asked for.
func sample(names []string, every uint32) []string {
	if os.Getenv("CORDON_CONFORMANCE") == "all" {
		every = 1
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		h := fnv.New32a()
		h.Write([]byte(name))
		return h.Sum32()%every != 0
	})
}

func (s *suite) run(t *testing.T, names []string, opts engine.Options) {
	var passed atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d of %d programs pass", passed.Load(), len(names))
	})
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := s.check(t, name, opts)
			reason, known := s.known[name]
			switch {
			case err == nil && known:
				t.Errorf("passes now: take it off %s", knownFailuresFile)
			case err == nil:
				passed.Add(1)
			case known && !errors.Is(err, errBackendsDiffer):
				t.Skipf("known to fail (%s): %v", reason, err)
			default:
				t.Error(err)
			}
		})
	}
}

func (s *suite) check(t *testing.T, name string, opts engine.Options) error {
	file := filepath.Join(s.dir, name)
	want, err := os.ReadFile(strings.TrimSuffix(file, ".go") + ".out")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	var build []compiler.Option
	if slices.Contains(s.reflecting, name) || slices.Contains(s.casting, name) {
		build = append(build, compiler.WithRules("@default\n@reflect"))
	}
	got, err := runToEnd(t, file, opts, build...)
	if err != nil {
		return fmt.Errorf("%w\noutput:\n%.2000s", err, got)
	}
	if got != string(want) {
		return fmt.Errorf("wrong output: %s", firstDifference(got, string(want)))
	}
	return nil
}
