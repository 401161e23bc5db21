package fleet_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/embedded"
	"github.com/cordon/cordon/fleet/internal/fleettest"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
)

var (
	check      = fleettest.Check
	eventually = fleettest.Eventually
	built      = fleettest.Package
)

var (
	// brisk is for tests that wait for a host or a push to be missed.
	brisk = fleet.Layout{HostTimeout: 4 * time.Second}
	// quick passes a sound version soon, and endless passes none.
	quick   = fleet.Trial{Observe: 100 * time.Millisecond, MinCalls: 40, Timeout: fleettest.Patience}
	endless = fleet.Trial{Observe: time.Hour, MinCalls: 40, Hosts: []string{"a"}}
)

// A rig is a fleet on a server of its own, as its operator sees it.
type rig struct {
	*fleet.Fleet
	t       testing.TB
	ctx     context.Context
	cluster *embedded.Cluster
	js      jetstream.JetStream
}

func newRig(t testing.TB, nodes int, layout fleet.Layout) *rig {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	r := &rig{t: t, ctx: t.Context(), cluster: fleettest.Start(t, embedded.Config{Nodes: nodes})}
	var nc *nats.Conn
	r.Fleet, nc = connect(t, r.cluster.URL())
	r.js, _ = jetstream.New(nc)
	check(t, r.Create(r.ctx, layout))
	return r
}

func connect(t testing.TB, url string, opts ...nats.Option) (*fleet.Fleet, *nats.Conn) {
	t.Helper()
	nc, err := fleet.Connect(url, opts...)
	check(t, err)
	t.Cleanup(nc.Close)
	f, err := fleet.New(nc, fleet.WithEvent[contract.Note](fleettest.Topic))
	check(t, err)
	return f, nc
}

// A host is a member, with the refusals that its observers were told of.
type host struct {
	*fleet.Member
	t  testing.TB
	nc *nats.Conn

	mu       sync.Mutex
	rejected []error
}

func (r *rig) join(name string, opts ...fleet.JoinOption) *host {
	return r.joinAt(r.cluster.URL(), name, opts...)
}

func (r *rig) joinAt(url, name string, opts ...fleet.JoinOption) *host {
	r.t.Helper()
	f, nc := connect(r.t, url)
	h := start(r.t, f, name, newHost(r.t, cordon.WithTrustedKeys(fleettest.PublicKey)), opts...)
	h.nc = nc
	return h.ready()
}

func (r *rig) joinAll(names ...string) (hosts []*host) {
	for _, name := range names {
		hosts = append(hosts, r.join(name))
	}
	return hosts
}

func newHost(t testing.TB, opts ...cordon.HostOption) *cordon.Host {
	h, err := cordon.NewHost(opts...)
	check(t, err)
	t.Cleanup(func() { h.Close() })
	return h
}

func start(t testing.TB, f *fleet.Fleet, name string, on *cordon.Host, opts ...fleet.JoinOption) *host {
	t.Helper()
	h := &host{t: t}
	observer := cordon.Observer{Notice: func(n cordon.Notice) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if n.Kind == cordon.NoticeRejected {
			h.rejected = append(h.rejected, n.Err)
		}
	}}
	var err error
	h.Member, err = f.Join(name, on, fleettest.Policy, append([]fleet.JoinOption{
		fleet.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))),
		fleet.WithServerOptions(cordon.WithTopics(fleettest.Topic), cordon.WithObserver(observer)),
	}, opts...)...)
	check(t, err)
	t.Cleanup(func() { check(t, h.Shutdown(context.Background())) })
	return h
}

func (h *host) ready() *host {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(h.t.Context(), fleettest.Patience)
	defer cancel()
	check(h.t, h.Ready(ctx))
	return h
}

// which returns the version and the label of the plugin p, or else the error's code.
func (h *host) which() (which string) {
	if _, err := h.Server().Plugin("p").Call(h.t.Context(), "Which", cordon.WithResults(&which)); err != nil {
		return string(cordon.CodeOf(err))
	}
	return which
}

const absent = string(cordon.ErrServerUnknown)

func (h *host) comesTo(want string) {
	h.t.Helper()
	eventually(h.t, "the host runs "+want, func() bool { return h.which() == want })
}

func wantAll(t testing.TB, want string, hosts ...*host) {
	t.Helper()
	for i, h := range hosts {
		if got := h.which(); got != want {
			t.Fatalf("host %d runs %s, want %s", i, got, want)
		}
	}
}

func (h *host) heard(plugin string) (notes []string) {
	h.t.Helper()
	_, err := h.Server().Plugin(plugin).Call(h.t.Context(), "Heard", cordon.WithResults(&notes))
	check(h.t, err)
	return notes
}

// traffic calls the plugin p on the hosts until the test ends.
func traffic(t testing.TB, hosts ...*host) {
	var callers sync.WaitGroup
	t.Cleanup(callers.Wait)
	for _, h := range hosts {
		callers.Go(func() {
			for t.Context().Err() == nil {
				_, _ = h.Server().Plugin("p").Call(t.Context(), "Work")
				time.Sleep(3 * time.Millisecond)
			}
		})
	}
}

func (r *rig) change(version, settings string) (c fleet.Change) {
	if version != "" {
		c.Package = built(r.t, version)
	}
	if settings != "" {
		c.Settings = []byte(settings)
	}
	return c
}

// set gives every host a version of the plugin p at once.
func (r *rig) set(version, settings string) fleet.Version {
	r.t.Helper()
	v, err := r.Push(r.ctx, "p", r.change(version, settings), fleet.Trial{Skip: true})
	check(r.t, err)
	return v
}

func (r *rig) push(version, settings string, trial fleet.Trial) error {
	_, err := r.Push(r.ctx, "p", r.change(version, settings), trial)
	return err
}

// begin starts a push of the plugin p, and returns what waits for its error.
func begin(ctx context.Context, f *fleet.Fleet, c fleet.Change, trial fleet.Trial) func() error {
	done := make(chan error, 1)
	go func() {
		_, err := f.Push(ctx, "p", c, trial)
		done <- err
	}()
	return func() error { return <-done }
}

func (r *rig) status() fleet.Status {
	r.t.Helper()
	s, err := r.Status(r.ctx)
	check(r.t, err)
	return s
}

// report returns what a host last said of the plugin p.
func (r *rig) report(name string) fleet.HostPlugin {
	hosts := r.status().Hosts
	if i := slices.IndexFunc(hosts, func(h fleet.HostStatus) bool { return h.Name == name }); i >= 0 {
		return hosts[i].Plugins["p"]
	}
	return fleet.HostPlugin{}
}

func (r *rig) awaitRefusal(name, text string) {
	r.t.Helper()
	eventually(r.t, name+" reports "+text, func() bool { return strings.Contains(r.report(name).Refusal, text) })
}

func (r *rig) stream(name string) jetstream.Stream {
	r.t.Helper()
	s, err := r.js.Stream(r.ctx, name)
	check(r.t, err)
	return s
}

func (r *rig) records() jetstream.KeyValue {
	kv, err := r.js.KeyValue(r.ctx, "cordon_default_plugins")
	check(r.t, err)
	return kv
}

func (r *rig) packages() jetstream.ObjectStore {
	store, err := r.js.ObjectStore(r.ctx, "cordon_default_packages")
	check(r.t, err)
	return store
}

func keyOf(name string) string { return base64.RawURLEncoding.EncodeToString([]byte(name)) }

func wantError(t testing.TB, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want %v with %q", err, kind, text)
	}
}

// A link is a proxy to a server. While it is cut, it swallows what is sent either way, as a broken network does.
type link struct {
	url string

	mu  sync.Mutex
	cut bool
	// last is a text. The link is cut just after it has carried that to the server.
	last  []byte
	conns []net.Conn
}

func (r *rig) link() *link { return linkTo(r.t, strings.TrimPrefix(r.cluster.NodeURL(0), "nats://")) }

func linkTo(t testing.TB, address string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	l := &link{url: "nats://" + listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		l.set(false)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", address)
			if err != nil {
				client.Close()
				continue
			}
			l.mu.Lock()
			l.conns = append(l.conns, client, server)
			l.mu.Unlock()
			go l.copy(client, server)
			go l.copy(server, client)
		}
	}()
	return l
}

func (l *link) copy(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	for buf := make([]byte, 32<<10); ; {
		n, err := from.Read(buf)
		l.mu.Lock()
		cut := l.cut
		if !cut && l.last != nil && bytes.Contains(buf[:n], l.last) {
			l.cut, l.last = true, nil
		}
		l.mu.Unlock()
		if err != nil {
			return
		} else if !cut {
			_, _ = to.Write(buf[:n]) // the other direction sees the failure
		}
	}
}

// loseAnswerTo has the link cut as a request with some text passes. It returns what waits for that.
func (l *link) loseAnswerTo(t testing.TB, text string) (await func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = []byte(text)
	return func() {
		eventually(t, "the link is cut", func() bool {
			l.mu.Lock()
			defer l.mu.Unlock()
			return l.cut
		})
	}
}

// set cuts the link, or mends it. Connections that have lost bytes are then of no use, and are closed.
func (l *link) set(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut = cut; !cut {
		for _, c := range l.conns {
			c.Close()
		}
		l.conns = nil
	}
}
