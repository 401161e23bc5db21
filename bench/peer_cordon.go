package main

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bench/contract"
	"github.com/cordon/cordon/bench/work"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/examples/weather/weather"
)

// policy has every limit on, with room for the workloads at ten times their size.
var policy = cordon.NewPolicy().Grant("weather.current.read", cordon.HostStateRead).
	WithFuel(1e12).WithMemory(memoryLimit).WithMaxHostCalls(1e6).WithWallTime(time.Minute)

type forecasts struct{}

func (forecasts) CurrentCelsius(city string) int { return currentCelsius(city) }

func buildCordon(program, file string) error {
	dir := filepath.Join("plugins", program)
	if program == "weather" {
		dir = filepath.Join("..", "examples", "weather", "plugin")
	}
	pkg, err := compiler.Build(context.Background(), dir)
	if err != nil {
		return err
	}
	return os.WriteFile(file, pkg, 0o600)
}

func newHost(j job) (*cordon.Host, error) {
	opts := []cordon.HostOption{cordon.WithBindings(weather.APIBindings(forecasts{})...)}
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
	plugin, err := host.Load(ctx, pkg, policy)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (guest, error) {
		instance, err := plugin.NewInstance(ctx)
		if err != nil {
			return nil, err
		}
		g, err := newCordonGuest(ctx, instance, j.Program)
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
}

func newCordonGuest(ctx context.Context, target cordon.Target, program string) (g *cordonGuest, err error) {
	g = &cordonGuest{ctx: ctx, target: target}
	switch program {
	case "work":
		g.filterer, err = contract.NewFiltererClient(target)
	case "weather":
		g.scorer, err = weather.NewScorerClient(target)
	}
	return g, err
}

func (g *cordonGuest) Filter(e work.Event) (bool, error) { return g.filterer.Filter(g.ctx, e) }

func (g *cordonGuest) Call(name string, n int) (int, error) { return g.call(name, n) }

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

// Size makes a trivial call, since that is how an instance reports its memory.
func (g cordonInstance) Size() (float64, error) {
	var usage cordon.Usage
	_, err := g.call("Fib", 0, cordon.WithUsage(&usage))
	return float64(usage.Memory), err
}

func (g cordonInstance) Close() error { return g.instance.Close() }
