package sandbox

import (
	"context"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/engine"
)

// wake is told by the engine that background work is due. Any goroutine may call it.
func (in *Instance) wake() {
	// A suspended call may depend on it, so one of those runs it whatever the policy says.
	select {
	case in.due <- struct{}{}:
	default:
	}
	if in.onDue != nil {
		in.onDue()
	}
}

// runDueSoon is onDue for an instance that no one else keeps.
func (in *Instance) runDueSoon() {
	if in.woken.Swap(true) {
		return
	}
	go func() {
		err := in.enter(context.Background())
		in.woken.Store(false)
		if err == nil {
			defer in.leave()
			_, _ = in.runDue(context.Background(), nil) // Err and the audit log tell of a failure
		}
	}()
}

// Due reports whether background work is.
func (in *Instance) Due() bool {
	e := in.engine.Load()
	return e != nil && e.Due()
}

// Serving reports whether the last hook, or else initialization, left a goroutine or a timer behind.
func (in *Instance) Serving() bool { return in.serving.Load() }

// RunDue runs the background work that is due, if any is, as a part of a lease.
func (in *Instance) RunDue(ctx context.Context, lease Lease) (audit.Usage, error) {
	if err := in.enter(ctx); err != nil {
		return audit.Usage{}, err
	}
	defer in.leave()
	return in.runDue(ctx, lease)
}

func (in *Instance) runDue(ctx context.Context, sponsor Lease) (audit.Usage, error) {
	if !in.Due() {
		return audit.Usage{}, nil
	}
	c := in.newBackground(ctx, sponsor)
	err := c.execute(backgroundExport, nil)
	return c.usage, err
}

func (in *Instance) newBackground(ctx context.Context, sponsor Lease) *Call {
	c := &Call{instance: in, sponsor: sponsor}
	c.open(ctx, in.plugin, &Options{})
	return c
}

// runDue runs due work on the call's goroutine, and says whether the call can go on after that.
func (c *Call) runDue() error {
	if !c.instance.Due() {
		return nil
	}
	ctx := c.backgroundContext()
	used, err := c.instance.runDue(ctx, c.sponsor)
	c.background.Add(used)
	if err != nil && ctx.Err() != nil {
		return err // the caller stopped it
	}
	return c.instance.refusal()
}

// backgroundContext has none of the caller's values. It ends with the caller's only if that would stop the call too.
func (c *Call) backgroundContext() context.Context {
	if c.hangUp != Stop {
		return context.Background()
	}
	return withoutValues{c.ctx}
}

type withoutValues struct{ context.Context }

func (withoutValues) Value(any) any { return nil }

// nester implements [engine.Nester].
type nester struct{}

func (nester) Nest(run *engine.Run) *engine.Run {
	c := callOf(run)
	c.nested = c.instance.newBackground(c.backgroundContext(), c.sponsor)
	c.nested.outer = c
	c.nests++
	c.nested.start(backgroundExport)
	return &c.nested.engine
}

func (nester) Unnest(run *engine.Run) { callOf(run).endNested(nil) }

func (c *Call) endNested(err error) {
	n := c.nested
	c.nested = nil
	_ = n.conclude(err) // the call has the same error, if there is one
	c.background.Add(n.usage)
}
