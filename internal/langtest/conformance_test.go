package langtest

import (
	"bytes"
	"errors"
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
	"time"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

// suiteFolders are the parts of $GOROOT/test that the conformance test reads.
var suiteFolders = []string{".", "ken", "chan", "interface", "typeparam", "typeparam/mdempsky", "fixedbugs", "abi"}

const (
	knownFailuresFile = "testdata/known_failures.txt"
	// requiredPercent of the suite must pass.
	requiredPercent = 99
)

// TestConformance runs the programs of Go's test suite that import nothing: a
// fixed sample of them, or all with CORDON_CONFORMANCE=all.
func TestConformance(t *testing.T) {
	s := openSuite(t)
	if failing, total := len(s.known), len(s.programs); (total-failing)*100 < total*requiredPercent {
		t.Errorf("%d of %d programs are known to fail, and %d%% must pass", failing, total, requiredPercent)
	}
	for name := range s.known {
		if !slices.Contains(s.programs, name) {
			t.Errorf("%s lists %s, which is not in the suite", knownFailuresFile, name)
		}
	}
	s.run(t, s.sample(3), engine.Options{})
}

// TestConformanceCollectAlways runs them again with a collection at every
// allocation, which exposes any reference that the collector misses.
func TestConformanceCollectAlways(t *testing.T) {
	s := openSuite(t)
	names := slices.DeleteFunc(s.sample(10), func(name string) bool { return slices.Contains(allocationHeavy, name) })
	s.run(t, names, engine.Options{CollectAlways: true})
}

// allocationHeavy programs allocate too often to collect each time.
var allocationHeavy = []string{"stack.go", "fixedbugs/issue13169.go", "fixedbugs/issue67255.go"}

type suite struct {
	dir      string
	programs []string
	known    map[string]string // why a program fails
}

func openSuite(t *testing.T) *suite {
	t.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatalf("go env GOROOT: %v", err)
	}
	s := &suite{dir: filepath.Join(strings.TrimSpace(string(root)), "test"), known: map[string]string{}}
	if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("this Go installation has no test suite at %s; the archives from go.dev include it", s.dir)
	}
	for _, folder := range suiteFolders {
		names, err := fs.Glob(os.DirFS(s.dir), path.Join(folder, "*.go"))
		if err != nil || len(names) == 0 {
			t.Fatalf("no programs in %s of %s: %v", folder, s.dir, err)
		}
		for _, name := range names {
			if isRunnable(readFile(t, filepath.Join(s.dir, name))) {
				s.programs = append(s.programs, name)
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

// isRunnable reports whether a file is headed exactly "// run", and has neither
// a build constraint nor an import.
func isRunnable(source []byte) bool {
	if first, _, _ := bytes.Cut(source, []byte("\n")); string(bytes.TrimSuffix(first, []byte("\r"))) != "// run" {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly|parser.ParseComments)
	if err != nil {
		return true // let it fail where that is counted
	}
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Package && (constraint.IsGoBuild(c.Text) || constraint.IsPlusBuild(c.Text)) {
				return false
			}
		}
	}
	return len(file.Imports) == 0
}

// sample picks a fixed one in every so many programs, unless all are asked for.
func (s *suite) sample(every uint32) []string {
	if os.Getenv("CORDON_CONFORMANCE") == "all" {
		every = 1
	}
	return slices.DeleteFunc(slices.Clone(s.programs), func(name string) bool {
		h := fnv.New32a()
		h.Write([]byte(name))
		return h.Sum32()%every != 0
	})
}

func (s *suite) run(t *testing.T, names []string, opts engine.Options) {
	var passed atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d of %d programs pass, from a suite of %d", passed.Load(), len(names), len(s.programs))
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
			case known:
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
	got, err := runToEnd(t, file, opts)
	if err != nil {
		return fmt.Errorf("%w\noutput:\n%.2000s", err, got)
	}
	if got != string(want) {
		return fmt.Errorf("wrong output: %s", firstDifference(got, string(want)))
	}
	return nil
}

// runToEnd builds and runs a program, and returns all that it printed. Most
// programs are silent, so it is an error if main does not reach its return.
func runToEnd(t *testing.T, target string, opts engine.Options) (string, error) {
	ctx := t.Context()
	data, err := compiler.Build(ctx, target)
	if err != nil {
		return "", err
	}
	k, _, err := verify.Package(data, rules.All())
	if err != nil {
		return "", err
	}
	markReturnsOfMain(k)
	if err := verify.Kernel(k); err != nil {
		return "", err
	}
	prog, err := engine.Compile(ctx, k, opts)
	if err != nil {
		return "", err
	}
	defer prog.Close()

	var output strings.Builder
	ended := false
	cfg := engine.Config{Limits: engine.Limits{Memory: 1 << 30, CallDepth: 1 << 20, Goroutines: 1 << 17}}
	for _, extern := range k.Externs {
		switch extern.ID {
		case endOfMain:
			cfg.Externs = append(cfg.Externs, engine.Extern{Call: func(*engine.Memory, engine.Addr, engine.Addr) error {
				ended = true
				return nil
			}})
		case "cordon.console.write":
			offset := prog.Layout().Tuple(k.Types[extern.Sig].Params).Offsets[1]
			cfg.Externs = append(cfg.Externs, engine.Extern{Call: func(m *engine.Memory, args, _ engine.Addr) error {
				text := m.Load(args+offset, 8)
				output.WriteString(m.String(engine.Addr(text), uint32(text>>32)))
				return nil
			}})
		default:
			return "", fmt.Errorf("the program needs the extern %s", extern.ID)
		}
	}
	instance, err := prog.NewInstance(cfg)
	if err != nil {
		return "", err
	}
	defer instance.Close()
	budget := engine.Budget{Fuel: 10e9, Time: 2 * time.Minute, HostCalls: 1 << 20, Allocated: 1 << 40}
	if _, _, err = instance.Init(ctx, budget); err == nil {
		_, err = instance.Call(ctx, 0, budget, noValues{})
	}
	if err == nil && !ended {
		err = errors.New("main did not run to its end")
	}
	return output.String(), err
}

const endOfMain = "test.end"

// markReturnsOfMain makes main call the extern endOfMain just before it returns.
func markReturnsOfMain(k *ir.Kernel) {
	for id := range k.Funcs {
		fn := &k.Funcs[id]
		if fn.Wrapper || k.FuncName(ir.FuncID(id)) != "main.main" {
			continue
		}
		var code []ir.Instr
		for _, in := range fn.Code {
			if in.Op == ir.OpReturn {
				code = append(code, ir.Instr{Op: ir.OpExtern, Aux: uint64(len(k.Externs))})
			}
			code = append(code, in)
		}
		if len(code) == len(fn.Code) || len(k.Types[fn.Sig].Params)+len(k.Types[fn.Sig].Results) > 0 {
			continue // a part of a long main
		}
		fn.Code = code
		k.Externs = append(k.Externs, ir.Extern{ID: endOfMain, Major: 1, Sig: fn.Sig, Capability: "test", Effects: ir.HostStateWrite})
	}
}

type noValues struct{}

func (noValues) Put(*engine.Memory, engine.Addr) error  { return nil }
func (noValues) Take(*engine.Memory, engine.Addr) error { return nil }
