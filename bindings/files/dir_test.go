package files

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func openDir(t *testing.T, dir string) *dirStore {
	s, err := newDirStore(os.OpenRoot(dir))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.close)
	return s
}

func dirWithFile(t *testing.T) (dir string, content func() string) {
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "f"), []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir, func() string {
		data, _ := os.ReadFile(filepath.Join(dir, "f"))
		return string(data)
	}
}

func TestWriteSyncsTheDataAndThenTheName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it syncs no directory, and has no modes")
	}
	dir, content := dirWithFile(t)
	s := openDir(t, dir)
	var seen []string
	s.sync = func(f *os.File) error {
		data, _ := os.ReadFile(f.Name())
		seen = append(seen, "syncing "+string(data)+" while f is "+content())
		return f.Sync()
	}
	err := s.write("f", []byte("new"))
	if want := []string{"syncing new while f is old", "syncing  while f is new"}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("got %q and %v, want %q", seen, err, want)
	}
	if i, _ := s.stat("f"); i.Mode != 0o600 {
		t.Errorf("the mode is now %v", i.Mode)
	}
}

func TestFullDiskLeavesTheOldContent(t *testing.T) {
	dir, content := dirWithFile(t)
	s := openDir(t, dir)
	s.sync = func(f *os.File) error { return &fs.PathError{Op: "sync", Path: f.Name(), Err: syscall.ENOSPC} }
	err := public(s.write("f", []byte("new")))
	entries, _ := os.ReadDir(dir)
	if !errors.Is(err, syscall.ENOSPC) || !strings.HasPrefix(err.Error(), "the disk is full") || content() != "old" || len(entries) != 1 {
		t.Errorf("error %v, content %q, entries %v", err, content(), entries)
	}
}

func TestKillLeavesTheOldContent(t *testing.T) {
	const variable, status = "CORDON_TEST_DIE_IN", 42
	if dir := os.Getenv(variable); dir != "" {
		s := openDir(t, dir)
		s.sync = func(*os.File) error { os.Exit(status); return nil }
		t.Fatal(s.write("f", []byte("new")))
	}
	dir, content := dirWithFile(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+dir)
	if out, err := child.CombinedOutput(); child.ProcessState.ExitCode() != status || content() != "old" {
		t.Errorf("the content is %q after %v\n%s", content(), err, out)
	}
}

func TestOpenRefuses(t *testing.T) {
	for want, mounts := range map[string][]Mount{
		"a name is":  {Memory("../x")},
		"two mounts": {Memory("x"), Memory("x")},
		"is nil":     {FS("x", nil)},
		"missing":    {Dir("x", filepath.Join(t.TempDir(), "missing"))},
	} {
		if _, err := Open(mounts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
