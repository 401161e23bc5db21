package fleet_test

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/examples/mods/realm"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/internal/fleettest"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
)

var (
	otherKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

	atOnce = fleet.Trial{Skip: true}
	idle   = fleet.Trial{Observe: 100 * time.Millisecond, AllowIdle: true, Timeout: fleettest.Patience}
)

func (r *rig) give(name string, c fleet.Change, trial fleet.Trial) error {
	_, err := r.Push(r.ctx, name, c, trial)
	return err
}

func (r *rig) rollBack(name string) {
	r.t.Helper()
	_, err := r.Rollback(r.ctx, name)
	check(r.t, err)
}

func countersigned(t testing.TB, pkg []byte) []byte {
	pkg, err := cordon.Sign(pkg, otherKey)
	check(t, err)
	return pkg
}

func (r *rig) joinRealm(name string) *host {
	data := store.New(store.Memory())
	r.t.Cleanup(func() { data.Close() })
	policy := cordon.NewPolicy().Grant("*", cordon.HostStateRead|cordon.HostStateWrite).WithWallTime(fleettest.Patience)
	m, err := r.Join(name, newHost(r.t, cordon.WithBindings(data.Bindings()...)), policy, fleet.AllowUnsigned(),
		fleet.WithLogger(slog.New(slog.DiscardHandler)), fleet.WithServerOptions(cordon.WithServices(realm.Services()...), cordon.WithTopics(realm.Topics()...)))
	check(r.t, err)
	r.t.Cleanup(func() { check(r.t, m.Shutdown(context.Background())) })
	return (&host{Member: m, t: r.t}).ready()
}

func (r *rig) mod(name string) []byte {
	pkg, err := compiler.Build(r.ctx, "../examples/mods/plugins/"+name)
	check(r.t, err)
	return pkg
}

func TestTermsThatStrandAUserNeverPass(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.joinRealm("a")
	bank := r.mod("economy")
	check(t, r.give("p", fleet.Change{Package: bank, Terms: &cordon.Terms{Provides: map[string][]string{"realm.Bank": {}}}}, atOnce))
	check(t, r.give("shop", fleet.Change{Package: r.mod("shop")}, atOnce))

	// The server takes the signature, which is only a part of the change.
	wantError(t, r.give("p", fleet.Change{Package: countersigned(t, bank), Terms: &cordon.Terms{}}, idle), fleet.ErrRefused, "realm.Bank")
	if got := r.report("a"); got.Version != r.status().Plugins[0].Stable.ID || got.Refusal != "" {
		t.Errorf("after the trial it reports %+v", got)
	}
	wantError(t, r.give("p", fleet.Change{Terms: &cordon.Terms{}}, atOnce), fleet.ErrIncomplete, "realm.Bank")
	r.rollBack("p")
}

func TestTermsThatLeaveTheProviderNeverPass(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.joinRealm("a")
	shop, here := r.mod("shop"), []string{"here"}
	check(t, r.give("bank", fleet.Change{Package: r.mod("economy"), Terms: &cordon.Terms{Scopes: here, Provides: map[string][]string{"realm.Bank": here}}}, atOnce))
	check(t, r.give("p", fleet.Change{Package: shop, Terms: &cordon.Terms{Scopes: here}}, atOnce))
	elsewhere := &cordon.Terms{Scopes: []string{"there"}}
	wantError(t, r.give("p", fleet.Change{Package: countersigned(t, shop), Terms: elsewhere}, idle), fleet.ErrRefused, "realm.Bank")

	// The server takes the old scope away, which is only a part of the change.
	wantError(t, r.give("p", fleet.Change{Terms: elsewhere}, atOnce), fleet.ErrIncomplete, "realm.Bank")
	time.Sleep(time.Second)
	if got := r.report("a"); got.Version == r.status().Plugins[1].Stable.ID || got.Refusal == "" {
		t.Errorf("it reports %+v", got)
	}
	r.rollBack("p")
}

func TestSignaturesAndRankKeepState(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	a := r.join("a")
	r.set("v1", "")
	_, err := cordon.Publish(r.ctx, a.Server(), contract.Note{Text: "kept"})
	check(t, err)
	resigned := countersigned(t, built(t, "v1"))
	wantError(t, r.give("p", fleet.Change{Package: resigned, Settings: []byte(`{"failEvery": -1}`)}, idle), fleet.ErrRefused, "negative")
	check(t, r.give("p", fleet.Change{Package: resigned}, idle))
	check(t, r.give("p", fleet.Change{Terms: &cordon.Terms{Rank: new(3)}}, idle))
	r.rollBack("p")
	r.rollBack("p")
	if s, _ := a.Server().Plugin("p").Status(); s.Rank != 0 || s.Hash != r.status().Plugins[0].Stable.Hash || len(a.heard("p")) != 1 {
		t.Errorf("it heard %q, and is %+v", a.heard("p"), s)
	}
}

func TestFailedTrialGivesNoPolicyBack(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	installs := make(chan struct{}, 10)
	a := r.join("a", fleet.WithServerOptions(cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		if n.Kind == cordon.NoticeInstalled {
			installs <- struct{}{}
		}
	}})))
	r.set("v1", "")
	wantError(t, r.give("p", fleet.Change{Terms: &cordon.Terms{Policy: new(cordon.NewPolicy())}}, atOnce), fleet.ErrIncomplete, "uninstalled")
	wantError(t, r.push("v2", "", idle), fleet.ErrRefused, fleettest.Topic.Capability)
	if wantAll(t, absent, a); len(installs) != 1 {
		t.Errorf("it was installed %d times", len(installs))
	}
	r.rollBack("p")
	wantAll(t, "v1", a)
}

func TestRollbackOfSettingsEndsTheirQuarantine(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	a := r.join("a", fleet.WithInstallOptions(cordon.WithQuarantine(3, time.Hour, time.Hour)))
	r.set("v1", "")
	traffic(t, a)
	trial := endless
	trial.MinCalls = 1 << 40
	wantError(t, r.push("", `{"panic": true}`, trial), fleet.ErrRolledBack, "quarantined")
	wantAll(t, "v1", a)
}

func TestSettingsThatFailOnlyAtStartNeverPass(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	a, b := r.join("a"), r.join("b")
	r.set("starter", "")
	trial := idle
	trial.Hosts = []string{"a"}
	wantError(t, r.push("", `{"table": "missing"}`, trial), fleet.ErrRefused, "no such table")
	wantAll(t, "first", a, b)

	check(t, r.push("", `{"table": "second"}`, trial))
	wantAll(t, "second", a, r.join("c"))
	wantAll(t, "first", b) // which kept its state

	// A canary that has started with other settings must not go on with what it made of them.
	ctx, interrupt := context.WithCancel(r.ctx)
	wait := begin(ctx, r.Fleet, r.change("", `{"table": "third"}`), endless)
	a.comesTo("third")
	interrupt()
	wantError(t, wait(), fleet.ErrRolledBack, "interrupted")
	a.comesTo("second")
}

func TestFailedTrialLeavesARequiredPluginsChainsClosed(t *testing.T) {
	r := newRig(t, 1, brisk)
	link, operator := r.link(), r.Fleet
	r.Fleet, _ = connect(t, link.url)
	a := r.joinRealm("a")
	r.Fleet = operator
	stopped := func() bool {
		_, _, err := cordon.Chain(r.ctx, a.Server(), realm.Hit{Attacker: "ada", Target: "bob", Points: 1})
		return err != nil
	}
	broken := fleet.Change{Package: r.mod("armor"), Settings: []byte(`{"unknown": 1}`), Terms: &cordon.Terms{Required: true}}
	if wantError(t, r.give("p", broken, atOnce), fleet.ErrIncomplete, "settings"); !stopped() {
		t.Fatal("the chain goes on without it")
	}
	wait := begin(r.ctx, r.Fleet, fleet.Change{Package: r.mod("critical"), Settings: []byte("{}")}, endless)
	eventually(t, "the trial runs", func() bool { return len(a.Server().List()) == 1 })
	link.set(true)
	wantError(t, wait(), fleet.ErrRolledBack, "went silent")
	eventually(t, "the canary goes back", func() bool { return len(a.Server().List()) == 0 })
	if !stopped() {
		t.Error("after the trial the chain goes on without it")
	}
	check(t, r.Remove(r.ctx, "p"))
	link.set(false)
	eventually(t, "its removal lets the chain go on", func() bool { return !stopped() })
}

func TestCanaryThatMissesAPromotionDoesNotGoBack(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{HostTimeout: time.Minute})
	link := r.link()
	versions := make(chan string, 10)
	a := r.joinAt(link.url, "a", fleet.WithServerOptions(cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		if n.Kind == cordon.NoticeReplaced {
			versions <- n.Status.Hash
		}
	}})))
	r.set("v1", "")
	ctx, cancel := context.WithCancel(r.ctx)
	first := begin(ctx, r.Fleet, r.change("v2", ""), endless)
	a.comesTo("v2")
	link.set(true)
	cancel()
	wantError(t, first(), nil, "interrupted")
	wantError(t, r.push("v2", "", fleet.Trial{Skip: true, Timeout: time.Millisecond}), fleet.ErrIncomplete, "stands")
	ctx, cancel = context.WithCancel(r.ctx)
	second := begin(ctx, r.Fleet, r.change("", `{"label": "+"}`), endless)
	eventually(t, "the next trial begins", func() bool { return len(r.status().Plugins[0].Canaries) > 0 })
	link.set(false)
	a.comesTo("v2+")
	cancel()
	wantError(t, second(), nil, "interrupted")
	if len(versions) != 1 {
		t.Errorf("its package was replaced %d times", len(versions))
	}
}
