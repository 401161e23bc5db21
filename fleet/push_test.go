package fleet_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/internal/fleettest"
)

func TestOnlyGoodVersionsReachEveryHost(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	hosts := r.joinAll("a", "b", "c")
	check(t, r.push("v1", `{"failEvery": 5}`, quick)) // a first version needs no calls
	wantAll(t, "v1", hosts...)
	traffic(t, hosts...)

	// It fails a fifth of its calls, but so does the old one.
	check(t, r.push("v2", "", quick))
	wantAll(t, "v2", hosts...)

	for _, c := range []struct {
		settings string
		kind     error
		says     string
	}{
		{`{"failEvery": 2}`, fleet.ErrRolledBack, "of the old version's"},
		{`{"panic": true}`, fleet.ErrRolledBack, "quarantined it"},
		{`{"failEvery": -1}`, fleet.ErrRefused, `\x1b[31mnegative`},
	} {
		trial := quick
		trial.Hosts, trial.MinCalls = []string{"a"}, 100
		err := r.push("v1", c.settings, trial)
		wantError(t, err, c.kind, c.says)
		wantError(t, err, fleet.ErrRolledBack, "")
		wantAll(t, "v2", hosts...)
		if note := r.status().Plugins[0].Note; !strings.Contains(note, c.says) {
			t.Errorf("the status says %q", note)
		}
	}
	for _, h := range hosts[1:] {
		if s, _ := h.Server().Plugin("p").Status(); s.Version != 2 {
			t.Errorf("a host that was no canary has had %d versions", s.Version)
		}
	}
}

func TestBadFirstVersionIsUninstalled(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	hosts := r.joinAll("a", "b")
	traffic(t, hosts...)
	wantError(t, r.push("v1", `{"failEvery": 2}`, endless), fleet.ErrRolledBack, "calls failed")
	wantAll(t, absent, hosts...)
}

func TestChangeOfSettingsAloneKeepsState(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	hosts := r.joinAll("a", "b")
	wantError(t, r.push("", `{}`, quick), fleet.ErrNotFound, "push a package")
	r.set("v1", "")
	traffic(t, hosts...)
	check(t, r.push("", "\uFEFF{\"label\": \"<&>\"}\r\n", quick))
	wantError(t, r.push("", `{"label": "bad", "failEvery": 1}`, quick), fleet.ErrRolledBack, "calls failed")
	wantError(t, r.push("", `{"lable": "typo"}`, quick), fleet.ErrRefused, "settings.invalid")
	wantAll(t, "v1<&>", hosts...)
	for _, h := range hosts {
		if s, _ := h.Server().Plugin("p").Status(); s.Version != 1 {
			t.Errorf("the plugin was installed %d times", s.Version)
		}
	}
	r.set("v2", "")
	wantAll(t, "v2<&>", hosts...)
}

func TestNoTrafficIsNoEvidence(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	hosts := r.joinAll("a", "b")
	r.set("v1", "")
	trial := quick
	trial.Timeout = 2 * time.Second
	wantError(t, r.push("v2", "", trial), fleet.ErrRolledBack, "after 2s")
	wantAll(t, "v1", hosts...)
	trial = quick
	trial.AllowIdle = true
	check(t, r.push("v2", "", trial))
	wantAll(t, "v2", hosts...)
}

func TestCanaryThatDiesFailsTheTrial(t *testing.T) {
	r := newRig(t, 1, brisk)
	a, b := r.join("a"), r.join("b")
	r.set("v1", "")
	wait := begin(r.ctx, r.Fleet, r.change("v2", ""), endless)
	a.comesTo("v2")
	a.nc.Close()
	again := r.join("a") // its next life is no canary
	wantError(t, wait(), fleet.ErrRolledBack, "went silent")
	wantAll(t, "v1", again, b)
	if hosts := r.status().Hosts; len(hosts) != 2 {
		t.Errorf("the dead host's report has not expired: %v", hosts)
	}
}

func TestTrialIsOnePushs(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	a, b := r.join("a"), r.join("b")
	r.set("v1", "")
	ctx, interrupt := context.WithCancel(r.ctx)
	defer interrupt()
	wait := begin(ctx, r.Fleet, r.change("v2", ""), endless)
	a.comesTo("v2")
	late := r.join("c")
	wantAll(t, "v1", b, late)
	wantError(t, r.push("v1", `{"label": "x"}`, fleet.Trial{Skip: true}), fleet.ErrBusy, "under way")
	if p := r.status().Plugins[0]; p.Trial.ID == "" || fmt.Sprint(p.Canaries) != "[a]" {
		t.Errorf("the status is %+v", p)
	}
	interrupt()
	wantError(t, wait(), fleet.ErrRolledBack, "interrupted")
	a.comesTo("v1")

	// A rollback ends a trial whose push has what it needs but calls, and that push must then promote nothing.
	trial := quick
	trial.Hosts = []string{"a"}
	wait = begin(r.ctx, r.Fleet, r.change("v2", ""), trial)
	a.comesTo("v2")
	_, err := r.Rollback(r.ctx, "p")
	check(t, err)
	traffic(t, a, b, late)
	wantError(t, wait(), fleet.ErrRolledBack, "someone else")
	wantAll(t, "v1", a, b, late)
}

func TestCanariesGoBackWhenThePushDies(t *testing.T) {
	r := newRig(t, 1, brisk)
	a, b := r.join("a"), r.join("b")
	r.set("v1", "")
	doomed, nc := connect(t, r.cluster.URL())
	wait := begin(r.ctx, doomed, r.change("v2", ""), endless)
	a.comesTo("v2")
	nc.Close()
	wantError(t, wait(), nil, "could not be ended")
	a.comesTo("v1")
	eventually(t, "the status tells of it", func() bool { return strings.Contains(r.status().Plugins[0].Note, "its push died") })
	r.set("v2", "")
	wantAll(t, "v2", a, b)
}

func TestPushesAtOnce(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	hosts := r.joinAll("a", "b")
	var waits []func() error
	for i := range 6 {
		waits = append(waits, begin(r.ctx, r.Fleet, r.change("v1", fmt.Sprintf(`{"label": "%d"}`, i)), fleet.Trial{Skip: true}))
	}
	// Those of other plugins collect packages meanwhile.
	for i := range 4 {
		_, err := r.Push(r.ctx, fmt.Sprint("other", i), r.change("v1", ""), fleet.Trial{Skip: true})
		check(t, err)
	}
	won := map[string]string{}
	for i, wait := range waits {
		if err := wait(); err == nil {
			won[fmt.Sprintf(`{"label":"%d"}`, i)] = fmt.Sprint("v1", i)
		} else if !errors.Is(err, fleet.ErrBusy) {
			t.Error(err)
		}
	}
	want, ok := won[string(r.status().Plugins[4].Stable.Settings)]
	if !ok {
		t.Fatalf("the stable version is none of %v", won)
	}
	for _, h := range append(hosts, r.join("late")) {
		if h.comesTo(want); len(h.Server().List()) != 5 {
			t.Errorf("a host has %v", h.Server().List())
		}
	}
}

func TestRollbackRemoveAndCollection(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	wantError(t, r.push("v1", "", quick), fleet.ErrNotFound, "no host is reporting")
	// What a push leaves if it dies while storing.
	_, err := r.js.Publish(r.ctx, "$O.cordon_default_packages.C.orphan", []byte("chunk"))
	check(t, err)
	for i := range 7 {
		r.set("v1", fmt.Sprintf(`{"label": "-%d"}`, i))
	}
	r.set("v1", "") // the same again is no new version
	subjects := func() int {
		info, err := r.stream("OBJ_cordon_default_packages").Info(r.ctx, jetstream.WithSubjectFilter(">"))
		check(t, err)
		return len(info.State.Subjects)
	}
	if n := subjects(); n != 2*4 {
		t.Errorf("the object store has %d subjects, want two for each of four versions", n)
	}
	a := r.join("a")
	for i := 5; i >= 3; i-- {
		_, err := r.Rollback(r.ctx, "p")
		check(t, err)
		wantAll(t, fmt.Sprint("v1-", i), a, r.join("late"))
	}
	_, err = r.Rollback(r.ctx, "p")
	wantError(t, err, fleet.ErrNotFound, "no earlier version")

	check(t, r.Remove(r.ctx, "p"))
	if wantAll(t, absent, a); subjects() != 0 || len(r.status().Plugins) != 0 {
		t.Errorf("after its removal there are %d subjects, and %v", subjects(), r.status().Plugins)
	}
	wantError(t, r.Remove(r.ctx, "q"), fleet.ErrNotFound, "no plugin q")
	check(t, r.push("v2", "", quick))
	wantAll(t, "v2", a)
}

func TestHostThatRefusesIsNamed(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	a := r.join("a")
	picky := start(t, r.Fleet, "picky", newHost(t, cordon.WithTrustedKeys(fleettest.PublicKey))).ready()
	lax := start(t, r.Fleet, "lax", newHost(t), fleet.AllowUnsigned()).ready()
	_, err := r.Join("keyless", newHost(t), fleettest.Policy)
	wantError(t, err, fleet.ErrInvalid, "no trusted keys")
	stranger := start(t, r.Fleet, "stranger", newHost(t, cordon.WithTrustedKeys(otherKey.Public().(ed25519.PublicKey)))).ready()
	trial := quick
	trial.Hosts = []string{"a"}
	wantError(t, r.push("v1", "", trial), fleet.ErrIncomplete, "stranger refused: package.signature")
	wantAll(t, "v1", a, picky, lax)
	wantAll(t, absent, stranger)
	stranger.mu.Lock()
	if len(stranger.rejected) != 1 || !errors.Is(stranger.rejected[0], cordon.ErrPackageSignature) {
		t.Errorf("its observers were told %v", stranger.rejected)
	}
	stranger.mu.Unlock()

	_, err = r.Push(r.ctx, "p", fleet.Change{Package: fleettest.Unsigned(t, "v2")}, fleet.Trial{Skip: true})
	wantError(t, err, fleet.ErrIncomplete, "picky refused: package.signature")
	wantAll(t, "v1", a, picky)
	wantAll(t, "v2", lax)

	// A canary that had refused the stable version must not be left with the one that failed.
	traffic(t, a)
	wantError(t, r.push("v2", `{"failEvery": 1}`, endless), fleet.ErrRolledBack, "calls failed")
	wantAll(t, "v1", a)
}

func TestAnyNameWillDo(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	names := []string{"a.b *>", "ü/€ \"x\"", strings.Repeat("é", 128)}
	hosts := r.joinAll(append(names, names[0])...)
	for _, name := range names {
		trial := quick
		trial.Hosts = []string{name}
		_, err := r.Push(r.ctx, name, r.change("v1", ""), trial)
		check(t, err)
	}
	for i, h := range hosts {
		for range i + 1 {
			_, err := h.Server().Plugin(names[0]).Call(r.ctx, "Work")
			check(t, err)
		}
	}
	eventually(t, "usage is summed over all four hosts", func() bool {
		usage, err := r.Usage(r.ctx)
		check(t, err)
		return len(usage) == 3 && usage[0].Plugin == names[0] && usage[0].Hosts == 4 && usage[0].Calls == 1+2+3+4 && usage[0].Fuel > 0
	})
	check(t, hosts[0].Shutdown(r.ctx))
	if n := len(r.status().Hosts); n != 3 {
		t.Errorf("%d hosts are listed after one has left", n)
	}
}

func TestFleetsShareAServer(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	a := r.join("a")
	other, err := fleet.New(a.nc, fleet.WithName("other"))
	check(t, err)
	_, err = other.Status(r.ctx)
	wantError(t, err, fleet.ErrNotFound, "cordon-fleet init")
	early := start(t, other, "early", newHost(t), fleet.AllowUnsigned())
	check(t, other.Create(r.ctx, fleet.Layout{}))
	early.ready()
	r.set("v1", "")
	check(t, begin(r.ctx, other, r.change("v2", ""), quick)())
	wantAll(t, "v1", a)
	wantAll(t, "v2", early)
}

func TestWrongArguments(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.join("a")
	for says, err := range map[string]error{
		"nothing to push":       r.push("", "", quick),
		"another kind of value": r.push("v1", "[]", quick),
		"write {}":              r.push("v1", "\n", quick),
		"invalid character":     r.push("v1", "{a}", quick),
		"save them as UTF-8":    r.push("v1", "{\"label\": \"\xe9\"}", fleet.Trial{Skip: true}),
		"7 replicas; use":       r.Create(r.ctx, fleet.Layout{Replicas: 7}),
		"keep each within":      r.push("v1", `{"label": "`+strings.Repeat("x", 64<<10)+`"}`, quick),
		"raise the timeout":     r.push("v1", "", fleet.Trial{Timeout: time.Second}),
		"a fraction":            r.push("v1", "", fleet.Trial{Tolerance: 5}),
		"or name them":          r.push("v1", "", fleet.Trial{Canaries: 1, Hosts: []string{"a"}}),
		"printable":             r.Remove(r.ctx, "a\nb"),
		"1s or more":            r.Create(r.ctx, fleet.Layout{HostTimeout: time.Millisecond}),
	} {
		wantError(t, err, fleet.ErrInvalid, says)
	}
	wantError(t, r.push("v1", "", fleet.Trial{Hosts: []string{"z"}}), fleet.ErrNotFound, `"z"`)
	wantError(t, begin(r.ctx, r.Fleet, fleet.Change{Package: []byte("package main")}, quick)(), cordon.ErrPackageFormat, "")
	if plugins := r.status().Plugins; len(plugins) > 0 {
		t.Errorf("they left %v", plugins)
	}
	_, err := r.Join("b", newHost(t), fleettest.Policy, fleet.AllowUnsigned(), fleet.WithInstallOptions(cordon.WithPooledInstances(0)))
	wantError(t, err, cordon.ErrHostConfig, "WithPooledInstances")
}
