package server

import (
	"context"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// handOverInBackground hands over on a goroutine of its own, which ends the
// change. The old version's hooks cannot be cut short, so only thus can the
// caller leave when ctx ends.
func (c *change) handOverInBackground(ctx context.Context) (idle *version, _ error) {
	t := c.old.tenant
	// The old version cannot finish a call that waits for this.
	inside := t.isCalling(ctx)
	if inside {
		c.unlink()
	}
	err, done := errUnwound, make(chan struct{})
	go func() {
		defer close(done)
		defer c.end()
		err = c.explain(c.handOver())
		if err != nil && inside {
			c.announce(Rejected, t, err)
		}
	}()
	if inside {
		return nil, nil
	}
	if !await(ctx, done) && c.withdraw(context.Cause(ctx)) {
		return nil, diag.Canceled(ctx)
	}
	<-done
	return c.idle, err
}

// withdraw cancels the change, and reports whether that was in time to prevent it.
func (c *change) withdraw(cause error) bool {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.cancel(cause)
	return !c.promoted
}

// handOver replaces the old version so that the two never overlap: the next one
// can load what the old one has saved. Calls wait meanwhile.
func (c *change) handOver() error {
	old := c.old
	t := old.tenant
	earlier := t.pauseCalls()
	defer t.resumeCalls()
	for _, v := range earlier {
		v.awaitStopped(c.ctx)
	}
	old.drain(c.ctx)
	if c.ctx.Err() != nil {
		return diag.Canceled(c.ctx)
	}
	workers, pins := old.pin()
	defer c.unpin(pins)
	// stopped holds the workers whose stop hook did its work.
	var stopped []*worker
	defer func() {
		if !c.promoted {
			defer c.revive(stopped)
			c.abandonNext()
		}
	}()
	for _, w := range workers {
		if err := old.stopIdle(c.ctx, w); err != nil {
			c.announce(StopFailed, t, err)
		} else if w.stopped.Load() {
			stopped = append(stopped, w)
		}
	}
	return c.startAndPromote()
}

// awaitUninstalled keeps a first version from overlapping those that had its name, and
// have yet to save. It cannot wait for a plugin that the caller is inside.
func (c *change) awaitUninstalled() error {
	for _, t := range c.server.tenantsNamed(c.name) {
		if t == c.next.tenant || t.isCalling(c.ctx) {
			continue
		}
		for _, v := range t.allVersions() {
			if v.excludes(c.next) && !v.awaitStopped(c.ctx) {
				return diag.Canceled(c.ctx)
			}
		}
	}
	return nil
}

// excludes reports whether two versions must not overlap.
func (v *version) excludes(other *version) bool { return v.config.single() || other.config.single() }

// revive puts the old version back in service. A worker that had stopped starts again, with its state.
func (c *change) revive(stopped []*worker) {
	old := c.old
	t := old.tenant
	t.mu.Lock()
	needed := !t.removed || t.queue.Len() > 0
	t.mu.Unlock()
	if !needed {
		return
	}
	defer func() {
		// A call that lingers may end meanwhile, and then looks at the list.
		idle := slices.DeleteFunc(slices.Clone(old.idle), func(w *worker) bool {
			w.stopped.Store(false)
			err := w.in.Err()
			if err != nil {
				old.discard(w)
				c.announce(StateLost, t, err)
			}
			return err != nil
		})
		t.mu.Lock()
		defer t.mu.Unlock()
		old.idle = idle
	}()
	if !old.plugin.HasRole(ir.RoleStart) {
		return
	}
	for _, w := range stopped {
		// Observers hear of an error. The state is worth more than a clean start.
		_ = t.runLifecycle(context.WithoutCancel(c.ctx), "(start)", func(ctx context.Context, report *Report) error { return old.start(ctx, w, report) })
	}
}

// pauseCalls starts no more calls, and returns the versions before the current one.
func (t *tenant) pauseCalls() (earlier []*version) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.setPaused(true)
	return slices.Clone(t.versions[:slices.Index(t.versions, t.current)])
}

func (t *tenant) resumeCalls() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.setPaused(false)
	t.dispatch()
	t.current.retireIfDone()
}
