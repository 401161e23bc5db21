package compattest

import (
	"os"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/ir"
)

func TestFormat2(t *testing.T) {
	const rules = "@default\n@reflect"
	stored := must(os.ReadFile("testdata/v2/checked.cordon"))(t)
	for _, pkg := range [][]byte{stored, must(compiler.Build(t.Context(), "testdata/v2/checked", compiler.WithRules(rules)))(t)} {
		equal(t, call(t, pkg, "Use", cordon.WithRules(rules)), []any{"View", 7, 24, 48})
	}
	k, _, err := ir.Decode(stored)
	if err != nil {
		t.Fatal(err)
	}
	for op := ir.OpView; op <= ir.OpMakeStruct; op++ {
		if !k.Uses(op) {
			t.Errorf("the stored package has no %v", op)
		}
	}
}
