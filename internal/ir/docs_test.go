package ir_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/ir"
)

var update = flag.Bool("update", false, "rewrite the generated tables in docs/ir.md")

func instructionTable() string {
	immediates := map[ir.AuxKind]string{
		ir.AuxLabel: "label", ir.AuxBits: "constant", ir.AuxString: "string", ir.AuxField: "field", ir.AuxBounds: "bounds",
		ir.AuxGlobal: "global", ir.AuxFunc: "function", ir.AuxSelector: "selector", ir.AuxExtern: "extern", ir.AuxRoutine: "routine",
	}
	table := "| Number | Operation | Immediate | Types | Flags | Meaning |\n|---|---|---|---|---|---|\n"
	for op := ir.OpInvalid + 1; op < ir.NumOps; op++ {
		info := op.Info()
		var flags []string
		for i, name := range []string{"opens", "ends", "faults", "collects", "calls", "host", "writes"} {
			if op.Is(1 << i) {
				flags = append(flags, name)
			}
		}
		sig := info.Sig
		if sig != "" {
			sig = "`" + sig + "`"
		}
		table += fmt.Sprintf("| %d | `%s` | %s | %s | %s | %s |\n", op, info.Name, immediates[info.Aux], sig, strings.Join(flags, ", "), info.Doc)
	}
	return table
}

func routineTable() string {
	table := "| Number | Routine | Types | Meaning |\n|---|---|---|---|\n"
	for r := range ir.NumRoutines {
		table += fmt.Sprintf("| %d | `%s` | `%s` | %s |\n", r, r.Info().Name, r.Info().Sig, r.Info().Doc)
	}
	return table
}

func limitTable(t *testing.T) string {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "limits.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	table := "| Limit | Value |\n|---|---|\n"
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			n, err := types.Eval(fset, nil, token.NoPos, types.ExprString(spec.Values[0]))
			if err != nil {
				t.Fatal(err)
			}
			digits := n.Value.String()
			for i := len(digits) - 3; i > 0; i -= 3 {
				digits = digits[:i] + "," + digits[i:]
			}
			table += fmt.Sprintf("| `%s` | %s %s |\n", spec.Names[0], digits, strings.TrimSpace(spec.Comment.Text()))
		}
	}
	return table
}

func TestDocs(t *testing.T) {
	const path = "../../docs/ir.md"
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	old := strings.ReplaceAll(string(data), "\r\n", "\n")
	page := old
	for name, table := range map[string]string{"instructions": instructionTable(), "routines": routineTable(), "limits": limitTable(t)} {
		begin, end := "<!-- generated: "+name+" -->\n", "<!-- end -->\n"
		before, rest, ok := strings.Cut(page, begin)
		_, after, ended := strings.Cut(rest, end)
		if !ok || !ended {
			t.Fatalf("%s has no place for the %s", path, name)
		}
		page = before + begin + table + end + after
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != old {
		t.Errorf("%s is out of date: run go test ./internal/ir -run TestDocs -update", path)
	}
	for _, block := range strings.Split(page, "```ir\n")[1:] {
		text, _, _ := strings.Cut(block, "```")
		parse(t, text)
	}
}
