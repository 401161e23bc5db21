package load

import (
	"errors"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/txtar"

	"github.com/cordon/cordon/internal/diag"
)

const goMod = "-- go.mod --\nmodule hello\n\ngo 1.26\n"

// loadArchive writes a txtar archive to a new directory, and loads a target in it.
func loadArchive(t *testing.T, archive, target string) (*Program, error) {
	t.Helper()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return Load(t.Context(), filepath.Join(dir, target))
}

func mustLoad(t *testing.T, archive, target string) *Program {
	t.Helper()
	p, err := loadArchive(t, archive, target)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestErrors(t *testing.T) {
	for _, tt := range []struct{ name, archive, target, want string }{
		{"missing", "", "x.go", "x.go: no such file"},
		{"not Go", "-- x.txt --\n", "x.txt", "x.txt is not Go source"},
		{"empty file", "-- x.go --\n", "x.go", "x.go:1:1: build.syntax: expected 'package'"},
		{"syntax", "-- x.go --\npackage main\nfunc main() { x := }\n", "x.go", "x.go:2:20: build.syntax: "},
		{"syntax in imports", goMod + "-- x.go --\npackage main\nimport fmt\n", ".", "x.go:2:11: build.syntax: "},
		{"type", "-- x.go --\npackage main\nvar x int = \"\"\n", "x.go", "x.go:2:13: build.type: cannot use"},
		{"type in an import", goMod + "-- x.go --\npackage main\nimport _ \"hello/a\"\n-- a/a.go --\npackage a\nvar _ = y\n", ".", "a/a.go:2:9: build.type: undefined: y"},
		{"language version", "-- go.mod --\nmodule m\ngo 1.21\n-- x.go --\npackage m\nfunc _() { for range 3 {} }\n", ".", "requires go1.22"},
		{"no module", "-- x.go --\npackage main\n", ".", "run go mod init"},
		{"bad go.mod", "-- go.mod --\nnonsense\n-- x.go --\npackage main\n", ".", "go.mod:1: unknown directive"},
		{"no files", goMod, ".", "build.load: no Go files"},
		{"only tests", goMod + "-- x_test.go --\npackage p\n", ".", "no Go files but tests"},
		{"two packages", goMod + "-- a.go --\npackage a\n-- b.go --\npackage b\n", ".", "found packages a (a.go) and b (b.go)"},
		{"unknown import", goMod + "-- x.go --\npackage main\nimport _ \"example.com/a\"\n", ".", "x.go:2:10: build.load: no required module provides"},
		{"unknown import in a file", "-- x.go --\npackage main\nimport _ \"fnt\"\n", "x.go", "x.go:2:10: build.load: package fnt is not in std"},
		{"internal", "-- x.go --\npackage main\nimport _ \"internal/abi\"\n", "x.go", "internal package internal/abi not allowed"},
		{"runtime", goMod + "-- x.go --\npackage main\nimport _ \"" + RuntimePath + "\"\n", ".", "x.go:2:10: build.load: "},
		{"cycle", goMod + "-- x.go --\npackage x\nimport _ \"hello/a\"\n-- a/a.go --\npackage a\nimport _ \"hello\"\n", ".", "import cycle"},
		{"embed of nothing", goMod + "-- x.go --\npackage x\nimport _ \"embed\"\n//go:embed no.txt\nvar s string\n", ".", "no.txt: no matching files"},
		{"embed in an int", goMod + "-- x.go --\npackage x\nimport _ \"embed\"\n//go:embed x.go\nvar s int\n", ".", "x.go:3:1: build.type: go:embed cannot fill"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			_, err := loadArchive(t, tt.archive, tt.target)
			if _, ok := errors.AsType[*diag.Error](err); !ok || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want a diag.Error with %q", err, tt.want)
			}
		})
	}
}

func TestToolchain(t *testing.T) {
	for release, ok := range map[string]bool{"go1.26.0": true, "go1.26rc1 X:greenteagc": true, "go1.25.4": false, "go1.99.0": false, "devel 1a2b": false} {
		err := toolchain{release: release}.check()
		if ok != (err == nil) || !ok && (!errors.Is(err, diag.BuildToolchain) || !strings.Contains(err.Error(), release)) {
			t.Errorf("%s: got %v", release, err)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := loadArchive(t, "-- x.go --\npackage main\n", "x.go"); !errors.Is(err, diag.BuildToolchain) {
		t.Errorf("without a go command: got %v", err)
	}
}

func TestModule(t *testing.T) {
	p := mustLoad(t, `
-- go.mod --
module hello

go 1.26

require example.com/dep v1.0.0
-- vendor/modules.txt --
# example.com/dep v1.0.0
## explicit; go 1.20
example.com/dep
-- vendor/example.com/dep/dep.go --
package dep

import _ "unicode/utf8"

func F() {}
-- cmd/main.go --
package main

import (
	_ "github.com/cordon/cordon/kernel"
	_ "hello/a"
	_ "hello/b"
)

func F() {}
-- cmd/host.go --
//go:build !cordon

package main

import _ "example.com/host"
-- a/a.go --
package a

import _ "hello/c"
-- b/b.go --
package b
-- c/c.go --
package c

import _ "example.com/dep"
`, "cmd")
	var order []string
	for _, pkg := range p.Packages {
		if !pkg.Library {
			order = append(order, pkg.Path)
		}
	}
	if want := []string{"hello/b", "example.com/dep", "hello/c", "hello/a", "hello/cmd"}; !slices.Equal(order, want) || p.Packages[0] != p.Runtime {
		t.Errorf("initialized in the order %v, want the runtime and then %v", order, want)
	}
	dep := p.Lookup("example.com/dep")
	if got, want := p.Chain(dep), []string{"hello/cmd", "hello/a", "hello/c", "example.com/dep"}; !slices.Equal(got, want) {
		t.Errorf("chain is %v, want %v", got, want)
	}
	if got := dep.Info.FileVersions[dep.Files[0]]; got != "go1.20" {
		t.Errorf("the dependency has language %s, want go1.20", got)
	}
	for fn, want := range map[*ssa.Function]string{
		p.Main.SSA.Func("F"): "cmd/main.go", dep.SSA.Func("F"): "example.com/dep/dep.go", p.Lookup("unicode/utf8").SSA.Func("Valid"): "unicode/utf8/utf8.go",
	} {
		if got := p.Position(fn.Pos()).Filename; got != want {
			t.Errorf("%s is in %s, want %s", fn, got, want)
		}
	}
}

func TestUnmarkedVendorFolder(t *testing.T) {
	const archive = `
-- go.mod --
module hello

go 1.21

require example.com/dep v1.0.0
-- vendor/modules.txt --
# example.com/dep v1.0.0
example.com/dep
-- vendor/example.com/dep/dep.go --
package dep
-- hello.go --
package hello

import _ "example.com/dep"

var _ = min(1, 2) // the language is still that of go.mod
`
	if mustLoad(t, archive, ".").Lookup("example.com/dep") == nil {
		t.Error("the vendored package is missing")
	}
	_, err := loadArchive(t, strings.Replace(archive, "v1.0.0", "v1.1.0", 1), ".")
	if !errors.Is(err, diag.BuildLoad) || !strings.Contains(err.Error(), "go mod vendor") {
		t.Errorf("with another version in the folder: got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	p := mustLoad(t, goMod+`
-- x.go --
package main

import (
	_ "hello/c"
	_ "hello/dual"
	_ "hello/user"
	_ "hello/dep"
	_ "runtime"
	_ "runtime/coverage"
)
-- dep/dep.go --
package dep

import (
	"os"
	"unsafe"
)

func Unsafe(b []byte) string { return unsafe.String(&b[0], 1) }
func Assembly()

//go:linkname Linked runtime.nanotime
func Linked() int64

//go:linkname LinkedVar runtime.ncpu
var LinkedVar int32

var Size, Plain = unsafe.Sizeof(0), 1

func Fine() { os.Remove("x") }
-- dep/dep_wasm.s --
-- c/c.go --
package c

// int one() { return 1; }
import "C"

var n C.int
var Point C.point

func Cgo() int      { return int(C.one()) }
func Indirect() any { return n }
func Fine()         {}
-- user/user.go --
package user

import "hello/c"

func Field() { println(c.Point.x) }
func Fine()  {}
-- dual/cgo.go --
package dual

import "C"

func Fine() { C.f() }
-- dual/pure.go --
//go:build !cgo

package dual

func Fine() {}
`, ".")
	for symbol, want := range map[string]string{
		"hello/dep.Unsafe":           "",
		"hello/dep.Assembly":         "dep/dep.go:9:6: build.unsupported: dep.Assembly has no body in Go: it is written in assembly (hello imports hello/dep)",
		"hello/dep.Linked":           "dep/dep.go:11:1: build.unsupported: dep.Linked uses //go:linkname",
		"hello/dep.LinkedVar":        "dep.LinkedVar uses //go:linkname",
		"hello/dep.Size":             "",
		"hello/c.Cgo":                "c/c.go:9:34: build.unsupported: c.Cgo uses cgo (hello imports hello/c)",
		"hello/c.Indirect":           "c.Indirect uses n, whose type comes from cgo",
		"hello/user.Field":           "user.Field uses Point, whose type comes from cgo",
		"hello/user.Fine":            "",
		"runtime/coverage.WriteMeta": "runtime/coverage.WriteMeta is not available in a kernel; that needs go test",
		"os.Remove":                  "", "os.Args": "", "runtime.ReadMemStats": "",
		"hello/dep.Plain": "", "hello/dep.Fine": "", "hello/c.Fine": "", "hello/dual.Fine": "", "os.IsNotExist": "", "os.Stdout": "",
	} {
		path, name, _ := strings.Cut(symbol, ".")
		var err *diag.Error
		switch member := p.Lookup(path).SSA.Members[name].(type) {
		case *ssa.Global:
			err = p.CheckVar(member.Object().(*types.Var))
		case *ssa.Function:
			if member, err = p.Build(member); err == nil && member.Blocks == nil {
				t.Errorf("%s has no body", symbol)
			}
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", symbol, err, want)
		}
	}
}

func TestInitializers(t *testing.T) {
	p := mustLoad(t, `
-- x.go --
package main

import _ "crypto/sha256"
import _ "context"

var a, _ = f()
var b = 1

func f() (int, int) { return b, 2 }
func init()         {}
`, "x.go")
	describe := func(path string) (steps []string) {
		for _, in := range p.Lookup(path).Initializers {
			fn, err := p.InitFunc(in)
			if err != nil || fn.Blocks == nil {
				t.Fatalf("an initializer of %s has no body: %v", path, err)
			}
			var names []string
			for _, v := range slices.Concat(in.Vars, in.Changes) {
				names = append(names, v.Name())
			}
			steps = append(steps, fmt.Sprint(in.Expr != nil, names))
		}
		return steps
	}
	if got, want := describe("main"), []string{"true [b]", "true [a _]", "false []"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for path, want := range map[string]string{"context": "false [closedchan]", "crypto/sha256": "false [hashes]"} {
		if got := describe(path); !slices.Contains(got, want) {
			t.Errorf("%s: got %v, want %s among them", path, got, want)
		}
	}
}

func TestDirectives(t *testing.T) {
	source := "\uFEFFpackage p\n\n//cordon:service a b\ntype T interface {\n//cordon:capability c\nM()\n}\n\n//cordon:lost\n\n//line /home/author/y.go:7\nfunc F() {}\n"
	p := mustLoad(t, "-- x.go --\n"+strings.ReplaceAll(source, "\n", "\r\n"), "x.go")
	typ := p.Main.Types.Scope().Lookup("T")
	var got []string
	for _, d := range slices.Concat(p.Directives(typ), p.Directives(typ.Type().Underlying().(*types.Interface).Method(0)), p.Main.Stray) {
		got = append(got, fmt.Sprintf("%s %s%q", p.Position(d.Pos), d.Name, d.Args))
	}
	if want := []string{`x.go:3:1 service["a" "b"]`, `x.go:5:1 capability["c"]`, `x.go:9:1 lost[]`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := p.Position(p.Main.SSA.Func("F").Pos()).String(); got != "y.go:7" {
		t.Errorf("F is at %s, want y.go:7", got)
	}
}

func TestAddPackage(t *testing.T) {
	p := mustLoad(t, "-- x.go --\npackage main\ntype hidden int\nfunc F(hidden) {}\n", "x.go")
	const source = `package entry; import (plugin "main"; "strings"); func G() { plugin.F(H(strings.Count("", ""))) }`
	pkg, err := p.AddPackage("cordon/entry", source, func(pkg *types.Package) {
		alias := types.NewTypeName(0, pkg, "H", nil)
		types.NewAlias(alias, p.Main.Types.Scope().Lookup("hidden").Type())
		pkg.Scope().Insert(alias)
	})
	if err != nil {
		t.Fatal(err)
	}
	if fn, err := p.Build(pkg.SSA.Func("G")); err != nil || fn.Blocks == nil || p.Packages[len(p.Packages)-1] != pkg || p.Lookup("strings") == nil {
		t.Errorf("the package is not built and last, after its imports: %v", err)
	}
}

func TestEmbedPatterns(t *testing.T) {
	for _, tt := range []struct {
		pattern, name string
		want          bool
	}{
		{"a.txt", "a.txt", true}, {"*.txt", "d/a.txt", false}, {"d", "d/e/a", true}, {"d", "dd/a", false},
		{"d", "d/.a", false}, {"d", "d/_e/a", false}, {"d/*", "d/.a", true}, {"d/*", "d/e/.a", false}, {"all:d", "d/_e/.a", true},
	} {
		if got := embeds(tt.pattern, tt.name); got != tt.want {
			t.Errorf("embeds(%q, %q) = %v", tt.pattern, tt.name, got)
		}
	}
}

// The two are one package in a kernel.
func TestRuntimeNamesAreDistinct(t *testing.T) {
	p := mustLoad(t, "-- x.go --\npackage main\nimport _ \"runtime\"\n", "x.go")
	scope := p.Lookup("runtime").Types.Scope()
	for _, name := range scope.Names() {
		if other := p.Runtime.Types.Scope().Lookup(name); other != nil {
			if alias, ok := scope.Lookup(name).(*types.TypeName); !ok || !alias.IsAlias() {
				t.Errorf("both declare %s", name)
			}
		}
	}
}
