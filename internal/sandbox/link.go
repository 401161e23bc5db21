package sandbox

import (
	"context"
	"errors"
	"fmt"

	"reflect"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/policy"
)

// MaxRefusals bounds the reasons that one refused load gives.
const MaxRefusals = 100

// A link joins one extern of a plugin to a binding, under a permit.
type link struct {
	*binding
	plan   *marshal.Plan // nil for a raw binding
	index  int
	permit *policy.Permit
	params any // what the binding's validator accepted
	// counted and audited keep rare work off the path of other calls.
	counted, audited bool
	// numbers copies results that are all such, and cost nothing. It is otherwise nil.
	numbers *heap.Flat
}

// link resolves every extern. If it cannot, it gives every reason, and the extern that each concerns.
func (p *Plugin) link() (about []*ir.Extern, err error) {
	k := p.code.Kernel()
	linker := marshal.NewLinker(k, p.code.Layouts())
	var errs diag.List
	for i := 0; i < len(k.Externs) && len(errs) < MaxRefusals; i++ {
		e := &k.Externs[i]
		l := &link{binding: p.host.bindings[e.ID], index: i}
		if l.binding == nil && p.catalog != nil {
			l.binding = p.catalog.bindings[e.ID]
		}
		problems := l.match(linker, k, e)
		if len(problems) == 0 {
			problems = l.authorize(p)
		}
		for _, problem := range problems {
			errs, about = append(errs, problem), append(about, e)
		}
		if len(problems) == 0 {
			p.links, p.externs = append(p.links, l), append(p.externs, l.extern(p.host.sink != nil))
		}
	}
	if errs = append(errs, p.subscribe()...); len(errs) == 0 && p.catalog != nil {
		p.ties, errs = p.catalog.tie(p.code)
	}
	return about, errs.Err()
}

func (l *link) extern(hasSink bool) engine.Extern {
	l.audited = hasSink && l.Audit >= AuditCalls
	l.counted = l.Cost.MaxCalls > 0 || hasSink && l.Audit == AuditSummary || l.permit.Bounded()
	if l.service != "" {
		return l.relayExtern()
	}
	if raw, ok := l.Func.(RawFunc); ok {
		return l.rawExtern(raw)
	}
	if ask, ok := l.Func.(AskFunc); ok {
		return engine.Extern{Start: func(run *engine.Run, args engine.Addr) (func(context.Context) engine.Reply, error) {
			return callOf(run).ask(l, run, args, ask.newQuestion())
		}}
	}
	if l.Async {
		return engine.Extern{Start: func(run *engine.Run, args engine.Addr) (func(context.Context) engine.Reply, error) {
			return callOf(run).startAsync(l, run, args)
		}}
	}
	if flat := l.plan.Results.Flat(heap.FlatText); flat != nil && len(flat.Strings) == 0 && l.Cost.PerByteOut == 0 {
		l.numbers = flat
	}
	return engine.Extern{Call: func(run *engine.Run, args, results engine.Addr) error {
		return callOf(run).callBinding(l, run, args, results)
	}}
}

// rawExtern puts the link's permit before a raw function.
func (l *link) rawExtern(raw RawFunc) engine.Extern {
	if l.Async {
		return engine.Extern{Prompt: raw.Prompt, Start: func(run *engine.Run, args engine.Addr) (func(context.Context) engine.Reply, error) {
			if err := callOf(run).allow(l); err != nil {
				return nil, err
			}
			return raw.Start(run, args)
		}}
	}
	return engine.Extern{Call: func(run *engine.Run, args, results engine.Addr) error {
		if err := callOf(run).allow(l); err != nil {
			return err
		}
		return raw.Call(run, args, results)
	}}
}

// match compares what the plugin was built against with what the host offers.
func (l *link) match(linker *marshal.Linker, k *ir.Kernel, e *ir.Extern) (errs diag.List) {
	if l.binding == nil {
		remedy := "register it with WithBindings, or with WithServices if a plugin provides it"
		if e.Capability == ir.ServeCapability {
			remedy = "register those of package cordonhttp with WithBindings"
		}
		return diag.List{diag.Errorf(diag.LinkMissing, "the plugin needs the binding %s, which the host does not offer", e.ID).Fix("%s", remedy)}
	}
	mismatch := func(field, format string, args ...any) {
		errs = append(errs, diag.Errorf(diag.LinkMismatch, "binding %s: %s mismatch: %s", e.ID, field, fmt.Sprintf(format, args...)).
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
	if l.isRaw() {
		return errs
	}
	var err error
	if l.plan, err = linker.Plan(k.Under(e.Sig), l.fn.params, l.fn.results); err != nil {
		mismatch("signature", "%v", err)
	} else if hasError := l.plan.Failure != nil; hasError && !l.fn.hasError {
		mismatch("signature", "it returns an error in the plugin and none in the host")
	} else if !hasError && l.fn.hasError {
		mismatch("signature", "it returns an error in the host and none in the plugin")
	}
	return errs
}

// authorize checks the binding against the plugin's policy.
func (l *link) authorize(p *Plugin) (errs diag.List) {
	l.permit, errs = p.policy.Authorize(policy.Need{What: "binding " + l.ID, Capability: l.Capability, Effects: l.Effects, Async: l.Async}, p.ledger)
	if l.permit == nil || l.permit.Grant() == nil || l.isRaw() {
		return errs
	}
	g := l.permit.Grant()
	if err := l.validate(g); err != nil {
		errs = append(errs, diag.WithCause(diag.Errorf(diag.PolicyGrant, "binding %s rejects the grant of %s: %v", l.ID, g.Capability, err), err))
	}
	return errs
}

// validate decodes the grant's parameters for the binding's validator, and asks it.
func (l *link) validate(g *policy.Grant) (err error) {
	if l.Validate == nil {
		if g.Params != nil {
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
	if g.Params != nil {
		if err := jsondoc.DecodeStrictly(g.Params, params.Interface()); err != nil {
			return err
		}
	}
	err, _ = check.Call([]reflect.Value{params.Elem()})[0].Interface().(error)
	l.params = params.Elem().Interface()
	return err
}
