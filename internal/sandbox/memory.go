package sandbox

import (
	"context"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/goroutine"
	"github.com/cordon/cordon/internal/record"
)

// What a server asks of an instance when memory is short. Any goroutine may ask.

// TryCompact has the instance give back all the memory that it can, unless it is running.
func (in *Instance) TryCompact() {
	if in.turn.tryLock(goroutine.Current()) {
		in.compact()
	}
}

// Compact is TryCompact, but waits for its turn while ctx lasts.
func (in *Instance) Compact(ctx context.Context) {
	if !in.onGoroutine() && in.turn.lock(ctx, goroutine.Current()) {
		in.compact()
	}
}

// compact gives up the turn. The plugin did not ask for the work, so it is in no run of the plugin's.
func (in *Instance) compact() {
	defer in.leave()
	e := in.engine.Load()
	if e == nil || in.compacted || in.refusal() != nil {
		return
	}
	in.compacted = true
	run := engine.NewRun(context.Background(), engine.CompactBudget)
	if err := e.Compact(run); err != nil {
		in.finish(err, false)
	} else if in.recorder != nil {
		in.recorder.Begin()
		in.recorder.End(record.Run{Export: record.Compaction, Fuel: run.Usage().Fuel})
	}
}

// Evict finishes the instance with err, and ends what it is running. Its memory is freed when it is closed.
func (in *Instance) Evict(err *diag.Error) {
	cause := error(err)
	in.evicted.Store(true)
	if in.err.CompareAndSwap(nil, &cause) {
		in.stop(err)
	}
}
