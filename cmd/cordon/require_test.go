package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/cordon/cordon/internal/diag"
)

func TestSDKGoVersion(t *testing.T) {
	files, err := requireCheckout("m", "../..")
	if err != nil || !bytes.Contains(files["go.mod"], []byte("\ngo "+sdkGoVersion+"\n")) {
		t.Errorf("sdkGoVersion is not that of go.mod: %s, %v", files["go.mod"], err)
	}
}

// publish has the go command use an empty cache, and a proxy that serves only version v1.2.3. It returns the proxy's URL.
func publish(t *testing.T) string {
	mod := []byte("module " + sdkModule + "\n")
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	f, _ := w.Create(sdkModule + "@v1.2.3/go.mod")
	if _, err := f.Write(mod); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	proxy := t.TempDir()
	release := fileSet{"v1.2.3.mod": mod, "v1.2.3.zip": archive.Bytes(), "v1.2.3.info": []byte(`{"Version":"v1.2.3"}`)}
	if err := release.create(filepath.Join(proxy, sdkModule, "@v")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOSUMDB", "off")
	url := "file:///" + strings.TrimPrefix(filepath.ToSlash(proxy), "/")
	t.Setenv("GOPROXY", url)
	return url
}

func TestRequireRelease(t *testing.T) {
	// The second time it is offline, and the version is in the cache.
	for _, source := range []string{publish(t), "off"} {
		t.Setenv("GOPROXY", source)
		files, err := requireRelease(t.Context(), "m", "v1.2.3")
		if err != nil || !bytes.Contains(files["go.mod"], []byte(sdkModule+" v1.2.3\n")) || bytes.Count(files["go.sum"], []byte(" h1:")) != 2 {
			t.Errorf("GOPROXY=%s: %q, %v", source, files, err)
		}
	}
	if _, err := requireRelease(t.Context(), "m", "v1.2.4"); !errors.Is(err, diag.BuildLoad) || !strings.Contains(err.Error(), "--sdk") {
		t.Errorf("offline: %v", err)
	}
}

func TestRequireFollowsProvenance(t *testing.T) {
	publish(t)
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	const pseudo, release, copied = "v1.2.4-0.20260101000000-0123456789ab", " v1.2.3\n", "=> ./" + sdkCopyDir + "\n"
	checkout := "=> " + modfile.AutoQuote(root) + "\n"
	for name, c := range map[string]struct {
		from   provenance
		ending string // of go.mod
	}{
		"go install of a release": {provenance{debug.Module{Version: "v1.2.3", Sum: "h1:x"}, root}, release},
		"go run":                  {provenance{debug.Module{Version: "(devel)"}, root}, checkout},
		"a commit":                {provenance{debug.Module{Version: pseudo}, root}, checkout},
		"a changed tag":           {provenance{debug.Module{Version: "v1.2.3+dirty"}, root}, checkout},
		"a checkout that is gone": {provenance{debug.Module{Version: pseudo}, t.TempDir()}, copied},
		"trimmed, a commit":       {provenance{debug.Module{Version: pseudo}, ""}, copied},
		"trimmed, a tag":          {provenance{debug.Module{Version: "v1.2.3"}, ""}, release},
		"trimmed, a changed tag":  {provenance{debug.Module{Version: "v1.2.3+dirty"}, ""}, copied},
		"trimmed, a private tag":  {provenance{debug.Module{Version: "v1.9.9"}, ""}, copied},
		"trimmed, replaced":       {provenance{debug.Module{Version: "v1.2.3", Replace: &debug.Module{Path: root}}, ""}, checkout},
		"replaced, relatively":    {provenance{debug.Module{Version: "v1.2.3", Replace: &debug.Module{Path: "../cordon"}}, root}, checkout},
		"replaced by a fork":      {provenance{debug.Module{Version: "v1.2.3", Replace: &debug.Module{Path: "example.com/fork", Sum: "h1:x"}}, root}, copied},
	} {
		files, note, err := c.from.require(t.Context(), "m")
		if err != nil || !bytes.HasSuffix(files["go.mod"], []byte(c.ending)) || (note == "") != (c.ending == release) {
			t.Errorf("%s: %q, %q, %v", name, files["go.mod"], note, err)
		}
	}
}

func TestCopyOfTheSDKIsEnough(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOWORK", "off")
	p, err := newProject(t.Context(), filepath.Join(t.TempDir(), "hello"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := requireCopy(p.Module)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(p.render(files), files.create(p.dir)); err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{
		{"go", "list", "-deps", sdkModule + "/..."},
		{"go", "list", "-deps", "-tags", "cordon", sdkModule + "/..."},
		{"go", "mod", "tidy", "-diff"},
		{"go", "test", "./..."},
		{"cordon", "run", ".", "Greet", `"Ada"`},
	} {
		if out, status := combined(t, p.dir, command[0], command[1:]...); status != 0 {
			t.Errorf("%s: %s", command, out)
		}
	}
}

func TestCreateLeavesNothingBehind(t *testing.T) {
	top := t.TempDir()
	err := fileSet{"a": nil, "b/c/d": nil, "z": nil, "z/cannot": nil}.create(filepath.Join(top, "new", "deeper"))
	if left, _ := os.ReadDir(top); err == nil || len(left) > 0 {
		t.Errorf("%v, and %v is left", err, left)
	}
}
