package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
	"unsafe"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/marshal"
)

// failedMessage is all that a plugin learns of an error that is not public.
const failedMessage = "the host call failed"

// The fuel for an audit event. It is charged with or without a sink, so that
// adding one changes no plugin's behaviour.
const (
	eventFuel   = 200
	failureFuel = 12_000 // more, for the message of one that fails
	// An event may quote the arguments, and redaction reads the first few thousand bytes.
	redactFuel, redactBytes = 50, 4096
	// quoteFuel is for each byte that it does quote, and so must search for secrets.
	quoteFuel = 300
)

// auditFuel returns the cost of the event of a call whose arguments have a size.
func auditFuel(size int64) int64 { return eventFuel + redactFuel*min(size, redactBytes) }

// A linkState is what an instance keeps for one link.
type linkState struct {
	// Plain calls of one instance never overlap, so they share these.
	frame    *frame
	hostCall *HostCall
}

// counts holds a run's calls of each link, and under each grant.
type counts struct{ links, grants []callCount }

func (p *Plugin) newCounts() counts {
	all := make([]callCount, len(p.links)+p.policy.NumGrants())
	return counts{all[:len(p.links)], all[len(p.links):]}
}

// A callCount counts within the latest call, so that a new one need not reset it.
type callCount struct {
	call uint64
	n    int64
	// provider is the last plugin that answered one, if they are audited in a summary.
	provider *string
}

func (c *callCount) next(call uint64) int64 {
	if c.call != call {
		*c = callCount{call: call}
	}
	c.n++
	return c.n
}

// callBinding runs a plain binding.
func (c *Call) callBinding(l *link, run *engine.Run, args, results engine.Addr) error {
	state := &c.instance.links[l.index]
	if state.frame == nil {
		state.frame = l.fn.newFrame()
	}
	f := state.frame
	size, err := c.admit(l, run, args, f)
	if err != nil {
		return err
	}
	var h *HostCall
	if l.fn.hasContext || l.audited {
		h = c.hostCall(l, run, state)
	}
	o := outcome{size: size}
	if h != nil {
		c.invoke(l, f, h, &o)
	} else if c.callFunc(l, f, &o); o.failure == nil && l.numbers != nil {
		memory := run.Heap()
		memory.StoreFlat(l.numbers, memory.View(results, int(l.numbers.End)), f.out)
		f.reset()
		return nil
	}
	if o.failure != nil {
		if h == nil {
			c.auditOutcome(l, &o)
		}
		// If the function gave up because its context ended, that is the reason to give.
		run.Check()
	}
	err = c.reply(l, run, results, f, &o)
	f.reset()
	return err
}

func (c *Call) hostCall(l *link, run *engine.Run, state *linkState) *HostCall {
	if state.hostCall == nil || state.hostCall.call != c {
		c.shareWithBinding(run)
		state.hostCall = &c.first
		if c.first.call != nil {
			state.hostCall = new(HostCall)
		}
		state.hostCall.call, state.hostCall.link = c, l
	}
	state.hostCall.fuel.Store(run.Fuel())
	return state.hostCall
}

// admit checks that a call of a binding is allowed, copies its arguments to f and charges for them.
func (c *Call) admit(l *link, run *engine.Run, args engine.Addr, f *frame) (size int64, err error) {
	if err := l.permit.CheckRevoked(); err != nil {
		return 0, c.refuseBinding(l, err)
	}
	copier := marshal.Copier{Text: &c.instance.text}
	copier.Begin(run, c.plugin.maxArguments)
	if err := copier.Load(l.plan.Args, args, f.in); err != nil {
		return 0, c.badArguments(l, err)
	}
	run.Heap().Charge(addFuel(l.Cost.Fixed, copier.Size, l.Cost.PerByteIn))
	if l.Audit >= AuditCalls {
		run.Heap().Charge(auditFuel(copier.Size) + quoteFuel*min(l.resource.quoted(f.in), redactBytes))
	}
	if l.counted {
		err = c.count(l)
	}
	return copier.Size, err
}

// allow is admit for a binding that copies for itself.
func (c *Call) allow(l *link) error {
	if err := l.permit.CheckRevoked(); err != nil {
		return c.refuseBinding(l, err)
	}
	return c.count(l)
}

func (c *Call) badArguments(l *link, err error) error {
	if errors.Is(err, marshal.ErrTooLarge) {
		return c.refuseBinding(l, diag.Errorf(diag.LimitOutput, "the arguments of binding %s exceed %s", l.ID, bytesize.Format(c.plugin.maxArguments)).
			Fix("pass less, or raise the limit with WithMaxArgumentSize"))
	}
	return diag.Errorf(diag.KernelValue, "an argument of binding %s cannot cross: %v", l.ID, err)
}

// count applies all bounds on the number of calls, and the grant's expiry.
func (c *Call) count(l *link) error {
	calls := &c.counts.links[l.index]
	n := calls.next(c.number)
	var err *diag.Error
	if most := l.Cost.MaxCalls; most > 0 && n > most {
		err = diag.Errorf(diag.LimitHostCalls, "binding %s allows %d calls in a run", l.ID, most)
	} else if l.permit.Bounded() {
		err = l.permit.Use(c.counts.grants[l.permit.GrantIndex()].next(c.number))
	}
	if err != nil {
		calls.n--
		return c.refuseBinding(l, err)
	}
	return nil
}

// refuseBinding notes which binding ended the call, for the audit log.
func (c *Call) refuseBinding(l *link, err *diag.Error) error {
	c.refused = l
	return err
}

// An outcome is how a binding's function ended.
type outcome struct {
	debt
	failure  *diag.Error // its error or panic, whole
	public   *PublicText // what the plugin may know of that
	size     int64       // of its arguments
	resource string
	provider string        // the plugin that answered in the host's place
	start    time.Duration // since the call's, if it is audited
}

// invoke calls the function, and audits it if h is not nil. It does not touch the instance.
func (c *Call) invoke(l *link, f *frame, h *HostCall, o *outcome) {
	if l.fn.hasContext {
		*(*context.Context)(f.in) = (*bindingContext)(h)
	}
	if l.audited {
		// Since reads one of the system's clocks, and Now two.
		o.resource, o.start = l.resource.expand(f.in), time.Since(c.trail.Start())
	}
	c.callFunc(l, f, o)
	if h == nil {
		return
	}
	if h.dirty.Load() {
		o.debt = h.collect()
	}
	if o.failure != nil || l.audited && !o.audited {
		c.auditOutcome(l, o)
	}
}

// callFunc calls the function. An error's own methods may panic too, so they run here.
func (c *Call) callFunc(l *link, f *frame, o *outcome) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if v := recover(); v != nil {
			o.public = nil
			o.failure = diag.WithCause(diag.Errorf(diag.BindingPanic, "binding %s panicked: %s", l.ID, diag.Clip(fmt.Sprint(v), diag.MaxText)), &diag.Panicked{Value: v, Stack: debug.Stack()})
		}
	}()
	f.call()
	if l.fn.hasError {
		if err := *(*error)(unsafe.Add(f.out, l.fn.errorOffset)); err != nil {
			o.failure = diag.WithCause(diag.Errorf(diag.BindingFailed, "binding %s: %s", l.ID, diag.Clip(err.Error(), diag.MaxText)), err)
			o.public = c.plugin.host.public(err)
		}
	}
	returned = true
}

// reply charges what a function owes, and copies its results or its error into the plugin.
func (c *Call) reply(l *link, run *engine.Run, results engine.Addr, f *frame, o *outcome) error {
	if o.fuel > 0 {
		run.Heap().Charge(o.fuel)
	}
	if o.reserved > 0 {
		c.instance.letGo(o.reserved)
	}
	if o.stop != nil {
		return c.refuseBinding(l, o.stop)
	}
	var copier marshal.Copier
	copier.Begin(run, c.plugin.inboundLimit())
	var err error
	switch {
	case o.failure == nil:
		err = copier.Store(l.plan.Results, results, f.out)
	case l.plan.Failure == nil:
		return o.failure
	default:
		// The other results stay zero: beside an error they may be half made, or secret.
		c.shareWithBinding(run)
		c.remember(o.failure)
		fuel := failureFuel + auditFuel(o.size)
		if l.service != "" { // another plugin chooses when to fail, so that takes none of the last half
			fuel = min(fuel, max(run.Fuel()-c.budget.Fuel/2, 0))
		}
		run.Heap().Charge(fuel)
		code, message := string(o.failure.Code), failedMessage
		if o.public != nil {
			code, message = cmp.Or(o.public.Code, code), o.public.Message
		}
		err = copier.StoreError(l.plan.Failure, results, code, message)
	}
	if err != nil {
		return c.badResults(l, err)
	}
	if l.Cost.PerByteOut > 0 {
		run.Heap().Charge(addFuel(0, copier.Size, l.Cost.PerByteOut))
	}
	return nil
}

func (c *Call) badResults(l *link, err error) error {
	if errors.Is(err, marshal.ErrTooLarge) {
		return c.refuseBinding(l, diag.Errorf(diag.LimitMemory, "the results of binding %s do not fit the instance's memory", l.ID).
			Fix("return less, or raise the limit with WithMemory"))
	}
	return diag.Errorf(diag.BindingFailed, "a result of binding %s cannot cross: %v", l.ID, err)
}
