package load

import (
	"go/ast"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/guest"
)

func testLibrary(t *testing.T) *library {
	t.Helper()
	tc, err := findToolchain(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return libraryOf(tc)
}

// A plugin's dependency may import any of these, and only functions that it
// reaches may fail to check: never a type, or a file of ours.
func TestStandardLibraryLoads(t *testing.T) {
	lib := testLibrary(t)
	var units []*unit
	err := fs.WalkDir(lib.src, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || !d.IsDir():
			return err
		case slices.Contains([]string{"cmd", "internal", "testdata", "vendor", "builtin", "unsafe"}, d.Name()) || d.Name()[0] == '_':
			return fs.SkipDir
		case lib.offers(name) && name != ".":
			units = append(units, lib.get(name))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	seen := map[*unit]bool{}
	for len(units) > 0 {
		u := units[0]
		if units = units[1:]; seen[u] {
			continue
		}
		seen[u] = true
		if err := u.wait(); err != nil {
			// Some packages have no files for this platform.
			if e, ok := err.(*diag.Error); !ok || e.Pos != "" { //nolint:errorlint // it is never wrapped
				t.Errorf("%s: %v", u.path, err)
			}
			continue
		}
		units = append(units, u.imports...)
		for _, e := range u.tolerated {
			name := path.Base(e.Fset.Position(e.Pos).Filename)
			_, ours := guest.Embedded(u.path)
			if patch := guest.Patch(u.path); patch != nil && !ours {
				_, err := fs.Stat(patch, name)
				ours = err == nil
			}
			inFunc := slices.ContainsFunc(u.fileAt(e.Pos).Decls, func(d ast.Decl) bool {
				fn, ok := d.(*ast.FuncDecl)
				return ok && fn.Pos() <= e.Pos && e.Pos < fn.End()
			})
			if ours || !inFunc {
				t.Errorf("%v", e)
			}
		}
	}
	for path, r := range guest.Replacements {
		if version.Compare(r.Since, lib.version) <= 0 && !seen[lib.get(path)] {
			t.Errorf("nothing imports %s, which has a replacement", path)
		}
	}
}

func TestTableListsEveryReplacement(t *testing.T) {
	found := map[string]bool{}
	for _, root := range []string{"std", "_patch"} {
		err := fs.WalkDir(os.DirFS("../../guest/"+root), ".", func(name string, _ fs.DirEntry, err error) error {
			if pkg := path.Dir(name); strings.HasSuffix(name, ".go") {
				found[pkg] = true
				if r := guest.Replacements[pkg]; r.Reason == "" || r.Whole != (root == "std") {
					t.Errorf("the table does not account for %s/%s", root, name)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	lib := testLibrary(t)
	for _, pkg := range slices.Sorted(maps.Keys(guest.Replacements)) {
		r := guest.Replacements[pkg]
		if !found[pkg] && !r.Sealed && r.Hollow == nil && r.Rewrite == nil {
			t.Errorf("%s is in the table, but is not changed", pkg)
		}
		if version.Compare(r.Since, lib.version) > 0 {
			continue
		}
		u := lib.get(pkg)
		if err := u.wait(); err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, f := range u.files {
			for _, decl := range f.Decls {
				names = append(names, declared(decl)...)
			}
		}
		if lib.version != "go1.26" {
			names = append(names, "maphash_purego.go") // which hash/maphash loses in Go 1.27
		}
		for _, name := range slices.Concat(r.Keep, r.Omit, r.Hollow) {
			if _, err := fs.Stat(lib.src, pkg+"/"+name); err != nil && !slices.Contains(names, name) {
				t.Errorf("%s has no %s", pkg, name)
			}
		}
	}
}
