//go:build unix

package outfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("%s has %q and %v, want %q", path, got, err, want)
	}
}

func TestLinksStay(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("releases/1", 0o777))
	check(t, os.Symlink("releases/1", "current"))
	check(t, os.Symlink("current/../file", "second"))
	check(t, os.Symlink("../../second", "current/first"))
	for _, text := range []string{"created", "replaced"} {
		check(t, Write("current/first", []byte(text)))
		wantText(t, "releases/file", text)
	}
	check(t, os.Symlink("loop", "loop"))
	if Write("loop", nil) == nil {
		t.Error("a loop of links was replaced")
	}
}

func TestOpenDescriptorIsWrittenInPlace(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "out"))
	check(t, err)
	defer f.Close()
	check(t, Write(fmt.Sprint("/dev/fd/", f.Fd()), []byte("data")))
	got, err := io.ReadAll(io.NewSectionReader(f, 0, 9))
	if string(got) != "data" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestOwnerStays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	check(t, os.WriteFile(path, nil, 0o640))
	if err := os.Chown(path, 1234, 5678); err != nil {
		t.Skip(err)
	}
	check(t, Write(path, nil))
	info, err := os.Stat(path)
	check(t, err)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("the owner is %d:%d", stat.Uid, stat.Gid)
	}
}
