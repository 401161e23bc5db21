package amd64_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/cordon/cordon/internal/backend/amd64"
	"github.com/cordon/cordon/internal/backend/check"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/test/realcode"
	"github.com/cordon/cordon/internal/wasm"
)

func long() bool { return os.Getenv("CORDON_LONG") != "" }

// A run compiles only the functions that it calls.
func TestEveryRealFunctionPasses(t *testing.T) {
	const programs = "../../test/langtest/testdata/programs/"
	targets := []string{realcode.Large, programs + "library.go", "../../../testdata/compute"}
	if long() {
		all, _ := filepath.Glob(programs + "*.go")
		targets = append(targets, all...)
	}
	emitted, generated, funcs := map[wasm.Op]bool{}, map[wasm.Op]bool{}, 0
	for i, target := range targets {
		m := realcode.Lower(t, target, [...]opt.Pass{opt.All, 0, opt.All}[i%3])
		amd64.Parse(m.Wasm).NoteOps(emitted)
		for n, f := range realcode.Generate(m) {
			if _, err := check.Func(f.Bytes, f.CodeSize, realcode.Place, realcode.Layout); err != nil {
				t.Errorf("%s, function %d: %v", target, n, err)
			}
			funcs++
		}
	}
	if funcs < 1000 {
		t.Errorf("there are only %d functions", funcs)
	}
	for seed := range uint64(100) {
		amd64.Parse(generateModule(rand.New(rand.NewPCG(seed, 1))).Wasm).NoteOps(generated)
	}
	for op := range emitted {
		if !generated[op] {
			t.Errorf("lowering emits the instruction %#x, and no generated module has it", op)
		}
	}
}
