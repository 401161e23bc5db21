package policy

import (
	"fmt"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// InsideEffects need no grant, since the budgets bound them.
const InsideEffects = ir.CPU | ir.Allocates

// A Need is what a binding or a subscription asks of a policy.
type Need struct {
	// What names it for messages, as in "binding host.weather.now".
	What       string
	Capability string // empty if it needs no grant
	Effects    ir.Effects
	Async      bool
}

// A Permit is a need that a policy allows. It is safe for concurrent use.
type Permit struct {
	need   Need
	grant  *Grant // nil if it needs none
	index  int
	ledger *Ledger
	quota  *quota
}

// Authorize checks a need, and gives every reason to refuse it. There is no permit if no grant covers it.
func (p *Policy) Authorize(need Need, ledger *Ledger) (_ *Permit, errs diag.List) {
	if need.Async && !p.async {
		errs = append(errs, diag.Errorf(diag.PolicyAsync, "%s is async, which the policy does not allow", need.What).Fix("add AllowAsync()"))
	}
	permit := &Permit{need: need, ledger: ledger}
	if need.Capability == "" {
		return permit, errs
	}
	effects := need.Effects &^ InsideEffects
	permit.index = p.indexFor(need.Capability)
	if permit.index < 0 {
		return nil, append(errs, diag.Errorf(diag.PolicyDenied, "%s needs the capability %s, which the policy does not grant", need.What, need.Capability).
			Fix("add %s", spellGrant(need.Capability, effects)))
	}
	g := &p.grants[permit.index]
	permit.grant = g
	if g.Quota != nil {
		permit.quota = ledger.quotaOf(g)
	}
	if missing := effects &^ g.Effects; missing != 0 {
		errs = append(errs, diag.Errorf(diag.PolicyDenied, "%s has the effect %s, which the grant of %s does not allow", need.What, missing, g.Capability).
			Fix("use %s", spellGrant(g.Capability, effects|g.Effects)))
	}
	if err := permit.checkExpiry(); err != nil {
		errs = append(errs, err)
	}
	return permit, errs
}

// spellGrant writes the call of Policy.Grant that a remedy suggests.
func spellGrant(capability string, effects ir.Effects) string {
	names := strings.Replace("cordon."+strings.Join(effects.Names(), "|cordon."), "Cpu", "CPU", 1)
	if effects == 0 {
		names = "0"
	}
	return fmt.Sprintf("Grant(%q, %s)", capability, names)
}

// Grant returns the grant that allows the need, or nil if it needs none. Do not change it.
func (p *Permit) Grant() *Grant { return p.grant }

// GrantIndex numbers the grant among the policy's, for counting its uses in a call.
func (p *Permit) GrantIndex() int { return p.index }

// Bounded reports whether [Permit.Use] could ever refuse.
func (p *Permit) Bounded() bool {
	g := p.grant
	return g != nil && (!g.Until.IsZero() || g.MaxCalls != nil || g.Quota != nil)
}

// CheckRevoked must precede each use. It costs next to nothing while nothing is revoked.
func (p *Permit) CheckRevoked() *diag.Error {
	if p.ledger.revoked.Load() == nil {
		return nil
	}
	return p.checkPatterns()
}

func (p *Permit) checkPatterns() *diag.Error {
	if !p.ledger.isRevoked(p.need.Capability) {
		return nil
	}
	return diag.Errorf(diag.PolicyRevoked, "%s needs the capability %s, which was revoked", p.need.What, p.need.Capability)
}

// Use applies the bounds of the grant to one use, which is its nth in a call, or 0 if it is outside any.
func (p *Permit) Use(n int64) *diag.Error {
	if err := p.checkExpiry(); err != nil {
		return err
	}
	switch g := p.grant; {
	case g.MaxCalls != nil && n > *g.MaxCalls:
		return diag.Errorf(diag.LimitHostCalls, "the grant of %s allows %d calls in a run", g.Capability, *g.MaxCalls).
			Fix("call %s less often, or raise GrantMaxCalls", p.need.What)
	case g.Quota != nil && !p.quota.take(*g.Quota):
		return diag.Errorf(diag.PolicyQuota, "%s needs the grant of %s, which has used its quota of %d calls", p.need.What, g.Capability, *g.Quota).
			Fix("raise GrantQuota; only a plugin that is loaded anew, or uninstalled first, starts again from zero")
	}
	return nil
}

func (p *Permit) checkExpiry() *diag.Error {
	if g := p.grant; !g.Until.IsZero() && !time.Now().Before(g.Until) {
		return diag.Errorf(diag.PolicyExpired, "%s needs the grant of %s, which expired at %s", p.need.What, g.Capability, g.Until.Format(time.RFC3339)).
			Fix("load the plugin again with a new grant")
	}
	return nil
}
