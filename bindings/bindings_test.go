package bindings_test

import (
	"encoding/json"
	gobuild "go/build"
	"go/version"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/cordon/cordon/bindings"
)

// The standard bindings show how to write one, so they may have no private door.
func TestOnlyThePublicAPI(t *testing.T) {
	plumbing := map[string]bool{"diag": true, "bytesize": true, "origin": true, "outlet": true, "xattr": true, "outfile": true, "kv": true, "calendar": true} // none knows of a sandbox
	for _, dir := range []string{".", "clock", "files", "log", "random", "store", "store/bolt", "web", "internal/report"} {
		pkg, err := gobuild.ImportDir(filepath.FromSlash(dir), 0)
		must(t, err)
		for _, path := range pkg.Imports {
			if _, name, ok := strings.Cut(path, "/cordon/internal/"); ok && !plumbing[name] || path == "unsafe" {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}

// Before this release a link with a trailing slash led out of an os.Root, and so out of a mount.
func TestGoModAdmitsNoLeakingRoot(t *testing.T) {
	text, err := os.ReadFile("../go.mod")
	must(t, err)
	mod, err := modfile.ParseLax("go.mod", text, nil)
	must(t, err)
	if version.Compare("go"+mod.Go.Version, "go1.26.5") < 0 {
		t.Errorf("go.mod admits Go %s", mod.Go.Version)
	}
}

func TestParameters(t *testing.T) {
	type params struct {
		A, B bindings.Size
		D    bindings.Duration
	}
	var got, again params
	must(t, json.Unmarshal([]byte(`{"A": 5, "B": "4MiB", "D": "1.5s"}`), &got))
	text, err := json.Marshal(got)
	must(t, err)
	must(t, json.Unmarshal(text, &again))
	if want := (params{5, 4 << 20, bindings.Duration(1500 * time.Millisecond)}); got != want || again != want {
		t.Errorf("read %v and then %v, want %v", got, again, want)
	}
	for _, bad := range []string{`{"A": -1}`, `{"A": "lots"}`, `{"A": 0.5}`, `{"D": 5}`, `{"D": "-1s"}`} {
		if json.Unmarshal([]byte(bad), &got) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
