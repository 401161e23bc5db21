package server

import (
	"context"
	"errors"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// A job is one call on a server, from its arrival until it has been billed. It is that call's [sandbox.Lease].
type job struct {
	call sandbox.Call
	slot
	tenant   *tenant
	parent   context.Context // the caller's, before the observers
	observed observation
	arrival
	waits  []*wait // of the instances that wait for it
	talks  bool    // it is a conversation
	start  time.Time
	result Report
	// fault is a failure that counts toward quarantine.
	fault   error
	notices []Notice
	// The tenant's mutex guards these.
	overdue, released, refused bool
	// lingers says that it is a conversation which has its worker, and so holds up no change.
	lingers bool
	paced   int64 // the fuel that the rate has counted already
	echoes  []echo
}

// An arrival says how a job came about. That of the host's own call is zero.
type arrival struct {
	origin  origin
	cascade cascade
}

type origin int

const (
	fromHost origin = iota
	fromEvent
	fromPlugin    // through a service
	fromGoroutine // through an async one, so that one instance may have many at a time
)

// errUnwound is the outcome of work whose goroutine unwinds.
var errUnwound = sandbox.ErrGoexit

// begin admits a call that has passed the server's gate, which the job leaves when it ends.
// The caller must end the call of the job that it returns.
func (t *tenant) begin(ctx context.Context, info CallInfo, opts sandbox.Options, how arrival) (_ *job, err error) {
	j := &job{tenant: t, parent: ctx, arrival: how, talks: opts.Peer != nil, start: time.Now()}
	err = errUnwound
	defer func() {
		if err != nil {
			j.End(err)
		}
	}()
	j.observed = t.server.observe(ctx, info)
	ctx = j.observed.ctx
	if ctx.Err() != nil {
		return nil, diag.Canceled(ctx)
	}
	if err := t.server.waiting.enter(ctx, j); err != nil {
		return nil, err
	}
	slot, waited, refusal := t.admit(ctx, j)
	if waited {
		j.result.Waited = time.Since(j.start)
	}
	if refusal != nil {
		return nil, refusal
	}
	j.slot = slot
	if err := t.server.waiting.join(j, slot.worker); err != nil {
		j.refused = true
		return nil, err
	}
	j.call.Open(ctx, slot.version.plugin, opts, slot.version.config.HangUp, j)
	return j, nil
}

// Instance returns that of a worker which is ready for the call.
func (j *job) Instance() (*sandbox.Instance, error) {
	if w := j.worker; w != nil && j.shared == nil && w.in.Due() {
		j.result.Recording = w.recording
		err := j.billBackground(func(ctx context.Context) (audit.Usage, error) { return w.in.RunDue(ctx, j) })
		if err != nil && w.in.Err() != nil {
			j.lose(context.WithoutCancel(j.observed.ctx), w.in.Err())
		}
	}
	if err := j.prepare(); err != nil {
		return nil, err
	}
	return j.worker.in, nil
}

// prepare makes sure that the job has a worker with the latest settings. That
// serves later calls too, so it goes on if this one's caller gives up.
func (j *job) prepare() error {
	if j.shared != nil {
		return j.prepareShared()
	}
	v := j.version
	if w, settings := j.worker, v.settings.Load(); w != nil && w.settings != settings {
		ctx := context.WithoutCancel(j.observed.ctx)
		if err := v.configure(ctx, w, settings, &j.result.Usage); err != nil {
			j.lose(ctx, err)
		}
	}
	if j.worker == nil {
		ctx := context.WithoutCancel(j.observed.ctx)
		w, err := v.startWorker(ctx, &j.result)
		if err != nil {
			if !sandbox.IsOutside(ctx, err) {
				j.fault = err
			}
			return err
		}
		j.worker = w
		_ = j.tenant.server.waiting.join(j, w) // no other call has it yet, so it is not held
	}
	j.result.Recording = j.worker.recording
	if t := j.tenant; v.overlap > 1 || j.talks && v.config.Fresh {
		t.mu.Lock()
		defer t.mu.Unlock()
		j.share()
		j.linger()
		t.dispatch()
	}
	return nil
}

// prepareShared is prepare for a worker that other jobs may have too.
func (j *job) prepareShared() (err error) {
	t, w := j.tenant, j.worker
	j.result.Recording = w.recording
	if !j.configures && !j.talks {
		return nil
	}
	var settings *sandbox.Settings
	if j.configures {
		settings = j.version.settings.Load()
		var used audit.Usage
		used, err = w.in.Configure(context.WithoutCancel(j.observed.ctx), settings)
		j.result.Usage.Add(used)
	}
	if err != nil {
		w.in.Evict(diag.ListOf(err)[0]) // it is replaced, as one with no calls would be
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	j.linger()
	if j.configures {
		w.settings = settings
		j.endConfiguring()
	}
	t.dispatch() // a call that waits to bring new settings need not wait for one that lingers
	return nil
}

// linger lets changes go on beside a conversation, which could hold them up for hours. The caller holds the tenant's mutex.
func (j *job) linger() {
	if !j.talks {
		return
	}
	j.lingers = true
	j.version.lingering++
	if j.shared != nil {
		j.shared.lingering++
		if j.shared.due {
			j.version.wakeAfter(0)
		}
	}
	j.version.signal()
}

// Pace bills a long call as it goes, so that it is slowed, and its debt falls on no later one.
func (j *job) Pace(fuel int64) time.Duration {
	t, v, now := j.tenant, j.version, time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	v.fuel.spend(now, v.config.FuelRate, fuel-j.paced)
	j.paced = fuel
	return v.fuel.excess(now, v.config.FuelRate, v.config.FuelRate/2)
}

// Admit looks at the fuel again for another plugin's call, since those that came before it have been billed meanwhile.
func (j *job) Admit() error {
	j.tenant.mu.Lock()
	defer j.tenant.mu.Unlock()
	err := j.version.reserveFuel(time.Now())
	j.refused = err != nil
	return err
}

// Abandoned notes a handler that is still running at its publisher's deadline.
func (j *job) Abandoned() {
	if j.observed.info.Topic == "" || !errors.Is(j.observed.ctx.Err(), context.DeadlineExceeded) {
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
		j.notices = append(j.notices, Notice{Kind: StopFailed, Err: err})
		if diag.CodeOf(err) != diag.KernelError && !sandbox.IsOutside(ctx, err) {
			j.fault = err
		}
	}
}

// lose stops the job's worker, whose state cannot be kept.
func (j *job) lose(ctx context.Context, err error) {
	overloaded := j.worker.in.Overloaded()
	j.stop(ctx)
	if !overloaded && !sandbox.IsOutside(ctx, err) {
		j.fault = err
	}
	if !j.version.config.Fresh {
		j.notices = append(j.notices, Notice{Kind: StateLost, Err: err})
	}
}

// End gives back the job's slot, bills it, and tells the observers.
func (j *job) End(err error) {
	ctx := j.observed.ctx
	j.result.Err = err
	j.result.Usage.Add(j.call.Usage())
	defer j.tenant.server.gate.leave()
	defer j.deliverEchoes()
	defer j.report()
	defer j.release()
	defer j.tenant.server.waiting.leave(j)
	if used := j.call.Background(); used != (audit.Usage{}) {
		_ = j.billBackground(func(context.Context) (audit.Usage, error) { return used, nil })
	}
	switch w := j.worker; {
	case w == nil:
	case w.in.Err() != nil:
		if j.claimLoss() {
			j.lose(ctx, w.in.Err())
		}
	case j.version.config.Fresh:
		j.stop(ctx)
	}
}

// claimLoss reports whether j is the first of its worker's jobs to find that the instance has ended.
func (j *job) claimLoss() bool {
	j.tenant.mu.Lock()
	defer j.tenant.mu.Unlock()
	first := !j.worker.lost
	j.worker.lost = true
	return first
}

func (j *job) release() {
	t, v, r := j.tenant, j.version, &j.result
	r.Elapsed = time.Since(j.start)
	now := j.start.Add(r.Elapsed)
	t.mu.Lock()
	defer t.mu.Unlock()
	// Bad arguments are no doing of the plugin's.
	r.Refused = v == nil || j.refused || diag.CodeOf(r.Err) == diag.CallArgument
	j.released = true
	isCall := !j.observed.info.Lifecycle
	if isCall {
		t.usage.count(r)
	}
	if v == nil {
		return
	}
	t.spend(r.Usage)
	unpaced := r.Usage
	unpaced.Fuel -= j.paced
	v.spend(now, unpaced)
	if j.lingers {
		v.lingering--
		if j.shared != nil {
			j.shared.lingering--
		}
	}
	if j.overdue {
		v.overdue--
	}
	switch {
	case j.fault == nil && r.Err == nil:
		v.health.succeed(isCall)
	case j.fault != nil && v == t.current && v.health.fail(now, &v.config, diag.CodeOf(j.fault), isCall):
		j.notices = append(j.notices, Notice{Kind: Quarantined, Err: j.fault})
	}
	j.free()
	if v.isDown() {
		v.wakeAfter(restartDelay)
	}
	t.dispatch()
	v.retireIfDone()
}

func (j *job) report() {
	j.observed.end(j.result)
	for _, n := range j.notices {
		j.tenant.notifyOfCall(n.Kind, n.Err)
	}
}
