package fleet_test

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/embedded"
	"github.com/cordon/cordon/fleet/internal/fleettest"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
	"github.com/cordon/cordon/fleet/jetstore"
)

// newSplitRig has three nodes whose routes pass through links. It returns what cuts one off from the others, or mends that.
func newSplitRig(t *testing.T) (r *rig, split func(node int, cut bool)) {
	t.Parallel()
	r = &rig{t: t, ctx: t.Context()}
	links, node := make([][]*link, 3), 0
	r.cluster = fleettest.Start(t, embedded.Config{Nodes: 3, Configure: func(o *server.Options) {
		peers := slices.Delete([]int{0, 1, 2}, node, node+1)
		for i, route := range o.Routes {
			l := linkTo(t, route.Host)
			o.Routes[i] = &url.URL{Scheme: route.Scheme, User: route.User, Host: strings.TrimPrefix(l.url, "nats://")}
			links[node], links[peers[i]] = append(links[node], l), append(links[peers[i]], l)
		}
		// Nodes tell each other where they are, which must not lead around the links.
		nowhere := linkTo(t, o.Routes[0].Host)
		nowhere.set(true)
		o.Cluster.Advertise = strings.TrimPrefix(nowhere.url, "nats://")
		node++
	}})
	var nc *nats.Conn
	r.Fleet, nc = connect(t, r.cluster.URL())
	r.js, _ = jetstream.New(nc)
	check(t, r.Create(r.ctx, fleet.Layout{}))
	return r, func(node int, cut bool) {
		for _, l := range links[node] {
			l.set(cut)
		}
	}
}

func (r *rig) leaderOf(stream string) int {
	return r.cluster.Index(r.stream(stream).CachedInfo().Cluster.Leader)
}

// briefly gives an operation that must fail long enough to succeed.
func (r *rig) briefly() context.Context {
	ctx, cancel := context.WithTimeout(r.ctx, 3*time.Second)
	r.t.Cleanup(cancel)
	return ctx
}

func TestFleetIsSplit(t *testing.T) {
	r, split := newSplitRig(t)
	lone := r.leaderOf("KV_cordon_default_plugins")
	minority, _ := connect(t, r.cluster.NodeURL(lone))
	r.Fleet, _ = connect(t, r.cluster.NodeURL((lone+1)%3))
	a := start(t, minority, "a", newHost(t, cordon.WithTrustedKeys(fleettest.PublicKey))).ready()
	b := r.joinAt(r.cluster.NodeURL((lone+2)%3), "b")
	r.set("v1", "")
	check(t, r.give("listener", r.change("v1", ""), atOnce))

	split(lone, true)
	if _, err := minority.Push(r.briefly(), "p", r.change("", `{"label": "lost"}`), atOnce); err == nil {
		t.Error("the minority took a push")
	}
	eventually(t, "the majority takes a push", func() bool { return r.push("v2", "{}", atOnce) == nil })
	check(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: "meanwhile"}))
	heard := func(h *host) {
		eventually(t, "the host hears the event once", func() bool { return slices.Equal(h.heard("listener"), []string{"meanwhile"}) })
	}
	b.comesTo("v2")
	heard(b)
	wantAll(t, "v1", a)

	split(lone, false)
	a.comesTo("v2")
	heard(a)
	wantAll(t, "v2", b)
}

func TestStoreIsSplit(t *testing.T) {
	r, split := newSplitRig(t)
	var dbs []*jetstore.DB
	for node := range 3 {
		_, nc := connect(t, r.cluster.NodeURL(node))
		db, err := jetstore.Open(r.ctx, nc)
		check(t, err)
		t.Cleanup(func() { db.Close() })
		dbs = append(dbs, db)
	}
	put := func(ctx context.Context, db *jetstore.DB, value string) error {
		return db.Update(ctx, "p", func(store.Snapshot) (map[string][]byte, error) { return map[string][]byte{"key": []byte(value)}, nil })
	}
	get := func(ctx context.Context, db *jetstore.DB) (value string, err error) {
		err = db.View(ctx, "p", func(s store.Snapshot) error {
			data, _ := s.Get("key")
			value = string(data)
			return nil
		})
		return value, err
	}
	lone := r.leaderOf("CORDON_STORE")
	minority, majority := dbs[lone], dbs[(lone+1)%3]
	check(t, put(r.ctx, minority, "before"))

	split(lone, true)
	if put(r.briefly(), minority, "lost") == nil {
		t.Error("the minority took a write")
	}
	eventually(t, "the majority takes a write", func() bool { return put(r.ctx, majority, "during") == nil })
	if value, err := get(r.briefly(), minority); err == nil {
		t.Errorf("the minority read %q", value)
	}

	split(lone, false)
	for _, db := range dbs {
		eventually(t, "the host reads again", func() bool {
			value, err := get(r.ctx, db)
			if err == nil && value != "during" {
				t.Errorf("it read %q", value)
			}
			return err == nil
		})
	}
}
