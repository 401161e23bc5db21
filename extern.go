package cordon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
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
	calls runCount
	// Plain calls of one instance never overlap, so they share these.
	frame *frame
	call  *HostCall
}

// A runCount counts within the latest run, so that a new run need not reset it.
type runCount struct {
	run uint64
	n   int64
}

func (c *runCount) next(run uint64) int64 {
	if c.run != run {
		*c = runCount{run: run}
	}
	c.n++
	return c.n
}

// serveCall runs a plain binding. [Instance.onStack] finds it by its name and its receiver.
//
//go:noinline
func (in *Instance) serveCall(l *link, m *engine.Memory, args, results engine.Addr) error {
	state := &in.links[l.index]
	if state.frame == nil {
		state.frame = l.fn.newFrame()
	}
	f := state.frame
	size, err := in.admit(l, m, args, f)
	if err != nil {
		return err
	}
	var call *HostCall
	if l.fn.hasContext || l.audited {
		call = in.hostCall(l, m)
	}
	o := outcome{size: size}
	l.perform(f, call, &o)
	if o.failure != nil {
		if call == nil {
			l.auditOutcome(in.runOf(m), &o)
		}
		// If the function gave up because its context ended, that is the reason to give.
		m.Check()
	}
	err = in.reply(l, m, results, f, &o)
	f.reset()
	runtime.KeepAlive(in)
	return err
}

func (in *Instance) hostCall(l *link, m *engine.Memory) *HostCall {
	r, state := in.runOf(m), &in.links[l.index]
	if state.call == nil || state.call.run != r {
		if state.call = &r.first; r.first.run != nil {
			state.call = new(HostCall)
		}
		state.call.run, state.call.link = r, l
	}
	state.call.fuel.Store(m.Fuel())
	return state.call
}

// admit checks that a call is allowed, copies its arguments to f and charges for them.
func (in *Instance) admit(l *link, m *engine.Memory, args engine.Addr, f *frame) (size int64, err error) {
	if in.plugin.ledger.isRevoked(l.Capability) {
		return 0, in.refuse(l, m, diag.Errorf(ErrPolicyRevoked, "binding %s needs the capability %s, which was revoked", l.ID, l.Capability))
	}
	c := marshal.Copier{Mem: m, Limit: in.plugin.limits[maxArgumentSize], Text: &in.text}
	if err := c.Load(l.args, args, f.in); err != nil {
		return 0, in.badArguments(l, m, err)
	}
	m.Charge(addFuel(l.Cost.Fixed, c.Size, l.Cost.PerByteIn))
	if l.Audit >= AuditCalls {
		m.Charge(auditFuel(c.Size) + quoteFuel*min(l.resource.quoted(f.in), redactBytes))
	}
	if l.counted {
		if err := in.count(l); err != nil {
			return 0, in.refuse(l, m, err)
		}
	}
	return c.Size, nil
}

func (in *Instance) badArguments(l *link, m *engine.Memory, err error) error {
	if errors.Is(err, marshal.ErrTooLarge) {
		return in.refuse(l, m, diag.Errorf(ErrLimitOutput, "the arguments of binding %s exceed %s", l.ID, bytesize.Format(in.plugin.limits[maxArgumentSize])).
			Fix("pass less, or raise the limit with WithMaxArgumentSize"))
	}
	return diag.Errorf(ErrKernelValue, "an argument of binding %s cannot cross: %v", l.ID, err)
}

// count applies a grant's expiry and all bounds on the number of calls.
func (in *Instance) count(l *link) *Error {
	calls := &in.links[l.index].calls
	err := in.checkCounts(l, calls.next(in.current.number))
	if err != nil {
		calls.n--
	}
	return err
}

func (in *Instance) checkCounts(l *link, calls int64) *Error {
	if most := l.Cost.MaxCalls; most > 0 && calls > most {
		return diag.Errorf(ErrLimitHostCalls, "binding %s allows %d calls in a run", l.ID, most)
	}
	g := l.grant
	if g == nil {
		return nil
	}
	switch err := l.checkExpiry(); {
	case err != nil:
		return err
	case g.maxCalls != nil && in.grants[l.grantIndex].next(in.current.number) > *g.maxCalls:
		return diag.Errorf(ErrLimitHostCalls, "the grant of %s allows %d calls in a run", g.capability, *g.maxCalls).
			Fix("call %s less often, or raise GrantMaxCalls", l.ID)
	case g.quota != nil && !in.plugin.quotas[l.grantIndex].take(*g.quota):
		return diag.Errorf(ErrPolicyQuota, "the grant of %s has used its quota of %d calls", g.capability, *g.quota).
			Fix("raise GrantQuota; only a plugin that is loaded anew, or uninstalled first, starts again from zero")
	}
	return nil
}

// refuse notes which binding ended the run, for the audit log.
func (in *Instance) refuse(l *link, m *engine.Memory, err *Error) error {
	in.runOf(m).refused = l
	return err
}

// An outcome is how a binding's function ended.
type outcome struct {
	debt
	failure  *Error       // its error or panic, whole
	public   *PublicError // what the plugin may know of that
	size     int64        // of its arguments
	resource string
	start    time.Duration // since the run's, if it is audited
}

// perform calls the function, and audits it if call is not nil. It does not touch the instance.
func (l *link) perform(f *frame, call *HostCall, o *outcome) {
	if l.fn.hasContext {
		*(*context.Context)(f.in) = (*bindingContext)(call)
	}
	if l.audited {
		// Since reads one of the system's clocks, and Now two.
		o.resource, o.start = l.resource.expand(f.in), time.Since(call.run.start)
	}
	l.invoke(f, o)
	if call == nil {
		return
	}
	if call.dirty.Load() {
		o.debt = call.collect()
	}
	if o.failure != nil || l.audited && !o.audited {
		l.auditOutcome(call.run, o)
	}
}

// invoke calls the function. An error's own methods may panic too, so they run here.
func (l *link) invoke(f *frame, o *outcome) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if v := recover(); v != nil {
			o.public = nil
			o.failure = causedBy(diag.Errorf(ErrBindingPanic, "binding %s panicked: %s", l.ID, diag.Clip(fmt.Sprint(v), diag.MaxText)), &PanicError{v, debug.Stack()})
		}
	}()
	f.call()
	if l.fn.hasError {
		if err := *(*error)(unsafe.Add(f.out, l.fn.errorOffset)); err != nil {
			o.failure = causedBy(diag.Errorf(ErrBindingFailed, "binding %s: %s", l.ID, diag.Clip(err.Error(), diag.MaxText)), err)
			o.public = publicPart(err)
		}
	}
	returned = true
}

// publicPart returns what a plugin may know of an error, or nil. What was public
// within another plugin's call, which the binding made, was meant for that plugin.
func publicPart(err error) *PublicError {
	public, _ := errors.AsType[*PublicError](err)
	if nested, ok := errors.AsType[*Error](err); ok && public != nil && errors.Is(nested, public) {
		return nil
	}
	return public
}

// A PanicError is the cause of an [Error] whose code is [ErrBindingPanic].
type PanicError struct {
	Value any
	Stack []byte // the host's, as [debug.Stack] gives it
}

// Error returns the value as text, without the stack.
func (e *PanicError) Error() string { return fmt.Sprint("panic: ", e.Value) }

// Unwrap returns the value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// reply charges what a function owes, and copies its results or its error into the plugin.
func (in *Instance) reply(l *link, m *engine.Memory, results engine.Addr, f *frame, o *outcome) error {
	if o.fuel > 0 {
		m.Charge(o.fuel)
	}
	if o.reserved > 0 {
		in.letGo(o.reserved)
	}
	if o.stop != nil {
		return in.refuse(l, m, o.stop)
	}
	c := marshal.Copier{Mem: m, Limit: in.plugin.inboundLimit()}
	var err error
	switch {
	case o.failure == nil:
		err = c.Store(l.results, results, f.out)
	case l.failure == nil:
		return o.failure
	default:
		// The other results stay zero: beside an error they may be half made, or secret.
		in.runOf(m).remember(o.failure)
		m.Charge(failureFuel + auditFuel(o.size))
		code, message := string(o.failure.Code), failedMessage
		if o.public != nil {
			code, message = cmp.Or(o.public.Code, code), o.public.Message
		}
		err = c.StoreError(l.failure, results, code, message)
	}
	if err != nil {
		return in.badResults(l, m, err)
	}
	if l.Cost.PerByteOut > 0 {
		m.Charge(addFuel(0, c.Size, l.Cost.PerByteOut))
	}
	return nil
}

func (in *Instance) badResults(l *link, m *engine.Memory, err error) error {
	if errors.Is(err, marshal.ErrTooLarge) {
		return in.refuse(l, m, diag.Errorf(ErrLimitMemory, "the results of binding %s do not fit the instance's memory", l.ID).
			Fix("return less, or raise the limit with WithMemory"))
	}
	return diag.Errorf(ErrBindingFailed, "a result of binding %s cannot cross: %v", l.ID, err)
}

// inboundLimit bounds the Go values that are copied into an instance. They
// hold pointers and lengths twice as wide as the copy does.
func (p *Plugin) inboundLimit() int64 { return 2 * min(p.limits[maxMemory], 1<<32) }
