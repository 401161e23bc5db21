package langtest

import (
	"bytes"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"go/build"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/engine"
)

var (
	emulator = flag.String("arm64", "", "the `emulator`, such as qemu-aarch64, under which TestArm64 runs linux/arm64 code")
	outcomes = flag.String("outcomes", "", "the `file` of runs that TestOutcomesRepeat repeats")
)

// An outcome is a run of a package on one machine, which any other must repeat exactly.
type outcome struct {
	Name    string
	Package []byte
	Trace   trace
	Err     string
	// Target, if it is set, must also build to the same bytes.
	Target string
}

// TestArm64 runs the language tests' programs and the conformance suite here, and
// has this test binary, built for linux/arm64, repeat them under an emulator.
func TestArm64(t *testing.T) {
	if *emulator == "" {
		t.Skip("name an emulator with -arm64")
	}
	var file bytes.Buffer
	encoder := gob.NewEncoder(&file)
	record := func(name, target string, rebuild bool) {
		data, err := compiler.Build(t.Context(), target, compiler.WithRules("*"))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, err := runPackage(t.Context(), data, engine.Options{})
		o := outcome{Name: name, Package: data, Trace: got, Err: fmt.Sprint(err)}
		if rebuild {
			o.Target = target
		}
		if err := encoder.Encode(o); err != nil {
			t.Fatal(err)
		}
	}
	programs, _ := languagePrograms(t)
	dir := t.TempDir()
	for _, p := range programs {
		writeFile(t, filepath.Join(dir, p.Name), p.Data)
		record("programs/"+p.Name, filepath.Join(dir, p.Name), true)
	}
	for _, name := range glob(t, "testdata/modules/*.txtar") {
		record("modules/"+stem(name), extract(t, readArchive(t, name)), true)
	}
	for _, name := range glob(t, "../../guest/testdata/*.go") {
		if ok, _ := build.Default.MatchFile(filepath.Split(name)); ok {
			record("library/"+filepath.Base(name), name, true)
		}
	}
	s := openSuite(t)
	for _, name := range slices.Concat(sample(s.plain, 3), sample(s.importing, 19)) {
		record("suite/"+name, filepath.Join(s.dir, name), false)
	}
	writeFile(t, filepath.Join(dir, "outcomes"), file.Bytes())

	binary := filepath.Join(dir, "arm64.test")
	compile := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", binary)
	compile.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("building for arm64: %v\n%s", err, out)
	}
	repeat := exec.CommandContext(t.Context(), *emulator, binary, "-test.v", "-test.run=^TestOutcomesRepeat$", "-outcomes", filepath.Join(dir, "outcomes"))
	repeat.Stdout, repeat.Stderr = t.Output(), t.Output()
	if err := repeat.Run(); err != nil {
		t.Error(err)
	}
}

// TestOutcomesRepeat is the emulated half of TestArm64.
func TestOutcomesRepeat(t *testing.T) {
	if *outcomes == "" {
		t.Skip("TestArm64 runs this")
	}
	decoder := gob.NewDecoder(bytes.NewReader(readFile(t, *outcomes)))
	var equal, rebuilt int
	for {
		var want outcome
		if err := decoder.Decode(&want); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if t.Run(want.Name, want.repeat) {
			equal++
			if want.Target != "" {
				rebuilt++
			}
		}
	}
	if equal == 0 {
		t.Error("no run was repeated")
	}
	t.Logf("on %s, %d programs have equal output, fuel and memory, and %d were built again to equal bytes", runtime.GOARCH, equal, rebuilt)
}

func (want outcome) repeat(t *testing.T) {
	got, err := runPackage(t.Context(), want.Package, engine.Options{})
	if fmt.Sprint(err) != want.Err {
		t.Errorf("it ends with %v, want %s", err, want.Err)
	}
	if got.Output != want.Trace.Output {
		t.Errorf("output: %s", firstDifference(got.Output, want.Trace.Output))
	}
	if got.Init != want.Trace.Init || got.Main != want.Trace.Main {
		t.Errorf("it uses %+v and %+v, want %+v and %+v", got.Init, got.Main, want.Trace.Init, want.Trace.Main)
	}
	if want.Target == "" {
		return
	}
	if data, err := compiler.Build(t.Context(), want.Target, compiler.WithRules("*")); err != nil || !bytes.Equal(data, want.Package) {
		t.Errorf("it does not build to the same bytes: %v", err)
	}
}
