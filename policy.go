package cordon

import (
	"time"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/policy"
)

// A Policy says what a plugin may do, and how much. It is an immutable value:
// each method returns a changed copy. The zero Policy grants nothing and has
// the default limits. A limit of zero allows nothing; none can be switched off.
//
// A mistake in a policy is reported by [Policy.Validate] and [Host.Load].
type Policy policy.Policy

func (p Policy) inner() policy.Policy { return policy.Policy(p) }

func (p Policy) with(l policy.Limit, n int64) Policy { return Policy(p.inner().With(l, n)) }

// NewPolicy returns the zero Policy.
func NewPolicy() Policy { return Policy{} }

// WithFuel bounds the work of one call. The default is 1,000,000,000.
func (p Policy) WithFuel(fuel int64) Policy { return p.with(policy.Fuel, fuel) }

// WithWallTime bounds the time of one call, its bindings' included. The default is 10 s.
func (p Policy) WithWallTime(d time.Duration) Policy { return p.with(policy.WallTime, int64(d)) }

// WithMaxHostCalls bounds the calls of bindings in one call. The default is 1,000,000.
func (p Policy) WithMaxHostCalls(n int64) Policy { return p.with(policy.HostCalls, n) }

// WithMaxAllocated bounds the bytes allocated in one call, whether or not they
// are collected. The default is 64 GiB.
func (p Policy) WithMaxAllocated(bytes int64) Policy { return p.with(policy.Allocated, bytes) }

// WithMaxOutput bounds the console and log output of one call. The default is 16 MiB.
func (p Policy) WithMaxOutput(bytes int64) Policy { return p.with(policy.Output, bytes) }

// WithMaxResultSize bounds the host memory that a call's results take. The default is 16 MiB.
func (p Policy) WithMaxResultSize(bytes int64) Policy { return p.with(policy.ResultSize, bytes) }

// WithMaxArgumentSize bounds the host memory that the arguments of one call of
// a binding take. The default is 16 MiB.
func (p Policy) WithMaxArgumentSize(bytes int64) Policy { return p.with(policy.ArgumentSize, bytes) }

// WithMemory bounds an instance's heap and stacks. The default is 64 MiB.
func (p Policy) WithMemory(bytes int64) Policy { return p.with(policy.Memory, bytes) }

// WithMaxCallDepth bounds each goroutine's stack, counted in small frames. The default is 250,000.
func (p Policy) WithMaxCallDepth(frames int) Policy { return p.with(policy.CallDepth, int64(frames)) }

// WithMaxGoroutines bounds the goroutines that an instance has at one time,
// besides the one that runs calls. The default is 10,000.
func (p Policy) WithMaxGoroutines(n int) Policy { return p.with(policy.Goroutines, int64(n)) }

// WithMaxConcurrentCalls bounds the calls that one instance of a plugin with
// //cordon:concurrent has at a time. Others wait their turn. The default is 1,024.
// No more enter while their stacks take half of the memory limit.
func (p Policy) WithMaxConcurrentCalls(n int) Policy { return p.with(policy.ConcurrentCalls, int64(n)) }

// AllowAsync lets the plugin use goroutines of the host's. It may then link to async
// bindings, and its background work runs when that is due, and not only before a call.
func (p Policy) AllowAsync() Policy { return Policy(p.inner().AllowAsync()) }

// A GrantOption narrows a grant.
type GrantOption struct{ apply func(*policy.Grant) }

// GrantParams gives a grant parameters: any value that [json.Marshal] takes,
// which is copied at once. [Binding.Validate] checks them at load.
func GrantParams(params any) GrantOption {
	text, err := policy.EncodeParams(params)
	return GrantOption{func(g *policy.Grant) { g.Params, g.ParamsErr = text, err }}
}

// GrantUntil makes a grant expire. From then on it refuses loads and host calls.
func GrantUntil(t time.Time) GrantOption {
	return GrantOption{func(g *policy.Grant) { g.Until = t.UTC() }}
}

// GrantMaxCalls bounds the host calls under a grant in each run.
func GrantMaxCalls(n int64) GrantOption {
	return GrantOption{func(g *policy.Grant) { g.MaxCalls = &n }}
}

// GrantQuota bounds the host calls under a grant over the life of a [Plugin], by all of its instances.
// On a [Server] the count goes on through later versions, until the name is uninstalled.
func GrantQuota(n int64) GrantOption { return GrantOption{func(g *policy.Grant) { g.Quota = &n }} }

// Grant allows the bindings that have a capability, if they have no effects but
// these, CPU and Allocates. It replaces any earlier grant of that name.
//
// The capability "a.b.*" stands for all that begin with "a.b.", and "*" for
// all. Of the grants that match a binding, only the most specific applies.
func (p Policy) Grant(capability string, effects Effects, opts ...GrantOption) Policy {
	g := policy.Grant{Capability: capability, Effects: ir.Effects(effects)}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&g)
		}
	}
	return Policy(p.inner().WithGrant(g))
}

// Validate reports the mistakes in a policy that need no plugin to be seen.
func (p Policy) Validate() error { return publish(p.inner().Validate()) }

// Hash returns the SHA-256 of the policy's JSON in hexadecimal, as audit events
// give it. It is empty if the policy is not valid.
func (p Policy) Hash() string { return p.inner().Hash() }

// MarshalJSON writes the policy in the form that [ParsePolicy] reads, with the limits spelled out.
func (p Policy) MarshalJSON() ([]byte, error) {
	text, err := p.inner().MarshalJSON()
	return text, publish(err)
}

// ParsePolicy reads a policy from JSON. An unknown or repeated key is an error.
//
//	{
//	  "grants": [{"capability": "weather.*", "effects": ["HostStateRead"], "maxCalls": 10}],
//	  "limits": {"fuel": 100000, "memory": "16MiB", "wallTime": "2s"}
//	}
func ParsePolicy(data []byte) (Policy, error) {
	var p Policy
	err := p.UnmarshalJSON(data)
	return p, err
}

// UnmarshalJSON is [ParsePolicy], except that p keeps the grants and limits
// that the JSON does not mention. After an error, p is unchanged.
func (p *Policy) UnmarshalJSON(data []byte) error {
	return publish((*policy.Policy)(p).UnmarshalJSON(data))
}
