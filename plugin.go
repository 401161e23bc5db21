package cordon

import (
	"cmp"
	"context"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Plugin is a package that has been verified, linked and compiled under a
// policy. It has no state of its own: an [Instance] has.
type Plugin sandbox.Plugin

func (p *Plugin) inner() *sandbox.Plugin { return (*sandbox.Plugin)(p) }

// Name returns the name given by [WithName], or else the package's import path.
func (p *Plugin) Name() string { return p.inner().Name() }

// Named reports whether the host chose the plugin's name, with [WithName] or by
// installing it. Otherwise its author did, and the name must decide nothing.
func (p *Plugin) Named() bool { return p.inner().Named() }

// Manifest says what the plugin offers and what it needs.
func (p *Plugin) Manifest() Manifest { return publishManifest(p.inner().Manifest()) }

// Revoke takes back a capability, which may end in a wildcard, from all of the
// plugin's instances for good. The next host call that needs it ends its run
// with [ErrPolicyRevoked]. On a [Server] that holds for later versions too, until
// the name is uninstalled. The error is for a malformed name.
func (p *Plugin) Revoke(capability string) error { return publish(p.inner().Revoke(capability)) }

// An InstanceOption configures [Plugin.NewInstance].
type InstanceOption struct {
	apply func(*sandbox.InstanceOptions)
}

// WithDetachedCalls protects an instance's state from callers who give up. When
// a caller's context ends, it gets [ErrCallCanceled] as usual, but the call runs
// on to its end or its own limits, and the instance is not finished.
func WithDetachedCalls() InstanceOption {
	return InstanceOption{func(o *sandbox.InstanceOptions) { o.HangUp = sandbox.Ignore }}
}

// WithInitUsage stores what the plugin's initialization used, even if it fails.
func WithInitUsage(u *Usage) InstanceOption {
	return InstanceOption{func(o *sandbox.InstanceOptions) { o.Usage = cmp.Or((*audit.Usage)(u), o.Usage) }}
}

// NewInstance starts the plugin with a memory of its own, and initializes it
// under the budgets of one call. If initialization called no binding and left
// no goroutine, later instances start from a copy of its result instead.
func (p *Plugin) NewInstance(ctx context.Context, opts ...InstanceOption) (*Instance, error) {
	var o sandbox.InstanceOptions
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&o)
		}
	}
	in, err := p.inner().NewInstance(ctx, o)
	if err != nil {
		return nil, publish(err)
	}
	return &Instance{in}, nil
}

// Close closes the plugin's instances, as [Instance.Close] does, and lets go of its code.
func (p *Plugin) Close() error {
	p.inner().Close()
	return nil
}
