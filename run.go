package cordon

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// maxFailures bounds the failures of bindings that a run keeps for its caller.
const maxFailures = 8

// A run is the state of one call that bindings and the audit log share. They
// may use it from any goroutine, and after the call has ended.
type run struct {
	plugin    *Plugin
	instance  *Instance // nil for a load
	idPrefix  string
	number    uint64
	export    int
	parent    context.Context // the caller's
	start     time.Time       // only if there is a sink
	deadline  time.Time
	maxOutput int64
	// detached says that the run goes on when the caller's context ends.
	detached bool
	refused  *link // the binding whose call ended the run

	sequence, output atomic.Int64
	ended            atomic.Bool
	live, limited    atomic.Pointer[liveContext] // see context and limit
	// hungUp says that the caller left before a detached run ended, and woken that a sleep was cut short for that.
	hungUp, woken atomic.Bool
	canceled      atomic.Bool

	audit struct {
		once       sync.Once
		ctx        context.Context
		id, export string
	}

	mu       sync.Mutex
	failures []error

	// first saves an allocation in runs that use one binding.
	first HostCall
}

// A liveContext ends with its run. It takes a timer, so it is made only when a binding looks.
type liveContext struct {
	context.Context
	cancel context.CancelFunc
}

func newID() string { return fmt.Sprintf("%016x", rand.Uint64()) }

func (in *Instance) newRun(ctx context.Context) *run {
	if in.id == "" {
		in.id = newID()
	}
	c := &in.current
	r := &run{plugin: in.plugin, instance: in, idPrefix: in.id, number: c.number, export: c.export, parent: ctx, maxOutput: c.maxOutput, detached: c.detached}
	if in.run.Store(r); in.closed.Load() {
		r.cancel()
	}
	return r
}

func (r *run) id() string { return r.idPrefix + "-" + strconv.FormatUint(r.number, 10) }

// context ends with the run or with the caller's.
func (r *run) context() context.Context {
	if live := r.live.Load(); live != nil {
		return live.Context
	}
	return r.derive(&r.live, r.parent)
}

// limit ends only when the run must.
func (r *run) limit() context.Context {
	if !r.detached {
		return r.context()
	}
	if live := r.limited.Load(); live != nil {
		return live.Context
	}
	return r.derive(&r.limited, context.Background())
}

func (r *run) derive(slot *atomic.Pointer[liveContext], parent context.Context) context.Context {
	ctx, cancel := context.WithDeadline(parent, r.deadline)
	if !slot.CompareAndSwap(nil, &liveContext{ctx, cancel}) || r.canceled.Load() {
		cancel()
	}
	return slot.Load().Context
}

// cancel ends the contexts of the run's plain bindings.
func (r *run) cancel() {
	r.canceled.Store(true)
	for _, live := range [...]*liveContext{r.live.Load(), r.limited.Load()} {
		if live != nil {
			live.cancel()
		}
	}
}

func (r *run) end() {
	if r.detached && r.parent.Err() != nil {
		r.hungUp.Store(true)
	}
	r.ended.Store(true)
	r.cancel()
}

// onHangUp calls f if the caller leaves while the run lasts.
func (r *run) onHangUp(f func()) (stop func() bool) {
	return context.AfterFunc(r.parent, func() {
		if !r.ended.Load() || r.hungUp.Load() {
			f()
		}
	})
}

// remember keeps a binding's failure, of which the plugin was told only a part.
func (r *run) remember(failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.failures) == maxFailures {
		r.failures = r.failures[1:]
	}
	r.failures = append(r.failures, failure)
}

// explain adds the failures of bindings to a failure of the plugin's, which they may have caused.
func (r *run) explain(err error) error {
	if err == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	e, ok := errors.AsType[*Error](err)
	if !ok || len(r.failures) == 0 || e.Code != ErrKernelError && e.Code != ErrKernelPanic {
		return err
	}
	whole := *e
	whole.Message += " (after " + r.failures[len(r.failures)-1].Error() + ")"
	whole.Cause = errors.Join(append([]error{e.Cause}, r.failures...)...)
	return &whole
}
