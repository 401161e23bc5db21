package cordon

import (
	"context"
	"time"

	"github.com/cordon/cordon/internal/diag"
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
	slot, waited, refusal := t.admit(ctx, j.start)
	if j.slot = slot; waited {
		j.result.Waited = time.Since(j.start)
	}
	if refusal != nil {
		return refusal
	}
	return do(ctx, j)
}

// errAbandoned is the outcome of a call whose goroutine unwinds.
var errAbandoned error = diag.Errorf(ErrBindingPanic, "a binding ended the goroutine of its call")

func (j *job) call(ctx context.Context, export int, x engine.Exchange, s settings) error {
	if err := j.prepare(ctx); err != nil {
		return err
	}
	if j.version.config.detached && ctx.Done() != nil {
		return j.detach(ctx, export, x, s)
	}
	used, err := j.run(ctx, export, x, s.budget)
	s.report(used)
	return err
}

// prepare makes sure that the job has a worker with the latest settings.
func (j *job) prepare(ctx context.Context) (err error) {
	v, used := j.version, &j.result.Usage
	if w, value := j.worker, v.settings.Load(); w != nil && w.settings != value {
		// A caller who gives up must not cost the instance its state.
		if err := v.configure(context.WithoutCancel(ctx), w, value, used); err != nil {
			j.lose(ctx, err)
		}
	}
	if j.worker == nil {
		if j.worker, err = v.startWorker(ctx, &j.result); err != nil && !isOutside(ctx, err) {
			j.fault = err
		}
	}
	return err
}

func (j *job) run(ctx context.Context, export int, x engine.Exchange, budget Budget) (Usage, error) {
	j.result.Recording = j.worker.recording
	err := j.worker.in.call(ctx, export, x, settings{budget: budget, usage: &j.used})
	j.result.Usage.add(j.used)
	return j.used, err
}

// detach is [Instance.detach] for a job, which keeps its slot, and is billed, until the call really ends.
func (j *job) detach(ctx context.Context, export int, x engine.Exchange, s settings) error {
	j.detached = true
	err, put, done := errAbandoned, make(chan struct{}), make(chan struct{})
	gate := &j.tenant.server.gate
	gate.share()
	go func() {
		ctx := context.WithoutCancel(ctx)
		defer gate.leave()
		defer close(done)
		defer func() { j.end(ctx, err) }()
		_, err = j.run(ctx, export, signalingExchange{x, put}, s.budget)
	}()
	if !await(ctx, done) {
		select {
		case <-put:
			return errCanceled(ctx)
		case <-done:
		}
	}
	s.report(j.used)
	return err
}

// stop lets go of the job's worker, after its stop hook if it is healthy.
func (j *job) stop(ctx context.Context) {
	w := j.worker
	j.worker = nil
	if err := j.version.stop(ctx, w, &j.result); err != nil {
		if j.notices = append(j.notices, Notice{Kind: NoticeStopFailed, Err: err}); CodeOf(err) != ErrKernelError && !isOutside(ctx, err) {
			j.fault = err
		}
	}
}

// lose stops the job's worker, whose state cannot be kept.
func (j *job) lose(ctx context.Context, err error) {
	if j.stop(ctx); !isOutside(ctx, err) {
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
	r.Refused = v == nil
	if t.usage.count(r); r.Refused {
		return
	}
	t.spend(r.Usage)
	t.fuel.spend(now, t.current.config.fuelRate, r.Usage.Fuel)
	switch {
	case j.fault == nil && r.Err == nil:
		v.health.succeed()
	case j.fault != nil && v == t.current && v.health.fail(now, &v.config, CodeOf(j.fault)):
		j.notices = append(j.notices, Notice{Kind: NoticeQuarantined, Err: j.fault})
	}
	if v.running--; j.worker != nil {
		v.idle = append(v.idle, j.worker)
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
