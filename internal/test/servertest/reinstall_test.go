package servertest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
)

// uninstalling starts to uninstall p, and lets that run until it blocks. Its result is a code.
func (r *rig) uninstalling() (result func() string) {
	done := make(chan error, 1)
	go func() { done <- r.Uninstall(r.ctx, "p") }()
	synctest.Wait()
	return func() string { return string(cordon.CodeOf(<-done)) }
}

// A source does this when a file is removed and put back.
func TestReinstallLoadsWhatTheUninstalledPluginSaved(t *testing.T) {
	for name, pkg := range map[string]func() []byte{"in the start hook": keeper, "in initialization": early} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				client := r.start("p", keeper())
				r.counts(client, "v3#1")
				running := r.begin(r.ctx, client, "wait")
				uninstalled := r.uninstalling()

				ctx, cancel := context.WithTimeout(r.ctx, time.Second)
				defer cancel()
				wantError(t, r.Install(ctx, "p", pkg()), cordon.ErrCallCanceled)

				installed := r.installing(r.ctx, pkg())
				close(r.release)
				same(t, running()+uninstalled()+installed(), "v3")
				_, n, err := client.Count(r.ctx)
				check(t, err)
				same(t, n, "2")
			})
		})
	}
}

func TestPluginReinstallsItself(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", keeper())
		r.act = func(ctx context.Context) error {
			check(t, r.Uninstall(ctx, "p"))
			return r.Install(ctx, "p", early())
		}
		check(t, r.do(client, "act"))
		r.counts(client, "v4#1")
	})
}

func TestUninstalledCallThatAnInstallWaitsForCannotWaitForIt(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", keeper())
		r.act = func(context.Context) error {
			<-r.release
			wantError(t, r.Install(r.ctx, "p", two()), cordon.ErrCallReentrant)
			return nil
		}
		running, uninstalled, installed := r.begin(r.ctx, client, "act"), r.uninstalling(), r.installing(r.ctx, one())
		close(r.release)
		same(t, running()+uninstalled()+installed(), "v3")
	})
}

func TestObserverChangesAPluginWhoseUpgradeWaitsForADrainingVersion(t *testing.T) {
	var r *rig
	repair := cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		if n.Kind == cordon.NoticeStopFailed {
			ctx, cancel := context.WithTimeout(r.ctx, time.Hour)
			defer cancel()
			if err := r.Configure(ctx, "p", []byte("{}")); err != nil {
				t.Error(err)
			}
		}
	}})
	bubble(t, func(t *testing.T, rig *rig) {
		r = rig
		client := r.start("p", keeper(), settings(`{"OnStop": "error"}`), cordon.WithPooledInstances(2))
		running := r.begin(r.ctx, client, "wait")
		check(t, r.Install(r.ctx, "p", keeper(), settings("{}")))
		installed := r.installing(r.ctx, keeper(), cordon.WithSingleInstance())
		close(r.release)
		same(t, running()+installed(), "v3")
		time.Sleep(2 * time.Hour)
	}, repair)
}

func TestHookCannotWaitForTheChangeThatRunsIt(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.act = func(context.Context) error {
			ctx, cancel := context.WithTimeout(r.ctx, time.Second)
			defer cancel()
			r.record(string(cordon.CodeOf(r.Configure(ctx, "p", []byte("{}")))))
			return nil
		}
		check(t, r.Install(r.ctx, "p", keeper(), settings(`{"OnStart": "act"}`)))
		r.logged("call.reentrant p:installed")
	})
}
