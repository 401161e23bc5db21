package bindings_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/files"
)

// A filesRig has mounts of every kind.
type filesRig struct {
	*rig
	base string // holds a directory for each mount, and a secret beside them
}

// long takes several pieces to read.
var long = strings.Repeat("0123456789", 10_000) + "end"

func newFilesRig(t *testing.T) *filesRig {
	base := t.TempDir()
	writeFile(t, filepath.Join(base, "secret"), "the secret")
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, text := range map[string]string{"a/b.txt": "zipped", "long": long} {
		f, err := w.Create(name)
		must(t, err)
		fmt.Fprint(f, text)
	}
	must(t, w.Close())
	zipped, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	must(t, err)

	all := []files.Mount{
		files.FS("zip", zipped), files.FS("linksfs", os.DirFS(filepath.Join(base, "links"))),
		files.PrivateDir("private-dir", filepath.Join(base, "private")), files.PrivateMemory("private-memory"),
	}
	for _, name := range []string{"basic", "quota", "model", "links", "shared", "host"} {
		must(t, os.Mkdir(filepath.Join(base, name), 0o755))
		all = append(all, files.Dir(name+"-dir", filepath.Join(base, name)), files.Memory(name+"-memory"))
	}
	mounts, err := files.Open(all...)
	must(t, err)
	t.Cleanup(func() { must(t, mounts.Close()) })
	return &filesRig{newRig(t, mounts.Bindings()), base}
}

func filesPolicy(read, write files.Grant) cordon.Policy {
	return cordon.NewPolicy().WithWallTime(time.Minute).
		Grant(files.ReadCapability, cordon.FileRead, cordon.GrantParams(read)).
		Grant(files.WriteCapability, cordon.FileWrite, cordon.GrantParams(write))
}

// script runs commands in one call. Each line is a command, then " => " and its
// result if it has one. Of an error, only the code and the class are compared.
func (r *filesRig) script(t *testing.T, in *cordon.Instance, mount, text string) {
	t.Helper()
	var commands, want []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		command, result, _ := strings.Cut(strings.TrimSpace(line), " => ")
		commands, want = append(commands, command), append(want, result)
	}
	for i, got := range call[[]string](t, in, "Run", mount, commands) {
		if short, _, _ := strings.Cut(got, " "); short != want[i] {
			t.Errorf("%s: %.80s: got %.200q, want %.80q", mount, commands[i], got, want[i])
		}
		if strings.Contains(got, r.base) && !strings.Contains(commands[i], r.base) {
			t.Errorf("%s: %s shows a path of the host's: %s", mount, commands[i], got)
		}
	}
}

const (
	denied   = "!file.denied/Permission"
	invalid  = "!file.invalid/Invalid"
	notExist = "!file.notexist/NotExist"
	exist    = "!file.exist/Exist"
)

func TestFiles(t *testing.T) {
	t.Parallel()
	r := newFilesRig(t)
	start := func(g files.Grant, mounts ...string) *cordon.Instance {
		g.Mounts = mounts
		return r.start(t, "files", filesPolicy(g, g))
	}
	for _, kind := range []string{"-dir", "-memory"} {
		t.Run("basic"+kind, func(t *testing.T) { r.basics(t, start(files.Grant{}, "basic"+kind), "basic"+kind) })
		t.Run("quota"+kind, func(t *testing.T) {
			r.script(t, start(files.Grant{QuotaBytes: 10, QuotaFiles: 3}, "quota"+kind), "quota"+kind, `
				write a 123456
				write b 12345 => !file.quota
				write a 1234567890
				write a 12345678901 => !file.quota
				read a => 1234567890
				write a 1
				mkdirall d/e/f => !file.quota
				write b => !file.quota
				removeall d
				write b 123456789
				rename b a
				write b 1
				write c 1 => !file.quota`)
			r.script(t, start(files.Grant{QuotaBytes: 1, QuotaFiles: 1}, "quota"+kind), "quota"+kind, `
				write a 12
				write a 123 => !file.quota
				remove b`)
			capped := start(files.Grant{MaxRead: 5, MaxWrite: 5}, "quota"+kind)
			for range 2 { // each call starts afresh
				r.script(t, capped, "quota"+kind, `
					write a 123
					write a 456 => !file.limit
					read a => 123
					read a => !file.limit
					walk . => !file.limit`)
			}
		})
		t.Run("private"+kind, func(t *testing.T) {
			mount := "private" + kind
			r.script(t, start(files.Grant{Owner: "ann", QuotaFiles: 1}, mount), mount, "write note mine")
			r.script(t, start(files.Grant{Owner: "bob", QuotaFiles: 1}, mount), mount, `
				read note => `+notExist+`
				read ../ann/note => `+denied+`
				write note his`)
			r.script(t, start(files.Grant{Owner: "ann"}, mount), mount, "read note => mine")
		})
		t.Run("shared"+kind, func(t *testing.T) {
			var wg sync.WaitGroup
			for i := range 4 {
				in := start(files.Grant{QuotaFiles: 5}, "shared"+kind)
				wg.Go(func() {
					if _, err := in.Call(t.Context(), "Run", "shared"+kind, strings.Split(fmt.Sprintf("write a%d,write b%[1]d,write c%[1]d", i), ",")); err != nil {
						t.Error(err)
					}
				})
			}
			wg.Wait()
			if got := call[[]string](t, start(files.Grant{}, "shared"+kind), "Run", "shared"+kind, []string{"glob *"})[0]; strings.Count(got, ",") != 4 {
				t.Errorf("a quota of 5 let in %s", got)
			}
		})
	}
	t.Run("the kinds agree", func(t *testing.T) {
		compareKinds(t, start(files.Grant{QuotaBytes: 12, QuotaFiles: 6}, "model-dir", "model-memory"))
	})

	readOnly := r.start(t, "files", filesPolicy(files.Grant{Mounts: []string{"zip", "basic-dir", "linksfs"}}, files.Grant{Mounts: []string{"host-memory"}}))
	t.Run("grants", func(t *testing.T) {
		r.script(t, readOnly, "zip", `
			walk . => .,a,a/b.txt,long
			read a/b.txt => zipped
			stream long => `+long+`
			tail long => end
			read missing => `+notExist+`
			write x => `+denied)
		r.script(t, readOnly, "nowhere", "walk . => "+denied)
		r.audited()
		r.script(t, readOnly, "host-memory", "write x 1\nread x => "+denied)
		r.script(t, readOnly, "basic-dir", "read ../secret => "+denied+"\nread gone => "+notExist+"\nremoveall a => "+denied)
		r.wantAudit(t, "file:host-memory/x ok", "file:host-memory/x denied",
			"file:basic-dir/../secret denied", "file:basic-dir/gone failed", "file:basic-dir/a denied")

		for want, g := range map[string]files.Grant{
			"no mounts": {}, "no mount \"x\"": {Mounts: []string{"x"}}, "read-only": {Mounts: []string{"zip"}},
			"names no owner": {Mounts: []string{"private-dir"}, Shared: true}, "the owner": {Mounts: []string{"private-dir"}, Owner: ".."},
			"negative": {Mounts: []string{"host-dir"}, QuotaFiles: -1},
		} {
			if _, err := r.Load(t.Context(), build(t, "files"), filesPolicy(g, g)); !errors.Is(err, cordon.ErrPolicyGrant) || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: got %v, want %s", g, err, want)
			}
		}
	})
	t.Run("links", func(t *testing.T) { r.links(t, start(files.Grant{}, "links-dir"), readOnly) })
	t.Run("the host's files", func(t *testing.T) { r.hostFiles(t, start(files.Grant{QuotaBytes: 10}, "host-dir")) })
}

func TestReadingNeedsOnlyItsOwnGrant(t *testing.T) {
	t.Parallel()
	mounts, err := files.Open(files.FS("assets", fstest.MapFS{"a/b.txt": {Data: []byte("text")}}))
	must(t, err)
	policy := cordon.NewPolicy().Grant(files.ReadCapability, cordon.FileRead, cordon.GrantParams(files.Grant{Mounts: []string{"assets"}}))
	in := newRig(t, mounts.Bindings()).start(t, "reader", policy)
	if got := call[string](t, in, "Read"); got != "text" {
		t.Errorf("read %q", got)
	}
	must(t, mounts.Close())
	if _, err := in.Call(t.Context(), "Read"); !errors.Is(err, cordon.ErrKernelError) {
		t.Errorf("after Close: %v", err)
	}
}

func (r *filesRig) basics(t *testing.T, in *cordon.Instance, mount string) {
	deep := strings.Repeat("d/", 31) + "d"
	r.script(t, in, mount, `
		write a/x.txt => `+notExist+`
		mkdirall a/b
		mkdirall a/b
		mkdir a => `+exist+`
		write a/x.txt one
		write a/b/é.txt two
		write a => `+invalid+`
		write a/x.txt/y => `+invalid+`
		read a => `+invalid+`
		walk . => .,a,a/b,a/b/é.txt,a/x.txt
		glob */*.txt => a/x.txt
		stat . => .:0
		stat a/x.txt => x.txt:3
		write long `+long+`
		stream long => `+long+`
		tail long => end
		replace long short => !file.changed
		rename a/x.txt long
		read long => one
		rename a a/b/c => `+invalid+`
		rename a long => `+exist+`
		rename a z
		remove z => `+exist+`
		remove a => `+notExist+`
		removeall a
		removeall . => `+denied+`
		mkdirall `+deep+`
		mkdir `+deep+`/d => `+invalid+`
		rename d z/d => `+invalid+`
		removeall d
		removeall z
		walk . => .,long`)
	for name, want := range map[string]string{
		"../secret": denied, "a/../../secret": denied, "..": denied, "a/../long": denied, `..\secret`: denied,
		filepath.Join(r.base, "secret"): denied, ".Cordon-tmp-1": denied,
		"": invalid, "./long": invalid, "a//b": invalid, "long/": invalid, "a\x00b": invalid, "\x1b": invalid, strings.Repeat("x", 256): invalid,
	} {
		var commands []string
		for _, form := range []string{"read %s", "stat %s", "walk %s", "write %s x", "mkdirall %s", "removeall %s", "rename %s x", "rename long %s"} {
			commands = append(commands, fmt.Sprintf(form, name))
		}
		for i, got := range call[[]string](t, in, "Run", mount, commands) {
			if !strings.HasPrefix(got, want+" ") {
				t.Errorf("%q: got %q, want %s", commands[i], got, want)
			}
		}
	}
}

// compareKinds checks the tree in memory, and the running counts, against a real directory.
func compareKinds(t *testing.T, in *cordon.Instance) {
	rng := rand.New(rand.NewPCG(6, 1))
	pick := func(words string) string { all := strings.Fields(words); return all[rng.IntN(len(all))] }
	const names = ". a a b b c a/a a/b b/a a/a/a a/b/c"
	var commands []string
	for range 500 {
		verb := pick("write write write mkdir mkdirall rename rename remove removeall read walk stat")
		arg := strings.Repeat("x", rng.IntN(8))
		if verb == "rename" {
			arg = pick(names)
		}
		commands = append(commands, verb+" "+pick(names)+" "+arg)
	}
	want, got := call[[]string](t, in, "Run", "model-dir", commands), call[[]string](t, in, "Run", "model-memory", commands)
	kinds := map[string]bool{}
	for i := range commands {
		if got[i] != want[i] {
			t.Fatalf("step %d, %s: %q in memory and %q on disk", i, commands[i], got[i], want[i])
		}
		if code, _, _ := strings.Cut(got[i], " "); strings.HasPrefix(code, "!") {
			kinds[code] = true
		}
	}
	if got := slices.Sorted(maps.Keys(kinds)); !slices.Equal(got, []string{denied, exist, invalid, notExist, "!file.quota"}) {
		t.Errorf("the errors were %q", got)
	}
}

func (r *filesRig) links(t *testing.T, in, readOnly *cordon.Instance) {
	dir := filepath.Join(r.base, "links")
	must(t, os.Mkdir(filepath.Join(dir, "sub"), 0o755))
	writeFile(t, filepath.Join(dir, "plain"), "text")
	for name, target := range map[string]string{
		"out": "../secret", "absolute": filepath.Join(r.base, "secret"), "up": "..", "dangling": "../new", "sub/in": "../plain", "loop": "loop",
		"alias": "up/",
	} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
	}
	must(t, makePipe(filepath.Join(dir, "pipe")))
	for _, name := range []string{"out", "absolute", "up/secret", "alias", "alias/secret", "dangling", "pipe"} {
		for _, form := range []string{"read %s", "stat %s", "stream %s", "write %s x", "mkdirall %s", "remove %s", "rename %s x", "rename plain %s"} {
			r.script(t, in, "links-dir", fmt.Sprintf(form, name)+" => "+denied)
		}
		r.script(t, readOnly, "linksfs", "read "+name+" => "+denied)
	}
	r.script(t, in, "links-dir", `
		walk . => .,plain,sub,sub/in
		read sub/in => text
		read loop => !file.failed
		write sub/in x => `+denied+`
		rename sub moved => `+denied+`
		removeall sub => `+denied)
	r.script(t, readOnly, "linksfs", "walk . => .,plain,sub")
	if text, _ := os.ReadFile(filepath.Join(r.base, "secret")); string(text) != "the secret" {
		t.Errorf("the secret is now %q", text)
	}
	if _, err := os.Lstat(filepath.Join(r.base, "new")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file was made outside: %v", err)
	}
}

func (r *filesRig) hostFiles(t *testing.T, in *cordon.Instance) {
	path := func(name string) string { return filepath.Join(r.base, "host", name) }
	for _, name := range []string{"there", "locked", ".cordon-tmp-old"} {
		writeFile(t, path(name), "1234")
	}
	must(t, os.Chmod(path("locked"), 0o444))
	must(t, os.Chtimes(path(".cordon-tmp-old"), time.Time{}, time.Now().Add(-2*time.Hour)))
	r.script(t, in, "host-dir", `
		write more 123 => !file.quota
		write locked x => `+denied+`
		walk . => .,locked,there`)
	must(t, os.Remove(path("there")))
	r.script(t, in, "host-dir", "write more 123")
	left, err := fs.Glob(os.DirFS(path(".")), "*")
	if want := []string{"locked", "more"}; err != nil || !slices.Equal(left, want) {
		t.Errorf("the directory holds %q, want %q (%v)", left, want, err)
	}
}
