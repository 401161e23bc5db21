package guest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// TestPrograms compares these with Go. Here a collection at every allocation must change nothing.
func TestMadeTypesAreTraced(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"reflect_types.go", "reflect_funcs.go"} {
		k, _, err := frontend.Compile(t.Context(), "testdata/"+name, rules.All())
		if err != nil {
			t.Fatal(err)
		}
		var out [2]strings.Builder
		for i := range out {
			if err := runWith(t, k, engine.Options{CollectAlways: i == 1}, func(_ int, text string) { out[i].WriteString(text) }); err != nil {
				t.Fatal(err)
			}
		}
		if out[0].Len() == 0 || out[0].String() != out[1].String() {
			t.Errorf("%s prints\n%s\nand with collections\n%s", name, &out[0], &out[1])
		}
	}
}

func TestPrintingMakesNoTypes(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "main.go")
	const source = "package main\nimport (\"fmt\"; \"reflect\")\nfunc main() { fmt.Println([2]byte{}, map[int]any{}, reflect.DeepEqual(1, 2)) }"
	if err := os.WriteFile(file, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	k, _, err := frontend.Compile(t.Context(), file, rules.All())
	if err != nil {
		t.Fatal(err)
	}
	if k.Uses(ir.OpMakeType, ir.OpMakeStruct) {
		t.Error("it links what makes types, and so looks up every descriptor in two tables")
	}
}
