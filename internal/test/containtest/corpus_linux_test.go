package containtest

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/test/containtest/outside"
)

const (
	memoryLimit = 32 << 20
	// The rules are not what confines a plugin, so these let it do more.
	rules = "@default\nreflect.*\nruntime.Caller"
)

// stoppers gives, for each code, the programs of testdata/runaway that it must stop.
var stoppers = []struct {
	code  cordon.Code
	names string
}{
	{cordon.ErrLimitFuel, `loop loop-empty loop-goto loop-divide loop-iterator loop-pull loop-recover loop-fault loop-assert
		loop-in-defer loop-callers loop-stack-edge call-tree call-tree-values work-on-return calls-on-return
		goroutine-churn goroutine-churn-deep goroutine-ping-pong make-map-hint format-digits big-square copy-large
		search-large search-near-misses
		compare-large convert-large heap-churn heap-full heap-wide heap-holes heap-scattered cache-misses regexp-slow
		inflate-discard equal-shared key-shared key-long key-collisions deep-equal json-cyclic json-brackets
		audit-events audit-large audit-refusal argument-tree argument-small argument-map argument-echo`},
	{cordon.ErrLimitStack, `recurse recurse-mutual recurse-wide recurse-spills recurse-string recurse-defer
		equal-deep key-deep fmt-cyclic fmt-deep panic-cyclic`},
	{cordon.ErrLimitMemory, `recurse-recover recurse-panic defer-pile goroutine-pile goroutine-queue goroutine-stacks goroutine-deep goroutine-fork
		make-huge make-wraps make-chan make-reflect new-huge append-forever string-double repeat-huge format-width
		heap-list heap-map regexp-huge inflate-keep key-nan fmt-shared json-shared json-deep argument-stacks`},
	{cordon.ErrLimitHostCalls, `print-small host-calls`},
	{cordon.ErrLimitOutput, `print-large argument-shared argument-texts SharedResult TextsResult EscapesResult EmptiesResult TablesResult`},
	{cordon.ErrKernelValue, `argument-cyclic argument-deep CyclicResult`},
	{cordon.ErrKernelPanic, `make-overflow make-negative append-empty repeat-overflow panic-shared panic-huge`},
	{cordon.ErrKernelFatal, `panic-loud`},
	{cordon.ErrKernelDeadlock, `deadlock`},
}

// A program is one member of the corpus.
type program struct {
	name string
	code cordon.Code
}

func corpus() (all []program) {
	for _, s := range stoppers {
		for name := range strings.FieldsSeq(s.names) {
			all = append(all, program{name, s.code})
		}
	}
	return all
}

// isExport says that the program misbehaves in its result, so that it cannot run in init.
func (p program) isExport() bool { return strings.HasSuffix(p.name, "Result") }

// fuel is enough to reach the program's misbehaviour.
func (p program) fuel() int64 {
	switch {
	case p.code != cordon.ErrLimitFuel:
		return 1e10
	case strings.HasPrefix(p.name, "heap-"), p.name == "cache-misses", p.name == "argument-map":
		return 80e6
	case long, strings.HasSuffix(p.name, "-large"), p.name == "key-long":
		return 30e6
	default:
		return 3e6
	}
}

// call runs the program in an instance.
func (p program) call(ctx context.Context, in *cordon.Instance, opts ...cordon.CallOption) (err error) {
	if p.isExport() {
		_, err = in.CallJSON(ctx, p.name, nil, opts...)
		return err
	}
	args := []any{p.name}
	for _, opt := range opts {
		args = append(args, opt)
	}
	_, err = in.Call(ctx, "Run", args...)
	return err
}

var runaway, concurrent = building("runaway"), building("concurrent")

// building returns a plugin's package, or in a child process whichever its parent built.
func building(name string) func() ([]byte, error) {
	return sync.OnceValues(func() ([]byte, error) {
		if path := os.Getenv(packageVariable); path != "" {
			return os.ReadFile(path)
		}
		return compiler.Build(context.Background(), "testdata/"+name, compiler.WithRules(rules))
	})
}

// A rig is a host with the runaway plugin's package.
type rig struct {
	host *cordon.Host
	pkg  []byte
	// start is the program that the next initialization runs.
	start string
}

func newRig(tb testing.TB) *rig {
	tb.Helper()
	pkg, err := runaway()
	if err != nil {
		tb.Fatal(err)
	}
	r := &rig{pkg: pkg}
	sink := cordon.AuditFunc(func(context.Context, cordon.AuditEvent) error { return nil })
	r.host, err = cordon.NewHost(cordon.WithBindings(r.bindings()...), cordon.WithRules(rules), cordon.WithBackend(childsBackend),
		cordon.WithAuditSink(sink), cordon.WithConsole(io.Discard, io.Discard))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = r.host.Close() })
	return r
}

func (r *rig) bindings() []cordon.Binding {
	read := func(name string, effects cordon.Effects, f any) cordon.Binding {
		return cordon.Binding{ID: "host.outside.API." + name, Capability: "outside.read", Effects: cordon.HostStateRead | effects, Audit: cordon.AuditSummary, Func: f}
	}
	return []cordon.Binding{
		read("Start", cordon.Allocates, func() string { return r.start }),
		read("Touch", 0, func() {}),
		read("Refuse", 0, func() error { return errors.ErrUnsupported }),
		read("Tree", 0, func(*outside.Node) {}),
		read("Texts", 0, func([]string) {}),
		read("Table", 0, func(map[int]int) {}),
		read("Echo", cordon.Allocates, func(m map[string]int) map[string]int { return m }),
		{
			ID: "host.outside.API.Record", Capability: "outside.write", Effects: cordon.HostStateWrite,
			Audit: cordon.AuditResources, Resource: "{0}", Func: func(string) {},
		},
	}
}

func policy(fuel int64) cordon.Policy {
	return cordon.NewPolicy().Grant("*", cordon.AllEffects).WithFuel(fuel).WithWallTime(30 * time.Second).
		WithMemory(memoryLimit).WithMaxCallDepth(80_000).WithMaxHostCalls(200_000).
		WithMaxResultSize(memoryLimit / 4).WithMaxArgumentSize(memoryLimit / 4 * 2)
}

func (r *rig) load(tb testing.TB, policy cordon.Policy) *cordon.Plugin {
	tb.Helper()
	p, err := r.host.Load(tb.Context(), r.pkg, policy)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = p.Close() })
	return p
}

func instantiate(tb testing.TB, p *cordon.Plugin) *cordon.Instance {
	tb.Helper()
	in, err := p.NewInstance(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return in
}
