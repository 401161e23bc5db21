package cordon_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

const module = "github.com/cordon/cordon"

// goList returns the words of each line that go list prints.
func goList(t *testing.T, args ...string) (lines [][]string) {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-e"}, args...)...).Output()
	check(t, err)
	for line := range strings.Lines(string(out)) {
		lines = append(lines, strings.Fields(line))
	}
	if len(lines) < 10 {
		t.Fatalf("go list printed only %q", out)
	}
	return lines
}

func under(path string, roots ...string) bool {
	for _, root := range roots {
		if path == root || strings.HasPrefix(path, root+"/") {
			return true
		}
	}
	return false
}

// All that the root package links is trusted.
func TestHostLinksNoCompiler(t *testing.T) {
	for _, line := range goList(t, "-deps", "-f", "{{.ImportPath}} {{.Standard}}", ".") {
		switch path, standard := line[0], line[1] == "true"; {
		case under(path, "go", "os/exec", module+"/internal/frontend", module+"/compiler", module+"/internal/ir/irtext"),
			!standard && !under(path, module, "github.com/tetratelabs/wazero", "golang.org/x/sys"):
			t.Errorf("the root package links %s", path)
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		for _, imported := range line[1:] {
			switch importer := line[0]; {
			case under(imported, "github.com/tetratelabs/wazero") && importer != module+"/internal/backend/wazero",
				under(imported, module+"/internal/frontend") && !under(importer, module+"/internal/frontend", module+"/compiler", module+"/cmd", module+"/kernel", module+"/internal/test/langtest"),
				under(imported, module) && importer == module+"/internal/ir" && imported != module+"/internal/diag":
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	check(t, err)
	return string(data)
}

func TestEveryCodeIsExportedAndDocumented(t *testing.T) {
	api := read(t, "errors.go")
	_, doc, _ := strings.Cut(read(t, "docs/reference.md"), "\n## Errors")
	doc, _, _ = strings.Cut(doc, "\n## ")
	codes := regexp.MustCompile(`(\w+) +Code = "(.+?)"`).FindAllStringSubmatch(read(t, "internal/diag/code.go"), -1)
	for _, match := range codes {
		name, code := match[1], match[2]
		if !strings.Contains(doc, "\n| `"+code+"` |") {
			t.Errorf("docs/reference.md has no row for %s", code)
		}
		if !strings.HasPrefix(code, "command.") && !strings.HasPrefix(code, "replay.") && !regexp.MustCompile(`Err`+name+` += diag\.`+name+`\b`).MatchString(api) {
			t.Errorf("errors.go lacks Err%s", name)
		}
	}
	equal(t, strings.Count(doc, "\n| `"), len(codes))
}

func TestDocumentedPolicies(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```json\r?\n(.*?)```").FindAllStringSubmatch(read(t, "docs/policy.md"), -1)
	equal(t, len(blocks), 2)
	for i, block := range blocks {
		policy, err := cordon.ParsePolicy([]byte(block[1]))
		check(t, err)
		// The last spells out the defaults.
		equal(t, policy.Hash() == cordon.NewPolicy().Hash(), i == len(blocks)-1)
	}
}
