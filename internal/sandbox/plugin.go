package sandbox

import (
	"cmp"
	"context"
	"encoding/hex"
	"math"
	"sync"
	"sync/atomic"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/code"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/goroutine"
	"github.com/cordon/cordon/internal/policy"
)

// A Plugin is a package that has been verified, linked and compiled under a policy.
type Plugin struct {
	host          *Host
	id            uint64
	name          string
	named, served bool
	subject       audit.Subject
	resigned      atomic.Pointer[audit.Subject] // in its place, usually nil
	engineOptions engine.Options

	policy                              policy.Policy
	budget                              policy.Budget
	maxMemory, maxArguments, maxResults int64
	ledger                              *policy.Ledger

	code          *code.Code
	links         []*link         // parallel to the kernel's externs
	externs       []engine.Extern // likewise
	subscriptions []*Subscription
	timed         []*Timed
	serving       *duty // nil unless it serves HTTP
	// These are nil unless it was loaded with services.
	catalog *Catalog
	board   Switchboard
	ties    *Ties
	// hasBackground says that work can outlive its calls, and concurrent that they overlap.
	hasBackground, concurrent bool

	image     atomic.Pointer[engine.Image]
	instances children[*Instance]
	release   sync.Once
}

// lastPluginID lets a client remember a plugin without keeping it alive.
var lastPluginID atomic.Uint64

// Name returns the name that the host gave, or else the package's import path.
func (p *Plugin) Name() string { return p.name }

// Named reports whether the host chose the name.
func (p *Plugin) Named() bool { return p.named }

// Hash returns the SHA-256 of the package's file, with any signatures.
func (p *Plugin) Hash() string { return p.file().PackageHash }

// ContentHash is Hash without the signatures.
func (p *Plugin) ContentHash() string { return p.code.ContentHash() }

func (p *Plugin) file() *audit.Subject { return cmp.Or(p.resigned.Load(), &p.subject) }

// Resign takes the hash and the signers of another file, if the host trusts that, and it has the same contents.
func (p *Plugin) Resign(pkg []byte) (same bool) {
	opened, err := p.host.trust.Open(pkg)
	if err != nil || hex.EncodeToString(opened.Digest[:]) != p.ContentHash() {
		return false
	}
	file := p.subject
	file.PackageHash, file.Signers = Hash(pkg), opened.Signers
	p.resigned.Store(&file)
	return true
}

// Manifest says what the plugin offers and what it needs.
func (p *Plugin) Manifest() code.Manifest {
	file := p.file()
	return p.code.Manifest(file.PackageHash, file.Signers)
}

// Revoke takes back a capability, which may end in a wildcard.
func (p *Plugin) Revoke(capability string) error { return p.ledger.Revoke(capability) }

// HasExport reports whether a name is that of one export.
func (p *Plugin) HasExport(name string) bool {
	_, err := p.code.FindExport("", name)
	return err == nil
}

// InstanceOptions configure [Plugin.NewInstance].
type InstanceOptions struct {
	// HangUp is for the calls that [Instance.Begin] begins.
	HangUp HangUp
	// Usage, if not nil, receives that of initialization.
	Usage     *audit.Usage
	Recording *Recording
	// OnDue, if not nil, is told when background work may run without a call, and must see
	// to [Instance.RunDue] without waiting for it. Otherwise the instance does that itself.
	OnDue func()
	// These are as in engine.Config.
	Reserve   func(bytes uint64) *diag.Error
	Unreserve func(bytes uint64)
	Urge      func()
	Spare     func(bytes uint64) bool
}

// NewInstance starts the plugin with a memory of its own, and initializes it.
func (p *Plugin) NewInstance(ctx context.Context, opts InstanceOptions) (*Instance, error) {
	in := &Instance{plugin: p, hangUp: p.hangUp(opts.HangUp), links: make([]linkState, len(p.links)), counts: p.newCounts()}
	if p.hasBackground {
		in.backgroundCounts = p.newCounts()
	}
	if p.concurrent {
		in.seats, in.due, in.ended = make(chan struct{}, p.Overlap()), make(chan struct{}, 1), make(chan struct{})
		if p.serving != nil {
			in.turn.freed = make(chan struct{}, 1)
		}
	}
	c := &Call{instance: in}
	c.open(ctx, p, &Options{Usage: opts.Usage})
	c.report()
	if ctx.Err() != nil {
		return nil, diag.Canceled(ctx)
	}
	if !p.adopt(in) {
		return nil, diag.Closed("plugin")
	}
	if err := in.start(c, opts); err != nil {
		return nil, err
	}
	return in, nil
}

// adopt takes a new instance's turn and makes it the plugin's, unless that is closed.
func (p *Plugin) adopt(in *Instance) bool {
	in.turn.tryLock(goroutine.Current())
	return p.instances.add(in, func() { p.host.cache.Retain(p.code) })
}

// InitCallsHost reports whether initialization calls a binding. It finds out on an instance that may call none.
func (p *Plugin) InitCallsHost(ctx context.Context) bool {
	in := &Instance{plugin: p}
	if len(p.externs) == 0 || !p.adopt(in) {
		return false
	}
	defer in.leave()
	defer in.closed.Store(true)
	e, err := p.code.Program().NewInstance(engine.Config{Limits: p.engineLimits(), Externs: p.externs})
	if err != nil {
		return false
	}
	in.engine.Store(e)
	if in.closed.Load() {
		return false
	}
	b := p.budget
	_, err = e.Init(engine.NewRun(ctx, engine.Budget{Fuel: b.Fuel, Time: b.WallTime, Allocated: b.Allocated}))
	return diag.CodeOf(err) == diag.LimitHostCalls
}

func (p *Plugin) engineLimits() engine.Limits {
	return engine.Limits{
		Memory:     uint64(p.maxMemory),
		CallDepth:  int(min(p.policy.Limit(policy.CallDepth), math.MaxInt32)),
		Goroutines: int(min(p.policy.Limit(policy.Goroutines), math.MaxInt32)),
	}
}

// inboundLimit bounds the Go values that are copied into an instance. They
// hold pointers and lengths twice as wide as the copy does.
func (p *Plugin) inboundLimit() int64 { return 2 * min(p.maxMemory, 1<<32) }

// Interrupt ends all running calls without waiting for them, and lets no more begin.
func (p *Plugin) Interrupt() {
	for _, in := range p.instances.close() {
		in.interrupt()
	}
}

// Close closes the plugin's instances, and lets go of its code.
func (p *Plugin) Close() {
	p.Interrupt()
	for _, in := range p.instances.close() {
		in.Close()
	}
	p.release.Do(func() {
		p.host.plugins.remove(p)
		p.image.Store(nil)
		if p.code != nil {
			p.host.cache.Release(p.code)
		}
	})
}
