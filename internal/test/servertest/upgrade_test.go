package servertest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

// installing starts an installation, and lets it run until it blocks. Its result is a code.
func (r *rig) installing(ctx context.Context, pkg []byte, opts ...cordon.InstallOption) (result func() string) {
	done := make(chan error, 1)
	go func() { done <- r.Install(ctx, "p", pkg, opts...) }()
	synctest.Wait()
	return func() string { return string(cordon.CodeOf(<-done)) }
}

func TestUpgradeLoadsWhatTheOldVersionSaved(t *testing.T) {
	r := newRig(t)
	r.Save(5)
	client := r.start("p", keeper(), hooks)
	r.counts(client, "v3#6")
	check(t, r.Install(r.ctx, "p", keeper()))
	r.logged("p>stop p>start p:replaced")
	r.counts(client, "v3#7")
	check(t, r.Install(r.ctx, "p", early(), settings("{}")))
	r.counts(client, "v4#8")
}

func TestCallsWaitForAnUpgrade(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", one(), hooks, cordon.WithQueue(1, time.Second))
		running := r.begin(r.ctx, client, "wait")
		installed := r.installing(r.ctx, keeper())
		first, second := r.begin(r.ctx, client, "first"), r.begin(r.ctx, client, "second")
		time.Sleep(3 * time.Second)
		r.logged("")
		close(r.release)
		same(t, running()+first()+second()+installed(), "v1v3v3")
		same(t, r.log[:2], "[p>stop p>start]")
	})
}

func TestFailedUpgradeLeavesTheOldStateServing(t *testing.T) {
	r := newRig(t)
	client := r.start("p", keeper(), hooks)
	r.counts(client, "v3#1")
	wantError(t, r.Install(r.ctx, "p", keeper(), settings(`{"OnStart": "panic"}`)), cordon.ErrServerStart)
	r.logged("p>stop p>start")
	r.counts(client, "v3#2")

	// What is wrong before the start hook never disturbs the old version.
	wantError(t, r.Install(r.ctx, "p", keeper(), settings(`{"OnStart": 1}`)), cordon.ErrSettingsInvalid)
	r.logged("")

	// An instance that could not save is not made to load.
	check(t, r.Configure(r.ctx, "p", []byte(`{"OnStop": "error"}`)))
	r.counts(client, "v3#3")
	wantError(t, r.Install(r.ctx, "p", keeper(), settings(`{"OnStart": "error"}`)), cordon.ErrServerStart)
	r.logged("p:configured p:stop-failed:kernel.error")
	r.counts(client, "v3#4")
	check(t, r.Configure(r.ctx, "p", []byte(`{}`)))
	r.counts(client, "v3#5")
	check(t, r.Uninstall(r.ctx, "p"))
	same(t, r.Load(), "5")
}

func TestUpgradeObeysItsContext(t *testing.T) {
	for _, stalled := range []string{`{"OnStop": "wait"}`, `{}`} {
		bubble(t, func(t *testing.T, r *rig) {
			client := r.start("p", keeper(), settings(stalled))
			r.counts(client, "v3#1")
			ctx, cancel := context.WithTimeout(r.ctx, time.Second)
			defer cancel()
			start := time.Now()
			wantError(t, r.Install(ctx, "p", one(), settings(`{"OnStart": "wait"}`)), cordon.ErrCallCanceled)
			same(t, time.Since(start), "1s")
			close(r.release)
			r.counts(client, "v3#2")
		})
	}
}

func TestPluginUpgradesItself(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", keeper())
		r.counts(client, "v3#1")
		r.act = func(ctx context.Context) error { return r.Install(ctx, "p", early()) }
		check(t, r.do(client, "act"))
		synctest.Wait()
		r.counts(client, "v4#2")

		check(t, r.Install(r.ctx, "p", keeper()))
		r.take()
		r.act = func(ctx context.Context) error { return r.Install(ctx, "p", one(), settings(`{"OnStart": "error"}`)) }
		check(t, r.do(client, "act"))
		synctest.Wait()
		r.logged("p:rejected:server.start")
	})
}

func TestCallThatAnUpgradeWaitsForCannotWaitForIt(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", keeper())
		r.act = func(context.Context) error {
			<-r.release
			wantError(t, r.Configure(r.ctx, "p", []byte("{}")), cordon.ErrCallReentrant)
			return nil
		}
		running := r.begin(r.ctx, client, "act")
		installed := r.installing(r.ctx, one())
		close(r.release)
		same(t, running()+installed(), "v3")
	})
}

func TestUninstallDuringASlowUpgrade(t *testing.T) {
	for name, mode := range map[string]cordon.InstallOption{"single": cordon.WithSingleInstance(), "pool": cordon.WithPooledInstances(2)} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				client := r.start("p", keeper(), hooks, mode)
				slow, next := r.installing(r.ctx, one(), settings(`{"OnStart": "wait"}`)), r.installing(r.ctx, two(), settings("{}"))
				start := time.Now()
				check(t, r.Uninstall(r.ctx, "p"))
				same(t, []any{slow(), next(), time.Since(start), len(r.List())}, "[server.unknown server.unknown 0s 0]")
				r.logged("p>stop p:uninstalled")
				wantError(t, r.do(client, ""), cordon.ErrServerUnknown)

				first := r.installing(r.ctx, one(), settings(`{"OnStart": "wait"}`))
				check(t, r.Uninstall(r.ctx, "p"))
				same(t, []any{first(), len(r.List())}, "[server.unknown 0]")
			})
		})
	}
}

func TestUpgradeKeepsRevocationsAndQuotas(t *testing.T) {
	r := newRig(t)
	limited := func(quota int64) cordon.InstallOption {
		return cordon.WithPolicy(policy.Grant("town.host", cordon.HostStateWrite, cordon.GrantQuota(quota)))
	}
	client := r.start("p", two(), limited(2))
	check(t, r.do(client, "x"))
	check(t, r.Install(r.ctx, "p", two()))
	check(t, r.do(client, "x"))
	check(t, r.Install(r.ctx, "p", one()))
	wantError(t, r.do(client, "x"), cordon.ErrPolicyQuota)
	check(t, r.Install(r.ctx, "p", two(), limited(4)))

	// This version has no use for the vault.
	r.act = func(ctx context.Context) error { return cordon.HostCallFrom(ctx).Plugin().Revoke("town.*") }
	check(t, r.do(client, "act"))
	check(t, r.Install(r.ctx, "p", two()))
	wantError(t, r.do(client, "x"), cordon.ErrPolicyRevoked)
	same(t, r.chat("", ""), "0 p:policy.revoked")
	wantError(t, r.Install(r.ctx, "p", keeper()), cordon.ErrServerStart, "policy.revoked")

	check(t, r.Uninstall(r.ctx, "p"))
	check(t, r.do(r.start("p", two(), limited(1)), "x"))
}

func TestDebtStaysWithThePackageThatRanItUp(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		client := r.start("p", two(), cordon.WithFuelRate(100_000))
		wantError(t, r.do(client, "spin"), cordon.ErrLimitFuel)
		for _, pkg := range [][]byte{two(), signed(t, two(), 1)} {
			check(t, r.Install(r.ctx, "p", pkg))
			wantError(t, r.do(client, ""), cordon.ErrServerThrottled)
		}
		check(t, r.Install(r.ctx, "p", one()))
		check(t, r.do(client, ""))
	})
}

func TestHooksOfAnUpgradeCannotWaitForTheirPlugin(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start("p", keeper(), settings(`{"OnStop": "act"}`))
		r.act = func(ctx context.Context) error {
			d, err := town.PublishChat(ctx, r.Server, town.Chat{})
			r.record(summary(d))
			return err
		}
		check(t, r.Install(r.ctx, "p", keeper(), settings(`{"OnStart": "act"}`)))
		r.logged("0 p:call.reentrant 0 p:call.reentrant p:replaced")
	})
}
