package cordon

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/record"
)

// An Instance is a running plugin. It keeps its state between calls, and runs
// one call at a time: other callers wait their turn, or until their context ends.
//
// A limit, a refused host call, an unrecovered panic or a cancellation during a
// call finishes the instance, since its state may be half-written. An error that
// the export returns does not, nor do arguments or results that are too large.
type Instance struct {
	plugin   *Plugin
	detached bool
	recorder *record.Recorder // usually nil

	turn   turn
	closed atomic.Bool
	err    atomic.Pointer[error]           // what finished it
	engine atomic.Pointer[engine.Instance] // nil once it is freed
	run    atomic.Pointer[run]             // the running call, if anything has asked for it
	// unaudited is set once the sink has failed on an async call with side effects.
	unaudited atomic.Pointer[Error]

	// The turn guards the rest.
	released bool
	id       string // begins the ids of its runs
	current  struct {
		number    uint64 // of runs so far
		export    int
		maxOutput int64
		detached  bool
	}
	guarded engine.Guarded
	// overloaded says that a limit finished it in a call whose arguments had taken much of that limit.
	overloaded bool
	text       marshal.Text // for the arguments of bindings
	links      []linkState
	grants     []runCount
	// asyncBytes, which is atomic, is what host calls hold until the plugin takes their replies.
	asyncBytes int64
}

// initExport stands for initialization where an export's index is expected.
const initExport = record.Init

// start makes and initializes the engine's instance. The caller holds the turn, which start gives up.
func (in *Instance) start(ctx context.Context, s *settings, opt InstanceOption) (err error) {
	p, started := in.plugin, false
	defer func() {
		if !started {
			in.closed.Store(true)
		}
		in.leave()
	}()
	image := p.image.Load()
	config := engine.Config{Limits: p.engineLimits(), Externs: p.externs, Image: image, Owner: in, Reserve: opt.reserve}
	if opt.recording != nil {
		if in.recorder, err = opt.recording.attach(p, &config); err != nil {
			return err
		}
	}
	e, err := p.code.program.NewInstance(config)
	if err != nil {
		if p.host.sink != nil {
			in.begin(initExport, s)
			err = in.conclude(in.openRun(ctx), Usage{}, err)
		}
		return err
	}
	if in.engine.Store(e); in.closed.Load() {
		return errClosed("plugin")
	}
	if image == nil {
		err = in.execute(ctx, initExport, nil, s)
	}
	started = err == nil
	return err
}

// enter takes the turn for a call. If it succeeds, the caller must leave.
func (in *Instance) enter(ctx context.Context) error {
	if !in.turn.tryLock() {
		if in.closed.Load() {
			return errClosed("instance")
		}
		if err := in.wait(ctx); err != nil {
			return err
		}
	}
	var err error
	if in.closed.Load() {
		err = errClosed("instance")
	} else if cause := in.err.Load(); cause != nil {
		err = causedBy(diag.Errorf(ErrCallFinished, "an earlier call finished the instance (%s)", CodeOf(*cause)).Fix("make a new instance"), *cause)
	} else if ctx.Err() != nil {
		err = errCanceled(ctx)
	}
	if err != nil {
		in.leave()
	}
	return err
}

// leave gives up the turn, and first frees an instance that has been closed.
func (in *Instance) leave() {
	if in.closed.Load() && !in.released {
		in.released = true
		in.free()
		in.plugin.instances.remove(in)
		in.plugin.host.cache.release(in.plugin.code)
	}
	in.turn.unlock()
}

func (in *Instance) free() {
	if e := in.engine.Swap(nil); e != nil {
		e.Close()
	}
	clear(in.links)
}

func errCanceled(ctx context.Context) *Error {
	cause := context.Cause(ctx)
	err := diag.Errorf(ErrCallCanceled, "%v", cause)
	if !errors.Is(cause, ctx.Err()) {
		cause = errors.Join(cause, ctx.Err())
	}
	return causedBy(err, cause)
}

// execute is one run: a call of an export, or initialization. The caller holds the turn.
func (in *Instance) execute(ctx context.Context, export int, x engine.Exchange, s *settings) (err error) {
	in.begin(export, s)
	if in.plugin.host.sink != nil {
		in.openRun(ctx)
	}
	returned := false
	defer func() {
		if !returned {
			in.abandon()
		}
	}()
	e := in.engine.Load()
	budget := engine.Budget{Fuel: s.budget.Fuel, Time: s.budget.WallTime, HostCalls: s.budget.HostCalls, Allocated: s.budget.Allocated, Detached: s.detached}
	in.guarded.Exchange = x
	x = &in.guarded
	if in.recorder != nil {
		x = in.recorder.Begin(export, budget, x)
	}
	var used engine.Usage
	if export == initExport {
		var image *engine.Image
		if image, used, err = e.Init(ctx, budget); image != nil && err == nil {
			in.plugin.image.Store(image)
		}
	} else {
		used, err = e.Call(ctx, export, budget, x)
	}
	returned, in.guarded.Exchange = true, nil
	if in.recorder != nil {
		in.recorder.End(used.Fuel, err)
	}
	if err == nil && s.usage == nil && in.run.Load() == nil {
		return nil
	}

	usage := Usage{Fuel: used.Fuel, HostCalls: used.HostCalls, Allocated: used.Allocated, Memory: int64(used.Memory)}
	finished := e.Err() != nil
	in.overloaded = finished && used.Heavy && (CodeOf(err) == ErrLimitMemory || CodeOf(err) == ErrLimitFuel)
	if r := in.run.Load(); r != nil {
		usage.Output = min(r.output.Load(), r.maxOutput)
		err = in.conclude(r, usage, err)
	}
	if finished {
		in.finish(err)
	}
	s.report(usage)
	return err
}

func (in *Instance) begin(export int, s *settings) {
	in.current.number++
	in.current.export, in.current.maxOutput, in.current.detached = export, s.budget.Output, s.detached
}

func (in *Instance) finish(err error) {
	in.err.Store(&err)
	in.free()
}

// abandon finishes the instance when its call's goroutine unwinds, as after runtime.Goexit in a binding.
func (in *Instance) abandon() {
	if r := in.run.Swap(nil); r != nil {
		r.end()
	}
	if in.recorder != nil {
		in.recorder.End(0, errAbandoned)
	}
	in.finish(errAbandoned)
}

// runOf returns the running call's shared state, which most calls never need.
func (in *Instance) runOf(m *engine.Memory) *run {
	r := in.run.Load()
	if r == nil {
		r = in.newRun(m.Context())
	}
	if r.deadline.IsZero() {
		r.deadline = m.Deadline()
	}
	return r
}

// openRun starts a run that will be audited.
func (in *Instance) openRun(ctx context.Context) *run {
	r := in.newRun(ctx)
	r.start = time.Now()
	return r
}

// conclude ends a run, and adds to its error what only the host may know.
func (in *Instance) conclude(r *run, usage Usage, err error) error {
	err = r.explain(err)
	if in.plugin.host.sink != nil {
		err = in.serveSummary(r, usage, err)
	}
	r.end()
	in.run.Store(nil)
	return err
}

// Err returns the error that finished the instance, or an [ErrCallClosed] once
// it is closed, or nil if it can still be called.
func (in *Instance) Err() error {
	if err := in.err.Load(); err != nil {
		return *err
	}
	if in.closed.Load() {
		return errClosed("instance")
	}
	return nil
}

// Close ends any running call with [ErrCallClosed], waits for it, and frees the
// instance's memory and goroutines. Called from the instance's own binding, it
// does not wait, and the instance is freed when that call ends.
func (in *Instance) Close() error {
	in.interrupt()
	in.close()
	return nil
}

func (in *Instance) interrupt() {
	if in.closed.Swap(true) {
		return
	}
	if e := in.engine.Load(); e != nil {
		e.Interrupt(errClosed("instance"))
	}
	if r := in.run.Load(); r != nil {
		r.cancel()
	}
}

func (in *Instance) close() {
	if in.interrupt(); in.turn.tryLock() || in.wait(context.Background()) == nil {
		in.leave()
	}
}
