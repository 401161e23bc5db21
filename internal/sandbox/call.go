package sandbox

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/record"
)

// These stand where an export's index is expected.
const (
	initExport       = record.Init
	backgroundExport = record.Background
)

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
	// Peer, if not nil, makes it a conversation, which may last as long as the peer likes.
	Peer Peer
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
	// Admit says why a call that has the instance's turn may not run after all, or returns nil.
	Admit() error
	// Abandoned says that the caller has left a call that is running.
	Abandoned()
	// Pace is told of fuel that a long call has spent so far, and returns how long that should rest.
	Pace(fuel int64) time.Duration
	// End is told how the call ended, once it really has.
	End(err error)
}

// A Call is one run of an instance: a call of an export, initialization or background work.
// Bindings may use it from any goroutine, and after it has ended.
type Call struct {
	plugin   *Plugin
	instance *Instance // nil until the call holds its turn
	lease    Lease     // nil if the caller named the instance
	// sponsor is the lease that ends after this run: its own, or that of the call which it is a part of.
	sponsor Lease
	seated  bool          // it counts among the instance's concurrent calls
	isHook  bool          // so it waits for none of those to end
	talk    *conversation // usually nil
	caller  string        // the plugin whose relay it serves, if there is one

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
	counts  *counts
	// nested is the background run within it, if one lasts, and nests counts those.
	nested *Call
	nests  int
	outer  *Call // the call that it is nested in, or nil
	// background is what the background runs used that it made, nested or not.
	background audit.Usage

	// The rest stays zero until the call is shared with a binding or the sink.
	shared bool
	// The deadline of bindings is firstDeadline, and as much later as the clock has stood since.
	firstDeadline time.Time
	postponed     atomic.Int64
	relayed       relayClock
	trail         audit.Trail
	refused       *link // the binding whose call ended the run
	output        atomic.Int64
	contexts
	failures []error // of bindings, of which the plugin was told only a part
	// first saves an allocation in calls that use one binding.
	first HostCall
}

// Open prepares a zero Call to run a plugin on the instance that a lease gives.
func (c *Call) Open(ctx context.Context, p *Plugin, opts Options, hangUp HangUp, lease Lease) {
	c.open(ctx, p, &opts)
	c.lease, c.sponsor, c.hangUp = lease, lease, p.hangUp(hangUp)
	// Even a call that can be stopped may first wait for its lease.
	c.detaches = ctx.Done() != nil
}

func (c *Call) open(ctx context.Context, p *Plugin, opts *Options) {
	c.ctx, c.plugin, c.budget, c.usageTo = ctx, p, p.budget, opts.Usage
	if !opts.Budget.IsZero() {
		c.budget = opts.Budget.Or(p.budget)
	}
	c.usage, c.background, c.err = audit.Usage{}, audit.Usage{}, nil
}

// Usage returns what the call used, once it has ended.
func (c *Call) Usage() audit.Usage { return c.usage }

// Background returns what was used by the background work that ran before the call or within it.
func (c *Call) Background() audit.Usage { return c.background }

// Refuse makes err the outcome of a call that will not run, and returns it.
func (c *Call) Refuse(err error) error {
	c.err = err
	return err
}

// RefuseHeavy makes the call fail if its arguments take a good part of a limit. It is for those that another plugin chose.
func (c *Call) RefuseHeavy() { c.guarded.Light = true }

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

// acquire makes sure that the call holds an instance's turn, and that no work is due before it.
func (c *Call) acquire() error {
	if c.instance == nil {
		in, err := c.lease.Instance()
		if err == nil {
			err = in.enter(c.ctx)
			if err != nil {
				err = cmp.Or(in.finishedByAnother(), err)
			}
		}
		if err != nil {
			return err
		}
		c.instance = in
		if !c.plugin.concurrent {
			return nil // the lease has seen to due work, since it can replace an instance which that finishes
		}
	}
	if !c.plugin.hasBackground {
		return nil
	}
	if c.plugin.concurrent && !c.isHook {
		if err := c.awaitMemory(); err != nil {
			return err
		}
	}
	return c.runDue()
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
		if c.seated {
			c.seated = false
			<-in.seats
		}
		if in.spare == c {
			c.ctx, c.usageTo, c.err = nil, nil, nil
		}
		in.leave()
	}
	if lease != nil {
		lease.End(err)
	}
}
