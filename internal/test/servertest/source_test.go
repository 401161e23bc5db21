package servertest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/dirsource"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// A script is a source that makes some changes, and then fails.
type script []cordon.SourceChange

var errEnded = errors.New("the script has ended")

func (s script) Watch(_ context.Context, apply func(cordon.SourceChange)) error {
	for _, c := range s {
		apply(c)
	}
	return errEnded
}

func TestFollow(t *testing.T) {
	r := newRig(t)
	r.start("manual", two())
	named := []byte(`{"name": "x"}`)
	err := r.Follow(r.ctx, script{
		{Name: "p", Package: one(), Settings: named},
		{Name: "p", Package: one(), Settings: named},
		{Name: "p", Package: one(), Settings: []byte(`{"name": 1}`)},
		{Name: "p", Package: two(), Settings: named},
		{Name: "p", Err: fs.ErrPermission},
		{Name: "p", Package: one()},
		{Name: "manual", Removed: true},
		{Name: "q", Package: nil},
	}, cordon.WithFreshInstances(1))
	same(t, errors.Is(err, errEnded), "true")
	r.logged("p:installed p:rejected:settings.invalid p:rejected:settings.invalid p:rejected p:configured q:rejected:package.format")
	same(t, r.show("p"), defaults)
	same(t, []int{len(r.List()), r.status("p").Instances}, "[2 0]")
}

func TestSourceIsToldEachOutcome(t *testing.T) {
	r := newRig(t)
	var told []cordon.Code
	changes := script{
		{Name: "p", Package: one()},
		{Name: "p", Package: one()},
		{Name: "p", Package: one(), Settings: []byte(`{"name": 1}`)},
		{Name: "p", Removed: true},
		{Name: "q"},
	}
	for i := range changes {
		changes[i].Outcome = func(err error) { told = append(told, cordon.CodeOf(err)) }
	}
	same(t, errors.Is(r.Follow(r.ctx, changes), errEnded), "true")
	same(t, told, "[  settings.invalid  package.format]")
}

func TestFollowDirectory(t *testing.T) {
	notices := make(chan string, 100)
	r := newRig(t, cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) { notices <- n.Status.Name + ":" + string(n.Kind) }}))
	// A slow machine may see a file half-written, so rejections may come at any time.
	expect := func(want string) {
		t.Helper()
		for got := <-notices; got != want; got = <-notices {
			if !strings.HasSuffix(got, ":rejected") {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	write := func(name string, data []byte) { check(t, os.WriteFile(path(name), data, 0o666)) }
	write("p.cordon", one())
	write("p.json", []byte(`{"name": "first"}`))
	write(".hidden.cordon", small())
	write("notes.txt", small())
	check(t, os.Mkdir(path("folder.cordon"), 0o777))
	done := make(chan error)
	go func() { done <- r.Follow(r.ctx, dirsource.New(dir)) }()
	expect("p:installed")
	same(t, r.show("p").Name, "first")
	client, err := town.NewWorkerClient(r.Plugin("p"))
	check(t, err)
	r.counts(client, "v1#1")

	write("p.json", []byte(`{"name": "later"}`))
	expect("p:configured")
	same(t, r.show("p").Name, "later")
	check(t, os.Remove(path("p.json")))
	expect("p:configured")
	same(t, r.show("p").Name, "default")

	write("p.cordon", two()[:len(two())/2])
	expect("p:rejected")
	r.counts(client, "v1#2")
	write("p.cordon", two())
	expect("p:replaced")
	r.counts(client, "v2#1")

	write("q.tmp", small())
	check(t, os.Rename(path("q.tmp"), path("q.cordon")))
	expect("q:installed")
	check(t, os.Remove(path("p.cordon")))
	expect("p:uninstalled")
	same(t, len(r.List()), "1")

	check(t, r.Shutdown(r.ctx))
	check(t, <-done)
}

// Kubernetes mounts a volume as links through one more link, which it swaps.
func TestDirectoryOfLinks(t *testing.T) {
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	publish := func(version string) {
		check(t, os.Mkdir(path(version), 0o777))
		check(t, os.WriteFile(path(version+"/p.cordon"), []byte(version), 0o666))
		if err := os.Symlink(version, path("next")); err != nil {
			t.Skip(err)
		}
		check(t, os.Rename(path("next"), path("data")))
	}
	publish("v1")
	check(t, os.Symlink(filepath.Join("data", "p.cordon"), path("p.cordon")))
	changes, done := make(chan cordon.SourceChange, 10), make(chan error)
	go func() { done <- dirsource.New(dir).Watch(t.Context(), func(c cordon.SourceChange) { changes <- c }) }()
	same(t, string((<-changes).Package), "v1")
	publish("v2")
	same(t, string((<-changes).Package), "v2")

	check(t, os.Rename(dir, dir+"-moved"))
	if err := <-done; err == nil || len(changes) > 0 {
		t.Errorf("the directory went, with the error %v and %d changes", err, len(changes))
	}
	same(t, errors.Is(dirsource.New(dir).Watch(t.Context(), nil), fs.ErrNotExist), "true")
}
