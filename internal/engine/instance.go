package engine

import (
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/overlay"
)

// Limits bound an instance. Zero allows nothing.
type Limits struct {
	Memory     uint64 // bytes of linear memory and native stacks
	CallDepth  int    // small frames on one goroutine; a large frame counts as several
	Goroutines int    // besides the one that runs calls
}

// Config describes an instance.
type Config struct {
	Limits  Limits
	Externs []Extern // parallel to Kernel.Externs
	// Image, if not nil, is an initialized state to start from, and Init is not needed.
	Image *Image
	// Reserve, if not nil, is asked before the memory in use grows. If the instance cannot do
	// without the bytes, it fails with the refusal. Unreserve is told when that shrinks, but not at Close.
	Reserve   func(bytes uint64) *diag.Error
	Unreserve func(bytes uint64)
	// Urge, if not nil, precedes a call of Reserve whose refusal would cost the instance much, or finish it.
	Urge func()
	// Spare, if not nil, says whether Reserve would give some bytes. It serves only to refuse a reply, so a replay needs none.
	Spare func(bytes uint64) bool
	// Arrivals is zero unless the instance is recorded or replayed.
	Arrivals Arrivals
	// Nester gives the runs for background work within a call. Without one, that is charged to the call.
	Nester Nester
	// Wake, if not nil, is called when background work becomes due. It must not wait, and any goroutine may call it.
	Wake func()
}

// An Instance is one running kernel. It is not safe for concurrent use, apart from Interrupt, Helping and Due.
type Instance struct {
	p   *Program
	cfg Config

	native  backend.Instance // nil once it is closed
	heap    heap.Heap
	owner   heapOwner
	types   madeTypes
	threads threads
	async   async
	// resolver is nil until the kernel uses package unsafe.
	resolver *overlay.Resolver
	// entered is the run that the kernel was entered for, and run is that or its nested one. Both are nil between entries.
	entered, run *Run
	clock        clock
	background   background
	// ordinary is the alarm of the calls that are not concurrent.
	ordinary  wakeup
	suspended map[int64]*Run

	err       error
	interrupt atomic.Pointer[error]
	helping   atomic.Uintptr // the goroutine.ID of the helper, while it runs an extern
}

var errClosed = errors.New("engine: the instance is closed")

// NewInstance makes an instance. No kernel code runs.
func (p *Program) NewInstance(cfg Config) (_ *Instance, err error) {
	in := &Instance{p: p, cfg: cfg, clock: clock{time.Now()}, types: madeTypes{Table: p.types.Table()}}
	in.owner.in, in.async.wake = in, make(chan struct{}, 1)
	limit := min(cfg.Limits.Memory, abi.MaxMemory) / abi.PageSize * abi.PageSize
	space := heap.SpaceFor(limit)
	heapConfig := heap.Config{Owner: &in.owner, Shapes: p.shapes, Globals: p.globals, Limit: limit, Space: space, Stress: p.opts.stress()}
	if p.module.Known != 0 {
		heapConfig.Notes, heapConfig.NotesSize = p.module.Known, abi.KnownAnswers
	}
	in.heap.Init(heapConfig)
	if need := p.module.StaticSize + firstSegment + abi.Slack; need > limit {
		return nil, in.owner.memoryError(need)
	}
	if in.native, err = p.code.Instantiate(space); err != nil {
		return nil, backendError("making an instance", err)
	}
	in.threads.start(in)

	defer func() {
		if failed := recover(); failed != nil {
			err = in.abandon(failed)
		}
	}()
	// No kernel code directs this work, so it is not metered.
	in.run = &Run{in: in, budget: Budget{Allocated: math.MaxInt64}}
	in.heap.Fuel = math.MaxInt64
	if cfg.Image != nil {
		in.restore(cfg.Image)
	} else {
		in.heap.Format(p.module.Static, p.module.StaticSize)
		in.threads.main.segments = []segment{in.threads.bottomSegment(0)}
	}
	in.run = nil
	return in, nil
}

// Err returns the error that finished the instance, or nil.
func (in *Instance) Err() error { return in.err }

// Interrupt makes the running call, or else the next, end soon with err. Any goroutine may call it.
func (in *Instance) Interrupt(err error) {
	in.interrupt.CompareAndSwap(nil, &err)
	in.async.signal()
}

// Close frees the instance and ends its goroutines. No call may be running.
func (in *Instance) Close() {
	if in.err == nil {
		in.err = errClosed
	}
	if in.native == nil {
		return
	}
	in.async.stop()
	in.background.stop()
	in.suspended = nil
	in.threads.stop()
	in.native.Close()
	in.native, in.heap, in.threads, in.types = nil, heap.Heap{}, threads{}, madeTypes{}
}

// failure is the panic that leaves a finished instance. The reason is in Instance.err.
type failure struct{}

func (failure) Error() string { return "the instance is finished" }

// fail finishes the instance, and does not return.
func (in *Instance) fail(err error) {
	if in.err == nil {
		in.err = err
	}
	panic(failure{})
}

// abandon frees an instance whose work has left by a panic, and returns the reason.
func (in *Instance) abandon(failed any) error {
	if in.err == nil {
		in.err = crashError(failed)
	}
	in.Close()
	return in.err
}

// crashError describes a panic that is no failure, or the error that a back end made of one.
func crashError(cause any) *diag.Error {
	err, _ := cause.(error)
	if what, ok := errors.AsType[heap.Corruption](err); ok {
		return internalError("the instance is corrupt", string(what))
	}
	return internalError("running a kernel", cause)
}
