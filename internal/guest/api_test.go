package guest_test

import (
	"fmt"
	"go/importer"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
)

func loadLibrary(t *testing.T, path string) *types.Package {
	t.Helper()
	name := filepath.Join(t.TempDir(), "x.go")
	writeFile(t, name, fmt.Sprintf("package main\nimport _ %q\n", path))
	prog, err := load.Load(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return prog.Lookup(path).Types
}

// exported lists a package's exported names, with methods and fields as T.M.
func exported(pkg *types.Package) map[string]types.Object {
	all := map[string]types.Object{}
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		if !obj.Exported() {
			continue
		}
		all[name] = obj
		if _, ok := obj.(*types.TypeName); !ok {
			continue
		}
		var members []types.Object
		for _, recv := range []types.Type{obj.Type(), types.NewPointer(obj.Type())} {
			for m := range types.NewMethodSet(recv).Methods() {
				members = append(members, m.Obj())
			}
		}
		if s, ok := obj.Type().Underlying().(*types.Struct); ok {
			for f := range s.Fields() {
				members = append(members, f)
			}
		}
		for _, m := range members {
			if m.Exported() {
				all[name+"."+m.Name()] = m
			}
		}
	}
	return all
}

// Dependencies must type-check against a package of ours as against Go's.
func TestReplacementsKeepTheAPI(t *testing.T) {
	t.Parallel()
	gc := importer.Default()
	for path, r := range guest.Replacements {
		if !r.Whole && len(r.Omit) == 0 || strings.Contains(path, "internal/") || path == "syscall" { // which differs by system
			continue
		}
		compareAPI(t, gc, loadLibrary(t, path))
	}
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "go.mod"), "module x\n")
	writeFile(t, filepath.Join(dir, "x_test.go"), "package x\nimport _ \"testing\"\n")
	subjects, err := load.Subjects(t.Context(), []string{dir})
	if err != nil {
		t.Fatal(err)
	}
	prog, err := subjects[0].Load()
	if err != nil {
		t.Fatal(err)
	}
	compareAPI(t, gc, prog.Lookup("testing").Types)
}

func compareAPI(t *testing.T, gc types.Importer, pkg *types.Package) {
	t.Helper()
	theirs, err := gc.Import(pkg.Path())
	if err != nil {
		t.Fatal(err)
	}
	ours := exported(pkg)
	for name, want := range exported(theirs) {
		if got := ours[name]; got == nil {
			t.Errorf("%s lacks %s", pkg.Path(), name)
		} else if _, isType := want.(*types.TypeName); !isType && shape(got.Type()) != shape(want.Type()) {
			t.Errorf("%s.%s is %s, want %s", pkg.Path(), name, got.Type(), want.Type())
		}
	}
}

// shape spells a type, but for the names of a function's parameters.
func shape(t types.Type) string {
	sig, ok := types.Unalias(t).(*types.Signature)
	if !ok {
		return strings.ReplaceAll(t.String(), "interface{}", "any")
	}
	s := fmt.Sprint(sig.Variadic(), sig.Params().Len())
	for _, v := range slices.Concat(slices.Collect(sig.Params().Variables()), slices.Collect(sig.Results().Variables())) {
		s += " " + shape(v.Type())
	}
	return s
}

// needs lists the allowed packages of which some function needs a capability.
var needs = map[string][]string{
	"context": {"time.now"}, "time": {"time.now"}, "fmt": {"console.write"}, "runtime/debug": {"console.write"},
	"go/ast": {"console.write"}, "go/format": {"console.write"}, "go/types": {"console.write"}, "text/scanner": {"console.write"},
	"hash/maphash": {"random.read"}, "mime/multipart": {"random.read"}, "database/sql": {"random.read", "time.now"},
	"math/rand": {"random.read"}, "math/rand/v2": {"random.read"},
	"uuid": {"random.read", "time.now"},
	"log":  {"log.write", "time.now"}, "log/slog": {"log.write", "time.now"},
	"net/http/cookiejar": {"time.now"},
	"net/http":           {"console.write", "log.write", "net.http", "random.read", "time.now"},
	"net/http/httputil":  {"console.write", "log.write", "net.http", "random.read", "time.now"},
}

// Whatever the default rules allow must build, and pure packages need no capability.
func TestAllowedFunctionsBuild(t *testing.T) {
	t.Parallel()
	for _, pkg := range allowedPackages(t, "strconv", "net/url", "path/filepath", "compress/gzip") {
		t.Run(pkg.path, func(t *testing.T) {
			t.Parallel()
			k, _, err := frontend.Compile(t.Context(), useFunctions(t, pkg.path, rules.Default()), rules.All())
			if err != nil {
				t.Fatal(err)
			}
			if got := capabilities(k); !slices.Equal(got, needs[pkg.path]) {
				t.Errorf("it needs %v, want %v", got, needs[pkg.path])
			}
		})
	}
}

// The runtime cannot import package ir, so it repeats some numbers.
func TestRuntimeAgreesWithIR(t *testing.T) {
	got := []int{
		rt.AbortPanic, rt.AbortDeadlock, rt.AbortFatal, rt.AbortValue,
		rt.QueryName, rt.QueryLen, rt.QueryNumField, rt.QueryNumParam, rt.QueryNumMethod, rt.QueryImplements, rt.QueryPromoter,
	}
	want := []int{
		int(ir.AbortPanic), int(ir.AbortDeadlock), int(ir.AbortFatal), int(ir.AbortValue),
		int(ir.QueryName), int(ir.QueryLen), int(ir.QueryNumField), int(ir.QueryNumParam), int(ir.QueryNumMethod), int(ir.QueryImplements), int(ir.QueryPromoter),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
