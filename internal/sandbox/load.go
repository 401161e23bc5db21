package sandbox

import (
	"cmp"
	"context"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/policy"
)

// A LoadOption configures [Host.Load].
type LoadOption struct{ apply func(*Plugin) }

// WithName gives a plugin a name that the host chose.
func WithName(name string) LoadOption { return LoadOption{func(p *Plugin) { p.name = name }} }

// WithEngineOptions changes how the plugin is compiled and run, and never its results or its authority.
func WithEngineOptions(opts engine.Options) LoadOption {
	return LoadOption{func(p *Plugin) { p.engineOptions = opts }}
}

// Served says that a server keeps the plugin, whose versions share a ledger.
func Served(ledger *policy.Ledger) LoadOption {
	return LoadOption{func(p *Plugin) { p.ledger, p.served = ledger, true }}
}

// Load verifies a package, links it, checks it against a policy and compiles it.
func (h *Host) Load(ctx context.Context, pkg []byte, pol policy.Policy, opts ...LoadOption) (*Plugin, error) {
	p := &Plugin{host: h, id: lastPluginID.Add(1), policy: pol, budget: pol.Budget(), ledger: new(policy.Ledger)}
	p.maxMemory, p.maxArguments, p.maxResults = pol.Limit(policy.Memory), pol.Limit(policy.ArgumentSize), pol.Limit(policy.ResultSize)
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(p)
		}
	}
	p.engineOptions.Backend = cmp.Or(p.engineOptions.Backend, h.backend)
	start := time.Now()
	about, err := p.load(ctx, pkg)
	if err != nil {
		p.auditRefusal(ctx, start, err, about)
		p.Close()
		return nil, err
	}
	return p, nil
}

// load returns, beside an error, the extern that each of its first reasons concerns.
func (p *Plugin) load(ctx context.Context, pkg []byte) (about []*ir.Extern, err error) {
	if err := p.policy.Validate(); err != nil {
		p.subject.PackageHash = Hash(pkg)
		return nil, err
	}
	if p.code, err = p.host.admit(ctx, pkg, p.engineOptions, &p.subject); err != nil {
		return nil, err
	}
	p.named = p.name != ""
	p.name = cmp.Or(p.name, p.code.Kernel().Name)
	if about, err = p.link(); err != nil {
		return about, err
	}
	if err := p.host.cache.Compile(ctx, p.code); err != nil {
		return nil, err
	}
	p.hasBackground, p.concurrent = p.code.Program().HasBackground(), p.code.Program().Concurrent()
	if p.host.sink != nil {
		p.identify()
	}
	if !p.host.plugins.add(p, func() {}) {
		return nil, diag.Closed("host")
	}
	return nil, nil
}
