package policy

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// A Grant allows the needs that have a capability, and no effects but its own.
type Grant struct {
	Capability string // may end in a wildcard
	Effects    ir.Effects
	// Params is canonical JSON, or nil. ParamsErr says why a value had no such form.
	Params    json.RawMessage
	ParamsErr error
	Until     time.Time // zero if it never expires
	// MaxCalls bounds the uses in one call, and Quota those in a ledger's life. Nil is no bound.
	MaxCalls, Quota *int64
}

// WithGrant returns a copy of p in which g replaces any grant of that name.
func (p Policy) WithGrant(g Grant) Policy {
	i, found := slices.BinarySearchFunc(p.grants, g, func(a, b Grant) int { return strings.Compare(a.Capability, b.Capability) })
	p.grants = slices.Clone(p.grants)
	if found {
		p.grants[i] = g
	} else {
		p.grants = slices.Insert(p.grants, i, g)
	}
	return p
}

// GrantFor returns the most specific grant that covers a capability.
func (p *Policy) GrantFor(capability string) (_ Grant, ok bool) {
	if i := p.indexFor(capability); i >= 0 {
		return p.grants[i], true
	}
	return Grant{}, false
}

// NumGrants bounds [Permit.GrantIndex].
func (p *Policy) NumGrants() int { return len(p.grants) }

// indexFor returns the index of the grant that applies to a capability, or -1.
func (p *Policy) indexFor(capability string) int {
	best := -1
	for i, g := range p.grants {
		if g.Capability == capability {
			return i
		}
		if covers(g.Capability, capability) && (best < 0 || len(g.Capability) > len(p.grants[best].Capability)) {
			best = i
		}
	}
	return best
}

// covers reports whether a capability, which may end in a wildcard, stands for another.
func covers(pattern, capability string) bool {
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		return capability != "" && strings.HasPrefix(capability, prefix)
	}
	return pattern == capability
}

func checkPattern(pattern string) *diag.Error {
	if pattern == "*" || dottedName.MatchString(strings.TrimSuffix(pattern, ".*")) {
		return nil
	}
	return diag.Errorf(diag.PolicyInvalid, "%q is not a capability", pattern).
		Fix("write a dotted name such as weather.current.read, or weather.*, or *")
}

var dottedName = regexp.MustCompile(`^[\pL\pN_-]+(\.[\pL\pN_-]+)*$`)

// IsDottedName reports whether a name has the form of a capability or an id.
func IsDottedName(name string) bool { return dottedName.MatchString(name) }
