package servertest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

var service, overlap = building("service"), building("overlap")

// These lack the async binding.
var syncService, syncOverlap = building("service", compiler.WithTags("sync")), building("overlap", compiler.WithTags("sync"))

// synchronous allows no goroutines of the host's.
var synchronous = cordon.NewPolicy().Grant("town.*", cordon.HostStateRead|cordon.HostStateWrite).Grant(clock.Capability, cordon.Time).WithFuel(5_000_000)

type callerKey struct{}

// A lab is a host on a fake clock, which logs what its plugins note and for whom, and sums up their runs.
type lab struct {
	*rig
	mu      sync.Mutex
	runs    []cordon.AuditEvent
	reports []cordon.CallReport
}

// A doer is an instance or a handle.
type doer interface {
	Call(ctx context.Context, name string, args ...any) ([]any, error)
}

func inLab(t *testing.T, test func(*testing.T, *lab)) {
	service()
	overlap()
	syncService()
	syncOverlap()
	synctest.Test(t, func(t *testing.T) { test(t, newLab(t)) })
}

// forBoth runs a test on each of the two plugins.
func forBoth(t *testing.T, test func(*testing.T, *lab, []byte)) {
	for name, pkg := range map[string]func() []byte{"ordinary": service, "concurrent": overlap} {
		t.Run(name, func(t *testing.T) { inLab(t, func(t *testing.T, l *lab) { test(t, l, pkg()) }) })
	}
}

func newLab(t *testing.T) *lab {
	l := &lab{rig: &rig{t: t, ctx: t.Context(), release: make(chan struct{})}}
	sink := cordon.AuditFunc(func(_ context.Context, e cordon.AuditEvent) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if e.Kind == cordon.KindRunSummary {
			l.runs = append(l.runs, e)
		}
		return nil
	})
	bindings := slices.Concat(town.HostBindings(l), town.VaultBindings(l), clock.Bindings())
	var err error
	l.host, err = cordon.NewHost(cordon.WithBindings(bindings...), cordon.WithAuditSink(sink))
	check(t, err)
	l.Server, err = cordon.NewServer(l.host, policy, cordon.WithTopics(town.Topics()...), cordon.WithObserver(cordon.Observer{
		Notice: func(n cordon.Notice) {
			if n.Err != nil {
				l.record(fmt.Sprint(n.Kind, ":", string(cordon.CodeOf(n.Err))))
			}
		},
		CallEnd: func(_ context.Context, _ cordon.CallInfo, r cordon.CallReport) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.reports = append(l.reports, r)
		},
	}))
	check(t, err)
	t.Cleanup(func() {
		check(t, l.Shutdown(context.Background()))
		check(t, l.host.Close())
	})
	return l
}

func (l *lab) Note(ctx context.Context, what string) error {
	if what == "act" {
		return l.act(ctx)
	}
	if caller, ok := ctx.Value(callerKey{}).(string); ok {
		what += "@" + caller
	}
	l.record(what)
	return nil
}

// Fetch takes the time that it is given, or else is Note.
func (l *lab) Fetch(ctx context.Context, what string) error {
	d, err := time.ParseDuration(what)
	if err != nil {
		return l.Note(ctx, what)
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lab) instance(pkg []byte, p cordon.Policy, opts ...cordon.InstanceOption) *cordon.Instance {
	l.t.Helper()
	plugin, err := l.host.Load(l.ctx, pkg, p)
	check(l.t, err)
	in, err := plugin.NewInstance(l.ctx, opts...)
	check(l.t, err)
	return in
}

func (l *lab) serve(pkg []byte, opts ...cordon.InstallOption) *cordon.Handle {
	l.t.Helper()
	check(l.t, l.Install(l.ctx, "p", pkg, opts...))
	return l.Plugin("p")
}

func onStart(orders string) cordon.InstallOption {
	return settings(fmt.Sprintf(`{"OnStart": %q}`, orders))
}

// try has a plugin obey orders for a caller, and returns the result or else the error's code.
func try(ctx context.Context, d doer, caller, orders string, opts ...any) string {
	results, err := d.Call(context.WithValue(ctx, callerKey{}, caller), "Do", append([]any{orders}, opts...)...)
	if err != nil {
		return string(cordon.CodeOf(err))
	}
	return results[0].(string)
}

func (l *lab) obey(d doer, orders, want string, opts ...any) {
	l.t.Helper()
	same(l.t, try(l.ctx, d, "a", orders, opts...), want)
}

// launch starts a call, and lets it run until it blocks.
func launch(ctx context.Context, d doer, caller, orders string, opts ...any) (result func() string) {
	done := make(chan string, 1)
	go func() { done <- try(ctx, d, caller, orders, opts...) }()
	synctest.Wait()
	return func() string { return <-done }
}

// pass lets time go by, and all that it starts come to rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// summaries returns those of an export since the last question.
func (l *lab) summaries(export string) []cordon.AuditEvent {
	l.mu.Lock()
	defer l.mu.Unlock()
	runs := slices.DeleteFunc(l.runs, func(e cordon.AuditEvent) bool { return e.Export != export })
	l.runs = nil
	return runs
}
