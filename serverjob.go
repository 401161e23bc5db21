package cordon

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/engine"
)

// A job is one call on a server, from its arrival until it has been billed.
type job struct {
	slot
	tenant *tenant
	info   CallInfo
	start  time.Time
	used   Usage // by the export alone
	result CallReport
	// fault is a failure that counts toward quarantine.
	fault   error
	notices []Notice
	// detached says that a goroutine of its own ends the job.
	detached bool
	// refused says that the arguments were, which is no doing of the plugin's.
	refused bool
	// The tenant's mutex guards these.
	overdue, released bool
}

// serve admits a call, and runs do, which may use the job's call once.
func (t *tenant) serve(ctx context.Context, info CallInfo, do func(context.Context, *job) error) (err error) {
	j := &job{tenant: t, info: info, start: time.Now()}
	ctx = t.server.callStarted(ctx, info)
	err = errAbandoned
	defer func() {
		if !j.detached {
			j.end(ctx, err)
		}
	}()
	if ctx.Err() != nil {
		return errCanceled(ctx)
	}
	slot, waited, refusal := t.admit(ctx, j.start, info.Topic != "")
	if j.slot = slot; waited {
		j.result.Waited = time.Since(j.start)
	}
	if refusal != nil {
		return refusal
	}
	return do(ctx, j)
}

// errAbandoned is the outcome of a call whose goroutine unwinds.
var errAbandoned = engine.ErrGoexit

func (j *job) call(ctx context.Context, export int, x engine.Exchange, s settings) error {
	if ctx.Done() != nil {
		return j.detach(ctx, export, x, s)
	}
	if err := j.prepare(ctx); err != nil {
		return err
	}
	err := j.run(ctx, export, x, settings{budget: s.budget})
	s.report(j.used)
	return err
}

// prepare makes sure that the job has a worker with the latest settings. That
// serves later calls too, so it goes on if this one's caller gives up.
func (j *job) prepare(ctx context.Context) (err error) {
	v, used := j.version, &j.result.Usage
	if w, value := j.worker, v.settings.Load(); w != nil && w.settings != value {
		ctx := context.WithoutCancel(ctx)
		if err := v.configure(ctx, w, value, used); err != nil {
			j.lose(ctx, err)
		}
	}
	if j.worker == nil {
		ctx := context.WithoutCancel(ctx)
		j.worker, err = v.startWorker(ctx, &j.result)
		if err != nil && !isOutside(ctx, err) {
			j.fault = err
		}
	}
	return err
}

func (j *job) run(ctx context.Context, export int, x engine.Exchange, s settings) error {
	j.result.Recording, s.usage = j.worker.recording, &j.used
	err := j.worker.in.call(ctx, export, x, s)
	if CodeOf(err) == ErrCallArgument {
		j.refused, j.used = true, Usage{}
	}
	j.result.Usage.add(j.used)
	return err
}

// The stages of a detached job.
const (
	jobPreparing int32 = iota
	jobDropped         // its caller left first, so the export is not called
	jobStarted
	jobAnswered // while its caller was still there
)

// detach runs the job on a goroutine of its own, which the caller can walk away
// from. The job keeps its slot, and is billed, until it really ends.
func (j *job) detach(ctx context.Context, export int, x engine.Exchange, s settings) error {
	j.detached = true
	mode, gate := j.version.config.hangUp, &j.tenant.server.gate
	err, put, done := errAbandoned, make(chan struct{}), make(chan struct{})
	var stage atomic.Int32
	gate.share()
	go func() {
		defer gate.leave()
		defer close(done)
		defer func() { j.end(ctx, err) }()
		if err = j.prepare(ctx); err != nil {
			return
		}
		if !stage.CompareAndSwap(jobPreparing, jobStarted) {
			err = errCanceled(ctx)
			return
		}
		own := ctx
		if mode == runOn {
			own = context.WithoutCancel(ctx)
		}
		err = errAbandoned
		err = j.run(own, export, signalingExchange{x, put}, settings{budget: s.budget, detached: mode == tellPlugin})
		if ctx.Err() == nil {
			stage.Store(jobAnswered)
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	// What a plugin returns after its context has ended may rest on bindings that gave up.
	if ctx.Err() != nil && stage.Load() != jobAnswered {
		if stage.CompareAndSwap(jobPreparing, jobDropped) {
			return errCanceled(ctx)
		}
		if mode != stopCall {
			// The caller may change its arguments once it is back, so they must have been copied.
			select {
			case <-put:
			case <-done:
			}
			j.leave(ctx)
			return errCanceled(ctx)
		}
		<-done
	}
	s.report(j.used)
	return err
}

// leave notes a handler that is still running at its publisher's deadline.
func (j *job) leave(ctx context.Context) {
	if j.info.Topic == "" || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return
	}
	t, v := j.tenant, j.version
	t.mu.Lock()
	defer t.mu.Unlock()
	if !j.released {
		j.overdue = true
		v.overdue++
		v.overdueSince = j.start.Add(j.result.Waited)
	}
}

// stop lets go of the job's worker, after its stop hook if it is healthy.
func (j *job) stop(ctx context.Context) {
	w := j.worker
	j.worker = nil
	defer j.version.discard(w)
	if err := j.version.stop(ctx, w, &j.result); err != nil {
		j.notices = append(j.notices, Notice{Kind: NoticeStopFailed, Err: err})
		if CodeOf(err) != ErrKernelError && !isOutside(ctx, err) {
			j.fault = err
		}
	}
}

// lose stops the job's worker, whose state cannot be kept.
func (j *job) lose(ctx context.Context, err error) {
	overloaded := j.worker.in.overloaded
	j.stop(ctx)
	if !overloaded && !isOutside(ctx, err) {
		j.fault = err
	}
	if !j.version.config.fresh {
		j.notices = append(j.notices, Notice{Kind: NoticeStateLost, Err: err})
	}
}

// end gives back the job's slot, bills it, and tells the observers.
func (j *job) end(ctx context.Context, err error) {
	j.result.Err = err
	defer j.report(ctx)
	defer j.release()
	switch w := j.worker; {
	case w == nil:
	case w.in.Err() != nil:
		j.lose(ctx, w.in.Err())
	case j.version.config.fresh:
		j.stop(ctx)
	}
}

func (j *job) release() {
	t, v, r := j.tenant, j.version, &j.result
	r.Elapsed = time.Since(j.start)
	now := j.start.Add(r.Elapsed)
	t.mu.Lock()
	defer t.mu.Unlock()
	r.Refused, j.released = v == nil || j.refused, true
	t.usage.count(r)
	if v == nil {
		return
	}
	t.spend(r.Usage)
	v.fuel.spend(now, v.config.fuelRate, r.Usage.Fuel)
	if j.overdue {
		v.overdue--
	}
	switch {
	case j.fault == nil && r.Err == nil:
		v.health.succeed()
	case j.fault != nil && v == t.current && v.health.fail(now, &v.config, CodeOf(j.fault)):
		j.notices = append(j.notices, Notice{Kind: NoticeQuarantined, Err: j.fault})
	}
	v.running--
	if j.worker != nil {
		v.idle = append(v.idle, j.worker)
	}
	if v.running == 0 && v.drained != nil {
		close(v.drained)
		v.drained = nil
	}
	t.dispatch()
	v.retireIfDone()
}

func (j *job) report(ctx context.Context) {
	j.tenant.server.callEnded(ctx, j.info, j.result)
	for _, n := range j.notices {
		j.tenant.notifyOfCall(n.Kind, n.Err)
	}
}
