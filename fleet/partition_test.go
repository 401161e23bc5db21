package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/internal/fleettest"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
)

func TestHostThatIsCutOffServesAndCatchesUp(t *testing.T) {
	r := newRig(t, 1, brisk)
	link := r.link()
	a, b := r.joinAt(link.url, "a"), r.join("b")
	r.set("v1", "")
	for _, name := range []string{"gone", "listener"} {
		_, err := r.Push(r.ctx, name, r.change("v1", ""), fleet.Trial{Skip: true})
		check(t, err)
	}

	link.set(true)
	r.set("v2", "") // which waits only until the host's report has expired
	check(t, r.Remove(r.ctx, "gone"))
	for _, text := range []string{"expired", "1", "2"} {
		check(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: text}))
	}
	check(t, r.stream("cordon_default_broadcast").DeleteMsg(r.ctx, 1))
	wantAll(t, "v1", a)
	wantAll(t, "v2", b)

	link.set(false)
	a.comesTo("v2")
	eventually(t, "it catches up", func() bool {
		return len(a.Server().List()) == 2 && slices.Equal(a.heard("listener"), []string{"1", "2"})
	})
	eventually(t, "it reports the missed event", func() bool {
		hosts := r.status().Hosts
		return len(hosts) == 2 && hosts[0].MissedEvents == 1
	})
}

func TestMissedEventsAreCountedThoughNoneFollows(t *testing.T) {
	r := newRig(t, 1, brisk)
	link := r.link()
	r.set("v1", "")
	a := r.joinAt(link.url, "a")
	link.set(true)
	for range 2 {
		check(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: "expired"}))
	}
	check(t, r.stream("cordon_default_broadcast").Purge(r.ctx))
	link.set(false)
	counted := func() bool {
		hosts := r.status().Hosts
		return len(hosts) == 1 && hosts[0].MissedEvents == 2
	}
	eventually(t, "it reports the missed events", counted)

	check(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: "later"}))
	eventually(t, "it hears the next", func() bool { return slices.Equal(a.heard("p"), []string{"later"}) })
	r.set("v2", "") // which has it report again
	eventually(t, "they are counted once", counted)
}

func TestCanaryThatIsCutOffGoesBackAlone(t *testing.T) {
	r := newRig(t, 1, brisk)
	link := r.link()
	a, b := r.joinAt(link.url, "a"), r.join("b")
	r.set("v1", "")
	wait := begin(r.ctx, r.Fleet, r.change("v2", ""), endless)
	a.comesTo("v2")
	link.set(true)
	wantError(t, wait(), fleet.ErrRolledBack, "went silent")
	a.comesTo("v1")
	wantAll(t, "v1", b)
}

func TestAnswerToAPromotionIsLost(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	hosts, link := r.joinAll("a", "b"), r.link()
	operator, _ := connect(t, link.url)
	r.set("v1", "")
	cut := link.loseAnswerTo(t, " passed: ")
	wait := begin(r.ctx, operator, r.change("v2", ""), idle)
	cut()
	for _, h := range hosts {
		h.comesTo("v2")
	}
	link.set(false)
	check(t, wait())
	if history := r.status().Plugins[0].History; len(history) != 1 {
		t.Errorf("the history is %v", history)
	}

	// If the link stays cut, the push does not claim to have rolled back.
	ctx, interrupt := context.WithCancel(r.ctx)
	cut = link.loseAnswerTo(t, `"note":"`+r.status().Plugins[0].History[0].ID+" passed: ")
	wait = begin(ctx, operator, r.change("v1", ""), idle)
	cut()
	interrupt()
	err := wait()
	if wantError(t, err, nil, "check the status"); errors.Is(err, fleet.ErrRolledBack) {
		t.Errorf("got %v", err)
	}
	for _, h := range hosts {
		h.comesTo("v1")
	}
}

func TestClusterLosesNodes(t *testing.T) {
	r := newRig(t, 3, fleet.Layout{})
	for name := range r.js.StreamNames(r.ctx).Name() {
		if c := r.stream(name).CachedInfo().Config; c.Replicas != 3 || c.AllowDirect {
			t.Errorf("%s has %d replicas, and AllowDirect is %v", name, c.Replicas, c.AllowDirect)
		}
	}
	hosts := r.joinAll("a", "b")
	r.set("v1", "")
	_, err := r.Push(r.ctx, "listener", r.change("v1", ""), fleet.Trial{Skip: true})
	check(t, err)
	var notes []string
	// step waits for each host, since one whose report expired in an election is not waited for.
	step := func(version string) {
		t.Helper()
		notes = append(notes, fmt.Sprint(len(notes)))
		check(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: notes[len(notes)-1]}))
		r.set(version, "")
		for _, h := range hosts {
			h.comesTo(version)
			eventually(t, "the host hears each event once", func() bool { return slices.Equal(h.heard("listener"), notes) })
		}
	}
	step("v1")

	first := r.cluster.Index(r.stream("KV_cordon_default_plugins").CachedInfo().Cluster.Leader)
	r.cluster.Stop(first)
	step("v2")

	second := (first + 1) % 3
	r.cluster.Stop(second)
	wantError(t, r.push("v1", "", fleet.Trial{Skip: true}), nil, "most of its servers")
	wantAll(t, "v2", hosts...)

	check(t, r.cluster.Restart(r.ctx, first))
	check(t, r.cluster.Restart(r.ctx, second))
	step("v1")
}

func TestConnectionMustOutlastAnOutage(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	f, _ := connect(t, r.cluster.URL(), nats.MaxReconnects(60))
	_, err := f.Join("a", newHost(t), fleettest.Policy)
	wantError(t, err, fleet.ErrInvalid, "fleet.Connect")

	a := r.join("a")
	r.set("v1", "")
	r.cluster.Stop(0)
	eventually(t, "the host is disconnected", func() bool { return !a.nc.IsConnected() })
	wantAll(t, "v1", a)
	check(t, r.cluster.Restart(r.ctx, 0))
	r.set("v2", "")
	a.comesTo("v2")
}
