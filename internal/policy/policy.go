// Package policy says what a plugin may do, and how much.
//
// A [Policy] is an immutable set of [Grant] values and limits. [Policy.Authorize]
// is the one check of a need against it, for bindings and subscriptions alike.
// That gives a [Permit], which is asked again at each use, since a grant can
// expire, be used up, or be revoked through the plugin's [Ledger].
//
// Policies are the host's, and trusted. The capabilities that are checked against
// them come from packages, and are not.
package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// A Policy is grants and limits. The zero Policy grants nothing and has the default limits.
type Policy struct {
	grants []Grant // in order of capability
	async  bool
	limits [numLimits]int64
	set    [numLimits]bool
}

// A Limit names one bound, and indexes limitTable.
type Limit int

// The limits.
const (
	Fuel Limit = iota
	WallTime
	HostCalls
	Allocated
	Output
	ResultSize
	ArgumentSize
	Memory
	CallDepth
	Goroutines
	ConcurrentCalls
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
	Fuel:         {"fuel", unitCount, 1_000_000_000},
	WallTime:     {"wallTime", unitTime, int64(10 * time.Second)},
	HostCalls:    {"hostCalls", unitCount, 1_000_000},
	Allocated:    {"allocated", unitBytes, 64 << 30},
	Output:       {"output", unitBytes, 16 << 20},
	ResultSize:   {"resultSize", unitBytes, 16 << 20},
	ArgumentSize: {"argumentSize", unitBytes, 16 << 20},
	Memory:       {"memory", unitBytes, 64 << 20},
	CallDepth:    {"callDepth", unitCount, 250_000},
	Goroutines:   {"goroutines", unitCount, 10_000},

	ConcurrentCalls: {"concurrentCalls", unitCount, 1024},
}

// With returns a copy of p with another value for a limit.
func (p Policy) With(l Limit, n int64) Policy {
	p.limits[l], p.set[l] = n, true
	return p
}

// Limit returns the value of a limit.
func (p *Policy) Limit(l Limit) int64 {
	if p.set[l] {
		return p.limits[l]
	}
	return limitTable[l].standard
}

// AllowAsync returns a copy of p that admits async bindings.
func (p Policy) AllowAsync() Policy {
	p.async = true
	return p
}

// Async reports whether the policy lets a plugin use goroutines of the host's.
func (p *Policy) Async() bool { return p.async }

// A Budget is the limits of one call.
type Budget struct {
	Fuel      int64
	WallTime  time.Duration
	HostCalls int64
	Allocated int64 // bytes
	Output    int64 // bytes
}

// Budget returns the limits of a call that sets none of its own.
func (p *Policy) Budget() Budget {
	return Budget{p.Limit(Fuel), time.Duration(p.Limit(WallTime)), p.Limit(HostCalls), p.Limit(Allocated), p.Limit(Output)}
}

// IsZero reports whether b sets no limit. Unlike ==, it makes no call.
func (b *Budget) IsZero() bool {
	return b.Fuel|int64(b.WallTime)|b.HostCalls|b.Allocated|b.Output == 0
}

// Or returns b, with each part that is zero taken from another budget.
func (b Budget) Or(other Budget) Budget {
	return Budget{
		cmp.Or(b.Fuel, other.Fuel), cmp.Or(b.WallTime, other.WallTime), cmp.Or(b.HostCalls, other.HostCalls),
		cmp.Or(b.Allocated, other.Allocated), cmp.Or(b.Output, other.Output),
	}
}

// Validate reports the mistakes in a policy that need no plugin to be seen.
func (p Policy) Validate() error {
	var errs diag.List
	invalid := func(format string, args ...any) {
		errs = append(errs, diag.Errorf(diag.PolicyInvalid, format, args...))
	}
	for l, n := range p.limits {
		if n < 0 {
			invalid("the limit %s is negative", limitTable[l].key)
		}
	}
	if p.Limit(ConcurrentCalls) == 0 {
		invalid("the limit %s must be at least 1", limitTable[ConcurrentCalls].key)
	}
	for _, g := range p.grants {
		switch err := checkPattern(g.Capability); {
		case err != nil:
			errs = append(errs, err)
		case g.Effects&^ir.AllEffects != 0:
			invalid("the grant of %s has an unknown effect", g.Capability)
		case g.ParamsErr != nil:
			invalid("the parameters of the grant of %s are not JSON: %v", g.Capability, g.ParamsErr)
		case g.MaxCalls != nil && *g.MaxCalls < 0, g.Quota != nil && *g.Quota < 0:
			invalid("the grant of %s allows a negative number of calls", g.Capability)
		case g.Until.Year() < 0 || g.Until.Year() > 9999:
			invalid("the grant of %s expires outside the years 0 to 9999", g.Capability)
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
