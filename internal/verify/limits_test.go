package verify

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// lines repeats a format, which may use a line's number from 0 as %[1]d and the next as %[2]d.
func lines(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"%.0[3]s\n", i, i+1, "")
	}
	return b.String()
}

// deepSamples are too long to write out. Each limit is tried at its edge and just beyond.
func deepSamples() []sample {
	arrays := func(depth int) string { return "type T = " + strings.Repeat("[1]", depth-1) + "int" }
	data := func(depth int) string {
		return "global g any = " + strings.Repeat("box [1]any: {", depth/2) + strings.Repeat("zero", depth%2) + strings.Repeat("}", depth/2)
	}
	// Converts one interface to n others of 2,048 methods. Repeating a conversion is free.
	wide := func(n int, comment string) string {
		methods := strings.ReplaceAll(lines(2048, "M%[1]d();"), "\n", " ")
		return "type Wide = interface{ " + methods + "}\n" + lines(n, "type I%[1]d Wide") +
			"func f(w interface{ " + methods + "Extra() }) {\n" + lines(n-1, "_ I%[1]d = retype w\n_ I%[1]d = retype w") +
			fmt.Sprintf("_ I%d = retype w %s\n}", n-1, comment)
	}
	return []sample{
		{"deep/types", arrays(ir.MaxTypeDepth)},
		{"deep/types beyond", arrays(ir.MaxTypeDepth+1) + ` // ERROR "more than 1000 levels of values"`},
		{"deep/types from the top", lines(5000, "type T%[1]d [1]T%[2]d") + `type T5000 int // ERROR "type main.T0: more than 1000 levels"`},
		{"deep/data", data(ir.MaxDataDepth)},
		{"deep/data beyond", data(ir.MaxDataDepth+1) + ` // ERROR "more than 1000 levels of static data"`},
		{"deep/methods", wide(2048, "")},
		{"deep/methods beyond", wide(2049, `// ERROR "more than 4194304 methods to look up"`)},
		// These take exponential time, or a deep stack, unless each type is visited once.
		{"deep/doubling", "type A0 = struct{ X int `a` }\ntype B0 = struct{ X int }\n" +
			lines(200, "type A%[2]d = struct{ X A%[1]d; Y A%[1]d }\ntype B%[2]d = struct{ X B%[1]d; Y B%[1]d }") +
			"global g map[A200]int\nexport F = f\nfunc f(a *A200) {\n_ *B200 = retype a\n}"},
		{"deep/pointers", lines(20000, "type T%[1]d *T%[2]d") + "type T20000 *T0\nexport F = f\nfunc f(t T0) {\n}"},
	}
}

// TestLargeKernel checks that the limits admit far more than real plugins need.
func TestLargeKernel(t *testing.T) {
	k := sample{text: "func big(n int) {\n}\nfunc small() {\nreturn\n}\nforge Funcs.len = 50000"}.parse(t)
	big := &k.Funcs[0]
	const nesting = 10_000
	for range nesting {
		big.Code = append(big.Code, ir.Instr{Op: ir.OpBlock})
	}
	for r := range ir.Reg(200_000) {
		big.Regs = append(big.Regs, ir.TInt)
		big.Code = append(big.Code, ir.Instr{Op: ir.OpAdd, Args: []ir.Reg{0, r}, Defs: []ir.Reg{r + 1}})
	}
	big.Code = append(big.Code, ir.Instr{Op: ir.OpSwitch, Aux: nesting, Args: []ir.Reg{0}})
	for range nesting {
		big.Code = append(big.Code, ir.Instr{Op: ir.OpEnd})
	}
	if _, _, err := Package(ir.Encode(k, ir.DeriveManifest(k)), rules.Default()); err != nil {
		t.Fatal(err)
	}
}

func TestErrorsAreBounded(t *testing.T) {
	k := sample{text: "func f() {\nend\n}\nforge Funcs[f].Code.len = 5000\nforge Funcs[f].Name = \"\\x1b\\n\" * 100000"}.parse(t)
	v := &verifier{k: k}
	v.kernel()
	if n := len(v.errs); n != maxViolations+1 || !strings.Contains(v.errs[n-1].Message, "too many violations") {
		t.Fatalf("got %d errors, ending in %v", n, v.errs[n-1])
	}
	for _, e := range v.errs {
		if text := e.Error(); len(text) > 2000 || text != diag.Escape(text) {
			t.Fatalf("an error is long or not plain text: %q", text)
		}
	}
}
