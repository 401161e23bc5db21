package servertest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/dirsource"
)

// A sourceFunc is a source whose Watch is the function.
type sourceFunc func(context.Context, func(cordon.SourceChange)) error

func (f sourceFunc) Watch(ctx context.Context, apply func(cordon.SourceChange)) error {
	return f(ctx, apply)
}

// within waits for a condition, for longer than any machine needs.
func within(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

func TestDirectoryIsFoundAgain(t *testing.T) {
	swap := func(target, link string) error {
		return errors.Join(os.Symlink(target, link+".new"), os.Rename(link+".new", link))
	}
	for name, test := range map[string]struct {
		follow string
		change func(path func(string) string) error
	}{
		"a link on the path": {"current/plugins", func(path func(string) string) error { return swap("v2", path("current")) }},
		"its own link":       {"direct", func(path func(string) string) error { return swap("v2/plugins", path("direct")) }},
		"a parent": {"v1/plugins", func(path func(string) string) error {
			return errors.Join(os.Rename(path("v1"), path("old")), os.Rename(path("v2"), path("v1")))
		}},
		"a link's target": {"links", func(path func(string) string) error {
			return os.WriteFile(path("v1/plugins/p.cordon"), []byte("v2 package"), 0o600)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := t.TempDir()
			path := func(name string) string { return filepath.Join(base, name) }
			for version, text := range map[string]string{"v1": "v1", "v2": "v2 package"} {
				check(t, os.MkdirAll(path(version+"/plugins"), 0o700))
				check(t, os.WriteFile(path(version+"/plugins/p.cordon"), []byte(text), 0o600))
			}
			check(t, os.Mkdir(path("links"), 0o700))
			for link, target := range map[string]string{"current": "v1", "direct": "v1/plugins", "links/p.cordon": "../v1/plugins/p.cordon"} {
				if err := os.Symlink(target, path(link)); err != nil {
					t.Skip(err)
				}
			}
			var latest atomic.Value
			done := make(chan error, 1)
			go func() {
				done <- dirsource.New(path(test.follow)).Watch(t.Context(), func(c cordon.SourceChange) { latest.Store(string(c.Package)) })
			}()
			t.Cleanup(func() { check(t, <-done) })
			within(t, "the first package", func() bool { return latest.Load() == "v1" })
			check(t, test.change(path))
			within(t, "the second package", func() bool { return latest.Load() == "v2 package" })
		})
	}
}

func TestSecondFollowCatchesUp(t *testing.T) {
	r := newRig(t)
	dir, other := t.TempDir(), t.TempDir()
	for path, data := range map[string][]byte{
		filepath.Join(dir, "gone.cordon"): small(), filepath.Join(dir, "manual.cordon"): small(),
		filepath.Join(dir, "p.cordon"): one(), filepath.Join(dir, "p.json"): []byte(`{"name": "set"}`),
		filepath.Join(other, "elsewhere.cordon"): small(),
	} {
		check(t, os.WriteFile(path, data, 0o600))
	}
	names := func() (all string) {
		for _, status := range r.List() {
			all += status.Name + " "
		}
		return all
	}
	followUntil := func(dir, what string, holds func() bool) {
		t.Helper()
		ctx, cancel := context.WithCancel(r.ctx)
		done := make(chan error, 1)
		go func() { done <- r.Follow(ctx, dirsource.New(dir)) }()
		within(t, what, holds)
		cancel()
		check(t, <-done)
	}
	followUntil(dir, "three plugins", func() bool { return names() == "gone manual p " })
	followUntil(other, "a fourth", func() bool { return len(r.List()) == 4 })
	check(t, r.Install(r.ctx, "manual", two()))
	for _, name := range []string{"gone.cordon", "manual.cordon", "p.json"} {
		check(t, os.Remove(filepath.Join(dir, name)))
	}
	followUntil(dir, "the default settings", func() bool { return r.show("p").Name == "default" })
	same(t, names(), "elsewhere manual p ")
}

func TestFollowFallsBackOnItsOwnSettings(t *testing.T) {
	r := newRig(t)
	err := r.Follow(r.ctx, script{
		{Name: "p", Package: one(), Settings: []byte(`{"name": "file"}`)},
		{Name: "p", Package: one()},
	}, settings(`{"name": "host"}`))
	same(t, errors.Is(err, errEnded), "true")
	same(t, r.show("p").Name, "host")
}

// follow runs Follow until the test ends, and returns a way to give it changes.
func (r *rig) follow() func(cordon.SourceChange) {
	applies, done := make(chan func(cordon.SourceChange)), make(chan error)
	go func() {
		done <- r.Follow(r.ctx, sourceFunc(func(ctx context.Context, apply func(cordon.SourceChange)) error {
			applies <- apply
			<-ctx.Done()
			return ctx.Err()
		}))
	}()
	r.t.Cleanup(func() { check(r.t, <-done) })
	return <-applies
}

func TestFollowTriesAgain(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		var up atomic.Bool
		var tries atomic.Int64
		r.act = func(context.Context) error {
			if tries.Add(1); !up.Load() {
				return errors.New("the database is down")
			}
			return nil
		}
		apply := r.follow()
		give := func(name string) {
			apply(cordon.SourceChange{Name: name, Package: one(), Settings: []byte(`{"OnStart": "act"}`)})
		}
		give("p")
		time.Sleep(time.Minute)
		same(t, tries.Load(), "6") // at 0, 1, 3, 7, 15 and 31 s
		r.logged("p:rejected:server.start")

		// Neither a change that was withdrawn nor one that the host overruled comes back.
		give("withdrawn")
		apply(cordon.SourceChange{Name: "withdrawn", Removed: true})
		give("overruled")
		r.start("overruled", two())
		up.Store(true)
		time.Sleep(time.Hour)
		r.logged("p:installed")
	})
}

func TestFollowDuringShutdown(t *testing.T) {
	for range 100 {
		r := newRig(t)
		failing := sourceFunc(func(_ context.Context, apply func(cordon.SourceChange)) error {
			check(t, r.Shutdown(r.ctx))
			apply(cordon.SourceChange{Name: "p"})
			return errEnded
		})
		check(t, r.Follow(r.ctx, failing))
		check(t, r.Follow(r.ctx, script{}))
		r.logged("")
	}
}

func TestShutdownLetsAFollowedChangeFinish(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		done := make(chan error)
		go func() {
			done <- r.Follow(r.ctx, script{{Name: "p", Package: one(), Settings: []byte(`{"OnStart": "wait", "OnStop": "stop"}`)}})
		}()
		synctest.Wait()
		go func() { done <- r.Shutdown(r.ctx) }()
		synctest.Wait()
		same(t, len(r.List()), "0")
		close(r.release)
		check(t, errors.Join(<-done, <-done))
		if log := r.take(); !strings.Contains(log, "p>stop") {
			t.Errorf("the plugin started and never stopped: %s", log)
		}
	})
}

func TestUninstallEndsAFollowedChange(t *testing.T) {
	const required = `{"required": true}`
	slow := cordon.SourceChange{Name: "p", Package: one(), Settings: []byte(`{"OnStart": "act"}`)}
	for name, test := range map[string]struct {
		before *cordon.SourceChange
		terms  string
	}{
		"a first installation": {nil, required},
		"an upgrade":           {&cordon.SourceChange{Name: "p", Package: two()}, required},
		"a new policy":         {&slow, `{"required": true, "policy": {"grants": [` + townGrant + `]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				send := r.feed()
				r.act = func(context.Context) error { return nil }
				if test.before != nil {
					send(*test.before, required)
				}
				r.act = func(ctx context.Context) error { return r.Note(ctx, "wait") }
				send(slow, test.terms)
				check(t, r.Uninstall(r.ctx, "p"))
				close(r.release)
				time.Sleep(time.Hour)
				same(t, len(r.List()), "0")
				wantError(t, r.Uninstall(r.ctx, "p"), cordon.ErrServerUnknown) // no chain waits for it
			})
		})
	}
}

func TestUninstallEndsAFollowedChangeThatHasJustFailed(t *testing.T) {
	var r *rig
	evict := cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		if n.Kind == cordon.NoticeStopFailed && len(r.List()) > 0 {
			check(t, r.Uninstall(r.ctx, "p"))
		}
	}})
	bubble(t, func(t *testing.T, rig *rig) {
		r = rig
		send := r.feed()
		send(cordon.SourceChange{Name: "p", Package: keeper(), Settings: []byte(`{"OnStop": "error"}`)}, "")
		r.act = func(context.Context) error { return errors.New("the database is down") }
		send(cordon.SourceChange{Name: "p", Package: one(), Settings: []byte(`{"OnStart": "act"}`)}, "")
		r.act = func(context.Context) error { return nil }
		time.Sleep(time.Hour)
		same(t, len(r.List()), "0")
	}, evict)
}

func TestARetryYieldsToAnInstallThatIsUnderWay(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.act = func(context.Context) error { return errors.New("the database is down") }
		r.feed()(cordon.SourceChange{Name: "p", Package: one(), Settings: []byte(`{"OnStart": "act"}`)}, "")
		r.act = func(context.Context) error { return nil }
		installed := r.installing(r.ctx, keeper(), settings(`{"OnStart": "wait"}`))
		time.Sleep(2 * time.Second)
		close(r.release)
		same(t, installed(), "")
		time.Sleep(time.Hour)
		r.logged("p:rejected:server.start p:installed")
	})
}
