package server

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/audit"
)

const (
	backgroundName = "(background)"
	// restartDelay is how long a plugin that works by itself stays down, if no call starts it sooner.
	restartDelay = time.Second
)

// wake is told that a worker's background work may run. A busy worker's waits until it is idle.
func (v *version) wake(w *worker) {
	t := v.tenant
	t.mu.Lock()
	defer t.mu.Unlock()
	w.due, v.due = true, true
	t.dispatch()
}

// wakeAfter looks for background work again later. The caller holds the tenant's mutex.
func (v *version) wakeAfter(d time.Duration) {
	if v.retry != nil {
		v.retry.Reset(d)
		return
	}
	v.retry = time.AfterFunc(d, func() {
		t := v.tenant
		t.mu.Lock()
		defer t.mu.Unlock()
		v.due = true
		t.dispatch()
	})
}

// isDown reports whether the version works by itself, and has no instance to do that in. The caller holds the tenant's mutex.
func (v *version) isDown() bool { return v.serves && v.seats == 0 && len(v.idle) == 0 }

// startBackground starts a job for each idle worker that has work. Whatever would
// refuse a call puts that off. The caller holds the tenant's mutex.
func (v *version) startBackground() {
	t := v.tenant
	v.due = false
	if err := t.refusal(time.Now()); err != nil {
		v.wakeAfter(RetryAfter(err))
		return
	}
	start := func(idle int) {
		if t.server.gate.enter(context.Background()) == nil {
			j := &job{tenant: t, slot: v.takeIdle(idle), start: time.Now()}
			go j.runBackground()
		}
	}
	if v.isDown() {
		start(-1)
	}
	// A call that lingers may be busy with its peer, and cannot run the work as others that wait do.
	for _, w := range v.shared {
		if w.due && w.lingering > 0 {
			if w.due = false; w.in.Due() && t.server.gate.enter(context.Background()) == nil {
				go (&job{tenant: t, slot: v.join(w), start: time.Now()}).runBackground()
			}
		}
	}
	for i := len(v.idle) - 1; i >= 0; i-- {
		if w := v.idle[i]; w.due {
			w.due = false
			if w.in.Due() {
				start(i)
			}
		}
	}
}

// runBackground is the whole of a job that has no caller.
func (j *job) runBackground() {
	err := errUnwound
	defer func() { j.End(err) }()
	j.parent = context.Background()
	j.observed = j.tenant.server.observe(j.parent, CallInfo{Plugin: j.tenant.name, Export: backgroundName, Lifecycle: true})
	if err = j.prepare(); err != nil {
		return
	}
	err = errUnwound
	used, failure := j.worker.in.RunDue(j.observed.ctx, j)
	j.result.Usage.Add(used)
	err = failure
}

// billBackground runs or accounts for background work that is a part of a call's job, but not of the call.
func (j *job) billBackground(work func(context.Context) (audit.Usage, error)) error {
	t, v := j.tenant, j.version
	return t.runLifecycle(context.Background(), backgroundName, func(ctx context.Context, report *Report) (err error) {
		report.Recording = j.result.Recording
		report.Usage, err = work(ctx)
		t.mu.Lock()
		defer t.mu.Unlock()
		v.spend(time.Now(), report.Usage)
		return err
	})
}

// spend counts usage toward the fuel rate. The caller holds the tenant's mutex.
func (v *version) spend(now time.Time, used audit.Usage) {
	v.fuel.spend(now, v.config.FuelRate, used.Fuel+used.Recording)
}
