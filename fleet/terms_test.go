package fleet_test

import (
	"slices"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/internal/fleettest"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
)

func TestTermsAreTriedAndStayWithinTheHostsPolicy(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	hosts := r.joinAll("a", "b")
	r.set("v1", "")
	traffic(t, hosts...)
	push := func(p cordon.Policy) error {
		return begin(r.ctx, r.Fleet, fleet.Change{Terms: &cordon.Terms{Policy: &p}}, quick)()
	}
	wantError(t, push(fleettest.Policy.Grant("store.write", cordon.HostStateWrite)), fleet.ErrRefused, "store.write")
	wantError(t, push(cordon.NewPolicy()), fleet.ErrRefused, fleettest.Topic.Capability)
	check(t, push(fleettest.Policy.WithMaxResultSize(1000)))
	r.set("", `{"label": "`+string(slices.Repeat([]byte("x"), 2000))+`"}`)
	for _, h := range hosts {
		if got := h.which(); len(got) > 1000 {
			t.Error("the terms do not bound its result")
		}
	}
	// Going back to a version without terms lifts them.
	for range 2 {
		_, err := r.Rollback(r.ctx, "p")
		check(t, err)
	}
	r.set("", `{"label": "`+string(slices.Repeat([]byte("x"), 2000))+`"}`)
	for _, h := range hosts {
		if got := h.which(); len(got) < 2000 {
			t.Errorf("after the rollback it answers %s", got)
		}
	}
}

func TestEventsKeepToTheirScope(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	a := r.join("a")
	for _, room := range []string{"red", "blue"} {
		c := fleet.Change{Package: built(t, "v1"), Terms: &cordon.Terms{Scopes: []string{room}}}
		_, err := r.Push(r.ctx, room, c, quick)
		check(t, err)
	}
	check(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{Text: "one red"}, fleet.InScope("red")))
	r.drained()
	check(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: "all red"}, fleet.InScope("red")))
	check(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: "all blue"}, fleet.InScope("blue")))
	eventually(t, "blue hears something", func() bool { return len(a.heard("blue")) > 0 })
	if red, blue := a.heard("red"), a.heard("blue"); !slices.Equal(red, []string{"one red", "all red"}) || !slices.Equal(blue, []string{"all blue"}) {
		t.Errorf("red heard %q, and blue %q", red, blue)
	}
}

func TestProvidersAndTheirUsers(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	join, mod := r.joinRealm, r.mod
	runs := func(hosts int) {
		t.Helper()
		eventually(t, "the hosts report the user", func() bool {
			s := r.status()
			return len(s.Hosts) == hosts && !slices.ContainsFunc(s.Hosts, func(h fleet.HostStatus) bool {
				return h.Plugins["p"] != fleet.HostPlugin{Version: s.Plugins[0].Stable.ID}
			})
		})
	}
	join("a")
	wantError(t, begin(r.ctx, r.Fleet, fleet.Change{Package: mod("shop")}, fleet.Trial{Skip: true})(), fleet.ErrIncomplete, "realm.Bank")

	// The server installs the user by itself once the provider has come, even if that comes later in order of name.
	bank := fleet.Change{Package: mod("economy"), Terms: &cordon.Terms{Provides: map[string][]string{"realm.Bank": {}}}}
	_, err := r.Push(r.ctx, "z", bank, quick)
	check(t, err)
	runs(1)
	join("b")
	runs(2)

	// The server says nothing at first of terms that would strand a user. That must not pass for success.
	trial := quick
	trial.AllowIdle = true
	_, err = r.Push(r.ctx, "z", fleet.Change{Terms: &cordon.Terms{}}, trial)
	wantError(t, err, fleet.ErrRefused, "realm.Bank")
}
