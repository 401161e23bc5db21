package cordon

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

// A Policy says what a plugin may do, and how much. It is an immutable value:
// each method returns a changed copy. The zero Policy grants nothing and has
// the default limits. A limit of zero allows nothing; none can be switched off.
//
// A mistake in a policy is reported by [Policy.Validate] and [Host.Load].
type Policy struct {
	grants []grant // in order of capability
	async  bool
	limits [numLimits]int64
	set    [numLimits]bool
}

// A limit indexes limitTable.
type limit int

const (
	maxFuel limit = iota
	maxWallTime
	maxHostCalls
	maxAllocated
	maxOutput
	maxResultSize
	maxArgumentSize
	maxMemory
	maxCallDepth
	maxGoroutines
	numLimits
)

// A unit says how a limit is written in JSON.
type unit int

const (
	unitCount unit = iota
	unitBytes
	unitTime
)

type limitInfo struct {
	key      string
	unit     unit
	standard int64
}

var limitTable = [numLimits]limitInfo{
	maxFuel:         {"fuel", unitCount, 1_000_000_000},
	maxWallTime:     {"wallTime", unitTime, int64(10 * time.Second)},
	maxHostCalls:    {"hostCalls", unitCount, 1_000_000},
	maxAllocated:    {"allocated", unitBytes, 64 << 30},
	maxOutput:       {"output", unitBytes, 16 << 20},
	maxResultSize:   {"resultSize", unitBytes, 16 << 20},
	maxArgumentSize: {"argumentSize", unitBytes, 16 << 20},
	maxMemory:       {"memory", unitBytes, 64 << 20},
	maxCallDepth:    {"callDepth", unitCount, 250_000},
	maxGoroutines:   {"goroutines", unitCount, 10_000},
}

// NewPolicy returns the zero Policy.
func NewPolicy() Policy { return Policy{} }

func (p Policy) with(l limit, n int64) Policy {
	p.limits[l], p.set[l] = n, true
	return p
}

func (p Policy) limit(l limit) int64 {
	if p.set[l] {
		return p.limits[l]
	}
	return limitTable[l].standard
}

// WithFuel bounds the work of one call. The default is 1,000,000,000.
func (p Policy) WithFuel(fuel int64) Policy { return p.with(maxFuel, fuel) }

// WithWallTime bounds the time of one call, its bindings' included. The default is 10 s.
func (p Policy) WithWallTime(d time.Duration) Policy { return p.with(maxWallTime, int64(d)) }

// WithMaxHostCalls bounds the calls of bindings in one call. The default is 1,000,000.
func (p Policy) WithMaxHostCalls(n int64) Policy { return p.with(maxHostCalls, n) }

// WithMaxAllocated bounds the bytes allocated in one call, whether or not they
// are collected. The default is 64 GiB.
func (p Policy) WithMaxAllocated(bytes int64) Policy { return p.with(maxAllocated, bytes) }

// WithMaxOutput bounds the console and log output of one call. The default is 16 MiB.
func (p Policy) WithMaxOutput(bytes int64) Policy { return p.with(maxOutput, bytes) }

// WithMaxResultSize bounds the host memory that a call's results take. The default is 16 MiB.
func (p Policy) WithMaxResultSize(bytes int64) Policy { return p.with(maxResultSize, bytes) }

// WithMaxArgumentSize bounds the host memory that the arguments of one call of
// a binding take. The default is 16 MiB.
func (p Policy) WithMaxArgumentSize(bytes int64) Policy { return p.with(maxArgumentSize, bytes) }

// WithMemory bounds an instance's heap and stacks. The default is 64 MiB.
func (p Policy) WithMemory(bytes int64) Policy { return p.with(maxMemory, bytes) }

// WithMaxCallDepth bounds each goroutine's stack, counted in small frames. The default is 250,000.
func (p Policy) WithMaxCallDepth(frames int) Policy { return p.with(maxCallDepth, int64(frames)) }

// WithMaxGoroutines bounds the goroutines that an instance has at one time,
// besides the one that runs calls. The default is 10,000.
func (p Policy) WithMaxGoroutines(n int) Policy { return p.with(maxGoroutines, int64(n)) }

// AllowAsync lets the plugin link to async bindings, which take goroutines of the host's.
func (p Policy) AllowAsync() Policy {
	p.async = true
	return p
}

type grant struct {
	capability      string
	effects         Effects
	params          json.RawMessage
	paramsErr       error
	until           time.Time
	maxCalls, quota *int64
}

// A GrantOption narrows a grant.
type GrantOption struct{ apply func(*grant) }

// GrantParams gives a grant parameters: any value that [json.Marshal] takes,
// which is copied at once. [Binding.Validate] checks them at load.
func GrantParams(params any) GrantOption {
	text, err := canonicalJSON(params)
	return GrantOption{func(g *grant) { g.params, g.paramsErr = text, err }}
}

// GrantUntil makes a grant expire. From then on it refuses loads and host calls.
func GrantUntil(t time.Time) GrantOption {
	return GrantOption{func(g *grant) { g.until = t.UTC() }}
}

// GrantMaxCalls bounds the host calls under a grant in each run.
func GrantMaxCalls(n int64) GrantOption { return GrantOption{func(g *grant) { g.maxCalls = &n }} }

// GrantQuota bounds the host calls under a grant over the life of a [Plugin], by all of its instances.
// On a [Server] the count goes on through later versions, until the name is uninstalled.
func GrantQuota(n int64) GrantOption { return GrantOption{func(g *grant) { g.quota = &n }} }

// Grant allows the bindings that have a capability, if they have no effects but
// these, CPU and Allocates. It replaces any earlier grant of that name.
//
// The capability "a.b.*" stands for all that begin with "a.b.", and "*" for
// all. Of the grants that match a binding, only the most specific applies.
func (p Policy) Grant(capability string, effects Effects, opts ...GrantOption) Policy {
	g := grant{capability: capability, effects: effects}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&g)
		}
	}
	return p.withGrant(g)
}

func (p Policy) withGrant(g grant) Policy {
	i, found := slices.BinarySearchFunc(p.grants, g, func(a, b grant) int { return strings.Compare(a.capability, b.capability) })
	if p.grants = slices.Clone(p.grants); found {
		p.grants[i] = g
	} else {
		p.grants = slices.Insert(p.grants, i, g)
	}
	return p
}

// covers reports whether a capability, which may end in a wildcard, stands for another.
func covers(pattern, capability string) bool {
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		return capability != "" && strings.HasPrefix(capability, prefix)
	}
	return pattern == capability
}

func checkPattern(pattern string) *Error {
	if pattern == "*" || dottedName.MatchString(strings.TrimSuffix(pattern, ".*")) {
		return nil
	}
	return diag.Errorf(ErrPolicyInvalid, "%q is not a capability", pattern).
		Fix("write a dotted name such as weather.current.read, or weather.*, or *")
}

// grantFor returns the index of the grant that applies to a capability, or -1.
func (p Policy) grantFor(capability string) int {
	best := -1
	for i, g := range p.grants {
		if g.capability == capability {
			return i
		}
		if covers(g.capability, capability) && (best < 0 || len(g.capability) > len(p.grants[best].capability)) {
			best = i
		}
	}
	return best
}

// Validate reports the mistakes in a policy that need no plugin to be seen.
func (p Policy) Validate() error {
	var errs ErrorList
	invalid := func(format string, args ...any) { errs = append(errs, diag.Errorf(ErrPolicyInvalid, format, args...)) }
	for l, n := range p.limits {
		if n < 0 {
			invalid("the limit %s is negative", limitTable[l].key)
		}
	}
	for _, g := range p.grants {
		switch err := checkPattern(g.capability); {
		case err != nil:
			errs = append(errs, err)
		case g.effects&^AllEffects != 0:
			invalid("the grant of %s has an unknown effect", g.capability)
		case g.paramsErr != nil:
			invalid("the parameters of the grant of %s are not JSON: %v", g.capability, g.paramsErr)
		case g.maxCalls != nil && *g.maxCalls < 0, g.quota != nil && *g.quota < 0:
			invalid("the grant of %s allows a negative number of calls", g.capability)
		case g.until.Year() < 0 || g.until.Year() > 9999:
			invalid("the grant of %s expires outside the years 0 to 9999", g.capability)
		}
	}
	return errs.Err()
}

// Hash returns the SHA-256 of the policy's JSON in hexadecimal, as audit events
// give it. It is empty if the policy is not valid.
func (p Policy) Hash() string {
	text, err := p.MarshalJSON()
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
