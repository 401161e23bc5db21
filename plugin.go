package cordon

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/hook"
	"github.com/cordon/cordon/internal/ir"
)

// A Plugin is a package that has been verified, linked and compiled under a
// policy. It has no state of its own: an [Instance] has.
type Plugin struct {
	host   *Host
	name   string
	named  bool // by the host
	policy Policy
	limits [numLimits]int64
	// defaults are the settings of a call without options.
	defaults settings
	// identity holds the fields that all of the plugin's audit events share.
	identity struct{ plugin, packageHash, policyHash string }

	code    *code
	links   []*link         // parallel to the kernel's externs
	externs []engine.Extern // likewise
	ledger  *ledger
	quotas  []*quota // parallel to the policy's grants
	served  bool     // whether it is a server's

	subscriptions []*subscription

	image     atomic.Pointer[engine.Image]
	instances children[*Instance]
	release   sync.Once
}

func newPlugin(h *Host, pkg []byte, policy Policy) *Plugin {
	p := &Plugin{host: h, policy: policy, ledger: new(ledger)}
	p.identity.packageHash = digest(pkg)
	for l := range numLimits {
		p.limits[l] = policy.limit(l)
	}
	p.defaults.budget = p.budget()
	return p
}

func (p *Plugin) load(ctx context.Context, pkg []byte) (err error) {
	start := time.Now()
	var about []*ir.Extern
	defer func() {
		if p.host.sink != nil && err != nil {
			p.auditRefusal(ctx, start, err, about)
		}
	}()
	if err := p.policy.Validate(); err != nil {
		return err
	}
	for i := range p.policy.grants {
		p.quotas = append(p.quotas, p.ledger.quotaOf(&p.policy.grants[i]))
	}
	if p.code, err = p.host.cache.get(ctx, pkg, p.identity.packageHash); err != nil {
		return err
	}
	p.named = p.name != ""
	p.name = cmp.Or(p.name, p.code.kernel.Name)
	if about, err = p.link(hook.From(ctx).Stubs); err != nil {
		return err
	}
	if err := p.host.cache.compile(ctx, p.code); err != nil {
		return err
	}
	if p.host.sink != nil {
		p.identify()
	}
	if !p.host.plugins.add(p, func() {}) {
		return errClosed("host")
	}
	return nil
}

// Name returns the name given by [WithName], or else the package's import path.
func (p *Plugin) Name() string { return p.name }

// Named reports whether the host chose the plugin's name, with [WithName] or by
// installing it. Otherwise its author did, and the name must decide nothing.
func (p *Plugin) Named() bool { return p.named }

// Manifest says what the plugin offers and what it needs.
func (p *Plugin) Manifest() Manifest { return p.code.manifest() }

// Revoke takes back a capability, which may end in a wildcard, from all of the
// plugin's instances for good. The next host call that needs it ends its run
// with [ErrPolicyRevoked]. On a [Server] that holds for later versions too, until
// the name is uninstalled. The error is for a malformed name.
func (p *Plugin) Revoke(capability string) error {
	if err := checkPattern(capability); err != nil {
		return err
	}
	p.ledger.revoke(capability)
	return nil
}

// An InstanceOption configures [Plugin.NewInstance].
type InstanceOption struct {
	detached  bool
	usage     *Usage
	recording *Recording
	reserve   func(bytes uint64) *Error // asked before memory grows
}

// WithDetachedCalls protects an instance's state from callers who give up. When
// a caller's context ends, it gets [ErrCallCanceled] as usual, but the call runs
// on to its end or its own limits, and the instance is not finished.
func WithDetachedCalls() InstanceOption { return InstanceOption{detached: true} }

// WithInitUsage stores what the plugin's initialization used, even if it fails.
func WithInitUsage(u *Usage) InstanceOption { return InstanceOption{usage: u} }

// NewInstance starts the plugin with a memory of its own, and initializes it
// under the budgets of one call. If initialization called no binding and left
// no goroutine, later instances start from a copy of its result instead.
func (p *Plugin) NewInstance(ctx context.Context, opts ...InstanceOption) (*Instance, error) {
	in := &Instance{plugin: p, links: make([]linkState, len(p.links)), grants: make([]runCount, len(p.quotas))}
	s := settings{budget: p.budget()}
	var extra InstanceOption
	for _, opt := range opts {
		if opt.reserve != nil {
			extra.reserve = opt.reserve
		}
		extra.recording = cmp.Or(opt.recording, extra.recording)
		in.detached = in.detached || opt.detached
		s.usage = cmp.Or(opt.usage, s.usage)
	}
	s.report(Usage{})
	if ctx.Err() != nil {
		return nil, errCanceled(ctx)
	}
	in.turn.tryLock()
	if !p.instances.add(in, func() { p.host.cache.retain(p.code) }) {
		return nil, errClosed("plugin")
	}
	if err := in.start(ctx, &s, extra); err != nil {
		return nil, err
	}
	return in, nil
}

// initCallsHost reports whether initialization calls a binding. It finds out on an instance that may call none.
func (p *Plugin) initCallsHost(ctx context.Context) bool {
	if len(p.externs) == 0 {
		return false
	}
	e, err := p.code.program.NewInstance(engine.Config{Limits: p.engineLimits(), Externs: p.externs})
	if err != nil {
		return false
	}
	defer e.Close()
	b := p.budget()
	_, _, err = e.Init(ctx, engine.Budget{Fuel: b.Fuel, Time: b.WallTime, Allocated: b.Allocated})
	return CodeOf(err) == ErrLimitHostCalls
}

func (p *Plugin) budget() Budget {
	l := &p.limits
	return Budget{l[maxFuel], time.Duration(l[maxWallTime]), l[maxHostCalls], l[maxAllocated], l[maxOutput]}
}

func (p *Plugin) engineLimits() engine.Limits {
	return engine.Limits{
		Memory:     uint64(p.limits[maxMemory]),
		CallDepth:  int(min(p.limits[maxCallDepth], math.MaxInt32)),
		Goroutines: int(min(p.limits[maxGoroutines], math.MaxInt32)),
	}
}

// Close closes the plugin's instances, as [Instance.Close] does, and lets go of its code.
func (p *Plugin) Close() error {
	p.interrupt()
	p.close()
	return nil
}

// interrupt ends all running calls, so that close does not wait for them one by one.
func (p *Plugin) interrupt() {
	for _, in := range p.instances.close() {
		in.interrupt()
	}
}

func (p *Plugin) close() {
	for _, in := range p.instances.close() {
		in.close()
	}
	p.release.Do(func() {
		p.host.plugins.remove(p)
		p.image.Store(nil)
		if p.code != nil {
			p.host.cache.release(p.code)
		}
	})
}
