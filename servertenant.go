package cordon

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

// A tenant is a name on a server, from its first installation until it is
// uninstalled. It decides which calls run, and keeps what outlasts a replacement.
type tenant struct {
	server       *Server
	name         string
	gone         chan struct{} // closes when it has been removed and freed
	memory, peak atomic.Int64
	ledger       ledger

	mu       sync.Mutex
	current  *version
	versions []*version // that, and those that are starting or draining
	installs int
	removed  bool
	queue    []*waiter         // empty while the current version has room
	routes   map[routeKey]bool // what clients have looked up
	// pause is not nil while one version hands over to the next, and closes after that. Calls wait meanwhile.
	pause chan struct{}
	usage PluginUsage
}

// A slot is the right to run one call on a version.
type slot struct {
	version *version
	worker  *worker // nil if the call must start one
}

// A waiter is a queued call. It has a slot or an error when ready closes.
type waiter struct {
	ready chan struct{}
	slot  slot
	err   error
}

func (t *tenant) latest() *version {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current
}

// admit returns a slot, and whether it had to wait, or else a refusal.
func (t *tenant) admit(ctx context.Context, now time.Time, event bool) (_ slot, waited bool, err error) {
	t.mu.Lock()
	v := t.current
	if t.removed {
		err = errNotInstalled(t.name)
	} else {
		err = t.refusal(now)
	}
	switch {
	case err != nil:
	case t.hasRoom():
		defer t.mu.Unlock()
		return v.take(), false, nil
	case event && v.tooLateFor(ctx, now):
		err = diag.Errorf(ErrServerBusy, "plugin %s is still handling an event whose deadline has passed", t.name).
			Fix("have its handler return sooner, or when its context ends")
	case len(t.queue) >= v.config.queue && t.pause == nil:
		err = diag.Errorf(ErrServerBusy, "plugin %s is busy, and its queue of %d is full", t.name, v.config.queue).
			Fix("try again later, or allow more with WithPooledInstances or WithQueue")
	default:
		w := &waiter{ready: make(chan struct{})}
		t.queue = append(t.queue, w)
		t.mu.Unlock()
		t.leaveQueue(w, t.wait(ctx, w, v.config.queueWait))
		return w.slot, true, w.err
	}
	t.mu.Unlock()
	return slot{}, false, err
}

// hasRoom reports whether a call can start. The caller holds t.mu.
func (t *tenant) hasRoom() bool {
	return t.pause == nil && t.current.running < t.current.config.concurrency
}

// refusal says why no call may start now, however much room there is. The caller holds t.mu.
func (t *tenant) refusal(now time.Time) error {
	v := t.current
	if h := &v.health; now.Before(h.until) {
		return retryAfter(h.until.Sub(now), diag.Errorf(ErrServerQuarantined, "plugin %s keeps failing, last with %s", t.name, h.last))
	}
	if wait := v.fuel.debt(now, v.config.fuelRate); wait > 0 {
		return retryAfter(wait, diag.Errorf(ErrServerThrottled, "plugin %s has spent more than its %d fuel a second", t.name, v.config.fuelRate))
	}
	return nil
}

// wait returns nil once a waiter is ready, or else why it should give up.
func (t *tenant) wait(ctx context.Context, w *waiter, longest time.Duration) error {
	if HostCallFrom(ctx) != nil && t.isCalling(ctx, false) {
		return errReentrant()
	}
	timer := time.NewTimer(min(longest, reentryDelay))
	defer timer.Stop()
	for left := longest - reentryDelay; ; left = 0 {
		select {
		case <-w.ready:
			return nil
		case <-ctx.Done():
			return errCanceled(ctx)
		case <-timer.C:
		}
		if t.isCalling(ctx, true) {
			return errReentrant()
		}
		if t.outwaitPause(ctx, w) {
			left = longest
		} else if left <= 0 {
			return diag.Errorf(ErrServerBusy, "plugin %s was busy for %v", t.name, longest).
				Fix("try again later, or allow more with WithPooledInstances or WithQueue")
		}
		timer.Reset(left)
	}
}

// outwaitPause waits while versions hand over, and reports whether they were.
// The budgets of their calls and hooks bound that, so the queue's wait does not.
func (t *tenant) outwaitPause(ctx context.Context, w *waiter) bool {
	t.mu.Lock()
	pause := t.pause
	t.mu.Unlock()
	if pause == nil {
		return false
	}
	select {
	case <-pause:
	case <-w.ready:
	case <-ctx.Done():
	}
	return true
}

// leaveQueue gives a waiter an error, unless it is too late for that.
func (t *tenant) leaveQueue(w *waiter, err error) {
	if err == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.Index(t.queue, w); i >= 0 {
		t.queue, w.err = slices.Delete(t.queue, i, i+1), err
	}
}

// isCalling reports whether the caller is one of the tenant's own bindings, as
// its context shows or, more slowly, its stack.
func (t *tenant) isCalling(ctx context.Context, byStack bool) bool {
	t.mu.Lock()
	versions := slices.Clone(t.versions)
	t.mu.Unlock()
	for _, v := range versions {
		for _, in := range v.plugin.instances.list() {
			if ctx.Value(insideKey{in}) != nil || byStack && in.onStack() {
				return true
			}
		}
	}
	return false
}

// dispatch starts or refuses the queued calls that need wait no longer. The caller holds t.mu.
func (t *tenant) dispatch() {
	if len(t.queue) == 0 {
		return
	}
	v, err := t.current, t.refusal(time.Now())
	for len(t.queue) > 0 && (err != nil || t.hasRoom()) {
		w := t.queue[0]
		t.queue[0], t.queue = nil, t.queue[1:]
		if w.err = err; err == nil {
			w.slot = v.take()
		}
		close(w.ready)
	}
}

// interrupt ends the tenant's calls and hooks, without waiting for them.
func (t *tenant) interrupt() {
	t.mu.Lock()
	for _, w := range t.queue {
		w.err = errClosed("plugin")
		close(w.ready)
	}
	t.queue = nil
	versions := slices.Clone(t.versions)
	t.mu.Unlock()
	for _, v := range versions {
		v.plugin.interrupt()
	}
}

// spend bills the tenant. The caller holds t.mu.
func (t *tenant) spend(used Usage) {
	u := &t.usage
	u.Fuel += used.Fuel
	u.HostCalls += used.HostCalls
	u.Allocated += used.Allocated
	u.Output += used.Output
}

// chore runs plugin code that belongs to no call, and bills it. The fuel rate leaves it out.
func (t *tenant) chore(ctx context.Context, name string, work func(context.Context, *CallReport) error) error {
	info, start := CallInfo{Plugin: t.name, Export: name, Lifecycle: true}, time.Now()
	ctx = t.server.callStarted(ctx, info)
	var result CallReport
	result.Err = work(ctx, &result)
	result.Elapsed = time.Since(start)
	t.mu.Lock()
	t.spend(result.Usage)
	t.mu.Unlock()
	t.server.callEnded(ctx, info, result)
	return result.Err
}
