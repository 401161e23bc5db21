package guest_test

import (
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/rules"
)

// Any function of the library builds, but for the sealed packages, so that no rule leads only to a refusal.
func TestWholeLibraryBuilds(t *testing.T) {
	t.Parallel()
	paths := []string{"os", "os/exec", "net", "syscall"}
	if os.Getenv("CORDON_CONFORMANCE") == "all" {
		list := exec.Command("go", "list", "-f", "{{if .GoFiles}}{{.ImportPath}}{{end}}", "std")
		list.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
		out, err := list.Output()
		if err != nil {
			t.Fatalf("go list std: %v", err)
		}
		paths = strings.Fields(string(out))
	}
	for _, path := range paths {
		if guest.Replacements[path].Sealed && guest.Patch(path) == nil || path == "unsafe" || strings.Contains(path, "internal") || strings.HasPrefix(path, "vendor/") {
			continue
		}
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			k, _, err := frontend.Compile(t.Context(), useFunctions(t, path, rules.All()), rules.All())
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("it needs %v", capabilities(k))
		})
	}
}

// useFunctions writes a plugin that names each function and method of a package that some rules allow.
func useFunctions(t *testing.T, path string, set *rules.Set) (file string) {
	var uses []string
	all := exported(loadLibrary(t, path))
	for name, obj := range all {
		fn, ok := obj.(*types.Func)
		if !ok || fn.Signature().TypeParams() != nil || fn.Signature().RecvTypeParams() != nil || !set.Allows(path+"."+name) {
			continue
		}
		switch recv, method, isMethod := strings.Cut(name, "."); {
		case !isMethod:
			uses = append(uses, "x."+name)
		case !types.IsInterface(all[recv].Type()):
			uses = append(uses, "(*x."+recv+")."+method)
		}
	}
	if len(uses) == 0 {
		t.Skip("it has no plain functions")
	}
	slices.Sort(uses)
	file = filepath.Join(t.TempDir(), "x.go")
	writeFile(t, file, fmt.Sprintf("package main\nimport x %q\nvar all []any\nfunc main() {\nall = []any{\n%s,\n}\n}\n", path, strings.Join(uses, ",\n")))
	return file
}
