package apilist

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// complaints is a test that keeps its errors.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func factsOf(t *testing.T, source string) []string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", "package p\n"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return describe(pkg)
}

func TestChangesAreNoticed(t *testing.T) {
	const source = `
const C = 1
func F[T any](a int, rest ...T) error { return nil }
type S struct{ X int; y int }
func (S) M() {}
type I interface{ M() }
`
	listing := filepath.Join(t.TempDir(), "listing.txt")
	if err := os.WriteFile(listing, []byte(strings.Join(factsOf(t, source), "\r\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	const breaks, adds = "gone or changed", "lacks these"
	for _, c := range []struct{ from, to, want string }{
		{"a int", "renamed int", ""},
		{"y int", "z string", ""},
		{"y int", "Y int", adds},
		{"C = 1", "C = 2", breaks},
		{"a int", "a int64", breaks},
		{"...T", "[]T", breaks},
		{"T any", "T comparable", breaks},
		{"X int", "X uint", breaks},
		{"y int", "y []int", breaks},
		{"(S) M", "(*S) M", breaks},
		{"{ M() }", "{ M(); N() }", breaks},
	} {
		got := &complaints{TB: t}
		Check(got, listing, factsOf(t, strings.Replace(source, c.from, c.to, 1)))
		if (got.text == "") != (c.want == "") || !strings.Contains(got.text, c.want) || c.want == adds && strings.Contains(got.text, breaks) {
			t.Errorf("from %s to %s: got %q, want %q", c.from, c.to, got.text, c.want)
		}
	}
}
