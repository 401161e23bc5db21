package boundary

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

const seedHeader = "go test fuzz v1"

// seeds spells the files in a fuzz target's corpus as a []harness.Seed.
func (t *testGenerator) seeds(target string) string {
	refuse := func(at, format string, args ...any) {
		t.Errors = append(t.Errors, diag.Errorf(diag.BuildLoad, format, args...).At(at).Fix("repair or remove this seed of %s", target))
	}
	dir, root := path.Join("testdata/fuzz", target), os.DirFS(t.dir)
	entries, err := fs.ReadDir(root, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		refuse(dir, "%v", err)
	}
	var b strings.Builder
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		name := path.Join(dir, entry.Name())
		data, err := fs.ReadFile(root, name)
		lines := strings.Split(strings.TrimPrefix(string(data), "\uFEFF"), "\n")
		if err != nil {
			refuse(name, "%v", err)
			continue
		} else if strings.TrimSpace(lines[0]) != seedHeader {
			refuse(name+":1", "a seed begins with the line %q", seedHeader)
			continue
		}
		fmt.Fprintf(&b, "{Name: %q, Values: []any{", entry.Name())
		for i, line := range lines[1:] {
			line = strings.TrimSpace(line)
			if line == "" {
				continue
			}
			value, ok := t.seedValue(line)
			if !ok {
				refuse(fmt.Sprintf("%s:%d", name, i+2), "%.80q is not a value such as int(1) or string(\"a\")", line)
			}
			b.WriteString(value + ", ")
		}
		b.WriteString("}}, ")
	}
	return "[]" + t.harness + ".Seed{" + b.String() + "}"
}

var (
	seedConversion = regexp.MustCompile(`^(\[\]byte|string|bool|byte|rune|u?int(?:8|16|32|64)?|float(?:32|64)|math\.Float(32|64)frombits)\((.*)\)$`)
	// oddFloats are those that a seed can spell, and a constant cannot.
	oddFloats = map[string]string{"+Inf": "Inf(1)", "-Inf": "Inf(-1)", "NaN": "NaN()", "-0": "Copysign(0, -1)"}
)

// seedValue turns a line of a seed into Go.
func (t *testGenerator) seedValue(line string) (expr string, ok bool) {
	m := seedConversion.FindStringSubmatch(line)
	if m == nil {
		return "", false
	}
	typ, bits, arg := m[1], m[2], m[3]
	if call, odd := oddFloats[arg]; odd && strings.HasPrefix(typ, "float") {
		return fmt.Sprintf("%s(%s.%s)", typ, t.pkg("math"), call), true
	}
	constant, err := types.Eval(token.NewFileSet(), nil, token.NoPos, arg)
	if err != nil || constant.Value == nil {
		return "", false
	}
	if bits != "" {
		typ = "uint" + bits
	}
	expr = typ + "(" + arg + ")"
	if _, err := types.Eval(token.NewFileSet(), nil, token.NoPos, expr); err != nil {
		return "", false
	}
	if bits != "" {
		expr = fmt.Sprintf("%s.Float%sfrombits(%s)", t.pkg("math"), bits, expr)
	}
	return expr, true
}
