package policy

import (
	"bytes"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// A Ceiling is the most that a less trusted party may ask for.
type Ceiling struct {
	Policy Policy
	// Open has the capabilities, which may end in wildcards, whose parameters that party chooses.
	Open []string
}

// Validate reports the mistakes in a ceiling.
func (c *Ceiling) Validate() error {
	for _, pattern := range c.Open {
		if err := checkPattern(pattern); err != nil {
			return err
		}
	}
	return c.Policy.Validate()
}

// Fit returns a policy that allows nothing which either asked or the ceiling does not. The limits that asked
// does not set are those of usual, and its grants take on the ceiling's bounds. To ask for more is an error.
func (c *Ceiling) Fit(asked, usual Policy) (Policy, error) {
	if err := asked.Validate(); err != nil {
		return Policy{}, err
	}
	var errs diag.List
	exceeds := func(format string, args ...any) {
		errs = append(errs, diag.Errorf(diag.PolicyCeiling, "the source's policy "+format, args...).
			Fix("ask for less, or have the host allow it with WithPolicyCeiling"))
	}
	fitted := Policy{async: asked.async}
	grant := func(g, most Grant) {
		if g.Params == nil {
			g.Params = most.Params
		} else if !bytes.Equal(g.Params, most.Params) && !c.isOpen(g.Capability) {
			exceeds("gives the grant of %s other parameters than the host's", g.Capability)
		}
		fitted = fitted.WithGrant(narrow(g, most))
	}
	if asked.async && !c.Policy.async {
		exceeds("allows async bindings, which the host's does not")
	}
	for l := range numLimits {
		n, most := asked.Limit(l), c.Policy.Limit(l)
		if !asked.set[l] {
			n = min(usual.Limit(l), most)
		} else if n > most {
			exceeds("has a higher limit %s than the host's", limitTable[l].key)
		}
		fitted = fitted.With(l, n)
	}
	for _, g := range asked.grants {
		switch most, ok := c.Policy.GrantFor(g.Capability); {
		case !ok:
			exceeds("grants %s, which the host's does not", g.Capability)
		case g.Effects != ir.AllEffects && g.Effects&^most.Effects&^InsideEffects != 0:
			exceeds("grants %s with the effect %s, which the host's does not", g.Capability, g.Effects&^most.Effects&^InsideEffects)
		case g.Capability != most.Capability && (most.Quota != nil || most.MaxCalls != nil):
			exceeds("grants %s apart from %s, whose calls the host counts together", g.Capability, most.Capability)
		default:
			grant(g, most)
		}
	}
	// A wildcard must not override what the ceiling says of a capability beneath it.
	for _, most := range c.Policy.grants {
		if g, ok := asked.GrantFor(most.Capability); ok && g.Capability != most.Capability {
			g.Capability = most.Capability
			grant(g, most)
		}
	}
	return fitted, errs.Err()
}

// Allows reports whether p surely allows all that another policy does.
func (p Policy) Allows(other Policy) bool {
	fitted, err := (&Ceiling{Policy: p}).Fit(other, other)
	return err == nil && fitted.Hash() == other.Hash()
}

func (c *Ceiling) isOpen(capability string) bool {
	return slices.ContainsFunc(c.Open, func(pattern string) bool { return covers(pattern, capability) })
}

// narrow gives a grant no effect that another lacks, and no looser bound.
func narrow(g, most Grant) Grant {
	g.Effects &= most.Effects | InsideEffects
	if g.Until.IsZero() || !most.Until.IsZero() && most.Until.Before(g.Until) {
		g.Until = most.Until
	}
	g.MaxCalls, g.Quota = lower(g.MaxCalls, most.MaxCalls), lower(g.Quota, most.Quota)
	return g
}

// lower returns the tighter of two bounds, where nil is none.
func lower(a, b *int64) *int64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
