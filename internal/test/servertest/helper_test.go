package servertest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

func building(name string, opts ...compiler.Option) func() []byte {
	return sync.OnceValue(func() []byte {
		pkg, err := compiler.Build(context.Background(), "./testdata/"+name, opts...)
		if err != nil {
			panic(err)
		}
		return pkg
	})
}

var one, two, small, sleeper = building("one"), building("two"), building("small"), building("sleeper")

var keeper, early = building("keeper"), building("early")

// altered returns a package with a change to its kernel, and a manifest to match.
func altered(t testing.TB, pkg []byte, change func(*ir.Kernel)) []byte {
	k, _, err := ir.Decode(pkg)
	check(t, err)
	change(k)
	return ir.Encode(k, ir.DeriveManifest(k))
}

// distinct returns the nth of a series of packages that share no compiled code.
// They differ in a constant, since wazero keeps one copy of equal modules.
func distinct(t testing.TB, pkg []byte, n int) []byte {
	return altered(t, pkg, func(k *ir.Kernel) {
		for _, fn := range k.Funcs {
			for i := range fn.Code {
				if in := &fn.Code[i]; in.Op == ir.OpConst && in.Aux == 1000003 {
					in.Aux += uint64(n)
					return
				}
			}
		}
		t.Fatal("the package lacks the constant")
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same compares a value's default form with a text.
func same(t testing.TB, got any, want string) {
	t.Helper()
	if s := fmt.Sprint(got); s != want {
		t.Fatalf("got %s, want %s", s, want)
	}
}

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

var policy = cordon.NewPolicy().Grant("town.*", cordon.HostStateRead|cordon.HostStateWrite).Grant(clock.Capability, cordon.Time).WithFuel(5_000_000).AllowAsync()

// A rig is a server, and a log of its notices and of what its plugins note.
type rig struct {
	*cordon.Server
	t    testing.TB
	ctx  context.Context
	host *cordon.Host
	// The note "wait" blocks until release closes or its call ends, and "act" runs act.
	release chan struct{}
	act     func(context.Context) error

	mu    sync.Mutex
	log   []string
	saved int
}

func newRig(t testing.TB, opts ...cordon.ServerOption) *rig {
	return newRigWithCache(t, 1<<20, opts...)
}

func newRigWithCache(t testing.TB, cacheSize int64, opts ...cordon.ServerOption) *rig {
	return newRigOn(t, "", cacheSize, opts...)
}

func newRigOn(t testing.TB, b cordon.Backend, cacheSize int64, opts ...cordon.ServerOption) *rig {
	r := &rig{t: t, ctx: t.Context(), release: make(chan struct{})}
	var err error
	r.host, err = cordon.NewHost(cordon.WithBackend(b), cordon.WithBindings(town.HostBindings(r)...), cordon.WithBindings(town.VaultBindings(r)...),
		cordon.WithBindings(clock.Bindings()...), cordon.WithCacheSize(cacheSize))
	check(t, err)
	observer := cordon.WithObserver(cordon.Observer{Notice: func(n cordon.Notice) {
		r.record(strings.TrimSuffix(fmt.Sprint(n.Status.Name, ":", n.Kind, ":", string(cordon.CodeOf(n.Err))), ":"))
	}})
	r.Server, err = cordon.NewServer(r.host, policy, append([]cordon.ServerOption{cordon.WithTopics(town.Topics()...), observer}, opts...)...)
	check(t, err)
	t.Cleanup(func() {
		check(t, r.Shutdown(context.Background()))
		check(t, r.host.Close())
	})
	return r
}

// bubble runs a test on a fake clock, where synctest.Wait lets calls reach the point at which they block.
func bubble(t *testing.T, test func(*testing.T, *rig), opts ...cordon.ServerOption) {
	one()
	two()
	small()
	keeper()
	early()
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, opts...)) })
}

func (r *rig) Note(ctx context.Context, what string) error {
	switch what {
	case "wait":
		select {
		case <-r.release:
		case <-ctx.Done():
		}
	case "act":
		return r.act(ctx)
	default:
		r.record(cordon.HostCallFrom(ctx).Plugin().Name() + ">" + what)
	}
	return nil
}

func (r *rig) Fetch(ctx context.Context, what string) error { return r.Note(ctx, what) }

func (r *rig) Load() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.saved
}

func (r *rig) Save(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.saved = n
}

func (r *rig) record(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, line)
}

func (r *rig) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	log := strings.Join(r.log, " ")
	r.log = nil
	return log
}

// logged checks all that has been logged since the last check.
func (r *rig) logged(want string) {
	r.t.Helper()
	same(r.t, r.take(), want)
}

// start installs a worker, forgets the log so far, and returns its client.
func (r *rig) start(name string, pkg []byte, opts ...cordon.InstallOption) *town.WorkerClient {
	r.t.Helper()
	check(r.t, r.Install(r.ctx, name, pkg, opts...))
	r.take()
	client, err := town.NewWorkerClient(r.Plugin(name))
	check(r.t, err)
	return client
}

// counts checks a worker's version and count.
func (r *rig) counts(c *town.WorkerClient, want string) {
	r.t.Helper()
	version, n, err := c.Count(r.ctx)
	check(r.t, err)
	same(r.t, fmt.Sprint("v", version, "#", n), want)
}

func (r *rig) do(c *town.WorkerClient, order string) error {
	_, err := c.Do(r.ctx, order)
	return err
}

// begin starts a call, and lets it run until it blocks. Its result is a version or a code.
func (r *rig) begin(ctx context.Context, c *town.WorkerClient, order string) (result func() string) {
	done := make(chan string, 1)
	go func() {
		if version, err := c.Do(ctx, order); err != nil {
			done <- string(cordon.CodeOf(err))
		} else {
			done <- fmt.Sprint("v", version)
		}
	}()
	synctest.Wait()
	return func() string { return <-done }
}

func (r *rig) status(name string) cordon.PluginStatus {
	r.t.Helper()
	status, ok := r.Plugin(name).Status()
	if !ok {
		r.t.Fatalf("%s is not installed", name)
	}
	return status
}

func settings(json string) cordon.InstallOption { return cordon.WithSettings([]byte(json)) }

var hooks = settings(`{"OnStart": "start", "OnStop": "stop"}`)
