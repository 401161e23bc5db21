package sandbox

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/record"
)

// initExport stands for initialization where an export's index is expected.
const initExport = record.Init

// ErrGoexit is the outcome of a call whose goroutine unwinds.
var ErrGoexit error = engine.ErrGoexit

// A Target is where calls go.
type Target interface {
	// Begin waits until a call may run. The caller must end the one that it returns.
	Begin(ctx context.Context, name Name, opts Options) (*Call, error)
	// Link finds an export for a typed client: in p, which is one that Begin gave, or in the present plugin if p is nil.
	Link(key Key, p *Plugin) (Entry, error)
}

// A Name is that of the export which a call is for.
type Name struct {
	Export string
	// Unchecked says that it may be anything that an end user typed.
	Unchecked bool
}

// Options configure one call.
type Options struct {
	// Budget replaces those parts of the policy's that it has.
	Budget policy.Budget
	// Usage, if not nil, receives that of the call.
	Usage *audit.Usage
}

// A HangUp says what becomes of a running call whose caller gives up.
type HangUp int

const (
	// Stop stops it, which finishes the instance.
	Stop HangUp = iota
	// Tell ends the context of the plugin and its bindings, and lets it run on.
	Tell
	// Ignore lets it run on unaware.
	Ignore
)

// A Lease gives a call an instance that is someone else's to keep.
type Lease interface {
	// Instance returns one that no other call is using. It may take long, and
	// goes on if the caller gives up.
	Instance() (*Instance, error)
	// Abandoned says that the caller has left a call that is running.
	Abandoned()
	// End is told how the call ended, once it really has.
	End(err error)
}

// A Call is one run of an instance: a call of an export, or initialization.
// Bindings may use it from any goroutine, and after it has ended.
type Call struct {
	plugin   *Plugin
	instance *Instance // nil until the call holds its turn
	lease    Lease     // nil if the caller named the instance

	ctx    context.Context // the caller's
	budget policy.Budget
	hangUp HangUp
	// detaches says that it runs on a goroutine of its own, and detached that this has begun and will end it.
	detaches, detached bool
	// told says that the end of ctx is told to the plugin, and does not stop it.
	told bool

	number  uint64 // among the instance's runs
	export  int
	engine  engine.Run
	guarded engine.Guarded
	err     error
	usage   audit.Usage
	usageTo *audit.Usage
	// overloaded says that a limit finished the instance, and the arguments had taken much of that limit.
	overloaded bool

	// The rest stays zero until the call is shared with a binding or the sink.
	shared   bool
	deadline time.Time
	trail    audit.Trail
	refused  *link // the binding whose call ended the run
	output   atomic.Int64
	contexts
	failures []error // of bindings, of which the plugin was told only a part
	// first saves an allocation in calls that use one binding.
	first HostCall
}

// Open prepares a zero Call to run a plugin on the instance that a lease gives.
func (c *Call) Open(ctx context.Context, p *Plugin, opts Options, hangUp HangUp, lease Lease) {
	c.open(ctx, p, &opts)
	c.lease, c.hangUp = lease, hangUp
	// Even a call that can be stopped may first wait for its lease.
	c.detaches = ctx.Done() != nil
}

func (c *Call) open(ctx context.Context, p *Plugin, opts *Options) {
	c.ctx, c.plugin, c.budget, c.usageTo = ctx, p, p.budget, opts.Usage
	if !opts.Budget.IsZero() {
		c.budget = opts.Budget.Or(p.budget)
	}
	c.usage, c.err = audit.Usage{}, nil
}

// Usage returns what the call used, once it has ended.
func (c *Call) Usage() audit.Usage { return c.usage }

// Overloaded reports whether the call met a limit that its arguments had taken much of.
func (c *Call) Overloaded() bool { return c.overloaded }

// Refuse makes err the outcome of a call that will not run, and returns it.
func (c *Call) Refuse(err error) error {
	c.err = err
	return err
}

// run calls an export. It may be used once.
func (c *Call) run(export int, x engine.Exchange) error {
	if c.detaches {
		return c.runDetached(export, x)
	}
	c.err = engine.ErrGoexit // unless the goroutine lives to say otherwise
	err := c.acquire()
	if err == nil {
		err = c.execute(export, x)
	}
	c.err = err
	c.report()
	return err
}

// acquire makes sure that the call holds an instance's turn.
func (c *Call) acquire() error {
	if c.instance != nil {
		return nil
	}
	return c.borrow()
}

func (c *Call) borrow() error {
	in, err := c.lease.Instance()
	if err == nil {
		err = in.enter(c.ctx)
	}
	if err == nil {
		c.instance = in
	}
	return err
}

func (c *Call) report() {
	if c.usageTo != nil {
		*c.usageTo = c.usage
	}
}

// End gives up what the call holds, unless it runs on without its caller.
func (c *Call) End() {
	if !c.detached {
		c.release()
	}
}

func (c *Call) release() {
	in, lease, err := c.instance, c.lease, c.err
	if in != nil {
		if in.spare == c {
			c.ctx, c.usageTo, c.err = nil, nil, nil
		}
		in.leave()
	}
	if lease != nil {
		lease.End(err)
	}
}

// start numbers c among the instance's runs, and opens its trail.
func (c *Call) start(export int) {
	in := c.instance
	in.runs++
	c.number, c.export = in.runs, export
	if c.plugin.host.sink != nil {
		c.share()
		c.openTrail()
	}
}

// execute runs an export, or initialization. The call holds the turn.
func (c *Call) execute(export int, x engine.Exchange) (err error) {
	in, b := c.instance, &c.budget
	c.start(export)
	returned := false
	defer func() {
		if !returned {
			c.abandon()
		}
	}()
	e := in.engine.Load()
	c.engine.Reset(c.ctx, engine.Budget{Fuel: b.Fuel, Time: b.WallTime, HostCalls: b.HostCalls, Allocated: b.Allocated, Detached: c.told})
	c.engine.Owner = c
	c.guarded.Exchange = x
	x = &c.guarded
	if in.recorder != nil {
		x = in.recorder.Begin(export, c.engine.Budget(), x)
	}
	if export == initExport {
		var image *engine.Image
		image, err = e.Init(&c.engine)
		if image != nil && err == nil {
			c.plugin.image.Store(image)
		}
	} else {
		err = e.Call(&c.engine, export, x)
	}
	returned, c.guarded.Exchange = true, nil
	used := c.engine.Usage()
	if in.recorder != nil {
		in.recorder.End(used.Fuel, err)
	}
	c.usage.Fuel, c.usage.HostCalls, c.usage.Allocated, c.usage.Memory = used.Fuel, used.HostCalls, used.Allocated, int64(used.Memory)
	err = c.conclude(err)
	if err != nil && c.lease != nil && diag.CodeOf(err) == diag.CallArgument {
		c.usage = audit.Usage{} // no one bills a plugin for its caller's mistake
	}
	if err != nil && e.Err() != nil {
		c.overloaded = used.Heavy && (diag.CodeOf(err) == diag.LimitMemory || diag.CodeOf(err) == diag.LimitFuel)
		in.finish(err)
	}
	return err
}

// conclude ends the run, and adds to its error what only the host may know.
func (c *Call) conclude(err error) error {
	if !c.shared {
		return err
	}
	return c.concludeShared(err)
}

func (c *Call) concludeShared(err error) error {
	c.usage.Output = min(c.output.Load(), c.budget.Output)
	err = c.explain(err)
	if c.plugin.host.sink != nil {
		err = c.auditSummary(err)
	}
	c.unshare()
	return err
}

// abandon finishes the instance when the call's goroutine unwinds, as after runtime.Goexit in a binding.
func (c *Call) abandon() {
	in := c.instance
	if c.shared {
		c.unshare()
	}
	if in.recorder != nil {
		in.recorder.End(0, engine.ErrGoexit)
	}
	in.finish(engine.ErrGoexit)
}

// callOf returns the call that an extern serves.
func callOf(run *engine.Run) *Call { return run.Owner.(*Call) }

// share prepares the call for use by host code, which may keep it.
func (c *Call) share() {
	in := c.instance
	if in.id == "" {
		in.id = audit.NewID()
	}
	if in.spare == c {
		in.spare = nil
	}
	c.shared = true
	in.shared.Store(c)
	if in.closed.Load() {
		c.cancel()
	}
}

// shareWithBinding is share for a binding, which needs the deadline too.
func (c *Call) shareWithBinding(run *engine.Run) {
	if !c.shared {
		c.share()
	}
	if c.deadline.IsZero() {
		c.deadline = run.Deadline()
	}
}

func (c *Call) unshare() {
	c.endContexts()
	c.instance.shared.Store(nil)
}

func (c *Call) id() string { return audit.RunID(c.instance.id, c.number) }

// maxFailures bounds the failures of bindings that a call keeps for its caller.
const maxFailures = 8

// remember keeps a binding's failure, of which the plugin was told only a part.
func (c *Call) remember(failure error) {
	if len(c.failures) == maxFailures {
		c.failures = c.failures[1:]
	}
	c.failures = append(c.failures, failure)
}

// explain adds the failures of bindings to a failure of the plugin's, which they may have caused.
func (c *Call) explain(err error) error {
	if err == nil {
		return nil
	}
	e, ok := errors.AsType[*diag.Error](err)
	if !ok || len(c.failures) == 0 || e.Code != diag.KernelError && e.Code != diag.KernelPanic {
		return err
	}
	whole := *e
	whole.Message += " (after " + c.failures[len(c.failures)-1].Error() + ")"
	causes := append(diag.Causes{e.Cause}, c.failures...)
	whole.Cause = slices.DeleteFunc(causes, func(cause error) bool { return cause == nil })
	return &whole
}
