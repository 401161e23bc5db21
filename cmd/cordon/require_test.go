package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
)

func TestSDKGoVersion(t *testing.T) {
	files, err := requireCheckout("m", "../..")
	if err != nil || !bytes.Contains(files["go.mod"], []byte("\ngo "+sdkGoVersion+"\n")) {
		t.Errorf("sdkGoVersion is not that of go.mod: %s, %v", files["go.mod"], err)
	}
}

func TestRequireRelease(t *testing.T) {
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

	// The second time it is offline, and the version is in the cache.
	for _, source := range []string{"file:///" + strings.TrimPrefix(filepath.ToSlash(proxy), "/"), "off"} {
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

func TestCreateLeavesNothingBehind(t *testing.T) {
	top := t.TempDir()
	err := fileSet{"a": nil, "z/cannot": nil}.create(filepath.Join(top, "new", "deeper"))
	if left, _ := os.ReadDir(top); err == nil || len(left) > 0 {
		t.Errorf("%v, and %v is left", err, left)
	}
}
