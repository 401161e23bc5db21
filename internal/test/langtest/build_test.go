package langtest

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
)

var errorComment = regexp.MustCompile(`// ERROR "(.*)"`)

// TestRefusals builds modules in which each line that must be refused has a
// comment with a pattern for the error. A missing error fails, and so does an
// extra one. No access rule lifts these refusals, so the rules allow everything.
func TestRefusals(t *testing.T) {
	t.Parallel()
	for _, name := range glob(t, "testdata/refused/*.txtar") {
		t.Run(stem(name), func(t *testing.T) {
			t.Parallel()
			archive := readArchive(t, name)
			_, err := compiler.Build(t.Context(), extract(t, archive), compiler.WithRules("*"))
			errs, ok := errors.AsType[cordon.ErrorList](err)
			if !ok {
				t.Fatalf("got %v, want a list of refusals", err)
			}
			for _, file := range archive.Files {
				for i, line := range strings.Split(string(file.Data), "\n") {
					m := errorComment.FindStringSubmatch(line)
					if m == nil {
						continue
					}
					at, before := fmt.Sprintf("%s:%d:", file.Name, i+1), len(errs)
					errs = slices.DeleteFunc(errs, func(e *cordon.Error) bool {
						return strings.HasPrefix(e.Pos, at) && regexp.MustCompile(m[1]).MatchString(e.Error()) &&
							(e.Remedy != "" || e.Code != cordon.ErrBuildUnsupported)
					})
					if len(errs) == before {
						t.Errorf("%s no error with a remedy matches %q", at, m[1])
					}
				}
			}
			for _, e := range errs {
				t.Errorf("unexpected: %v", e)
			}
		})
	}
}

// TestReproducible builds the same source in two directories, in two processes.
func TestReproducible(t *testing.T) {
	t.Parallel()
	archives := map[string]*txtar.Archive{}
	for _, name := range glob(t, "testdata/modules/*.txtar") {
		archives[stem(name)] = readArchive(t, name)
	}
	for _, name := range []string{"library.go", "literals.go", "types.go"} {
		archives[name] = &txtar.Archive{Files: []txtar.File{{Name: name, Data: readFile(t, "testdata/programs/"+name)}}}
	}
	for name, archive := range archives {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var file string
			if len(archive.Files) == 1 {
				file = name
			}
			dir := extract(t, archive)
			first, err := compiler.Build(t.Context(), filepath.Join(dir, file))
			if err != nil {
				t.Fatal(err)
			}
			out := filepath.Join(t.TempDir(), "second.cordon")
			if got := runCordon(t, "build", "-o", out, filepath.Join(extract(t, archive), file)); got.status != 0 {
				t.Fatal(got.stderr)
			}
			if !bytes.Equal(first, readFile(t, out)) {
				t.Error("the packages differ")
			}
			if bytes.Contains(first, []byte(dir)) {
				t.Errorf("the package holds the path %s", dir)
			}
		})
	}
}
