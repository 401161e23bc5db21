package check_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/cordon/cordon/internal/backend/check"
	"github.com/cordon/cordon/internal/opt"
	"github.com/cordon/cordon/internal/test/machine"
	"github.com/cordon/cordon/internal/test/realcode"
)

func batch(short, long int) int {
	if os.Getenv("CORDON_LONG") != "" {
		return long
	}
	return short
}

func framed(body []byte) function {
	code := machine.Function(body)
	return function{slices.Concat(code, make([]byte, machine.Constants)), len(code)}
}

// Opcodes that are not in the table are tried too, in case one is taken for another.
func TestEveryFormDecodesAsInObjdump(t *testing.T) {
	needObjdump(t)
	r := rand.New(rand.NewPCG(1, 1))
	var funcs []function
	var lengths []int
	for _, op := range machine.Opcodes() {
		listed, tries, before := check.HasForm(op.Byte, op.Prefix, op.Map, op.VEX), batch(1, 8), len(funcs)
		if listed {
			tries = batch(300, 3000)
		}
		for i := 0; i < tries || listed && len(funcs) == before && i < 1e4; i++ {
			if in := machine.Instruction(r, op, realcode.Layout); in != nil {
				if funcs = append(funcs, framed(in)); !listed {
					in = nil // it may be a sequence
				}
				lengths = append(lengths, len(in))
			}
		}
		if listed && len(funcs) == before {
			t.Errorf("no instruction with %+v is accepted", op)
		}
	}
	const prologue = 4
	for i, listing := range wantSafe(t, funcs) {
		if in := listing[prologue]; lengths[i] > 0 && int(in.end-in.at) != lengths[i] {
			t.Fatalf("%q has %d bytes, and the checker takes %d", in.text, in.end-in.at, lengths[i])
		}
	}
	t.Logf("%d instructions", len(funcs))
}

var plugin []function

// realFunctions returns all the code of a plugin that uses much of the library.
func realFunctions(tb testing.TB) []function {
	if plugin == nil {
		for _, f := range realcode.Generate(realcode.Lower(tb, realcode.Large, opt.All)) {
			plugin = append(plugin, function{f.Bytes, f.CodeSize})
		}
	}
	return plugin
}

func TestRealCodeDecodesAsInObjdump(t *testing.T) {
	needObjdump(t)
	if n := len(slices.Concat(wantSafe(t, realFunctions(t))...)); n < 50_000 {
		t.Errorf("there are only %d instructions", n)
	}
}
