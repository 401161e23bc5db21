package server

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/waitq"
)

// A tenant is a name on a server, from its first installation until it is
// uninstalled. It decides which calls run, and keeps what outlasts a replacement.
type tenant struct {
	server       *Server
	name         string
	gone         chan struct{} // closes when it has been removed and freed
	memory, peak atomic.Int64
	ledger       policy.Ledger

	mu       sync.Mutex
	current  *version
	versions []*version // that, and those that are starting or draining
	installs int
	removed  bool
	queue    waitq.Queue[admission] // empty while the current version has room
	clients  map[sandbox.Key]bool   // what typed clients have looked up
	// paused says that one version is handing over to the next. Calls wait meanwhile.
	paused bool
	// pauseChanged, if not nil, is to be closed when paused changes.
	pauseChanged chan struct{}
	usage        Usage
}

// A slot is the right to run one call on a version.
type slot struct {
	version *version
	worker  *worker // nil if the call must start one
	// shared is the worker if other calls may use it too. It stays when the job has let go of worker.
	shared *worker
	// configures says that other calls wait until the job has given a worker new settings.
	configures bool
}

// An admission is what a queued call is woken with: a slot or an error.
type admission struct {
	slot slot
	err  error
}

type waiter = waitq.Waiter[admission]

func (t *tenant) latest() *version {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current
}

// admit returns a slot, and whether it had to wait, or else a refusal.
func (t *tenant) admit(ctx context.Context, j *job) (_ slot, waited bool, err error) {
	now, from := j.start, j.origin
	t.mu.Lock()
	v := t.current
	if t.removed {
		err = errNotInstalled(t.name)
	} else if err = t.refusal(now); err == nil && from >= fromPlugin {
		err = t.reserve(now, from)
	}
	switch {
	case err != nil:
	case t.hasRoom():
		defer t.mu.Unlock()
		return v.take(), false, nil
	case from == fromEvent && v.tooLateFor(ctx, now):
		err = diag.Errorf(diag.ServerBusy, "plugin %s is still handling an event whose deadline has passed", t.name).
			Fix("have its handler return sooner, or when its context ends")
	case t.queue.Len() >= v.config.Queue && !t.paused && v.configuring == 0:
		err = diag.Errorf(diag.ServerBusy, "plugin %s is busy, and its queue of %d is full", t.name, v.config.Queue).
			Fix("try again later, or allow more with WithPooledInstances or WithQueue")
	default:
		w := t.queue.Join(admission{})
		t.mu.Unlock()
		err = t.wait(ctx, j, w, v.config.QueueWait)
		if err != nil && t.leaveQueue(w) {
			return slot{}, true, err
		}
		return w.Value.slot, true, w.Value.err
	}
	t.mu.Unlock()
	return slot{}, false, err
}

// hasRoom reports whether a call can start. The caller holds t.mu.
func (t *tenant) hasRoom() bool {
	return !t.paused && t.current.hasRoom()
}

// refusal says why no call may start now, however much room there is. The caller holds t.mu.
func (t *tenant) refusal(now time.Time) error {
	v := t.current
	if h := &v.health; now.Before(h.until) {
		return retryAfter(h.until.Sub(now), diag.Errorf(diag.ServerQuarantined, "plugin %s keeps failing, last with %s", t.name, h.last))
	}
	if wait := v.fuel.debt(now, v.config.FuelRate); wait > 0 {
		return retryAfter(wait, diag.Errorf(diag.ServerThrottled, "plugin %s has spent more than its %d fuel a second", t.name, v.config.FuelRate))
	}
	return nil
}

// reserve refuses another plugin the half of the fuel rate and of the queue that is kept for the host's calls and events.
// The caller holds t.mu.
func (t *tenant) reserve(now time.Time, from origin) error {
	v := t.current
	if err := v.reserveFuel(now); err != nil {
		return err
	}
	if from == fromGoroutine && t.queue.Len() >= v.config.Queue/2 && !t.paused && !t.hasRoom() {
		return diag.Errorf(diag.ServerBusy, "plugin %s is busy, and other plugins may fill only half of its queue of %d", t.name, v.config.Queue).
			Fix("make fewer calls at a time, or allow more with WithPooledInstances or WithQueue")
	}
	return nil
}

// reserveFuel is the part of reserve that concerns fuel. The caller holds the tenant's mutex.
func (v *version) reserveFuel(now time.Time) error {
	if wait := v.fuel.excess(now, v.config.FuelRate, v.config.FuelRate/2); wait > 0 {
		return retryAfter(wait, diag.Errorf(diag.ServerThrottled, "plugin %s has spent what other plugins may use of its %d fuel a second", v.tenant.name, v.config.FuelRate))
	}
	return nil
}

// wait returns nil once a waiter is ready, or else why it should give up.
func (t *tenant) wait(ctx context.Context, j *job, w *waiter, longest time.Duration) error {
	if t.isCalling(ctx) {
		return sandbox.Reentrant()
	}
	for {
		paused, changed := t.watchPause()
		// The budgets of calls and hooks bound a handover, so the queue's wait begins again after one.
		var expired <-chan time.Time
		if !paused {
			expired = time.After(longest)
		} else if err := t.server.waiting.review(j); err != nil {
			return err
		}
		select {
		case <-w.Ready():
			return nil
		case <-ctx.Done():
			return diag.Canceled(ctx)
		case <-expired:
			return diag.Errorf(diag.ServerBusy, "plugin %s was busy for %v", t.name, longest).
				Fix("try again later, or allow more with WithPooledInstances or WithQueue")
		case <-changed:
		}
	}
}

// watchPause reports whether versions are handing over. The channel closes when that changes.
func (t *tenant) watchPause() (paused bool, changed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pauseChanged == nil {
		t.pauseChanged = make(chan struct{})
	}
	return t.paused, t.pauseChanged
}

// setPaused begins or ends a pause. The caller holds t.mu.
func (t *tenant) setPaused(paused bool) {
	t.paused = paused
	if t.pauseChanged != nil {
		close(t.pauseChanged)
		t.pauseChanged = nil
	}
}

// leaveQueue reports false if it is too late, since the waiter has been woken.
func (t *tenant) leaveQueue(w *waiter) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.queue.Leave(w)
}

// isCalling reports whether the caller is inside one of the tenant's own calls.
func (t *tenant) isCalling(ctx context.Context) bool {
	_, inside := t.callingRun(ctx)
	return inside
}

// callingRun is isCalling, and also describes that run.
func (t *tenant) callingRun(ctx context.Context) (_ sandbox.Enclosure, inside bool) {
	for _, v := range t.allVersions() {
		if run, inside := v.plugin.Inside(ctx); inside {
			return run, true
		}
	}
	return sandbox.Enclosure{}, false
}

func (t *tenant) allVersions() []*version {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.versions)
}

// dispatch starts or refuses the queued calls that need wait no longer, and then
// starts any background work. The caller holds t.mu.
func (t *tenant) dispatch() {
	if t.queue.Len() > 0 {
		if err := t.refusal(time.Now()); err != nil {
			t.refuseQueued(err)
		}
	}
	for t.queue.Len() > 0 && t.hasRoom() {
		t.queue.Wake(admission{slot: t.current.take()})
	}
	if v := t.current; v != nil && v.due && !t.paused && !t.removed {
		v.startBackground()
	}
}

// refuseQueued empties the queue. The caller holds t.mu.
func (t *tenant) refuseQueued(err error) {
	for t.queue.Len() > 0 {
		t.queue.Wake(admission{err: err})
	}
}

// interrupt ends the tenant's calls and hooks, without waiting for them.
func (t *tenant) interrupt() {
	t.mu.Lock()
	t.refuseQueued(diag.Closed("plugin"))
	versions := slices.Clone(t.versions)
	t.mu.Unlock()
	for _, v := range versions {
		v.plugin.Interrupt()
	}
}

// spend bills the tenant. The caller holds t.mu.
func (t *tenant) spend(used audit.Usage) {
	u := &t.usage
	u.Fuel += used.Fuel
	u.HostCalls += used.HostCalls
	u.Allocated += used.Allocated
	u.Output += used.Output
	u.Recording += used.Recording
}

// runLifecycle runs plugin code that belongs to no call, and bills it. The fuel rate leaves it out.
func (t *tenant) runLifecycle(ctx context.Context, name string, work func(context.Context, *Report) error) error {
	start := time.Now()
	observed := t.server.observe(ctx, CallInfo{Plugin: t.name, Export: name, Lifecycle: true})
	var result Report
	result.Err = work(observed.ctx, &result)
	result.Elapsed = time.Since(start)
	t.mu.Lock()
	t.spend(result.Usage)
	t.mu.Unlock()
	observed.end(result)
	return result.Err
}
