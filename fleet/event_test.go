package fleet_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/embedded"
	"github.com/cordon/cordon/fleet/internal/fleettest"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
)

// onEvent has a host call a function before each handler.
func onEvent(f func()) fleet.JoinOption {
	return fleet.WithServerOptions(cordon.WithObserver(cordon.Observer{CallStart: func(ctx context.Context, info cordon.CallInfo) context.Context {
		if info.Topic != "" {
			f()
		}
		return ctx
	}}))
}

func (r *rig) drained() {
	r.t.Helper()
	eventually(r.t, "the queue is empty", func() bool { return r.status().QueuedEvents == 0 })
}

func (r *rig) dead() []fleet.DeadEvent {
	events, err := r.DeadEvents(r.ctx, 0, 100)
	check(r.t, err)
	return events
}

func TestPublishReachesEveryHostAsLocally(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.set("v1", `{"poison": "poison"}`)
	check(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: "before they joined"}))
	local := r.join("local")
	notes := []contract.Note{
		{Text: "\xff\x00", Weight: math.NaN(), At: time.Date(12000, 1, 2, 3, 4, 5, 6, time.FixedZone("ODD", 3601)), Tags: []string{}, Count: new(0)},
		{Text: "poison"},
		{Weight: math.Copysign(0, -1), Text: "zero", Count: new(-1)},
	}
	for i := range 100 {
		notes = append(notes, contract.Note{Text: fmt.Sprint(i)})
	}
	for _, n := range notes {
		_, err := cordon.Publish(r.ctx, local.Server(), n)
		check(t, err)
	}
	want := local.heard("p")
	if len(want) != len(notes)-1 {
		t.Fatalf("locally it heard %q", want)
	}
	hosts := r.joinAll("a", "b")
	hear := func(notes ...contract.Note) {
		t.Helper()
		for _, n := range notes {
			check(t, fleet.Publish(r.ctx, r.Fleet, n))
		}
		for _, h := range hosts {
			eventually(t, "the host has heard them", func() bool { return len(h.heard("p")) >= len(want) })
			if got := h.heard("p"); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
	hear(notes...)

	check(t, r.js.DeleteStream(r.ctx, "cordon_default_broadcast"))
	wantError(t, fleet.Publish(r.ctx, r.Fleet, notes[0]), fleet.ErrNotFound, "cordon-fleet init")
	check(t, r.Create(r.ctx, fleet.Layout{}))
	want = append(want, "anew")
	hear(contract.Note{Text: "anew"})
}

func TestEnqueueReachesOneHostThatHandlesIt(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.set("v1", "")
	var want []string
	for i := range 30 {
		want = append(want, fmt.Sprintf("%02d", i))
		check(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{Text: want[i]}))
	}
	// This host has refused the plugin, and is the only one for a while.
	retries := fleet.WithEventRetries(1000, time.Millisecond)
	start(t, r.Fleet, "stranger", newHost(t, cordon.WithTrustedKeys(otherKey.Public().(ed25519.PublicKey))), retries).ready()
	eventually(t, "it has had an event", func() bool {
		for c := range r.stream("cordon_default_queue").ListConsumers(r.ctx).Info() {
			return c.NumRedelivered > 0
		}
		return false
	})
	a, b := r.join("a", retries), r.join("b", retries)
	r.drained()
	if got := slices.Sorted(slices.Values(append(a.heard("p"), b.heard("p")...))); !slices.Equal(got, want) {
		t.Errorf("the hosts heard %v", got)
	}
}

func TestEventOutlivesItsHost(t *testing.T) {
	r := newRig(t, 1, brisk)
	r.set("v1", "")
	taken := make(chan struct{})
	a := r.join("a", onEvent(func() {
		close(taken)
		<-t.Context().Done()
	}))
	check(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{Text: "job"}))
	<-taken
	a.nc.Close()
	b := r.join("b")
	r.drained()
	if got := b.heard("p"); !slices.Equal(got, []string{"job"}) {
		t.Errorf("the other host heard %v", got)
	}
}

func TestEventThatKillsItsHostsIsSetAside(t *testing.T) {
	r := newRig(t, 1, brisk)
	r.set("v1", "")
	once, taken := fleet.WithEventRetries(1, time.Millisecond), make(chan struct{})
	a := r.join("a", once, onEvent(func() {
		close(taken)
		<-t.Context().Done()
	}))
	check(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{Text: "deadly"}))
	<-taken
	a.nc.Close()
	b := r.join("b", once)
	r.drained()
	if dead := r.dead(); len(b.heard("p")) > 0 || len(dead) != 1 || !strings.Contains(dead[0].Reason, "died") {
		t.Errorf("the other host heard %v, and set aside %v", b.heard("p"), dead)
	}
}

func TestPoisonIsSetAside(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.set("v1", `{"poison": "poison"}`)
	var attempts atomic.Int64
	a := r.join("a", fleet.WithEventRetries(3, time.Millisecond), onEvent(func() { attempts.Add(1) }))
	check(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{Text: "poison"}))
	r.drained()
	_, err := r.js.Publish(r.ctx, "cordon.default.queue.contract.Note", []byte("garbage"))
	check(t, err)
	r.drained()
	type Note struct{ Text string }
	outdated, err := fleet.New(a.nc, fleet.WithEvent[Note](cordon.Topic{ID: fleettest.Topic.ID, Event: reflect.TypeFor[Note]()}))
	check(t, err)
	check(t, fleet.Enqueue(r.ctx, outdated, Note{"old"}))
	r.drained()

	dead := r.dead()
	if len(dead) != 3 || attempts.Load() != 3 || r.status().DeadEvents != 3 {
		t.Fatalf("after %d attempts, these are set aside: %v", attempts.Load(), dead)
	}
	for i, says := range []string{"poisoned", "damaged", "other fields"} {
		if e := dead[i]; e.Host != "a" || e.Topic != fleettest.Topic.ID || !strings.Contains(e.Reason, says) {
			t.Errorf("got %+v, want the reason %q", e, says)
		}
	}
	r.set("", "{}")
	check(t, r.RetryEvent(r.ctx, dead[0].ID))
	check(t, r.DropEvent(r.ctx, dead[1].ID))
	wantError(t, r.DropEvent(r.ctx, dead[1].ID), fleet.ErrNotFound, "no event")
	r.drained()
	if got := a.heard("p"); !slices.Equal(got, []string{"poison"}) || len(r.dead()) != 1 {
		t.Errorf("it heard %v, and %v are left", got, r.dead())
	}
}

func TestEventIsSetAsideWholeOrNeverTaken(t *testing.T) {
	t.Parallel()
	r := &rig{t: t, ctx: t.Context(), cluster: fleettest.Start(t, embedded.Config{Configure: func(o *server.Options) { o.MaxPayload = 256 << 10 }})}
	r.Fleet, _ = connect(t, r.cluster.URL())
	check(t, r.Create(r.ctx, fleet.Layout{}))
	first := r.join("first", fleet.WithEventRetries(1, time.Millisecond)) // which has no plugin to handle them
	var want []int
	for _, size := range []int{130 << 10, 140 << 10, 150 << 10, 180 << 10} {
		if err := fleet.Enqueue(r.ctx, r.Fleet, contract.Note{Text: strings.Repeat("x", size)}); err == nil {
			want = append(want, size)
		} else if !errors.Is(err, fleet.ErrInvalid) || !strings.Contains(err.Error(), "max_payload") || len(want) == 0 {
			t.Fatal(err)
		}
	}
	r.drained()
	check(t, first.Shutdown(r.ctx))

	r.set("v1", "")
	a := r.join("a", fleet.WithEventRetries(3, time.Millisecond))
	for _, e := range r.dead() {
		check(t, r.RetryEvent(r.ctx, e.ID))
	}
	r.drained()
	var got []int
	for _, text := range a.heard("p") {
		got = append(got, len(text))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("events of %v bytes were acknowledged, and those of %v were heard", want, got)
	}
}

func TestEventInHandIsSetAsideDuringAShutdown(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	r.set("v1", `{"poison": "poison"}`)
	taken := make(chan struct{})
	held, release := context.WithCancel(r.ctx)
	defer release()
	a := r.join("a", fleet.WithEventRetries(1, time.Millisecond), onEvent(func() {
		close(taken)
		<-held.Done()
	}))
	check(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{Text: "poison"}))
	<-taken
	done := make(chan error, 1)
	go func() { done <- a.Shutdown(r.ctx) }()
	eventually(t, "the host is leaving", func() bool { return len(r.status().Hosts) == 0 })
	release()
	check(t, <-done)
	if dead := r.dead(); len(dead) != 1 || !strings.Contains(dead[0].Reason, "poisoned") {
		t.Errorf("it set aside %v", dead)
	}
}

func TestEventsThatCannotCross(t *testing.T) {
	r := newRig(t, 1, fleet.Layout{})
	wantError(t, fleet.Publish(r.ctx, r.Fleet, struct{}{}), fleet.ErrInvalid, "fleet.WithEvent")
	wantError(t, fleet.Publish(r.ctx, r.Fleet, contract.Note{Text: strings.Repeat("x", 1<<19)}), fleet.ErrInvalid, "send less")
	wantError(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{}, fleet.InScope("")), fleet.ErrInvalid, "scope")
	check(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{Text: strings.Repeat("x", 1<<19-100)}))

	hook := fleettest.Topic
	hook.Answer = reflect.TypeFor[int]()
	_, err := fleet.New(r.js.Conn(), fleet.WithEvent[contract.Note](hook))
	wantError(t, err, fleet.ErrInvalid, "result hook")
	chain := fleettest.Topic
	chain.Chain = true
	_, err = fleet.New(r.js.Conn(), fleet.WithEvent[contract.Note](chain))
	wantError(t, err, fleet.ErrInvalid, "is a chain")
	_, err = fleet.New(r.js.Conn(), fleet.WithEvent[contract.Note]())
	wantError(t, err, fleet.ErrInvalid, "Topics()")

	config := r.stream("cordon_default_queue").CachedInfo().Config
	config.MaxMsgs = 1
	_, err = r.js.UpdateStream(r.ctx, config)
	check(t, err)
	wantError(t, fleet.Enqueue(r.ctx, r.Fleet, contract.Note{}), nil, "if it is full")
}
