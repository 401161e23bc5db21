package sandbox

import (
	"reflect"

	"github.com/cordon/cordon/internal/code"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/policy"
)

// A Subscription is a handler of an event, and the permit for it.
type Subscription struct {
	code.Subscription
	// Export is the handler's name.
	Export string

	plugin *Plugin
	export int
	permit *policy.Permit
}

// Subscriptions returns the plugin's handlers.
func (p *Plugin) Subscriptions() []*Subscription { return p.subscriptions }

// subscribe checks the plugin's handlers against its policy.
func (p *Plugin) subscribe() (errs diag.List) {
	for i, e := range p.code.Kernel().Exports {
		if e.Role != ir.RoleHandler || len(errs) >= MaxRefusals {
			continue
		}
		need := policy.Need{What: "handling the event " + e.Event, Capability: e.Capability, Effects: ir.SubscriptionEffects}
		permit, problems := p.policy.Authorize(need, p.ledger)
		errs = append(errs, problems...)
		if len(problems) > 0 {
			continue
		}
		if g := permit.Grant(); g.Params != nil {
			errs = append(errs, diag.Errorf(diag.PolicyGrant, "the event %s takes no parameters, so those of the grant of %s would restrict nothing", e.Event, g.Capability))
		}
		wish := code.Subscription{Topic: e.Event, Capability: e.Capability, Priority: e.Priority}
		p.subscriptions = append(p.subscriptions, &Subscription{wish, e.FullName(), p, i, permit})
	}
	return errs
}

// Entry links the handler to the structs of its parameters and its results.
func (s *Subscription) Entry(in, out reflect.Type) (Entry, error) {
	return s.plugin.entry(s.export, in, out)
}

// Allow checks the permit for one delivery, which counts toward its quota.
func (s *Subscription) Allow() error {
	if err := s.permit.CheckRevoked(); err != nil {
		return err
	}
	if err := s.permit.Use(0); err != nil {
		return err
	}
	return nil
}
