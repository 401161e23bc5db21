package sandbox

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
)

// A relay is a call of a binding that another plugin provides. It is a run of the provider's, with
// that one's budget, and neither side can finish the other's instance through it:
//
//   - The caller waits for at most half of the time that it has left, and its clock stands meanwhile,
//     for as long again as its limit in all. A provider that is slower is told, and runs on.
//   - Arguments that are heavy for the provider, and results that the caller cannot afford, are errors.
//   - Whatever else befalls the provider is an error too, which costs the caller no fuel that it may need.

// A Switchboard finds the providers of one plugin.
type Switchboard interface {
	// Connect begins a call of a service's provider, and names that even if it refuses. The caller must end the call.
	Connect(ctx context.Context, r Request) (_ *Call, provider string, _ error)
}

// A Request is what a [Switchboard] needs to know of a relay.
type Request struct {
	Service, Binding string
	Async            bool
}

// WithServices lets a plugin link to the services of a catalog, and provide them.
func WithServices(c *Catalog, board Switchboard) LoadOption {
	return LoadOption{func(p *Plugin) { p.catalog, p.board = c, board }}
}

// Ties returns those of a plugin that was loaded [WithServices].
func (p *Plugin) Ties() *Ties { return p.ties }

// ProviderOf returns the name of the export that provides a binding, or "".
func (p *Plugin) ProviderOf(binding string) string {
	if own := p.ties.own[binding]; own != nil {
		return p.code.Kernel().Exports[own.export].FullName()
	}
	return ""
}

const callerID = "cordon.service.caller"

// callerBinding stands behind kernel.Caller.
func callerBinding() Binding {
	return Binding{ID: callerID, Effects: ir.Allocates, Func: func(ctx context.Context) string { return HostCallFrom(ctx).call.caller }}
}

type relay struct {
	HostCall
	outcome
	values *frame
	// patience is how long the caller waits. It did so from began until ended.
	patience     time.Duration
	began, ended time.Time
	// resultSize is the bytes of the results' Go values.
	resultSize int64
	held       int64 // the part of that which counts as the host's
}

// relayClock is what a run has waited for providers.
type relayClock struct {
	// stood is the time that its clock has stood, and untold the part of which its bindings' deadline does not know.
	stood, untold time.Duration
	until         time.Time // the end of the latest wait, so that those which overlap count once
	// spare bounds stood, for a run that its caller's deadline would stop. It is zero until the first relay.
	spare time.Duration
}

func (l *link) relayExtern() engine.Extern {
	if !l.Async {
		return engine.Extern{Call: func(run *engine.Run, args, results engine.Addr) error {
			c := callOf(run)
			r, err := c.beginRelay(l, run, args)
			if err != nil {
				return err
			}
			r.forward(c.limit())
			return r.reply(run, results)
		}}
	}
	return engine.Extern{Start: func(run *engine.Run, args engine.Addr) (func(context.Context) engine.Reply, error) {
		c := callOf(run)
		in := c.instance
		if failure := in.unaudited.Load(); failure != nil {
			return nil, failure
		}
		r, err := c.beginRelay(l, run, args)
		if err != nil {
			return nil, err
		}
		if err := in.hold(l, r.size); err != nil {
			return nil, c.refuseBinding(l, err)
		}
		return func(alive context.Context) engine.Reply {
			r.own = context.WithoutCancel(c.ctx)
			r.forward(alive)
			if r.stop != nil {
				in.unaudited.Store(r.stop)
			}
			return func(run *engine.Run, results engine.Addr) error {
				in.letGo(r.size + r.held)
				return r.reply(run, results)
			}
		}, nil
	}}
}

func (c *Call) beginRelay(l *link, run *engine.Run, args engine.Addr) (_ *relay, err error) {
	r := &relay{values: l.fn.newFrame()}
	r.call, r.link = c, l
	if r.size, err = c.admit(l, run, args, r.values); err != nil {
		return nil, err
	}
	c.shareWithBinding(run)
	r.began = time.Now()
	r.patience = min(c.deadline().Sub(r.began)/2, c.mayWait(r.began))
	if c.outer != nil && !l.Async {
		r.patience = min(r.patience, c.outer.mayWait(r.began))
	}
	return r, nil
}

// mayWait returns how much longer the call's relays may take in all.
func (c *Call) mayWait(now time.Time) time.Duration {
	clock := &c.relayed
	left := c.budget.WallTime - clock.stood
	// The caller's clock does not stand.
	if deadline, limited := c.ctx.Deadline(); limited && !c.told {
		half := deadline.Sub(now) / 2
		clock.spare = cmp.Or(clock.spare, half)
		left = min(left, half, clock.spare-clock.stood)
	}
	return left
}

// forward has the provider answer, and audits that. It does not touch the caller's instance. It goes on if the
// caller's own caller hangs up, since that must not part two calls that belong together, but not after alive has ended.
func (r *relay) forward(alive context.Context) {
	c, l := r.call, r.link
	if l.audited {
		r.resource, r.start = l.resource.expand(r.values.in), time.Since(c.trail.Start())
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel((*bindingContext)(&r.HostCall)), r.began.Add(r.patience))
	defer cancel()
	defer context.AfterFunc(alive, cancel)()
	err := r.exchange(ctx)
	if err == nil && l.Async {
		err = r.keepResults()
	}
	if err != nil {
		r.fail(err)
	}
	if err != nil || l.audited {
		c.auditOutcome(l, &r.outcome)
	}
	r.ended = time.Now()
}

func (r *relay) exchange(ctx context.Context) error {
	user, l := r.call.plugin, r.link
	c, provider, err := user.board.Connect(ctx, Request{l.service, l.ID, l.Async})
	if r.provider = provider; err != nil {
		return err
	}
	defer c.End()
	own, err := c.plugin.ties.serve(user.ties.uses[l.ID])
	if err != nil {
		return c.Refuse(diag.Errorf(diag.ServerProvider, "the provider does not suit: %v", err))
	}
	c.caller, c.hangUp = user.name, max(c.hangUp, Tell)
	c.RefuseHeavy()
	x := &plannedExchange{plugin: c.plugin, plan: own.plan, args: r.values.in, results: r.values.out}
	if err := c.run(own.export, x); err != nil {
		return err
	}
	r.resultSize = x.taken
	return nil
}

// keepResults counts them as the host's until the caller takes them. They leave it room for its arguments.
func (r *relay) keepResults() error {
	in := r.call.instance
	if in.held.Add(r.resultSize) > in.mostHeld()/2 {
		in.letGo(r.resultSize)
		return errUnaffordable()
	}
	r.held = r.resultSize
	return nil
}

func errUnaffordable() error {
	return diag.Errorf(diag.LimitOutput, "the results do not fit what the caller has left of its memory or its budget").
		Fix("ask for less, or raise the caller's limits")
}

// fail keeps the whole of an error for the host. The caller learns what the provider returned, or else only the kind of failure.
func (r *relay) fail(err error) {
	code, from := diag.CodeOf(err), cmp.Or(r.provider, "no plugin")
	r.failure = diag.WithCause(diag.Errorf(diag.BindingFailed, "binding %s, provided by %s: %s", r.link.ID, from, diag.Clip(err.Error(), diag.MaxText)), err)
	r.public = &PublicText{Message: "the provider failed with " + string(code)}
	switch code { //nolint:exhaustive // the rest are the provider's own failures
	case diag.KernelError:
		if returned, ok := errors.AsType[*diag.Returned](err); ok {
			r.public = (*PublicText)(returned)
		}
	case diag.CallCanceled, diag.LimitTime:
		r.public.Message = "the provider did not answer in time"
	case diag.ServerProvider, diag.ServerBusy, diag.ServerThrottled, diag.ServerQuarantined, diag.CallReentrant, diag.CallArgument:
		r.public = &PublicText{string(code), "the provider was not called: " + string(code)}
	}
}

// reply gives the outcome to whichever run of the caller's instance takes it.
func (r *relay) reply(run *engine.Run, results engine.Addr) error {
	c, l := callOf(run), r.link
	if c == r.call && !run.Late() {
		c.standFor(r)
		if c.outer != nil && !l.Async {
			c.outer.standFor(r)
		}
	}
	if l.Audit == AuditSummary && c == r.call && r.provider != "" {
		c.counts.links[l.index].provider = new(r.provider)
	}
	run.Check()
	if r.failure == nil {
		w := l.plan.Results.Weigh(r.values.out)
		if r.resultSize > c.plugin.inboundLimit()/2 || !run.Affords(w.Bytes, w.Large, addFuel(w.Fuel, r.resultSize, l.Cost.PerByteOut)) {
			r.fail(errUnaffordable())
			c.auditOutcome(l, &r.outcome)
		}
	}
	if r.failure != nil {
		r.shorten(run)
	}
	return c.reply(l, run, results, r.values, &r.outcome)
}

// shorten cuts the text of a provider's error, if a long one would take what the caller may need.
func (r *relay) shorten(run *engine.Run) {
	const short = 100
	size, b := int64(len(r.public.Message)), &callOf(run).budget
	if size > short && (run.Fuel()-size < b.Fuel/2 || run.AllocatedSoFar()+size > b.Allocated/2 || !run.Affords(size, 0, size)) {
		r.public = &PublicText{r.public.Code, diag.Clip(r.public.Message, short)}
	}
}

// standFor takes a relay's time off the call's clock.
func (c *Call) standFor(r *relay) {
	// Each new deadline takes a timer, so bindings hear of them in this many steps.
	const steps = 64
	clock := &c.relayed
	waited := min(r.ended.Sub(r.began), r.ended.Sub(clock.until), c.budget.WallTime-clock.stood)
	if waited <= 0 {
		return
	}
	clock.stood, clock.untold, clock.until = clock.stood+waited, clock.untold+waited, r.ended
	c.engine.Stand(waited, !r.link.Async)
	if clock.untold >= c.budget.WallTime/steps {
		clock.untold = 0
		c.postpone()
	}
}
