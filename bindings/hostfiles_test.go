package bindings_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/cordon/cordon/bindings/files"
)

func TestLinksStayInAnyFileSystem(t *testing.T) {
	t.Parallel()
	base := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(base, "top", "sub"), 0o755))
	writeFile(t, filepath.Join(base, "secret"), "secret")
	writeFile(t, filepath.Join(base, "top", "sub", "plain"), "text")
	for name, target := range map[string]string{"out": "../secret", "sub/up": base, "dangling": "../nothing"} {
		if err := os.Symlink(target, filepath.Join(base, "top", name)); err != nil {
			t.Skip(err)
		}
	}
	type onlyOpen struct{ fs.FS }
	sub, err := fs.Sub(onlyOpen{os.DirFS(base)}, "top")
	must(t, err)
	mounts, err := files.Open(files.FS("open", onlyOpen{os.DirFS(filepath.Join(base, "top"))}), files.FS("sub", sub), files.Memory("memory"))
	must(t, err)
	r := &filesRig{newRig(t, mounts.Bindings()), base}
	in := r.start(t, "files", filesPolicy(files.Grant{Mounts: []string{"open", "sub"}}, files.Grant{Mounts: []string{"memory"}}))
	for _, mount := range []string{"open", "sub"} {
		r.script(t, in, mount, `
			read out => `+denied+`
			stat dangling => `+denied+`
			read sub/up/secret => `+denied+`
			walk sub/up => `+denied+`
			read sub/missing => `+notExist+`
			read sub/plain => text
			walk . => .,sub,sub/plain`)
	}
}

func TestQuotaHoldsAfterChdir(t *testing.T) {
	base := t.TempDir()
	t.Chdir(base)
	must(t, os.Mkdir("data", 0o755))
	writeFile(t, "data/there", "123456")
	mounts, err := files.Open(files.Dir("data", "data"))
	must(t, err)
	t.Chdir(packageDir)
	r, g := &filesRig{newRig(t, mounts.Bindings()), base}, files.Grant{Mounts: []string{"data"}, QuotaBytes: 10}
	r.script(t, r.start(t, "files", filesPolicy(g, g)), "data", "write more 12345 => !file.quota\nwrite more 1234")
}

var packageDir, _ = os.Getwd()

func TestReadOnlyFileStays(t *testing.T) {
	t.Parallel()
	r, g := newFilesRig(t), files.Grant{Mounts: []string{"host-dir"}}
	must(t, os.Mkdir(filepath.Join(r.base, "host", "d"), 0o755))
	must(t, os.WriteFile(filepath.Join(r.base, "host", "d", "locked"), []byte("kept"), 0o444))
	r.script(t, r.start(t, "files", filesPolicy(g, g)), "host-dir", `
		write mine x
		rename mine d/locked => `+denied+`
		rename d/locked away => `+denied+`
		remove d/locked => `+denied+`
		rename d away => `+denied+`
		removeall d => `+denied+`
		read d/locked => kept`)
}
