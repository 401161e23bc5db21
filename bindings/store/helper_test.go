package store_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/bolt"
	"github.com/cordon/cordon/compiler"
)

// building builds a plugin of testdata once, after replacing pairs of text in it.
func building(name string, edits ...string) func() []byte {
	return sync.OnceValue(func() []byte {
		dir := must(os.MkdirTemp("", "plugin"))
		defer os.RemoveAll(dir)
		text, path := strings.NewReplacer(edits...).Replace(string(must(os.ReadFile("testdata/"+name)))), filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			panic(err)
		}
		return must(compiler.Build(context.Background(), path))
	})
}

var (
	bank           = building("bank.go")
	concurrentBank = building("bank.go", "package bank", "//cordon:concurrent\npackage bank")

	policy = cordon.NewPolicy().Grant("store.*", cordon.HostStateRead|cordon.HostStateWrite).Grant("time.now", cordon.Time)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code cordon.Code, text string) {
	t.Helper()
	if cordon.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

func durable(t testing.TB) *bolt.DB { return must(bolt.Open(filepath.Join(t.TempDir(), "data.db"))) }

// A rig is a server with a store.
type rig struct {
	testing.TB
	*cordon.Server
	host *cordon.Host
	data *store.Store

	mu      sync.Mutex
	notices []cordon.Notice // of failed schedules
}

func newRig(t testing.TB, backend store.Backend, p cordon.Policy, opts ...cordon.HostOption) *rig {
	r := &rig{TB: t, data: store.New(backend)}
	r.host = must(cordon.NewHost(append(opts, cordon.WithBindings(slices.Concat(r.data.Bindings(), clock.Bindings())...))...))
	r.Server = must(cordon.NewServer(r.host, p, cordon.WithScheduler(r.data), cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if n.Kind == cordon.NoticeScheduleFailed {
			r.notices = append(r.notices, n)
		}
	}})))
	t.Cleanup(r.close)
	return r
}

func (r *rig) close() {
	check(r, r.Shutdown(context.Background()))
	check(r, r.host.Close())
	check(r, r.data.Close())
}

func (r *rig) install(name string, pkg []byte, opts ...cordon.InstallOption) *cordon.Handle {
	r.Helper()
	check(r, r.Install(context.Background(), name, pkg, opts...))
	return r.Plugin(name)
}

// value returns what the host sees under a key.
func (r *rig) value(plugin, key string) string {
	value, _, err := r.data.Get(context.Background(), plugin, key)
	check(r, err)
	return string(value)
}

func try[T any](h *cordon.Handle, export string, args ...any) (result T, err error) {
	_, err = h.Call(context.Background(), export, append(args, cordon.WithResults(&result))...)
	return result, err
}

func do(h *cordon.Handle, export string, args ...any) error {
	_, err := h.Call(context.Background(), export, args...)
	return err
}
