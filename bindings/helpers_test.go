package bindings_test

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
)

var packages sync.Map // of func() ([]byte, error), by name

// build compiles a plugin in testdata once, under the default access rules.
func build(t *testing.T, name string) []byte {
	t.Helper()
	once, _ := packages.LoadOrStore(name, sync.OnceValues(func() ([]byte, error) {
		return compiler.Build(context.Background(), "testdata/"+name+".go")
	}))
	pkg, err := once.(func() ([]byte, error))()
	must(t, err)
	return pkg
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A rig is a host that keeps the events of its bindings.
type rig struct {
	*cordon.Host
	mu     sync.Mutex
	events []cordon.AuditEvent
}

func newRig(t *testing.T, bindings []cordon.Binding, opts ...cordon.HostOption) *rig {
	t.Helper()
	r := new(rig)
	var err error
	r.Host, err = cordon.NewHost(append(opts, cordon.WithBindings(bindings...), cordon.WithAuditSink(r))...)
	must(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

func (r *rig) Record(_ context.Context, e cordon.AuditEvent) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Kind == cordon.KindBindingCall {
		r.events = append(r.events, e)
	}
	return nil
}

// audited returns the events so far, and forgets them.
func (r *rig) audited() []cordon.AuditEvent {
	r.mu.Lock()
	defer r.mu.Unlock()
	events := r.events
	r.events = nil
	return events
}

func (r *rig) wantAudit(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, e := range r.audited() {
		got = append(got, e.Resource+" "+string(e.Outcome))
	}
	if !slices.Equal(got, want) {
		t.Errorf("audited %q, want %q", got, want)
	}
}

func (r *rig) start(t *testing.T, name string, policy cordon.Policy) *cordon.Instance {
	t.Helper()
	plugin, err := r.Load(t.Context(), build(t, name), policy, cordon.WithName(name))
	must(t, err)
	in, err := plugin.NewInstance(t.Context())
	must(t, err)
	return in
}

func call[T any](t *testing.T, in *cordon.Instance, export string, args ...any) (result T) {
	t.Helper()
	_, err := in.Call(t.Context(), export, append(args, cordon.WithResults(&result))...)
	must(t, err)
	return result
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o644))
}
