package server

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// A gate counts the work that a shutdown must wait for.
type gate struct {
	state atomic.Int64  // the count, and gateClosed
	empty chan struct{} // closes when the gate is closed and the count is zero
	once  sync.Once
}

const gateClosed = 1 << 62

// enter admits work, which must leave. A closed gate still admits that of a
// binding, since a call that is being drained may depend on it.
func (g *gate) enter(ctx context.Context) error {
	for {
		n := g.state.Load()
		if n == gateClosed || n > gateClosed && sandbox.HostCallFrom(ctx) == nil {
			return diag.Closed("server")
		}
		if g.state.CompareAndSwap(n, n+1) {
			return nil
		}
	}
}

// share admits more work on behalf of some that has not left yet, or of a plugin that has not been freed.
func (g *gate) share() { g.state.Add(1) }

func (g *gate) leave() {
	if g.state.Add(-1) == gateClosed {
		g.once.Do(func() { close(g.empty) })
	}
}

func (g *gate) close() {
	if g.state.Or(gateClosed) == 0 {
		g.once.Do(func() { close(g.empty) })
	}
}

func (g *gate) hasEmptied() bool {
	select {
	case <-g.empty:
		return true
	default:
		return false
	}
}
