package langtest

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/engine"
)

// TestArm64Arithmetic is the part of the comparison with arm64 that every change must pass.
// Each program must print there what native Go prints, with the fuel and memory that it uses here.
func TestArm64Arithmetic(t *testing.T) {
	if *emulator == "" {
		t.Skip("name an emulator with -arm64")
	}
	runs := slices.Concat(pressureRuns(t, 24), arithmeticRuns(t))
	all := make([]outcome, len(runs))
	passed := t.Run("here", func(t *testing.T) {
		for i, run := range runs {
			t.Run(run.name, func(t *testing.T) {
				t.Parallel()
				all[i] = runHere(t, run)
			})
		}
	})
	if passed {
		repeatOnArm64(t, all)
	}
}

// runHere builds and runs a program on this machine, where it must print what native Go does.
func runHere(t *testing.T, run nativeRun) outcome {
	data, err := compiler.Build(t.Context(), run.file)
	if err != nil {
		t.Fatal(err)
	}
	got, err := runPackage(t.Context(), data, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got.Output != run.output {
		t.Fatal(firstDifference(got.Output, run.output))
	}
	return outcome{Name: run.name, Package: data, Trace: got, Err: fmt.Sprint(err)}
}

// arithmeticRuns returns the conformance suite's programs that are about numbers, or that divide or shift.
func arithmeticRuns(t *testing.T) (runs []nativeRun) {
	s := openSuite(t)
	aboutNumbers := regexp.MustCompile(`div|mod|shift|float|cplx|cmplx|cvt|conv|arith|literal`)
	for _, name := range slices.Concat(s.plain, s.importing) {
		file := filepath.Join(s.dir, name)
		if s.known[name] != "" || !aboutNumbers.MatchString(name) && !dividesOrShifts(readFile(t, file)) {
			continue
		}
		output, err := os.ReadFile(strings.TrimSuffix(file, ".go") + ".out")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
		runs = append(runs, nativeRun{"suite/" + name, file, string(output)})
	}
	if len(runs) < 100 {
		t.Fatalf("only %d programs of the suite do arithmetic", len(runs))
	}
	return runs
}

func dividesOrShifts(source []byte) bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		switch _, tok, _ := s.Scan(); tok {
		case token.QUO, token.REM, token.SHL, token.SHR, token.QUO_ASSIGN, token.REM_ASSIGN, token.SHL_ASSIGN, token.SHR_ASSIGN:
			return true
		case token.EOF:
			return false
		}
	}
}

// repeatOnArm64 has this test binary, built for linux/arm64, repeat some runs under the emulator.
func repeatOnArm64(t *testing.T, all []outcome) {
	var encoded bytes.Buffer
	encoder := gob.NewEncoder(&encoded)
	for _, o := range all {
		if err := encoder.Encode(o); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	file, binary := filepath.Join(dir, "outcomes"), filepath.Join(dir, "arm64.test")
	writeFile(t, file, encoded.Bytes())
	compile := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", binary)
	compile.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("building for arm64: %v\n%s", err, out)
	}
	repeat := exec.CommandContext(t.Context(), *emulator, binary, "-test.v", "-test.run=^TestOutcomesRepeat$", "-outcomes", file)
	repeat.Stdout, repeat.Stderr = t.Output(), t.Output()
	if err := repeat.Run(); err != nil {
		t.Error(err)
	}
}
