package bindings_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/files"
)

// startAs starts the plugin files under a name, which may be empty, and a grant's parameters in JSON.
func (r *filesRig) startAs(t *testing.T, name, params string) *cordon.Instance {
	t.Helper()
	policy, err := cordon.ParsePolicy([]byte(`{"limits": {"wallTime": "1m"}, "grants": [{"capability": "file.*",
		"effects": ["FileRead", "FileWrite"], "params": {"mounts": ["private-dir", "private-memory"]` + params + `}}]}`))
	must(t, err)
	plugin, err := r.Load(t.Context(), build(t, "files"), policy, cordon.WithName(name))
	must(t, err)
	in, err := plugin.NewInstance(t.Context())
	must(t, err)
	return in
}

func TestOnePolicyKeepsPluginsApart(t *testing.T) {
	t.Parallel()
	r := newFilesRig(t)
	manifest, err := r.Inspect(t.Context(), build(t, "files"))
	must(t, err)
	names := []string{"ann", "Ann", "../ann", "all@ann", strings.Repeat("é", 128), manifest.Name}
	for _, mount := range []string{"private-dir", "private-memory"} {
		for _, params := range []string{`, "owner": "all"`, ""} {
			for _, name := range names {
				r.script(t, r.startAs(t, name, params), mount, "walk . => .\nwrite note "+name)
			}
			for _, name := range names {
				r.script(t, r.startAs(t, name, params), mount, "read note => "+name)
			}
		}
		r.script(t, r.startAs(t, "", ""), mount, "read note => "+denied)

		r.script(t, r.startAs(t, "team", ""), mount, "write note own")
		const shared = `, "owner": "team", "shared": true`
		r.script(t, r.startAs(t, "ann", shared), mount, "walk . => .\nwrite note ours")
		r.script(t, r.startAs(t, "bob", shared), mount, "read note => ours")
		r.script(t, r.startAs(t, "team", ""), mount, "read note => own")
	}
}

func TestFilesUnderAnOwnerAreNeitherLostNorLeaked(t *testing.T) {
	t.Parallel()
	r := newFilesRig(t)
	path := func(name string) string { return filepath.Join(r.base, "private", name) }
	must(t, os.Mkdir(path("shop"), 0o700))
	writeFile(t, path("shop/note"), "kept")
	const mount, owner = "private-dir", `, "owner": "shop"`
	r.script(t, r.startAs(t, "", owner), mount, "read note => kept")
	r.script(t, r.startAs(t, "shop", owner), mount, "read note => kept")
	r.script(t, r.startAs(t, "ann", owner+`, "shared": true`), mount, "read note => kept")

	ann, bob := r.startAs(t, "ann", owner), r.startAs(t, "bob", owner)
	for _, in := range []*cordon.Instance{ann, bob, r.startAs(t, "shop", "")} {
		r.script(t, in, mount, "read note => "+denied+"\nwrite note new => "+denied)
	}
	if got := call[[]string](t, ann, "Run", mount, []string{"read note"})[0]; !strings.Contains(got, "shop@ann") {
		t.Errorf("the refusal names no remedy: %s", got)
	}
	must(t, os.Rename(path("shop"), path("shop@ann")))
	r.script(t, ann, mount, "read note => kept")
	r.script(t, bob, mount, "read note => "+notExist)
}

func TestMovedDirectoryIsNotServed(t *testing.T) {
	t.Parallel()
	r := newFilesRig(t)
	for mount, dir := range map[string]string{"private-dir": "private/files", "basic-dir": "basic"} {
		g := files.Grant{Mounts: []string{mount}, Owner: "files", QuotaBytes: 10}
		in := r.start(t, "files", filesPolicy(g, g))
		dir = filepath.Join(r.base, dir)
		r.script(t, in, mount, "write secret 1")
		must(t, os.Rename(dir, dir+"-archived"))
		must(t, os.Mkdir(dir, 0o700))
		writeFile(t, filepath.Join(dir, "large"), "123456789")
		r.script(t, in, mount, "read secret => "+notExist+"\nwrite more 12 => !file.quota")
		must(t, os.RemoveAll(dir))
		if mount == "private-dir" {
			r.script(t, in, mount, "write more 1234567890")
		} else {
			r.script(t, in, mount, "read large => !file.failed")
		}
	}
}
