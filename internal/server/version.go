package server

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/sandbox"
)

// A version is one installation of a package, and its instances.
type version struct {
	tenant   *tenant
	plugin   *sandbox.Plugin
	config   Config
	overlap  int                    // the most jobs of one worker
	member   atomic.Pointer[member] // whose placement overrides that of config
	timed    map[taskKey]*task
	plan     Plan // nil if timed is empty
	settings atomic.Pointer[sandbox.Settings]
	// closed closes when its last hook has run, and gone when the observers have been told so too.
	// A change must wait only for the first, since an observer may be waiting for that change.
	closed, gone chan struct{}

	// The tenant's mutex guards the rest.
	// running counts its jobs, lingering those that hold up no change, and configuring those whose slots configure.
	running, lingering, configuring int
	// seats counts the workers that have jobs, and the jobs that must start one. shared has those workers that take more.
	seats  int
	shared []*worker
	joined *worker // the one of them that hasRoom found
	// due says that an idle worker may have background work, or that one should be started for it.
	due bool
	// serves says that starting a worker leaves such work, and retry looks at due again later.
	serves        bool
	retry         *time.Timer
	workers, idle []*worker
	retiring      bool
	last          bool // whether it was the last to go of a tenant that has been removed
	health        health
	fuel          *bucket
	// held says that a change is using it, so it cannot retire yet.
	held bool
	// changed, if not nil, is to be closed when running or lingering changes.
	changed chan struct{}
	// handedOver says that its stop hooks have run, although calls may linger.
	handedOver bool
	// overdue counts the running handlers whose publisher's deadline has passed. The latest began at overdueSince.
	overdue      int
	overdueSince time.Time
}

// A worker is an instance, and what it holds of the server's. One job has it at a time,
// unless the plugin's calls overlap and it is ready for them.
type worker struct {
	version   *version
	in        *sandbox.Instance
	recording *sandbox.Recording // usually nil
	memory    atomic.Int64
	release   sync.Once // of that, at the end
	// urgent says that the instance cannot well do without what it next asks for.
	urgent   bool
	settings *sandbox.Settings // those that it has been given
	// stopped says that its stop hook has run, or that its start hook has not.
	stopped atomic.Bool

	// The tenant's mutex guards the rest.
	jobs, lingering int  // while it is shared
	due             bool // it has background work
	lost            bool // its instance has ended, and one of its jobs has seen to that
	// freeing says that an eviction has begun to discard it.
	freeing bool
}

func loadVersion(ctx context.Context, t *tenant, pkg []byte, config Config) (v *version, err error) {
	v = &version{tenant: t, config: config, closed: make(chan struct{}), gone: make(chan struct{}), fuel: new(bucket)}
	s := t.server
	v.plugin, err = s.host.Load(ctx, pkg, config.Policy, sandbox.WithName(t.name), sandbox.Served(&t.ledger), sandbox.WithServices(s.catalog, v))
	if err != nil {
		return nil, err
	}
	v.settings.Store(config.Settings)
	if !config.Fresh {
		v.overlap = v.plugin.Overlap()
	}
	return v, nil
}

// tooLateFor reports whether every instance is taken by an overdue handler that has
// run for longer than a publisher would wait. The caller holds the tenant's mutex.
func (v *version) tooLateFor(ctx context.Context, now time.Time) bool {
	deadline, ok := ctx.Deadline()
	return ok && v.overdue >= v.config.Concurrency && now.Sub(v.overdueSince) >= shareOf(deadline.Sub(now))/2
}

// newWorker makes and initializes an instance, and gives it settings.
func (v *version) newWorker(ctx context.Context, value *sandbox.Settings, report *Report) (_ *worker, err error) {
	t, w, ready, used := v.tenant, &worker{version: v}, false, &report.Usage
	w.stopped.Store(true)
	if limit := v.config.RecordingLimit; limit > 0 {
		w.recording = sandbox.NewRecording(limit)
	}
	defer func() {
		if !ready {
			v.discard(w)
		}
	}()
	var u audit.Usage
	w.in, err = v.plugin.NewInstance(ctx, sandbox.InstanceOptions{
		Usage: &u, Recording: w.recording, OnDue: func() { v.wake(w) },
		Reserve: w.reserve, Unreserve: w.unreserve, Urge: w.urge, Spare: w.spare,
	})
	report.Recording = w.recording
	used.Add(u)
	if err != nil {
		return nil, v.startError(ctx, "initialization", err)
	}
	t.mu.Lock()
	v.workers = append(v.workers, w)
	t.mu.Unlock()
	if err := v.configure(ctx, w, value, used); err != nil {
		return nil, err
	}
	ready = true
	return w, nil
}

// startWorker returns a new worker that is ready for calls.
func (v *version) startWorker(ctx context.Context, report *Report) (*worker, error) {
	w, err := v.newWorker(ctx, v.settings.Load(), report)
	if err != nil {
		return nil, err
	}
	started := false
	defer func() {
		if !started {
			v.discard(w)
		}
	}()
	if err := v.start(ctx, w, report); err != nil {
		return nil, err
	}
	started = true
	return w, nil
}

// start runs a worker's start hook.
func (v *version) start(ctx context.Context, w *worker, report *Report) error {
	report.Recording = w.recording
	used, err := w.in.Start(ctx)
	report.Usage.Add(used)
	if err != nil {
		return v.startError(ctx, "start hook", err)
	}
	w.stopped.Store(false)
	if w.in.Serving() && v.config.Policy.Async() && !v.config.Fresh {
		v.tenant.mu.Lock()
		defer v.tenant.mu.Unlock()
		v.serves = true
	}
	return nil
}

func (v *version) startError(ctx context.Context, step string, err error) error {
	if sandbox.IsOutside(ctx, err) {
		return err
	}
	return diag.Recode(err, diag.ServerStart, "the "+step+" of plugin "+v.tenant.name+" failed: "+string(diag.CodeOf(err))+": ")
}

// stop runs a worker's stop hook, unless its instance has ended.
func (v *version) stop(ctx context.Context, w *worker, report *Report) error {
	report.Recording = w.recording
	w.stopped.Store(true)
	if w.in.Err() != nil {
		return nil //nolint:nilerr // whatever ended it has been reported
	}
	used, err := w.in.Stop(context.WithoutCancel(ctx))
	report.Usage.Add(used)
	return err
}

// discard frees a worker. It may be called more than once.
func (v *version) discard(w *worker) {
	t := v.tenant
	if w.in != nil {
		w.in.Close()
	}
	w.release.Do(func() { w.unreserve(uint64(w.memory.Load())) })
	t.mu.Lock()
	defer t.mu.Unlock()
	v.workers = slices.DeleteFunc(v.workers, func(other *worker) bool { return other == w })
}

// stopIdle is stop for a worker that has no call to bill.
func (v *version) stopIdle(ctx context.Context, w *worker) error {
	if !v.plugin.HasRole(ir.RoleStop) && !w.in.Due() || w.stopped.Load() {
		return nil
	}
	return v.tenant.runLifecycle(ctx, "(stop)", func(ctx context.Context, report *Report) error { return v.stop(ctx, w, report) })
}

// close stops the instances of a version that has no calls, and lets go of them and its code.
func (v *version) close(ctx context.Context) (failures []error) {
	t := v.tenant
	defer func() {
		for _, w := range v.idle {
			v.discard(w)
		}
		v.idle = nil
		v.plugin.Close()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.versions = slices.DeleteFunc(t.versions, func(other *version) bool { return other == v })
		v.last = t.removed && len(t.versions) == 0
		close(v.closed)
	}()
	for _, w := range v.idle {
		if err := v.stopIdle(ctx, w); err != nil {
			failures = append(failures, err)
		}
	}
	return failures
}

// retireIfDone begins to retire a version that will run no more calls. The caller holds the tenant's mutex.
func (v *version) retireIfDone() {
	t := v.tenant
	// The calls that wait for a pause to end will run on the current version, even if that has been removed.
	if v.retiring || v.held || v.running > 0 || v == t.current && (!t.removed || t.paused) {
		return
	}
	v.retiring = true
	if v.retry != nil {
		v.retry.Stop()
	}
	go v.retire()
}

func (v *version) retire() {
	t, s := v.tenant, v.tenant.server
	var failures []error
	// All of this must happen even if a stop hook's binding ends the goroutine.
	defer func() {
		defer close(v.gone)
		// Only now, since an observer that uninstalls the plugin waits for its versions.
		for _, err := range failures {
			t.notify(StopFailed, err)
		}
		if v.last {
			t.notify(Uninstalled, nil)
			s.forget(t)
			close(t.gone)
		}
	}()
	failures = v.close(context.Background())
}
