package main

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bench/contract"
	"github.com/cordon/cordon/bench/work"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/random"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/examples/weather/weather"
)

// policy has every limit on, with room for the workloads at ten times their size.
var policy = cordon.NewPolicy().Grant("weather.current.read", cordon.HostStateRead).
	WithFuel(1e12).WithMemory(memoryLimit).WithMaxHostCalls(1e6).WithWallTime(time.Minute)

// A plugin says where a program's source is, and what it needs of its host.
type plugin struct {
	dir   string
	rules string // empty for the default ones
	// ambient grants the clock, random numbers and the console, which some libraries link.
	ambient bool
}

func pluginNamed(program string) plugin {
	switch program {
	case "weather":
		return plugin{dir: "../examples/weather/plugin"}
	case "programs":
		return plugin{dir: "work/programs"}
	case "service":
		return plugin{"work/service", "@crypto,@reflect", true}
	case "protobuf":
		return plugin{"work/protobuf", "@os,@reflect", true}
	case "crypto":
		return plugin{"work/crypto", "@crypto", true}
	}
	return plugin{dir: "plugins/" + program}
}

func (p plugin) policy() cordon.Policy {
	if p.ambient {
		return policy.Grant(clock.Capability, cordon.Time).Grant(random.Capability, cordon.Random).Grant(cordon.ConsoleWrite, cordon.HostStateWrite)
	}
	return policy
}

type forecasts struct{}

func (forecasts) CurrentCelsius(city string) int { return currentCelsius(city) }

func buildCordon(program, file string) error {
	p := pluginNamed(program)
	var opts []compiler.Option
	if p.rules != "" {
		opts = append(opts, compiler.WithRules(p.rules))
	}
	pkg, err := compiler.Build(context.Background(), p.dir, opts...)
	if err != nil {
		return err
	}
	return os.WriteFile(file, pkg, 0o600)
}

func newHost(j job, opts ...cordon.HostOption) (*cordon.Host, error) {
	opts = append(opts, cordon.WithBindings(weather.APIBindings(forecasts{})...))
	if j.Peer == oursOnWazero {
		opts = append(opts, cordon.WithBackend(cordon.BackendWazero))
	} else if runtime.GOOS == "linux" && runtime.GOARCH == "amd64" {
		// Named, since the default would fall back to wazero in silence.
		opts = append(opts, cordon.WithBackend(cordon.BackendNative))
	}
	p := pluginNamed(j.Program)
	if p.rules != "" {
		opts = append(opts, cordon.WithRules(p.rules))
	}
	if p.ambient {
		opts = append(opts, cordon.WithBindings(clock.Bindings()...), cordon.WithBindings(random.Bindings()...))
	}
	if j.CacheDir != "" {
		opts = append(opts, cordon.WithCacheDir(j.CacheDir))
	}
	if j.Peer == audited {
		opts = append(opts, cordon.WithAuditSink(cordon.AuditFunc(func(context.Context, cordon.AuditEvent) error { return nil })))
	}
	return cordon.NewHost(opts...)
}

func compileCordon(ctx context.Context, j job, pkg []byte) (factory, error) {
	host, err := newHost(j)
	if err != nil {
		return nil, err
	}
	return loadCordon(ctx, host, j.Program, pkg)
}

func loadCordon(ctx context.Context, host *cordon.Host, program string, pkg []byte) (factory, error) {
	loaded, err := host.Load(ctx, pkg, pluginNamed(program).policy())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (guest, error) {
		instance, err := loaded.NewInstance(ctx)
		if err != nil {
			return nil, err
		}
		g, err := newCordonGuest(ctx, instance, program)
		return cordonInstance{g, instance}, err
	}, nil
}

// An intFunc is what a generated client holds for a func(int) int.
type intFunc = cordon.Func[struct{ n int }, struct{ r int }]

// A cordonGuest calls an instance, or a plugin of a server.
type cordonGuest struct {
	ctx      context.Context
	target   cordon.Target
	filterer *contract.FiltererClient
	scorer   *weather.ScorerClient
	name     string // of fn
	fn       *intFunc
	first    cordon.Usage // of the first Call
}

func newCordonGuest(ctx context.Context, target cordon.Target, program string) (g *cordonGuest, err error) {
	g = &cordonGuest{ctx: ctx, target: target}
	switch program {
	case basics:
		g.filterer, err = contract.NewFiltererClient(target)
	case "weather":
		g.scorer, err = weather.NewScorerClient(target)
	}
	return g, err
}

func (g *cordonGuest) Filter(e work.Event) (bool, error) { return g.filterer.Filter(g.ctx, e) }

func (g *cordonGuest) Call(name string, n int) (int, error) {
	if g.fn == nil {
		return g.call(name, n, cordon.WithUsage(&g.first))
	}
	return g.call(name, n)
}

func (g *cordonGuest) call(name string, n int, opts ...cordon.CallOption) (int, error) {
	if g.name != name {
		fn, err := cordon.Lookup[struct{ n int }, struct{ r int }](g.target, name)
		if err != nil {
			return 0, err
		}
		g.name, g.fn = name, fn
	}
	out, err := g.fn.Call(g.ctx, struct{ n int }{n}, opts...)
	return out.r, err
}

type cordonInstance struct {
	*cordonGuest
	instance *cordon.Instance
}

// Size returns the memory after the first Call, since only a call reports it.
func (g cordonInstance) Size() float64 { return float64(g.first.Memory) }

func (g cordonInstance) Close() error { return g.instance.Close() }
