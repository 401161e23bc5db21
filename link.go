package cordon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
)

// maxRefusals bounds the reasons that one refused load gives.
const maxRefusals = 100

// A link joins one extern of a plugin to a binding, under a grant.
type link struct {
	*binding
	*plan
	index      int
	grant      *grant // nil if the binding needs none
	grantIndex int
	params     any // what the binding's validator accepted
	// counted and audited keep rare work off the path of other calls.
	counted, audited bool
}

// A plan says how the values of one function cross.
type plan struct {
	args, results *marshal.Codec
	failure       *marshal.ErrorSlot // nil if the plugin's side has no error
}

// newPlan links a signature to the fields of a Go frame, leaving the error aside.
func newPlan(linker *marshal.Linker, sig *ir.Type, params, results []reflect.StructField) (_ *plan, err error) {
	p := &plan{}
	var values int
	if values, p.failure, err = linker.Results(sig.Results); err != nil {
		return nil, err
	}
	if len(sig.Params) != len(params) {
		return nil, fmt.Errorf("the number of parameters is %d in the plugin and %d in the host", len(sig.Params), len(params))
	}
	if values != len(results) {
		return nil, fmt.Errorf("the number of results, apart from an error, is %d in the plugin and %d in the host", values, len(results))
	}
	if p.args, err = linker.Tuple(sig.Params, params, "parameter"); err != nil {
		return nil, err
	}
	p.results, err = linker.Tuple(sig.Results, results, "result")
	return p, err
}

// link resolves every extern. If it cannot, it gives every reason, and the extern that each concerns.
func (p *Plugin) link(stubs map[string]engine.Extern) (about []*ir.Extern, err error) {
	k := p.code.kernel
	linker := marshal.NewLinker(k, p.code.layouts)
	var errs ErrorList
	for i := 0; i < len(k.Externs) && len(errs) < maxRefusals; i++ {
		e := &k.Externs[i]
		if stub, ok := stubs[e.ID]; ok {
			p.links, p.externs = append(p.links, &link{binding: new(binding), index: i}), append(p.externs, stub)
			continue
		}
		l := &link{binding: p.host.bindings[e.ID], index: i}
		problems := l.match(linker, k, e)
		if len(problems) == 0 {
			problems = l.authorize(&p.policy)
		}
		for _, problem := range problems {
			errs, about = append(errs, problem), append(about, e)
		}
		if len(problems) == 0 {
			p.links, p.externs = append(p.links, l), append(p.externs, l.extern(p.host.sink != nil))
		}
	}
	return about, append(errs, p.authorizeHandlers()...).Err()
}

func (l *link) extern(hasSink bool) engine.Extern {
	g := l.grant
	l.audited = hasSink && l.Audit >= AuditCalls
	l.counted = l.Cost.MaxCalls > 0 || hasSink && l.Audit == AuditSummary ||
		g != nil && (!g.until.IsZero() || g.maxCalls != nil || g.quota != nil)
	if l.Async {
		return engine.Extern{Start: l.start}
	}
	return engine.Extern{Call: func(m *engine.Memory, args, results engine.Addr) error {
		return m.Owner().(*Instance).serveCall(l, m, args, results)
	}}
}

// match compares what the plugin was built against with what the host offers.
func (l *link) match(linker *marshal.Linker, k *ir.Kernel, e *ir.Extern) (errs ErrorList) {
	if l.binding == nil {
		return ErrorList{diag.Errorf(ErrLinkMissing, "the plugin needs the binding %s, which the host does not offer", e.ID).
			Fix("register it with WithBindings")}
	}
	mismatch := func(field, format string, args ...any) {
		errs = append(errs, diag.Errorf(ErrLinkMismatch, "binding %s: %s mismatch: %s", e.ID, field, fmt.Sprintf(format, args...)).
			Fix("build the plugin against the host's contract"))
	}
	if e.Major != l.major || e.Minor > l.minor {
		mismatch("version", "the plugin needs %d.%d or a later %[1]d.x, and the host has %[3]s", e.Major, e.Minor, l.Version)
	}
	if e.Capability != l.Capability {
		mismatch("capability", "%q in the plugin and %q in the host", e.Capability, l.Capability)
	}
	if e.Effects != l.Effects {
		mismatch("effects", "%v in the plugin and %v in the host", e.Effects.Names(), l.Effects.Names())
	}
	if e.Async != l.Async {
		mismatch("async", "%t in the plugin and %t in the host", e.Async, l.Async)
	}
	var err error
	if l.plan, err = newPlan(linker, k.Under(e.Sig), l.fn.params, l.fn.results); err != nil {
		mismatch("signature", "%v", err)
	} else if hasError := l.failure != nil; hasError && !l.fn.hasError {
		mismatch("signature", "it returns an error in the plugin and none in the host")
	} else if !hasError && l.fn.hasError {
		mismatch("signature", "it returns an error in the host and none in the plugin")
	}
	return errs
}

// authorize checks the binding against a policy.
func (l *link) authorize(policy *Policy) (errs ErrorList) {
	if l.Async && !policy.async {
		errs = append(errs, diag.Errorf(ErrPolicyAsync, "binding %s is async, which the policy does not allow", l.ID).Fix("add AllowAsync()"))
	}
	if l.Capability == "" {
		return errs
	}
	needs := l.Effects &^ insideEffects
	if l.grantIndex = policy.grantFor(l.Capability); l.grantIndex < 0 {
		return append(errs, diag.Errorf(ErrPolicyDenied, "binding %s needs the capability %s, which the policy does not grant", l.ID, l.Capability).
			Fix("add %s", spellGrant(l.Capability, needs)))
	}
	l.grant = &policy.grants[l.grantIndex]
	if missing := needs &^ l.grant.effects; missing != 0 {
		errs = append(errs, diag.Errorf(ErrPolicyDenied, "binding %s has the effect %s, which the grant of %s does not allow", l.ID, missing, l.grant.capability).
			Fix("use %s", spellGrant(l.grant.capability, needs|l.grant.effects)))
	}
	if err := l.checkExpiry(); err != nil {
		errs = append(errs, err)
	}
	if err := l.validate(); err != nil {
		errs = append(errs, causedBy(diag.Errorf(ErrPolicyGrant, "binding %s rejects the grant of %s: %v", l.ID, l.grant.capability, err), err))
	}
	return errs
}

// spellGrant writes the call of Policy.Grant that a remedy suggests.
func spellGrant(capability string, effects Effects) string {
	names := strings.Replace("cordon."+strings.Join(effects.Names(), "|cordon."), "Cpu", "CPU", 1)
	if effects == 0 {
		names = "0"
	}
	return fmt.Sprintf("Grant(%q, %s)", capability, names)
}

func (l *link) checkExpiry() *Error {
	if g := l.grant; !g.until.IsZero() && !time.Now().Before(g.until) {
		return diag.Errorf(ErrPolicyExpired, "binding %s needs the grant of %s, which expired at %s", l.ID, g.capability, g.until.Format(time.RFC3339)).
			Fix("load the plugin again with a new grant")
	}
	return nil
}

// validate decodes the grant's parameters for the binding's validator, and asks it.
func (l *link) validate() (err error) {
	if l.Validate == nil {
		if l.grant.params != nil {
			return errors.New("it takes no parameters, so these would restrict nothing")
		}
		return nil
	}
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("its validator panicked: %v", v)
		}
	}()
	check := reflect.ValueOf(l.Validate)
	params := reflect.New(check.Type().In(0))
	if l.grant.params != nil {
		dec := json.NewDecoder(bytes.NewReader(l.grant.params))
		dec.DisallowUnknownFields()
		if err := dec.Decode(params.Interface()); err != nil {
			return err
		}
	}
	err, _ = check.Call([]reflect.Value{params.Elem()})[0].Interface().(error)
	l.params = params.Elem().Interface()
	return err
}
