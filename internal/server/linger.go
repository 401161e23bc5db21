package server

import (
	"context"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/ir"
)

// A conversation, such as an HTTP request, lasts as long as its peer likes. So a change
// does not wait for it: it lingers on the old version, or beside the new settings.

// grace is how long conversations have to end before a stop hook, which may save what they change.
const grace = 2 * time.Second

// signal wakes whoever waits in awaitJobs. The caller holds the tenant's mutex.
func (v *version) signal() {
	if v.changed != nil {
		close(v.changed)
		v.changed = nil
	}
}

// awaitJobs waits until ctx ends, or done reports true under the tenant's mutex.
func (v *version) awaitJobs(ctx context.Context, done func() bool) bool {
	for t := v.tenant; ; {
		t.mu.Lock()
		if done() {
			t.mu.Unlock()
			return true
		}
		if v.changed == nil {
			v.changed = make(chan struct{})
		}
		changed := v.changed
		t.mu.Unlock()
		if !await(ctx, changed) {
			return false
		}
	}
}

// drain waits for the calls of a version that takes no more, and reports whether any linger.
func (v *version) drain(ctx context.Context) (lingers bool) {
	if v.plugin.HasRole(ir.RoleStop) {
		patience, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		v.awaitJobs(patience, func() bool { return v.running == 0 || v.handedOver })
	}
	v.awaitJobs(ctx, func() bool {
		lingers = v.lingering > 0
		return v.running == v.lingering
	})
	return lingers
}

// awaitStopped waits until a version that is out of service has closed, or has only calls that linger.
func (v *version) awaitStopped(ctx context.Context) bool {
	return v.drain(ctx) && ctx.Err() == nil || await(ctx, v.closed)
}

// pin returns the workers of a version that has been drained. The slots keep those that are shared out of the idle list.
func (v *version) pin() (workers []*worker, pins []slot) {
	t := v.tenant
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, w := range v.shared {
		pins = append(pins, v.join(w))
	}
	return slices.Concat(v.idle, v.shared), pins
}

func (c *change) unpin(pins []slot) {
	old := c.old
	t := old.tenant
	var lost []*worker
	t.mu.Lock()
	old.handedOver = c.promoted
	for _, s := range pins {
		w := s.worker
		if !c.promoted {
			w.stopped.Store(false)
		}
		if w.in.Err() != nil && !w.lost {
			w.lost, lost = true, append(lost, w)
		}
		s.free()
	}
	t.mu.Unlock()
	for _, w := range lost {
		if !c.promoted {
			c.announce(StateLost, t, w.in.Err())
		}
		old.discard(w)
	}
}
