package sandbox

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/policy"
)

// start numbers c among the instance's runs, opens its trail, and prepares its part of the engine.
func (c *Call) start(export int) {
	in := c.instance
	in.runs++
	c.number, c.export, c.counts = in.runs, export, &in.counts
	if export == backgroundExport {
		c.counts = &in.backgroundCounts
	} else if c.plugin.concurrent {
		c.counts = new(c.plugin.newCounts())
	}
	if c.plugin.host.sink != nil {
		c.share()
		c.openTrail()
	}
	c.engine.Reset(c.ctx, c.engineBudget())
	c.engine.Owner = c
	if c.talk != nil {
		c.talk.begin(c)
	}
}

func (c *Call) maxOutput() int64 {
	if c.talk != nil {
		return c.talk.maxOutput.Load()
	}
	return c.budget.Output
}

func (c *Call) engineBudget() engine.Budget {
	b := engineBudget(&c.budget)
	b.Detached = c.told
	return b
}

func engineBudget(b *policy.Budget) engine.Budget {
	return engine.Budget{Fuel: b.Fuel, Time: b.WallTime, HostCalls: b.HostCalls, Allocated: b.Allocated}
}

// execute runs an export, initialization or background work. The call holds the turn, except while it is suspended.
func (c *Call) execute(export int, x engine.Exchange) (err error) {
	in := c.instance
	e := in.engine.Load()
	c.start(export)
	returned := false
	defer func() {
		if !returned {
			c.unwind()
		}
	}()
	c.beginEntry()
	switch export {
	case initExport:
		var image *engine.Image
		image, err = e.Init(&c.engine)
		if image != nil && err == nil {
			c.plugin.image.Store(image)
		}
	case backgroundExport:
		err = e.Background(&c.engine)
	default:
		c.guarded.Exchange = x
		x = &c.guarded
		if in.recorder != nil {
			x = in.recorder.Exchange(export, x)
		}
		err = e.Call(&c.engine, export, x)
	}
	c.endEntry(firstEntry, err)
	if err != nil && errors.Is(err, engine.ErrSuspended) {
		err = c.await(e)
	}
	returned, c.guarded.Exchange = true, nil
	return c.settle(e, err)
}

// settle concludes the run, and finishes the instance if the engine's has failed.
func (c *Call) settle(e *engine.Instance, err error) error {
	if err = c.conclude(err); err == nil {
		return nil
	}
	code := diag.CodeOf(err)
	if c.lease != nil && code == diag.CallArgument {
		c.usage = audit.Usage{} // no one bills a plugin for its caller's mistake
	}
	if e.Err() != nil {
		c.instance.finish(err, c.isHeavy() && (code == diag.LimitMemory || code == diag.LimitFuel))
	}
	return err
}

// isHeavy reports whether the caller gave so much that a limit may be its doing.
func (c *Call) isHeavy() bool {
	const share = 16
	return c.engine.Usage().Heavy || c.talk != nil && c.talk.received > c.plugin.maxMemory/share
}

// An entryKind says why the kernel was entered for a call.
type entryKind int

const (
	firstEntry entryKind = iota
	resumption
	abandonment
)

// beginEntry precedes each entry of the kernel for c.
func (c *Call) beginEntry() {
	in := c.instance
	in.entered, in.compacted, c.nests = c, false, 0
	if in.recorder != nil {
		in.recorder.Begin()
	}
}

// endEntry follows it.
func (c *Call) endEntry(kind entryKind, err error) {
	in := c.instance
	in.entered = nil
	if in.recorder != nil {
		entry := c.describeEntry(kind, err)
		entry.Evicted = in.evicted.Load()
		c.usage.Recording += in.recorder.End(entry)
	}
	if c.nested != nil {
		if !c.engine.FailedInNested() {
			err = nil
		}
		c.endNested(err)
	}
}

// conclude ends the run, and adds to its error what only the host may know.
func (c *Call) conclude(err error) error {
	if c.talk != nil {
		c.talk.end(err)
	}
	used := c.engine.Usage()
	c.usage.Fuel, c.usage.HostCalls, c.usage.Allocated, c.usage.Memory = used.Fuel, used.HostCalls, used.Allocated, int64(used.Memory)
	if c.shared {
		c.usage.Output = min(c.output.Load(), c.maxOutput())
		err = c.explain(err)
		if c.plugin.host.sink != nil {
			err = c.auditSummary(err)
		}
		c.unshare()
	}
	return err
}

// unwind finishes the instance when the call's goroutine unwinds, as after runtime.Goexit in a binding.
func (c *Call) unwind() {
	// A peer's work is no part of the plugin's, which is only waiting for it.
	if e := c.instance.engine.Load(); c.talk != nil && c.talk.working && c.instance.refusal() == nil {
		if err := c.conclude(c.reenter(abandonment, e.Abandon)); e.Err() != nil {
			c.instance.finish(err, false)
		}
		return
	}
	if c.talk != nil {
		c.talk.end(engine.ErrGoexit)
	}
	if c.instance.entered == c {
		c.endEntry(firstEntry, engine.ErrGoexit)
	}
	if c.shared {
		c.unshare()
	}
	c.instance.finish(engine.ErrGoexit, false)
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
	c.expose()
}

// expose lets an interruption of the instance end the contexts of c's bindings.
func (c *Call) expose() {
	c.slot().Store(c)
	if c.instance.closed.Load() {
		c.cancel()
	}
}

func (c *Call) slot() *atomic.Pointer[Call] {
	if c.export == backgroundExport {
		return &c.instance.sharedBackground
	}
	return &c.instance.shared
}

// shareWithBinding is share for a binding, which needs the deadline too.
func (c *Call) shareWithBinding(run *engine.Run) {
	if !c.shared {
		c.share()
	}
	if c.firstDeadline.IsZero() {
		c.firstDeadline = run.Deadline()
	}
}

func (c *Call) deadline() time.Time { return c.firstDeadline.Add(time.Duration(c.postponed.Load())) }

func (c *Call) unshare() {
	c.endContexts()
	c.slot().CompareAndSwap(c, nil)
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
