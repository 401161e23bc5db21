package server

import (
	"context"
	"errors"
	"sync"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/sandbox"
)

// Services form no cycle, but a binding may publish an event or call a plugin. So two calls can
// each hold an instance that the other waits for. The one that would close the circle is refused.

// A waitTable holds the jobs that plugins' own calls are waiting for. Lock its mutex before any tenant's.
type waitTable struct {
	mu sync.Mutex
	// waits is by the tenant whose instance is held.
	waits map[*tenant]map[*wait]bool
}

// A wait is an instance that cannot go on until a job has ended, or the context of that job's caller.
type wait struct {
	sandbox.Holder
	version *version
	ctx     context.Context
	on      *tenant
}

// errDeadlock is the cause of a refusal to wait for ever.
var errDeadlock = errors.New("plugins wait for each other")

// enter notes which instances wait for a job. The job must leave, even after an error.
func (w *waitTable) enter(ctx context.Context, j *job) error {
	t := j.tenant
	for h := range sandbox.Holders(ctx) {
		if v, ok := h.Board.(*version); ok && v.tenant.server == t.server {
			j.waits = append(j.waits, &wait{h, v, ctx, t})
		}
	}
	if j.waits == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	inside := false
	for _, e := range j.waits {
		holder := e.version.tenant
		if w.waits[holder] == nil {
			w.waits[holder] = map[*wait]bool{}
		}
		w.waits[holder][e], inside = true, inside || holder == t
	}
	// A call that leads back to its own plugin is refused later, if it has to wait.
	if inside || w.waits[t] == nil || !w.isStuck(t) {
		return nil
	}
	w.remove(j)
	code := diag.ServerBusy
	if j.origin >= fromPlugin {
		code = diag.CallReentrant
	}
	return diag.WithCause(diag.Errorf(code, "plugin %s is waiting for plugin %s, which is calling it", t.name, sandbox.HostCallFrom(ctx).Plugin().Name()).
		Fix("try again, or let one of them call after its own call has ended"), errDeadlock)
}

func (w *waitTable) leave(j *job) {
	if j.waits != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.remove(j)
	}
}

func (w *waitTable) remove(j *job) {
	for _, e := range j.waits {
		holder := e.version.tenant
		if delete(w.waits[holder], e); len(w.waits[holder]) == 0 {
			delete(w.waits, holder)
		}
	}
	j.waits = nil
}

// isStuck reports whether a tenant is among some whose instances all wait for each other.
func (w *waitTable) isStuck(t *tenant) bool {
	stuck := map[*tenant]bool{}
	w.gather(t, stuck)
	for freed := true; freed && stuck[t]; {
		freed = false
		for other := range stuck {
			if !w.isBlocked(other, stuck) {
				delete(stuck, other)
				freed = true
			}
		}
	}
	return stuck[t]
}

// gather adds a tenant to a set, and all that it waits for.
func (w *waitTable) gather(t *tenant, set map[*tenant]bool) {
	set[t] = true
	for e := range w.waits[t] {
		if !set[e.on] {
			w.gather(e.on, set)
		}
	}
}

// isBlocked reports whether a tenant can begin no call until one of a set does.
func (w *waitTable) isBlocked(t *tenant, set map[*tenant]bool) bool {
	t.mu.Lock()
	current, paused := t.current, t.pause != nil
	full := current != nil && current.seats >= current.config.Concurrency
	t.mu.Unlock()
	held := map[*sandbox.Instance]bool{}
	for e := range w.waits[t] {
		if set[e.on] && (paused || e.version == current) && e.Waits() && e.ctx.Err() == nil {
			held[e.Instance] = true
		}
	}
	// A handover waits for every call and hook.
	return paused && len(held) > 0 || full && len(held) >= current.config.Concurrency
}
