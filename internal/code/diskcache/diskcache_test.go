//go:build unix

package diskcache

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newPath returns a place for a cache, whose parent is private whatever the umask.
func newPath(t *testing.T) string {
	parent := t.TempDir()
	check(t, os.Chmod(parent, 0o700))
	return filepath.Join(parent, "cache")
}

func open(t *testing.T, path string) *Dir {
	t.Helper()
	d, err := Open(path, 2500)
	check(t, err)
	return d
}

// expect stands in for wazero, compiling a module into 1,000 bytes.
func expect(t *testing.T, d *Dir, key byte, module string, want bool) {
	t.Helper()
	code := strings.Repeat(module, 1000)
	restored, err := d.Use(Key{key}, func(dir string) error {
		name := filepath.Join(dir, "version", module)
		if got, err := os.ReadFile(name); err == nil {
			if string(got) != code {
				t.Errorf("the compiler was given %.20q", got)
			}
			return nil
		}
		check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		return os.WriteFile(name, []byte(code), 0o600)
	})
	if err != nil || restored != want {
		t.Fatalf("key %d: restored is %t, want %t (error %v)", key, restored, want, err)
	}
}

func entries(t *testing.T, d *Dir) []string {
	names, err := filepath.Glob(filepath.Join(d.path, "*"+entrySuffix))
	check(t, err)
	return names
}

func TestOnlyWholeEntriesOfOursAreUsed(t *testing.T) {
	path := newPath(t)
	d := open(t, path)
	expect(t, d, 1, "a", false)
	expect(t, open(t, path), 1, "a", true)
	expect(t, d, 1, "b", false)
	expect(t, d, 1, "b", true)

	entry := entries(t, d)[0]
	good, err := os.ReadFile(entry)
	check(t, err)
	for _, at := range []int{0, 31, 32, 40, 41, 42, 500, len(good) - 1} {
		flipped := []byte(string(good))
		flipped[at] ^= 1
		for _, damaged := range [][]byte{good[:at], flipped} {
			check(t, os.WriteFile(entry, damaged, 0o600))
			expect(t, d, 1, "b", false)
			expect(t, d, 1, "b", true)
		}
	}

	expect(t, d, 2, "b", false)
	check(t, os.WriteFile(entries(t, d)[1], good, 0o600))
	expect(t, d, 2, "b", false) // another key's entry

	check(t, os.Chmod(filepath.Join(path, secretName), 0o644))
	expect(t, open(t, path), 1, "b", false) // others may have read the secret
}

func TestTrim(t *testing.T) {
	d := open(t, newPath(t))
	expect(t, d, 1, "a", false)
	expect(t, d, 2, "a", false)
	left, foreign := filepath.Join(d.path, tempPrefix+"1"), filepath.Join(d.path, "notes.txt")
	check(t, errors.Join(os.WriteFile(left, nil, 0o600), os.WriteFile(foreign, make([]byte, 5000), 0o600)))
	for _, name := range append(entries(t, d), left, foreign) {
		check(t, os.Chtimes(name, time.Time{}, time.Now().Add(-2*abandoned)))
	}
	expect(t, d, 1, "a", true)
	expect(t, d, 3, "a", false)
	files, err := os.ReadDir(d.path)
	check(t, err)
	var got string
	for _, file := range files {
		got += file.Name()[:2] + " "
	}
	if got != "01 03 co no " {
		t.Errorf("what is left begins %s", got)
	}
}

func TestTroubleFallsBackToNoCache(t *testing.T) {
	d := open(t, newPath(t))
	for range 2 {
		compiled := 0
		restored, err := d.Use(Key{}, func(dir string) error {
			if dir != "" {
				return errors.New("disk full")
			}
			compiled++
			return nil
		})
		if err != nil || restored || compiled != 1 {
			t.Fatalf("compiled %d times without the disk; restored is %t, and the error %v", compiled, restored, err)
		}
		check(t, os.RemoveAll(d.path))
	}
}

func TestSharedDirectoriesAreRefused(t *testing.T) {
	for _, modes := range [][2]os.FileMode{{0o700, 0o770}, {0o700, 0o707 | os.ModeSticky}, {0o777, 0o700}, {0o770, 0o700}} {
		parent := t.TempDir()
		path := filepath.Join(parent, "cache")
		check(t, errors.Join(os.Mkdir(path, 0o700), os.Chmod(parent, modes[0]), os.Chmod(path, modes[1])))
		if _, err := Open(path, 1); err == nil || !strings.Contains(err.Error(), "other users can write") {
			t.Errorf("modes %v: got %v", modes, err)
		}
	}
}

func TestReplacedDirectoryIsNotUsed(t *testing.T) {
	for name, replace := range map[string]func(path string) error{
		"a shared one": func(path string) error { return errors.Join(os.Mkdir(path, 0o700), os.Chmod(path, 0o777)) },
		"a link":       func(path string) error { return os.Symlink(t.TempDir(), path) },
	} {
		d := open(t, newPath(t))
		check(t, errors.Join(os.RemoveAll(d.path), replace(d.path)))
		var dirs []string
		_, err := d.Use(Key{}, func(dir string) error { dirs = append(dirs, dir); return nil })
		if err != nil || len(dirs) != 1 || dirs[0] != "" {
			t.Errorf("%s: compiled in %q, with the error %v", name, dirs, err)
		}
	}
}

func TestDeletedDirectoryIsMadeAgain(t *testing.T) {
	d := open(t, newPath(t))
	expect(t, d, 1, "a", false)
	check(t, os.RemoveAll(d.path))
	expect(t, d, 1, "a", false)
	expect(t, d, 1, "a", true)
}

func TestProcessesAgreeOnANewSecret(t *testing.T) {
	first := open(t, newPath(t))
	check(t, os.Remove(filepath.Join(first.path, secretName)))
	second := open(t, first.path)
	expect(t, first, 1, "a", false)
	expect(t, second, 1, "a", true)
}

func TestFailedCompileKeepsTheEntry(t *testing.T) {
	d := open(t, newPath(t))
	expect(t, d, 1, "a", false)
	failure := errors.New("out of memory")
	if _, err := d.Use(Key{1}, func(string) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v, want the compiler's error", err)
	}
	expect(t, d, 1, "a", true)
}

func TestRefusedEntryIsReplaced(t *testing.T) {
	d := open(t, newPath(t))
	expect(t, d, 1, "a", false)
	_, err := d.Use(Key{1}, func(dir string) error {
		if err := os.Mkdir(filepath.Join(dir, "version"), 0o700); err != nil {
			return errors.New("the old code is not to my taste")
		}
		return os.WriteFile(filepath.Join(dir, "version", "b"), []byte(strings.Repeat("b", 1000)), 0o600)
	})
	check(t, err)
	expect(t, d, 1, "b", true)
}
