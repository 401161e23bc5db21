package sandbox

import (
	"context"
	"unsafe"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/goroutine"
)

// A brief is a typed client's short way to an export of one instance. Most of a call's steps are for
// options, audit, recording, waiting or large values, and take longer than a filter or a rule does.
type brief struct {
	engine.Brief
	instance *Instance
	budget   engine.Budget
}

// newBrief returns nil unless the calls of an entry can do without those steps. x takes the results that are not numbers.
func (in *Instance) newBrief(entry *Entry, x engine.Exchange) *brief {
	p, plan := in.plugin, entry.plan
	args := plan.Args.Flat(p.inboundLimit())
	if args == nil || in.recorder != nil || p.host.sink != nil || in.hangUp != Stop || !p.code.Program().HasBriefCalls() {
		return nil
	}
	b := &brief{engine.Brief{Export: entry.export, Args: args, Failed: -1, Exchange: &engine.Guarded{Exchange: x}}, in, engineBudget(&p.budget)}
	if results := plan.Results.Flat(p.maxResults); results != nil && len(results.Strings) == 0 {
		b.Results = results
	}
	if plan.Failure != nil {
		b.Failed = int(plan.Failure.FailedAt())
	}
	return b
}

// begin returns a call that holds the turn, or nil if it would have to wait or be refused.
func (b *brief) begin(ctx context.Context) *Call {
	in := b.instance
	if !in.turn.tryLock(goroutine.Current()) {
		return nil
	}
	c := in.spare
	if c == nil || in.closed.Load() || in.err.Load() != nil || ctx.Err() != nil || c.plugin.hasBackground && in.Due() {
		in.leave()
		return nil
	}
	c.ctx, c.budget = ctx, c.plugin.budget
	return c
}

// run is [Call.run]. It may return [engine.ErrNotBrief].
func (b *brief) run(c *Call, args, results unsafe.Pointer) error {
	in := b.instance
	e := in.engine.Load()
	in.runs++
	c.number, c.export, c.counts = in.runs, b.Export, &in.counts
	c.engine.Reset(c.ctx, b.budget)
	c.engine.Owner = c
	returned := false
	defer func() {
		if !returned {
			c.unwind()
		}
	}()
	c.beginEntry()
	err := e.CallBriefly(&c.engine, &b.Brief, args, results)
	c.endEntry(firstEntry, err)
	returned = true
	if err == engine.ErrNotBrief { //nolint:errorlint // it is never wrapped
		in.runs--
	} else if err != nil || c.shared {
		err = c.settle(e, err)
	}
	return err
}
