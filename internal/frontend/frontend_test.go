package frontend_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

// These tests are about what a kernel holds. Those of internal/test/langtest are about what it does.

func source(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(file, []byte("package p\n"+text), 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

func compile(t *testing.T, text string) *ir.Kernel {
	t.Helper()
	k, _, err := frontend.Compile(t.Context(), source(t, text), rules.Default())
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// written lists the functions that come from source.
func written(k *ir.Kernel) []string {
	var names []string
	for id, fn := range k.Funcs {
		if !fn.Wrapper {
			names = append(names, k.FuncName(ir.FuncID(id)))
		}
	}
	slices.Sort(names)
	return names
}

func count(k *ir.Kernel, ops ...ir.Op) (n int) {
	for _, fn := range k.Funcs {
		for _, in := range fn.Code {
			if slices.Contains(ops, in.Op) {
				n++
			}
		}
	}
	return n
}

func TestOnlyMethodsThatReflectionAsksForAreKept(t *testing.T) {
	for use, want := range map[string]string{
		`v.MethodByName("A").Call(nil)`:                                    "p.T.A",
		`m, _ := v.Type().MethodByName("B"); m.Func.Call(nil)`:             "p.T.B",
		`m := v.Type().Method(0); _, _ = m.Name, m.Type.NumIn()`:           "",
		`m := v.Type().Method(0); m.Func.Call(nil)`:                        "p.T.A p.T.B",
		`m, _ := v.Type().MethodByName(name); func() { _ = m.Func }()`:     "p.T.A p.T.B",
		`v.MethodByName(name)`:                                             "p.T.A p.T.B",
		`find := v.MethodByName; find("A")`:                                "p.T.A p.T.B",
		`any(v).(interface{ Method(int) reflect.Value }).Method(0)`:        "p.T.A p.T.B",
		`for m := range v.Type().Methods() { m.Func.Call(nil) }`:           "p.T.A p.T.B",
		`reflect.ValueOf(v).MethodByName("Method").Call(nil)[0].Call(nil)`: "p.T.A p.T.B",
	} {
		k, _, err := frontend.Compile(t.Context(), source(t, `
import "reflect"

type T int
func (T) A() {}
func (T) B() {}

func F(name string) { v := reflect.ValueOf(T(0)); `+use+` }`), rules.All())
		if err != nil {
			t.Fatal(err)
		}
		kept := slices.DeleteFunc(written(k), func(name string) bool { return !strings.HasPrefix(name, "p.T.") })
		if got := strings.Join(kept, " "); got != want {
			t.Errorf("%s keeps %q, want %q", use, got, want)
		}
	}
}

func TestOnlyReachableCodeIsKept(t *testing.T) {
	k := compile(t, `
import "os"

type getter interface{ Get() int; Kind() int }
type other interface{ Get() int }

type used struct{}
func (used) Get() int  { return 1 }
func (used) Kind() int { return 2 } // only asserted

type misfit struct{}
func (misfit) Get() int { println("needs the console"); return 3 } // boxed, but no getter

type unboxed struct{}
func (unboxed) Get() int  { return 4 }
func (unboxed) Kind() int { return 5 }

const debug = false

var _ getter = unboxed{}
var table = []func() error{remove}

func remove() error { return os.Remove("x") }

func F(n int) int {
	if debug {
		remove()
	}
	x := []any{used{}, other(misfit{})}[n]
	return x.(getter).Get()
}`)
	if got, want := written(k), []string{"p.F", "p.used.Get"}; !slices.Equal(got, want) {
		t.Errorf("the kernel holds %v, want %v", got, want)
	}
	if len(k.Externs) > 0 || k.Init != ir.NoFunc {
		t.Errorf("the kernel has the externs %v and the Init %d, want none", k.Externs, k.Init)
	}
}

func TestLibraryTablesAreData(t *testing.T) {
	k := compile(t, `
import "unicode"

func F(r rune) bool { return unicode.Is(unicode.Greek, r) || unicode.IsUpper(r) }`)
	if k.Init != ir.NoFunc {
		t.Errorf("the tables need code: %v", written(k))
	}
	var named []string
	for _, g := range k.Globals {
		if g.Name != "" {
			named = append(named, g.Name)
		}
	}
	if slices.Sort(named); !slices.Equal(named, []string{"Greek", "Upper", "properties"}) {
		t.Errorf("the kernel holds the variables %v", named)
	}
}

func TestLiteralsInFunctionsAreData(t *testing.T) {
	k := compile(t, "func F(n int) int { return [][2]int{"+strings.Repeat("{1, 2},", 3000)+"{n}}[n][0] }")
	if stores := count(k, ir.OpStore); stores > 2 {
		t.Errorf("%d stores, want only the two that place n", stores)
	}
}

func TestDenseSwitch(t *testing.T) {
	k := compile(t, `
func F(c byte) int {
	switch c {
	case 'a', 'e', 'i', 'o', 'u':
		return 1
	case 'y':
		return 2
	}
	return 0
}`)
	if switches, tests := count(k, ir.OpSwitch), count(k, ir.OpEq); switches != 1 || tests != 0 {
		t.Errorf("%d switches and %d comparisons, want one switch", switches, tests)
	}
}

func TestNeedlessAllocations(t *testing.T) {
	k := compile(t, `
var sink any

func F(s []string, a string) []string { sink = "constant"; return append(s, a+"-"+a+".", a) }`)
	if concats, others := count(k, ir.OpConcat), count(k, ir.OpNew, ir.OpBox); concats != 1 || others != 0 {
		t.Errorf("%d concatenations and %d other allocations, want 1 and 0", concats, others)
	}
}

func TestSelfReferentialInterface(t *testing.T) {
	_, _, err := frontend.Compile(t.Context(), source(t, `
type i interface{ m() interface{ i } }

var v i

func F() bool { return v == nil }`), rules.Default())
	if !errors.Is(err, diag.BuildUnsupported) || !strings.HasPrefix(err.Error(), "p.go:3:") {
		t.Errorf("got %v, want a refusal at line 3", err)
	}
}

func TestCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := frontend.Compile(ctx, source(t, "func F() {}"), rules.Default()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestUnusedRegistrationsAreLeftOut(t *testing.T) {
	k, _, err := frontend.Compile(t.Context(), source(t, `
import (
	_ "crypto/md5"
	"crypto/sha512"
	_ "encoding/gob"
	"image"
	_ "image/png"
	"strconv"
)

func F(x float64) byte {
	return sha512.Sum512([]byte(strconv.FormatFloat(x, 'g', -1, 64)))[image.Pt(1, 2).X]
}`), rules.All())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range written(k) {
		for _, unused := range []string{"md5", "gob", "png", "CAST"} {
			if strings.Contains(name, unused) {
				t.Errorf("the kernel holds %s", name)
			}
		}
	}
}

func TestTemplatesLinkOnlyTheTypesThatAPluginHandles(t *testing.T) {
	k, _, err := frontend.Compile(t.Context(), source(t, `
import (
	"fmt"
	"io"
	"text/template"
	"time"
)

func F(text string) error {
	return template.Must(template.New("").Parse(text)).Execute(io.Discard, []fmt.Stringer{time.March, time.Second})
}`), rules.All())
	if err != nil {
		t.Fatal(err)
	}
	names := written(k)
	for name, want := range map[string]bool{
		"time.Duration.Hours": true, "reflect.Value.SetIterKey": false, "text/template/parse.(*ListNode).CopyList": false,
	} {
		if slices.Contains(names, name) != want {
			t.Errorf("whether the kernel holds %s should be %v", name, want)
		}
	}
}
