//go:build unix

package bindings_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cordon/cordon/bindings/files"
)

func TestReplacedFileKeepsOwnerAndMode(t *testing.T) {
	t.Parallel()
	r, g := newFilesRig(t), files.Grant{Mounts: []string{"host-dir"}}
	path := filepath.Join(r.base, "host", "f")
	writeFile(t, path, "old")
	must(t, os.Chmod(path, 0o640))
	if os.Geteuid() == 0 { // or else only the mode is put to the test
		must(t, os.Chown(path, 1234, 4321))
	}
	describe := func() string {
		fi, err := os.Stat(path)
		must(t, err)
		stat := fi.Sys().(*syscall.Stat_t)
		return fmt.Sprint(stat.Uid, stat.Gid, fi.Mode())
	}
	want, in := describe(), r.start(t, "files", filesPolicy(g, g))
	for _, script := range []string{"write f new", "write draft newer\nrename draft f"} {
		r.script(t, in, "host-dir", script)
		if got := describe(); got != want {
			t.Errorf("after %q the file has %s, want %s", script, got, want)
		}
	}
}

func TestKilledWritesAreSwept(t *testing.T) {
	t.Parallel()
	r, g := newFilesRig(t), files.Grant{Mounts: []string{"host-dir"}}
	path := func(name string) string { return filepath.Join(r.base, "host", name) }
	must(t, os.Mkdir(path("d"), 0o755))
	writeFile(t, path("state"), "1234")
	writeFile(t, path("d/.cordon-tmp-1"), "1234")
	in := r.start(t, "files", filesPolicy(g, g))
	r.script(t, in, "host-dir", "write state 5678") // which adds nothing
	if left, err := os.ReadDir(path("d")); len(left) > 0 || err != nil {
		t.Errorf("a write left %v (error %v)", left, err)
	}
	writeFile(t, path("d/.cordon-tmp-2"), "1234")
	r.script(t, in, "host-dir", "remove d")
}
