package langtest

import (
	"go/build"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
)

// languagePrograms returns the programs of one file. The first few crash.
func languagePrograms(t *testing.T) (programs []txtar.File, crashes int) {
	t.Helper()
	programs = readArchive(t, "testdata/crashes.txtar").Files
	crashes = len(programs)
	for _, name := range glob(t, "testdata/programs/*.go") {
		programs = append(programs, txtar.File{Name: filepath.Base(name), Data: readFile(t, name)})
	}
	if slices.Contains(build.Default.ReleaseTags, "go1.27") {
		programs = append(programs, readArchive(t, "testdata/go127.txtar").Files...)
	}
	return append(programs,
		txtar.File{Name: "random.go", Data: randomProgram(1, 80)},
		txtar.File{Name: "long.go", Data: longProgram(400)},
		txtar.File{Name: "chains.go", Data: expand(chainProgram)},
		txtar.File{Name: "tables.go", Data: expand(tableProgram)},
	), crashes
}

// TestPrograms compares programs of one file with their native builds.
func TestPrograms(t *testing.T) {
	t.Parallel()
	programs, crashes := languagePrograms(t)

	// One module holds them all, so that one go command builds them.
	module := &txtar.Archive{Files: []txtar.File{{Name: "go.mod", Data: []byte("module programs\n\ngo 1.26\n")}}}
	for _, p := range programs {
		module.Files = append(module.Files, txtar.File{Name: path.Join(stem(p.Name), p.Name), Data: p.Data})
	}
	dir := extract(t, module)
	bin := goBuild(t, dir, "./...")
	for i, p := range programs {
		t.Run(stem(p.Name), func(t *testing.T) {
			t.Parallel()
			home := filepath.Join(dir, stem(p.Name))
			target := filepath.Join(home, p.Name)
			native := execute(t, filepath.Join(bin, stem(p.Name)))
			if crashed := native.status != 0; crashed != (i < crashes) {
				t.Fatalf("natively it exits with %d:\n%s", native.status, native.stderr)
			}
			compare(t, runCordon(t, "run", target), native, home)
			if i < crashes {
				return
			}
			data, err := compiler.Build(t.Context(), target)
			if err != nil {
				t.Fatal(err)
			}
			for doing, opts := range map[string]engine.Options{"collecting": {CollectAlways: true}, "marking": {StepAlways: true}} {
				if got, err := runPackage(t.Context(), data, opts); err != nil {
					t.Errorf("%s at every allocation: %v", doing, err)
				} else if got.Output != native.stderr {
					t.Errorf("%s at every allocation: %s", doing, firstDifference(got.Output, native.stderr))
				}
			}
		})
	}
}

// TestModules does the same for plugins that have several packages, dependencies or embedded files.
func TestModules(t *testing.T) {
	t.Parallel()
	for _, name := range glob(t, "testdata/modules/*.txtar") {
		t.Run(stem(name), func(t *testing.T) {
			t.Parallel()
			dir := extract(t, readArchive(t, name))
			native := execute(t, glob(t, filepath.Join(goBuild(t, dir, "."), "*"))[0])
			compare(t, runCordon(t, "run", dir), native, dir)
		})
	}
}

var (
	nativeCrash = regexp.MustCompile(`(?ms)^(panic|fatal error): (.*?)\n(?:\[signal [^\n]*\n)?\n(goroutine .*)`)
	cordonCrash = regexp.MustCompile(`(?ms)^cordon: (?:\S+ )?(kernel\.\w+): ([^\n]*)\n(.*)`)
	frame       = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+:\d+)`)
	waiting     = regexp.MustCompile(`(?m)^goroutine \d+ \[(.*)\]:$`)
)

// compare checks a run under Cordon against the native run of the program in dir.
func compare(t *testing.T, got, native result, dir string) {
	t.Helper()
	if got.stdout != native.stdout {
		t.Errorf("standard output: %s", firstDifference(got.stdout, native.stdout))
	}
	if native.status == 0 {
		if got.status != 0 || got.stderr != native.stderr {
			t.Errorf("exit status %d; standard error: %s", got.status, firstDifference(got.stderr, native.stderr))
		}
		return
	}
	want, have := nativeCrash.FindStringSubmatch(native.stderr), cordonCrash.FindStringSubmatch(got.stderr)
	if want == nil || have == nil || got.status != 1 {
		t.Fatalf("exit status %d, with\n%s\nwant 1, with the like of\n%s", got.status, got.stderr, native.stderr)
	}
	if g, w := strings.TrimSuffix(got.stderr, have[0]), strings.TrimSuffix(native.stderr, want[0]); g != w {
		t.Errorf("standard error: %s", firstDifference(g, w))
	}
	wantCode := diag.KernelPanic
	if strings.Contains(want[2], "deadlock") {
		wantCode = diag.KernelDeadlock
		if g, w := waits(have[3]), waits(want[3]); !slices.Equal(g, w) {
			t.Errorf("the goroutines wait in %q, want %q", g, w)
		}
	} else if message := diag.Escape(want[2]); strings.TrimPrefix(have[2], "panic: ") != message {
		t.Errorf("the message is %s, want %s", have[2], message)
	}
	if have[1] != string(wantCode) {
		t.Errorf("the code is %s, want %s", have[1], wantCode)
	}
	if g, w := frames(have[3], ""), frames(want[3], filepath.ToSlash(dir)+"/"); len(w) == 0 || !slices.Equal(g, w) {
		t.Errorf("the stack is\n%s\nwant\n%s", strings.Join(g, "\n"), strings.Join(w, "\n"))
	}
}

// frames lists the calls in a traceback whose files are in dir, without that prefix.
func frames(traceback, dir string) []string {
	var calls []string
	for _, m := range frame.FindAllStringSubmatch(traceback, -1) {
		if file, ok := strings.CutPrefix(m[2], dir); ok {
			calls = append(calls, m[1]+" "+file)
		}
	}
	return calls
}

func waits(traceback string) []string {
	var reasons []string
	for _, m := range waiting.FindAllStringSubmatch(traceback, -1) {
		reasons = append(reasons, m[1])
	}
	return reasons
}
