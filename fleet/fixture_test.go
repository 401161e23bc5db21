package fleet_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/embedded"
	"github.com/cordon/cordon/fleet/internal/fleettest"
)

// A storedStream is a stream's configuration and all of its messages, in a form that needs no particular server.
type storedStream struct {
	Config   jetstream.StreamConfig
	Messages []storedMessage
}

type storedMessage struct {
	Subject string
	Header  nats.Header `json:",omitempty"`
	Data    []byte
}

// The fixture was taken from a live fleet by the first release that had one. It is never made again.
func TestFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/format1.json")
	check(t, err)
	var streams []storedStream
	check(t, json.Unmarshal(text, &streams))
	r := &rig{t: t, ctx: t.Context(), cluster: fleettest.Start(t, embedded.Config{})}
	var nc *nats.Conn
	r.Fleet, nc = connect(t, r.cluster.URL())
	r.js, _ = jetstream.New(nc)
	listener := r.change("v1", "") // built now, since the fixture's report and trial begin to expire
	restore := func(s storedStream) {
		for _, m := range s.Messages {
			_, err := r.js.PublishMsg(r.ctx, &nats.Msg{Subject: m.Subject, Header: m.Header, Data: m.Data})
			check(t, err)
		}
	}
	var broadcast storedStream
	for _, s := range streams {
		_, err := r.js.CreateStream(r.ctx, s.Config)
		check(t, err)
		if restore(s); s.Config.Name == "cordon_default_broadcast" {
			broadcast = s
		}
	}
	check(t, r.Create(r.ctx, fleet.Layout{}))

	status := r.status()
	usage, err := r.Usage(r.ctx)
	check(t, err)
	p, host, dead := status.Plugins[0], status.Hosts[0], r.dead()[0]
	for _, c := range []struct{ got, want string }{
		{fmt.Sprint(len(status.Plugins), len(status.Hosts), status.UnreadableReports, status.QueuedEvents, status.DeadEvents), "1 1 0 1 1"},
		{fmt.Sprintf("%s %s %s %s", p.Name, p.Stable.ID, p.Stable.Settings, p.Stable.Terms),
			`grüß.dich 408ccf0ebff84d63 {"word":"Servus"} {"policy":{"grants":[],"allowAsync":false,"limits":{"fuel":5000000}},"scopes":["lobby"],"rank":3}`},
		{fmt.Sprintf("%s %s %s", p.History[0].Settings, p.Trial.Settings, p.Canaries), `{"word":"Hello"} {"word":"Ciao"} [web 1]`},
		{fmt.Sprint(host.Name, " ", host.Plugins[p.Name]), fmt.Sprint("web 1 ", fleet.HostPlugin{Version: p.Trial.ID, Calls: 3, Failed: 1})},
		{fmt.Sprint(usage[0].Calls, usage[0].Failures), "3 map[call.export:1]"},
		{fmt.Sprintf("%s, %s, %s, %s", dead.Topic, dead.Scope, dead.Host, dead.Reason), "contract.Note, lobby, web 1, no plugin handles it"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}

	check(t, r.stream("KV_cordon_default_hosts").Purge(r.ctx))
	listener.Terms = &cordon.Terms{Scopes: []string{"lobby"}}
	check(t, begin(r.ctx, r.Fleet, listener, fleet.Trial{Skip: true})())
	a := r.join("a")
	greets := func(want string) {
		t.Helper()
		var got string
		_, err := a.Server().Plugin(p.Name).Call(r.ctx, "Greet", "Ada", cordon.WithResults(&got))
		if err != nil || got != want || len(a.Server().List()) != 2 {
			t.Errorf("got %q and %v from among %v, want %q", got, err, a.Server().List(), want)
		}
	}
	greets("Servus, Ada")
	if s, _ := a.Server().Plugin(p.Name).Status(); s.Rank != 3 || !slices.Equal(s.Scopes, []string{"lobby"}) {
		t.Errorf("its terms gave %+v", s)
	}
	for range 2 { // the trial, and then the version
		_, err = r.Rollback(r.ctx, p.Name)
		check(t, err)
	}
	greets("Hello, Ada")

	restore(broadcast)
	check(t, r.RetryEvent(r.ctx, dead.ID))
	eventually(t, "it hears all three events", func() bool { return len(a.heard("p")) == 3 })
	for i, got := range slices.Sorted(slices.Values(a.heard("p"))) {
		text := []string{"broadcast", "dead", "queued"}[i]
		if want := fmt.Sprintf(`"%s\xff" %v 2026-01-02 03:04:05.000000006 +0100 CET []string{"a"} 7`, text, math.Inf(1)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// This fixture too was taken from a live fleet, and is never made again.
func TestUsageOfFormat1IsAddedTo(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	text, err := os.ReadFile("testdata/usage1.json")
	check(t, err)
	var s storedStream
	check(t, json.Unmarshal(text, &s))
	check(t, r.js.DeleteStream(r.ctx, s.Config.Name))
	_, err = r.js.CreateStream(r.ctx, s.Config)
	check(t, err)
	for _, m := range s.Messages {
		_, err := r.js.Publish(r.ctx, m.Subject, m.Data)
		check(t, err)
	}
	usage, err := r.Usage(r.ctx)
	check(t, err)
	const want = "[{grüß.dich 0 4 map[call.export:1] map[call.argument:1] 1047 0 184 0 0 529.194µs} {p 0 4 map[kernel.error:2] map[] 1538 0 64 0 0 774.223µs}]"
	if got := fmt.Sprint(usage); got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	a := r.join("a")
	r.set("v1", "")
	a.work(1)
	eventually(t, "a call is added", func() bool {
		usage, err := r.Usage(r.ctx)
		check(t, err)
		return usage[1].Calls == 5
	})
}

// So was this one.
func TestSpareOfFormat1Runs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/spares1")))
	f, _ := connect(t, fleettest.Start(t, embedded.Config{}).URL()) // which has no fleet to follow
	a := start(t, f, "a", newHost(t, cordon.WithTrustedKeys(fleettest.PublicKey)), fleet.WithSpareDir(dir))
	eventually(t, "the spare runs", func() bool { return len(a.Server().List()) == 1 })
	var got string
	_, err := a.Server().Plugin("grüß.dich").Call(t.Context(), "Greet", "Ada", cordon.WithResults(&got))
	if s := a.Server().List()[0]; err != nil || got != "Servus, Ada" || s.Rank != 3 {
		t.Errorf("got %q and %v from %+v", got, err, s)
	}
}
