package langtest

import (
	"path/filepath"
	"testing"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/opt"
)

// TestNamesOfFunctionValues runs the programs of Go's test suite that name a function
// whose body is inlined. The default rules keep them out of TestConformance.
func TestNamesOfFunctionValues(t *testing.T) {
	s := openSuite(t)
	for _, name := range []string{"fixedbugs/issue58300", "fixedbugs/issue58300b"} {
		data, err := compiler.Build(t.Context(), filepath.Join(s.dir, name+".go"), compiler.WithRules("*"))
		if err != nil {
			t.Fatal(err)
		}
		want := string(readFile(t, filepath.Join(s.dir, name+".out")))
		for _, opts := range []engine.Options{{}, {Skip: opt.All}, {CollectAlways: true}} {
			if got, err := runPackage(t.Context(), data, opts); err != nil || got.Output != want {
				t.Errorf("%s prints %q, want %q: %v", name, got.Output, want, err)
			}
		}
	}
}
