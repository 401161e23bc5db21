package verify

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// duty checks an export's role. Each run of a role has a budget of its own, so
// their number is bounded: taken counts the roles and events seen so far.
func (v *verifier) duty(e *ir.Export, taken map[ir.Duty]int) {
	if e.Duty == (ir.Duty{}) {
		return
	}
	k := v.k
	sig := &k.Types[k.Funcs[e.Func].Sig]
	results := sig.Results
	if n := len(results); n > 0 && k.Wire(results[n-1]) == ir.WireError {
		results = results[:n-1]
	}
	takesStruct := len(sig.Params) == 1 && k.Kind(sig.Params[0]) == ir.Struct && k.Wire(sig.Params[0]) == ""
	var fits bool
	switch e.Role {
	case ir.RoleHandler:
		fits = takesStruct && (len(results) == 0 || len(results) == 2 && results[1] == ir.TBool || passesOn(k, sig.Params[0], results))
	case ir.RoleProvider:
		fits = len(results) < len(sig.Results)
	case ir.RoleMiddleware, ir.RoleEndpoint:
		fits = len(sig.Params) == 3 && len(results) == 1
	case ir.RoleSettings, ir.RoleConfig, ir.RoleAlarm:
		fits = takesStruct && len(results) == 0
	case ir.RoleStart, ir.RoleStop, ir.RoleEvery, ir.RoleCron:
		fits = len(sig.Params)+len(results) == 0
	case ir.RoleScheduler, ir.RoleConcurrent:
		fits = slices.Equal(sig.Params, []ir.TypeID{ir.TInt, ir.TInt}) && len(sig.Results) == 0
	default:
		v.fail("duty.role", "%q is not a role", string(e.Role))
		return
	}
	if !fits {
		v.fail("duty.signature", "its signature does not suit the role %v", string(e.Role))
	}
	if e.Role != ir.RoleHandler && (e.Event != "" || e.Capability != "" || e.Priority != 0) {
		v.fail("duty.parts", "only a handler has an event, a capability or a priority")
	} else if e.Role == ir.RoleHandler && (!dotted(e.Event) || !dotted(e.Capability)) {
		v.fail("duty.event", "%q and %q are not the names of an event and a capability", e.Event, e.Capability)
	}
	if e.Role.Repeats() != (e.When != "") || len(e.When) > ir.MaxWhen {
		v.fail("duty.when", "an export has a schedule, of up to %d bytes, just if its role is every or cron", ir.MaxWhen)
	}
	if provides := e.Role == ir.RoleProvider; provides && (e.Extension == "" || !dotted(e.Binding)) || !provides && (e.Binding != "" || e.Major|e.Minor != 0) {
		v.fail("duty.binding", "an export names a binding just if it is a provider, which belongs to an extension")
	}
	key := ir.Duty{Role: e.Role, Event: e.Event, Binding: e.Binding}
	switch {
	case e.Role.Schedules():
		key.Role = ir.RoleScheduler
	case e.Role.Repeats():
		key.Role = ir.RoleEvery
	case e.Role.Serves():
		key.Role = ir.RoleEndpoint
	case e.Role == ir.RoleConfig:
		key.Role = ir.RoleSettings
	}
	taken[key]++
	if !e.Role.Repeats() && taken[key] > 1 {
		v.fail("duty.duplicate", "another export has the same duty")
	} else if taken[key] == ir.MaxSchedules+1 {
		v.fail("duty.schedules", "more than %d exports have schedules", ir.MaxSchedules)
	}
}

// passesOn reports whether a handler's results are those of a chain: its event, and perhaps a verdict.
func passesOn(k *ir.Kernel, event ir.TypeID, results []ir.TypeID) bool {
	return results[0] == event && (len(results) == 1 || len(results) == 2 && k.Kind(results[1]) == ir.String)
}
