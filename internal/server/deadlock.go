package server

import (
	"context"
	"errors"
	"slices"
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
	// at is the job's instance, once it has one. No other of the tenant's can then serve it, or hold it up.
	at *sandbox.Instance
}

// errDeadlock is the cause of a refusal to wait for ever.
var errDeadlock = errors.New("plugins wait for each other")

// enter notes which instances wait for a job. The job must leave, even after an error.
func (w *waitTable) enter(ctx context.Context, j *job) error {
	t := j.tenant
	for h := range sandbox.Holders(ctx) {
		if v, ok := h.Board.(*version); ok && v.tenant.server == t.server {
			j.waits = append(j.waits, &wait{Holder: h, version: v, ctx: ctx, on: t})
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
	if inside {
		return nil
	}
	return w.check(j)
}

// join notes that a job has been given a worker, unless that is nil.
func (w *waitTable) join(j *job, given *worker) error {
	if j.waits == nil || given == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	inside := false
	for _, e := range j.waits {
		e.at, inside = given.in, inside || e.Instance == given.in
	}
	if inside {
		return nil
	}
	return w.check(j)
}

// review looks again at a job that is queued during a handover. That waits for every call, and so can close a circle itself.
func (w *waitTable) review(j *job) error {
	if j.waits == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// A job that is only behind the circle goes on once one that is in it has been refused.
	ahead := map[*tenant][]*wait{}
	w.gather(j.tenant, ahead)
	if !slices.ContainsFunc(j.waits, func(e *wait) bool { return ahead[e.version.tenant] != nil }) {
		return nil
	}
	return w.check(j)
}

// check refuses a job that would wait for ever.
func (w *waitTable) check(j *job) error {
	t, e := j.tenant, j.waits[0]
	if w.waits[t] == nil || !w.isStuck(e) {
		return nil
	}
	w.remove(j)
	code := diag.ServerBusy
	if j.origin >= fromPlugin {
		code = diag.CallReentrant
	}
	return diag.WithCause(diag.Errorf(code, "plugin %s is waiting for plugin %s, which is calling it", t.name, sandbox.HostCallFrom(e.ctx).Plugin().Name()).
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

// isStuck reports whether a wait is behind some that are all behind each other.
func (w *waitTable) isStuck(asked *wait) bool {
	stuck := map[*tenant][]*wait{}
	w.gather(asked.on, stuck)
	for {
		blocked, held := map[*tenant]bool{}, map[*sandbox.Instance]bool{}
		for t, waits := range stuck {
			blocked[t] = t.isBlockedBy(waits)
			for _, e := range waits {
				held[e.Instance] = true
			}
		}
		canEnd := func(e *wait) bool { return e.at == nil && !blocked[e.on] || e.at != nil && !held[e.at] }
		if canEnd(asked) {
			return false
		}
		freed := false
		for t, waits := range stuck {
			stuck[t] = slices.DeleteFunc(waits, canEnd)
			freed = freed || len(stuck[t]) < len(waits)
		}
		if !freed {
			return true
		}
	}
}

// gather adds the lasting waits of a tenant to a set, and of all that it waits for.
func (w *waitTable) gather(t *tenant, set map[*tenant][]*wait) {
	set[t] = nil
	for e := range w.waits[t] {
		if !e.Waits() || e.ctx.Err() != nil {
			continue
		}
		set[t] = append(set[t], e)
		if _, seen := set[e.on]; !seen {
			w.gather(e.on, set)
		}
	}
}

// isBlockedBy reports whether a tenant can begin no call until one of some waits of its own ends.
func (t *tenant) isBlockedBy(waits []*wait) bool {
	t.mu.Lock()
	current, paused := t.current, t.paused
	full := current != nil && current.seats >= current.config.Concurrency
	t.mu.Unlock()
	held := map[*sandbox.Instance]bool{}
	for _, e := range waits {
		if paused || e.version == current {
			held[e.Instance] = true
		}
	}
	// A handover waits for every call and hook.
	return paused && len(held) > 0 || full && len(held) >= current.config.Concurrency
}
