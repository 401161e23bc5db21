package engine

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/layout"
)

const pageSize = 64 << 10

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
	// Reserve, if not nil, is asked before linear memory grows. If the instance
	// cannot do without the bytes, it fails with the refusal.
	Reserve func(bytes uint64) *diag.Error
	// Arrivals is zero unless the instance is recorded or replayed.
	Arrivals Arrivals
	// Owner is what Memory.Owner returns, so that instances can share Externs.
	Owner any
}

// An Instance is one running kernel. It is not safe for concurrent use, apart from Interrupt.
type Instance struct {
	p   *Program
	cfg Config

	module api.Module
	linear *linearMemory
	// mem is all of linear memory. Growth replaces it.
	mem       []byte
	maxMemory uint64
	refusal   *diag.Error // from the last call of Config.Reserve
	crowded   bool        // whether that has ever refused
	view      Memory

	heap    heap
	threads threads
	async   async
	call    callState

	err       error
	interrupt atomic.Pointer[error]
	helping   atomic.Uintptr // the goroutine.ID of the helper, while it runs an extern
	// wake ends a wait for an async extern, so that the waiter looks again.
	wake chan struct{}
}

var errClosed = errors.New("engine: the instance is closed")

// NewInstance makes an instance. No kernel code runs.
func (p *Program) NewInstance(cfg Config) (_ *Instance, err error) {
	in := &Instance{p: p, cfg: cfg, wake: make(chan struct{}, 1)}
	in.view.in = in
	in.maxMemory = min(cfg.Limits.Memory, layout.MaxSize) / pageSize * pageSize
	if need := p.module.StaticSize + firstSegment + abi.Slack; need > in.maxMemory {
		return nil, in.memoryError(need)
	}
	if in.linear, err = reserve(in.maxMemory); err != nil {
		return nil, err
	}
	ctx := experimental.WithMemoryAllocator(context.Background(),
		experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return in.linear }))
	in.module, err = p.runtime.InstantiateModule(ctx, p.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(noRandom{}))
	if err != nil {
		in.linear.Free()
		return nil, internalError("making an instance", err)
	}
	in.threads.start(in)

	defer in.recoverFailure(&err)
	in.call.unmetered()
	if cfg.Image != nil {
		in.restore(cfg.Image)
		return in, nil
	}
	in.heap.base = uint32(p.module.StaticSize)
	in.heap.tail, in.heap.fresh = in.heap.base, in.heap.base
	if size := p.module.StaticSize + abi.Slack; !in.growMemory(size) {
		in.fail(in.memoryError(size))
	}
	copy(in.mem, p.module.Static)
	in.setThreshold()
	in.threads.main.segments = []segment{in.bottomSegment(0)}
	return in, nil
}

// noRandom spares wazero from seeding a generator that no kernel can reach.
type noRandom struct{}

func (noRandom) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// growMemory makes linear memory at least size bytes, and reports whether the limit allows that.
func (in *Instance) growMemory(size uint64) bool {
	size = (size + pageSize - 1) / pageSize * pageSize
	if in.refusal = nil; size > in.maxMemory {
		return false
	}
	if in.cfg.Reserve != nil && size > uint64(len(in.mem)) {
		if in.refusal = in.cfg.Reserve(size - uint64(len(in.mem))); in.refusal != nil {
			in.crowded = true
			return false
		}
	}
	memory := in.module.Memory()
	if have := uint64(memory.Size()); size > have {
		if _, ok := memory.Grow(uint32((size - have) / pageSize)); !ok {
			return false
		}
	}
	in.mem, _ = memory.Read(0, memory.Size())
	in.heap.cover(len(in.mem))
	return true
}

// Err returns the error that finished the instance, or nil.
func (in *Instance) Err() error { return in.err }

// Interrupt makes the running call, or else the next, end soon with err. Any goroutine may call it.
func (in *Instance) Interrupt(err error) {
	in.interrupt.CompareAndSwap(nil, &err)
	in.signal()
}

func (in *Instance) signal() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// Close frees the instance and ends its goroutines. No call may be running.
func (in *Instance) Close() {
	if in.err == nil {
		in.err = errClosed
	}
	if in.module == nil {
		return
	}
	in.async.stop()
	in.threads.stop()
	_ = in.module.Close(context.Background()) // it has no files, so it cannot fail
	in.linear.Free()
	in.module, in.mem, in.heap, in.threads = nil, nil, heap{}, threads{}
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

// recoverFailure is deferred around all work on an instance. It frees one that has failed.
func (in *Instance) recoverFailure(err *error) {
	if r := recover(); r != nil {
		if in.err == nil {
			in.err = internalError("running a kernel", r)
		}
		*err = in.err
		in.Close()
	}
}
