package boundary

import (
	"errors"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/frontend/load"
)

func generate(t *testing.T, src string) (*load.Program, *Entry, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(path, []byte(src), 0o666); err != nil {
		t.Fatal(err)
	}
	prog, err := load.Load(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	entry, err := Generate(prog)
	return prog, entry, err
}

func exports(entry *Entry) (lines []string) {
	for _, e := range entry.Exports {
		var parts []string
		for _, tuple := range []*types.Tuple{e.Func.Signature().Params(), e.Func.Signature().Results()} {
			parts = append(parts, list(slices.Collect(tuple.Variables()), func(_ int, t types.Type) string {
				return contract.TypeString(types.Unalias(t))
			}))
		}
		lines = append(lines, fmt.Sprintf("%s/%s(%s) (%s) in %s", e.Extension, e.Name, parts[0], parts[1], e.Func.Pkg().Name()))
	}
	return lines
}

func TestExports(t *testing.T) {
	_, entry, err := generate(t, `package p

import (
	"context"
	"sync"
	"time"
)

type point struct{ X, Y int; cache map[int]int }
type order struct{ At time.Time }

func Plain(p *point, s []string) point { return *p }
func Adapted(ctx context.Context, o []order, m map[string]int) (time.Time, error) { return o[0].At, nil }
func Variadic(n ...int) {}
func Generic[T any](T) {}
func Callback(func()) {}
func private() {}

//cordon:service
type API interface {
	//cordon:capability a Cpu
	Lent()
}

//cordon:extension ext
type Ext struct {
	sync.Mutex
	API
	later API
}

func (e *Ext) Pointer() { e.later = e.API }
func (Ext) Value() {}
func (Ext) private(chan int) {}
`)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"/Adapted([]p.order, wire.Map) (wire.Time, wire.Error) in entry",
		"/Plain(*p.point, []string) (p.point) in p", // with no adapter at all
		"/Variadic([]int) () in entry",
		"ext/Pointer() () in entry",
		"ext/Value() () in entry",
	}
	if got := exports(entry); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if s := entry.Skipped; len(s) != 2 || !strings.Contains(s[0].Message, "Callback: parameter 1") || !strings.Contains(s[1].Message, "Generic: it is generic") {
		t.Errorf("skipped: %v", s)
	}
	if entry.Setup == nil {
		t.Error("nothing injects the service")
	}
}

func TestMainNeedsNoEntryPackage(t *testing.T) {
	prog, entry, err := generate(t, "package main\nfunc main() {}\nfunc Helper(chan int) {}\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := exports(entry); !slices.Equal(got, []string{"/main() () in main"}) || len(entry.Skipped) > 0 || prog.Lookup(Path) != nil {
		t.Errorf("exports %q, skipped %v, entry package %v", got, entry.Skipped, prog.Lookup(Path))
	}
}

func TestRefusals(t *testing.T) {
	const service = "\n//cordon:service\ntype API interface{}\n"
	for _, test := range []struct{ src, want string }{
		{"package main\n", "p.go:1:9: build.type: package main has no function main"},
		{"package p\nfunc f() {}\n", "p.go:1:9: build.directive: package p exports nothing"},
		{"package p\nfunc F(chan int) {}\n", "p.go:2:6: build.directive: the host cannot call F"},
		{"package p\n//cordon:extension e\ntype E struct{}\n", "p.go:2:1: build.directive: the extension e has no exported method"},
		{"package p\n//cordon:extension e\ntype E struct{}\nfunc (E) M(any) {}\n", "p.go:4:10: build.directive: E.M is an export: parameter 1"},
		{"package p\n//cordon:extension e\ntype E struct{ api API }\nfunc (E) M() {}" + service, "p.go:3:16: build.directive: the service field api would stay nil"},
		{"package p\n//cordon:extension e\ntype E struct{ b; API int }\ntype b struct{ API API }\nfunc (E) M() {}" + service, "the service field API is hidden"},
		{"package main\nimport \"time\"\n//cordon:expose\ntype T time.ParseError\nfunc main() {}\n", "its fields are those of package time"},
		{"package p\n//cordon:start\nfunc A() {}\n//cordon:start\nfunc B() {}\n", "p.go:4:1: build.directive: A already has the directive //cordon:start"},
		{"package p\n//cordon:event e\ntype E struct{}\n//cordon:on\nfunc A(E) {}\n//cordon:on\nfunc B(E) {}\n", "A already handles the event p.E"},
		{"package p\ntype T int\n//cordon:stop\nfunc (T) M() {}\nfunc F() {}\n", "p.go:3:1: build.directive: M has a directive, but is not an export"},
		{"package main\n//cordon:settings\nvar S struct{}\nfunc main() {}\n", "a command exports only main"},
		{"package p\n//cordon:settings\nvar S struct{ In struct{ F func() } }\n", "the setting F cannot cross the boundary"},
		{"package p\ntype T struct{}\nfunc (T) Validate() bool { return true }\n//cordon:settings\nvar S T\n", "write Validate() error"},
		{"package main\n//cordon:exposed\ntype T int\nfunc main() {}\n", "p.go:2:1: build.directive: unknown directive"},
	} {
		_, _, err := generate(t, test.src)
		if _, ok := errors.AsType[*diag.Error](err); !ok || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s\ngot %v\nwant %s", test.src, err, test.want)
		}
	}
}
