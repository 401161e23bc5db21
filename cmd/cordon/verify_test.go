package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/ir"
)

// The verifier passes this package: only lowering finds its static data too large.
func TestVerifyAndBuildRefuseWhatLoadWould(t *testing.T) {
	var text strings.Builder
	text.WriteString("export F = F\nfunc F() {\n}\n")
	for i := range 70 {
		fmt.Fprintf(&text, "global g%d [1000000]byte = {1}\n", i)
	}
	pkg := assembled(t, text.String(), func(*ir.Kernel) {})
	for _, args := range [][]string{{"run", pkg, "F"}, {"verify", pkg}, {"build", "-o", filepath.Join(t.TempDir(), "out.cordon"), pkg}} {
		if got := commandLine(t, args...); got.status != exitRefused || !strings.Contains(got.stderr, "package.size: the package's static data") {
			t.Errorf("%s exits with %d and %q, want a refusal for its size", args[0], got.status, got.stderr)
		}
	}
}
