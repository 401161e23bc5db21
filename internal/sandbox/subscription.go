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
	duty
}

// A Timed is an export that is called by the clock, and the permit for that.
type Timed struct {
	code.Schedule
	duty
}

// A duty is an export that the server calls of its own accord, under a grant.
type duty struct {
	plugin *Plugin
	export int
	permit *policy.Permit
}

// Timed returns the exports that have schedules, and the one that hears alarms.
func (p *Plugin) Timed() []*Timed { return p.timed }

// Params returns those of the grant, as JSON, or nil.
func (t *Timed) Params() []byte { return t.permit.Grant().Params }

// Subscriptions returns the plugin's handlers.
func (p *Plugin) Subscriptions() []*Subscription { return p.subscriptions }

// subscribe checks the plugin's handlers and schedules against its policy.
func (p *Plugin) subscribe() (errs diag.List) {
	for i, e := range p.code.Kernel().Exports {
		capability, effects := e.Need()
		if effects == 0 || len(errs) >= MaxRefusals {
			continue
		}
		need := policy.Need{What: "handling the event " + e.Event, Capability: capability, Effects: effects}
		if e.Role.Timed() {
			need.What = "running " + e.FullName() + " by the clock"
		} else if e.Role.Serves() {
			need.What = "serving HTTP"
		}
		permit, problems := p.policy.Authorize(need, p.ledger)
		errs = append(errs, problems...)
		if len(problems) > 0 {
			continue
		}
		if e.Role.Serves() {
			p.serving = &duty{p, i, permit}
			continue
		}
		if e.Role.Timed() {
			p.timed = append(p.timed, &Timed{code.Schedule{Export: e.FullName(), Role: e.Role, When: e.When}, duty{p, i, permit}})
			continue
		}
		if g := permit.Grant(); g.Params != nil {
			errs = append(errs, diag.Errorf(diag.PolicyGrant, "the event %s takes no parameters, so those of the grant of %s would restrict nothing", e.Event, g.Capability))
		}
		wish := code.Subscription{Topic: e.Event, Capability: e.Capability, Priority: e.Priority}
		p.subscriptions = append(p.subscriptions, &Subscription{wish, e.FullName(), duty{p, i, permit}})
	}
	return errs
}

// Entry links the export to the structs of its parameters and its results.
func (d *duty) Entry(in, out reflect.Type) (Entry, error) {
	return d.plugin.entry(d.export, in, out)
}

// NumResults counts those of the export, apart from an error.
func (d *duty) NumResults() int {
	k := d.plugin.code.Kernel()
	results := k.Under(d.plugin.code.Signature(d.export)).Results
	if n := len(results); n > 0 && k.Wire(results[n-1]) == ir.WireError {
		return n - 1
	}
	return len(results)
}

// Allow checks the permit for one call, which counts toward its quota.
func (d *duty) Allow() error {
	if err := d.permit.CheckRevoked(); err != nil {
		return err
	}
	if err := d.permit.Use(0); err != nil {
		return err
	}
	return nil
}
