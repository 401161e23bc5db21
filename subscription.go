package cordon

import (
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// A Subscription is a plugin's wish to receive a [Topic].
type Subscription struct {
	Topic      string // the topic's id
	Capability string
	Priority   int64 // higher is earlier
}

// A subscription is a handler, and the grant that allows it.
type subscription struct {
	Subscription
	export, grant int
}

// authorizeHandlers checks the plugin's handlers against its policy.
func (p *Plugin) authorizeHandlers() (errs ErrorList) {
	const needs = ir.SubscriptionEffects
	for i, e := range p.code.kernel.Exports {
		if e.Role != ir.RoleHandler || len(errs) == maxRefusals {
			continue
		}
		s := &subscription{Subscription: Subscription{e.Event, e.Capability, e.Priority}, export: i, grant: p.policy.grantFor(e.Capability)}
		p.subscriptions = append(p.subscriptions, s)
		if s.grant < 0 {
			errs = append(errs, diag.Errorf(ErrPolicyDenied, "handling the event %s needs the capability %s, which the policy does not grant", e.Event, e.Capability).
				Fix("add %s", spellGrant(e.Capability, needs)))
		} else if g := &p.policy.grants[s.grant]; needs&^g.effects != 0 {
			errs = append(errs, diag.Errorf(ErrPolicyDenied, "handling the event %s has the effect %s, which the grant of %s does not allow", e.Event, needs, g.capability).
				Fix("use %s", spellGrant(g.capability, needs|g.effects)))
		} else if g.params != nil {
			errs = append(errs, diag.Errorf(ErrPolicyGrant, "the event %s takes no parameters, so those of the grant of %s would restrict nothing", e.Event, g.capability))
		} else if err := s.checkExpiry(g); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

func (s *subscription) checkExpiry(g *grant) *Error {
	if !g.until.IsZero() && !time.Now().Before(g.until) {
		return diag.Errorf(ErrPolicyExpired, "handling the event %s needs the grant of %s, which expired at %s", s.Topic, g.capability, g.until.Format(time.RFC3339)).
			Fix("load the plugin again with a new grant")
	}
	return nil
}

// allow checks the grant for one delivery, which counts toward its quota.
func (s *subscription) allow(p *Plugin) error {
	g := &p.policy.grants[s.grant]
	if p.ledger.isRevoked(s.Capability) {
		return diag.Errorf(ErrPolicyRevoked, "handling the event %s needs the capability %s, which has been revoked", s.Topic, s.Capability)
	}
	if err := s.checkExpiry(g); err != nil {
		return err
	}
	if g.quota != nil && !p.quotas[s.grant].take(*g.quota) {
		return diag.Errorf(ErrPolicyQuota, "handling the event %s needs the grant of %s, whose quota of %d is used up", s.Topic, g.capability, *g.quota)
	}
	return nil
}
