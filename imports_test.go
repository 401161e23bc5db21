package cordon_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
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
		case under(path, "go", "os/exec", module+"/internal/frontend", module+"/internal/guest", module+"/internal/test", module+"/compiler", module+"/internal/ir/irtext"),
			!standard && !under(path, module, "github.com/tetratelabs/wazero", "golang.org/x/sys"):
			t.Errorf("the root package links %s", path)
		}
	}
}

// layers lists the folders of internal, and the root as ".". Each imports only itself and those before it.
var layers = strings.Fields(`
	diag bytesize goroutine jsondoc origin xattr outfile outlet redact spelling waitq wasm kv calendar httpwire montgomery
	ir rules verify signature inspect
	layout overlay abi typetable opt lower
	backend
	heap engine
	marshal record replay stub
	policy audit
	code
	sandbox
	server
	. apierr testrun
	guest frontend
	test
`)

// layerOf returns a package's entry in layers, or "" if it is outside the root and internal.
func layerOf(path string) string {
	if path == module {
		return "."
	}
	rest, internal := strings.CutPrefix(path, module+"/internal/")
	if !internal {
		return ""
	}
	folder, _, _ := strings.Cut(rest, "/")
	return folder
}

// The halves of the native back end.
const generator, checker = module + "/internal/backend/amd64", module + "/internal/backend/check"

// forbidden says why one package must not import another, or returns "".
func forbidden(importer, imported string) string {
	from, to := layerOf(importer), layerOf(imported)
	switch {
	case under(imported, "github.com/tetratelabs/wazero") && !under(importer, module+"/internal/backend/wazero"):
		return "wazero stays behind the back end's interface"
	case importer == generator && imported == "unsafe":
		return "the generator is not trusted, so it is safe Go"
	case importer == generator && under(imported, module, "syscall", "os", "reflect", "golang.org") && imported != module+"/internal/wasm":
		return "the generator is not trusted, and shares nothing with the checker"
	case importer == checker && under(imported, module):
		return "the checker stands alone"
	case to == "" || to == from:
		return ""
	case to == "test":
		return "only tests use it"
	case to == "frontend" && from != "test" && !under(importer, module+"/compiler", module+"/cmd"):
		return "only the compiler and the command link the front end"
	case from == "server" && slices.Contains([]string{"backend", "heap", "engine", "marshal", "record", "code"}, to):
		return "the server reaches plugins only through the sandbox"
	case from != "" && slices.Index(layers, to) > slices.Index(layers, from):
		return "it is in a later layer"
	}
	return ""
}

func TestImportsPointOneWay(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		importer := line[0]
		if layer := layerOf(importer); layer != "" && !slices.Contains(layers, layer) {
			t.Errorf("%s is in no layer", importer)
		}
		for _, imported := range line[1:] {
			if why := forbidden(importer, imported); why != "" {
				t.Errorf("%s imports %s: %s", importer, imported, why)
			}
		}
	}
}

func TestWrongImportsAreFound(t *testing.T) {
	for _, pair := range [][2]string{
		{"/internal/ir", "/internal/verify"}, {"/internal/sandbox", ""}, {"/internal/server", "/internal/engine"},
		{"/bindings/web", "/internal/frontend/load"}, {"/cmd/cordon", "/internal/test/apilist"},
		{"/internal/backend/amd64", "/internal/backend/check"}, {"/internal/backend/check", "/internal/backend/amd64"},
		{"/internal/backend/check", "/internal/wasm"},
	} {
		if forbidden(module+pair[0], module+pair[1]) == "" {
			t.Errorf("%q may import %q", pair[0], pair[1])
		}
	}
	if forbidden(generator, "unsafe") == "" {
		t.Error("the generator may import unsafe")
	}
}
