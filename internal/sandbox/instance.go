package sandbox

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/goroutine"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/waitq"
)

// An Instance is a running plugin. It runs one call at a time, and other callers wait their turn.
// A concurrent call gives up its turn while it is suspended.
type Instance struct {
	plugin   *Plugin
	hangUp   HangUp
	recorder *record.Recorder // usually nil

	turn   turn
	closed atomic.Bool
	err    atomic.Pointer[error]           // what finished it
	engine atomic.Pointer[engine.Instance] // nil once it is freed
	shared atomic.Pointer[Call]            // the running call, if bindings have it
	// sharedBackground is likewise the background run.
	sharedBackground atomic.Pointer[Call]
	// overloaded says that a limit finished it in a call whose arguments had taken much of that limit.
	overloaded atomic.Bool
	// evicted says that a server finished it for its memory.
	evicted atomic.Bool
	// unaudited is set once the sink has failed on an async call with side effects.
	unaudited atomic.Pointer[diag.Error]
	// held is the bytes that host calls hold until the plugin takes their replies.
	held atomic.Int64

	// onDue is nil unless background work runs without a call. woken says that a goroutine is on its way to do that.
	onDue          func()
	woken, serving atomic.Bool
	// These are nil unless calls overlap. seats holds a token for each, and ended closes when none can go on.
	seats, due, ended chan struct{}
	end               sync.Once

	// The turn guards the rest.
	entered   *Call                    // the one that the kernel was entered for, if it is running
	heldBack  waitq.Queue[struct{}]    // the concurrent calls that wait for memory
	spare     *Call                    // one that nothing else refers to, which saves a short call its allocation
	talks     map[uint64]*conversation // by the number of the run
	released  bool
	compacted bool   // nothing has run since it was
	id        string // begins the ids of its runs
	runs      uint64
	text      marshal.Text // for the arguments of bindings
	links     []linkState
	// Only one ordinary call and one background run last at a time, so each kind shares its counts.
	counts, backgroundCounts counts
}

// start makes the engine's instance, and runs c as its initialization. The caller holds the turn, which start gives up.
func (in *Instance) start(c *Call, opts InstanceOptions) (err error) {
	p, started := in.plugin, false
	defer func() {
		if !started {
			in.closed.Store(true)
		}
		in.leave()
	}()
	image := p.image.Load()
	config := engine.Config{Limits: p.engineLimits(), Externs: p.externs, Image: image, Nester: nester{}}
	config.Reserve, config.Unreserve, config.Urge, config.Spare = opts.Reserve, opts.Unreserve, opts.Urge, opts.Spare
	if p.hasBackground && p.policy.Async() {
		in.onDue = opts.OnDue
		if in.onDue == nil {
			in.onDue = in.runDueSoon
		}
	}
	if in.onDue != nil || p.concurrent {
		config.Wake = in.wake
	}
	if opts.Recording != nil {
		if in.recorder, err = opts.Recording.attach(p, &config); err != nil {
			return err
		}
	}
	e, err := p.code.Program().NewInstance(config)
	if err != nil {
		c.start(initExport)
		return c.conclude(err)
	}
	in.engine.Store(e)
	if in.closed.Load() {
		return diag.Closed("plugin")
	}
	if image == nil {
		err = c.execute(initExport, nil)
		c.usage.Add(c.background)
		c.report()
		in.serving.Store(err == nil && e.Waiting())
	}
	started = err == nil
	return err
}

// Begin implements [Target].
func (in *Instance) Begin(ctx context.Context, _ Name, opts Options) (*Call, error) {
	return in.begin(ctx, &opts, in.seats != nil)
}

func (in *Instance) begin(ctx context.Context, opts *Options, seated bool) (*Call, error) {
	if seated {
		if err := in.takeSeat(ctx); err != nil {
			return nil, err
		}
	}
	if err := in.enter(ctx); err != nil {
		if seated {
			<-in.seats
		}
		return nil, err
	}
	c := in.spare
	if c == nil {
		c = new(Call)
	}
	c.open(ctx, in.plugin, opts)
	c.instance, c.hangUp, c.seated, c.isHook = in, in.hangUp, seated, !seated
	c.detaches = in.hangUp != Stop && ctx.Done() != nil
	in.spare = c
	if c.detaches || in.seats != nil {
		in.spare = nil
	}
	return c, nil
}

// Link implements [Target].
func (in *Instance) Link(key Key, _ *Plugin) (Entry, error) { return in.plugin.Lookup(key) }

// enter takes the turn for a call. If it succeeds, the caller must leave.
func (in *Instance) enter(ctx context.Context) error {
	if self := goroutine.Current(); !in.turn.tryLock(self) {
		switch {
		case in.closed.Load():
			return diag.Closed("instance")
		case in.inside(ctx):
			return Reentrant()
		case !in.turn.compete(ctx, self):
			return diag.Canceled(ctx)
		}
	}
	err := in.refusal()
	if err == nil && ctx.Err() != nil {
		err = diag.Canceled(ctx)
	}
	if err != nil {
		in.leave()
	}
	return err
}

// refusal says why the instance can run nothing more, or returns nil.
func (in *Instance) refusal() error {
	if in.closed.Load() {
		return diag.Closed("instance")
	}
	if cause := in.err.Load(); cause != nil {
		return finishedBy(*cause)
	}
	return nil
}

// finishedByAnother returns the error for a call that has lost its instance, although whoever keeps that may have closed it since.
func (in *Instance) finishedByAnother() error {
	if cause := in.err.Load(); cause != nil && diag.CodeOf(*cause) != diag.CallClosed {
		return finishedBy(*cause)
	}
	return nil
}

func finishedBy(cause error) error {
	return diag.WithCause(diag.Errorf(diag.CallFinished, "another run finished the instance (%s)", diag.CodeOf(cause)).Fix("make a new instance"), cause)
}

// leave gives up the turn, and first frees an instance that has been closed.
func (in *Instance) leave() {
	if in.closed.Load() && !in.released {
		in.released = true
		in.free()
		in.plugin.instances.remove(in)
		in.plugin.host.cache.Release(in.plugin.code)
	}
	in.turn.unlock()
}

func (in *Instance) free() {
	if e := in.engine.Swap(nil); e != nil {
		e.Close()
	}
	clear(in.links)
}

func (in *Instance) finish(err error, overloaded bool) {
	if in.err.Load() == nil {
		in.overloaded.Store(overloaded)
		in.err.Store(&err)
	}
	in.free()
	in.endWaits()
}

func (in *Instance) endWaits() {
	if in.ended != nil {
		in.end.Do(func() { close(in.ended) })
	}
}

// Overloaded reports whether a limit finished the instance in a call whose arguments had taken much of that limit.
func (in *Instance) Overloaded() bool { return in.overloaded.Load() }

// Err returns the error that finished the instance, or diag.CallClosed once
// it is closed, or nil if it can still be called.
func (in *Instance) Err() error {
	if err := in.err.Load(); err != nil {
		return *err
	}
	if in.closed.Load() {
		return diag.Closed("instance")
	}
	return nil
}

// Close ends any running call, waits for it unless the caller is inside it, and frees the instance.
func (in *Instance) Close() {
	in.interrupt()
	if !in.onGoroutine() {
		in.turn.lock(context.Background(), goroutine.Current())
		in.leave()
	}
}

func (in *Instance) interrupt() {
	if !in.closed.Swap(true) {
		in.stop(diag.Closed("instance"))
	}
}

// stop makes whatever is running or waiting end soon.
func (in *Instance) stop(err error) {
	if e := in.engine.Load(); e != nil {
		e.Interrupt(err)
	}
	for _, c := range [...]*Call{in.shared.Load(), in.sharedBackground.Load()} {
		if c != nil {
			c.cancel()
		}
	}
	in.endWaits()
}
