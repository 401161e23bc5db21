package lower

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/opt"
)

// A probe is a branch and a call, so straight code that is cheap for wazero can be very dear with them.
func TestProbesAreBounded(t *testing.T) {
	for _, c := range []struct {
		name string
		// Each line of each function reads the result of the line that is so far back.
		funcs, lines, back int
		refused            bool
	}{
		{"the longest function that is not split", 1, 6000, 1, false},
		{"many of those", 24, 6000, 1, true},
		{"one that could not be split", 1, 40000, 1, true},
		{"many values live at once", 1, 6000, 3000, true},
	} {
		var text strings.Builder
		for f := range c.funcs {
			fmt.Fprintf(&text, "export F%d = F%[1]d\nfunc F%[1]d(r0 int) int {\n", f)
			for i := 1; i <= c.lines; i++ {
				fmt.Fprintf(&text, "r%d = mul r%d r%d\n", i, i-1, max(i-c.back, 0))
			}
			fmt.Fprintf(&text, "return r%d\n}\n", c.lines)
		}
		k, err := irtext.Parse("test.ir", text.String())
		if err == nil {
			_, err = Lower(t.Context(), k, layout.New(k), opt.All)
		}
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		_, err = WithProbes(t.Context(), k, layout.New(k), opt.All)
		if e, _ := errors.AsType[*diag.Error](err); (err != nil) != c.refused || err != nil && (e == nil || e.Code != diag.PackageSize) {
			t.Errorf("%s: with probes, the error is %v", c.name, err)
		}
	}
}
