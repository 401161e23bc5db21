package cordon_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/testdata/api"
)

var builds sync.Map

// built returns the package of a plugin in testdata, which it builds once.
func built(name string) []byte {
	once, _ := builds.LoadOrStore(name, sync.OnceValue(func() []byte {
		pkg, err := compiler.Build(context.Background(), "./testdata/"+name)
		if err != nil {
			panic(err)
		}
		return pkg
	}))
	return once.(func() []byte)()
}

// assembled returns the package of a kernel written by hand.
func assembled(t testing.TB, text string) []byte {
	t.Helper()
	k, err := irtext.Parse("test.ir", text)
	check(t, err)
	return ir.Encode(k, ir.DeriveManifest(k))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks an error's code, and that its text has each of some parts.
func wantError(t testing.TB, err error, code cordon.Code, parts ...string) {
	t.Helper()
	if cordon.CodeOf(err) != code || !errors.Is(err, code) {
		t.Fatalf("got %v, want the code %s", err, code)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want it to say %q", err, part)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

var grantAll = cordon.NewPolicy().Grant("*", cordon.AllEffects).AllowAsync()

func newHost(t testing.TB, opts ...cordon.HostOption) *cordon.Host {
	t.Helper()
	host, err := cordon.NewHost(opts...)
	check(t, err)
	t.Cleanup(func() { check(t, host.Close()) })
	return host
}

func load(t testing.TB, pkg []byte, policy cordon.Policy, opts ...cordon.HostOption) *cordon.Plugin {
	t.Helper()
	plugin, err := newHost(t, opts...).Load(t.Context(), pkg, policy)
	check(t, err)
	return plugin
}

func instantiate(t testing.TB, plugin *cordon.Plugin, opts ...cordon.InstanceOption) *cordon.Instance {
	t.Helper()
	instance, err := plugin.NewInstance(t.Context(), opts...)
	check(t, err)
	return instance
}

func start(t testing.TB, name string, policy cordon.Policy, opts ...cordon.HostOption) *cordon.Instance {
	t.Helper()
	return instantiate(t, load(t, built(name), policy, opts...))
}

// call returns the results of a call that must succeed.
func call(t testing.TB, in *cordon.Instance, name string, args ...any) []any {
	t.Helper()
	results, err := in.Call(t.Context(), name, args...)
	check(t, err)
	return results
}

// failure returns the error of a call.
func failure(t testing.TB, in *cordon.Instance, name string, args ...any) error {
	_, err := in.Call(t.Context(), name, args...)
	return err
}

// A store has the bindings of api.Store, for a test to change.
type store struct{ get, size, put, tree cordon.Binding }

func newStore() *store {
	bind := func(name, capability string, effects cordon.Effects, fn any) cordon.Binding {
		return cordon.Binding{ID: "host.api.Store." + name, Capability: capability, Effects: effects, Audit: cordon.AuditCalls, Func: fn}
	}
	const reads = cordon.HostStateRead
	return &store{
		get:  bind("Get", "store.read", reads|cordon.Allocates, func(key string) (string, error) { return "value of " + key, nil }),
		size: bind("Size", "store.read", reads, func(key string) int { return len(key) }),
		put:  bind("Put", "store.write", cordon.HostStateWrite, func(_, _ string) error { return nil }),
		tree: bind("Tree", "store.read", reads|cordon.Allocates, func(t *api.Tree) *api.Tree { return t }),
	}
}

func (s *store) option() cordon.HostOption { return cordon.WithBindings(s.get, s.size, s.put, s.tree) }

// A recorder is a sink that keeps its events.
type recorder struct {
	mu     sync.Mutex
	events []cordon.AuditEvent
}

func (r *recorder) Record(_ context.Context, e cordon.AuditEvent) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
	return nil
}

// take returns the events since the last take, less those of initialization, and checks their kinds.
func (r *recorder) take(t testing.TB, kinds ...cordon.AuditKind) []cordon.AuditEvent {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	events := slices.DeleteFunc(r.events, func(e cordon.AuditEvent) bool { return e.Export == "init" })
	r.events = nil
	if !slices.EqualFunc(events, kinds, func(e cordon.AuditEvent, kind cordon.AuditKind) bool { return e.Kind == kind }) {
		t.Fatalf("got the events %+v, want the kinds %v", events, kinds)
	}
	return events
}

// inBackground starts work, and returns a function that waits for its error.
func inBackground(work func() error) (wait func() error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return func() error { return <-done }
}
