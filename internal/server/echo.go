package server

import (
	"context"
	"sync/atomic"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/sandbox"
)

// An echo is an event that a plugin caused itself, or whose publisher it is waiting for, and hears after the call that caused it.
type echo func(context.Context)

// These bound the echoes that one call leads to.
const (
	maxEchoDepth = 8
	maxEchoes    = 1024
)

// A cascade is a call's place among those that one call led to through echoes. That of the first is zero.
type cascade struct {
	depth  int
	echoes *echoes
}

// echoes counts those of a cascade, and the bytes of their events, which the host must keep.
type echoes struct{ count, size atomic.Int64 }

// echo defers the event for a subscriber whose own call is publishing it, and reports whether it did.
// full says that the subscriber has just been found to have no room.
func (p *publication[E, Out]) echo(ctx context.Context, to subscriber, full bool) (deferred bool, _ error) {
	t := to.tenant
	run, _ := t.callingRun(ctx)
	// Another instance can hear it at once.
	return p.postpone(run, to, func() bool { return full || t.current.overlap > 1 || !t.hasRoom() })
}

// yield defers the event for a subscriber that is waiting for the call which publishes it. If it cannot, the refusal stands.
func (p *publication[E, Out]) yield(ctx context.Context, to subscriber, refusal error) (deferred bool, err error) {
	// The outermost call is the last to let go of its instance.
	var run sandbox.Enclosure
	for h := range sandbox.Holders(ctx) {
		if h.Lease != nil {
			run = h.Enclosure
		}
	}
	if deferred, err = p.postpone(run, to, func() bool { return true }); !deferred && err == nil {
		err = refusal
	}
	return deferred, err
}

// postpone leaves the event to the end of a run's job, if it has one, and must holds under the mutex of that job's tenant.
func (p *publication[E, Out]) postpone(run sandbox.Enclosure, to subscriber, must func() bool) (deferred bool, _ error) {
	j, _ := run.Lease.(*job)
	if j == nil {
		return false, nil
	}
	t := j.tenant
	event, size := clone(p.event)
	later := &publication[E, Out]{occasion: p.occasion, event: event, final: p.final}
	t.mu.Lock()
	defer t.mu.Unlock()
	if j.released || !must() {
		return false, nil
	}
	if j.cascade.echoes == nil {
		j.cascade.echoes = new(echoes)
	}
	later.cascade = cascade{j.cascade.depth + 1, j.cascade.echoes}
	if later.cascade.depth > maxEchoDepth || later.cascade.echoes.count.Add(1) > maxEchoes {
		return false, diag.Errorf(diag.CallReentrant, "plugin %s keeps causing events that it handles itself: a call may lead to %d, in a chain of at most %d", t.name, maxEchoes, maxEchoDepth).
			Fix("have its handler of %s cause fewer", p.topic.ID)
	}
	if later.cascade.echoes.size.Add(size) > j.version.config.Policy.Limit(policy.Memory) {
		return false, diag.Errorf(diag.CallReentrant, "the events that plugin %s has caused and handles itself take more than its memory limit", t.name).
			Fix("have one call cause fewer or smaller events %s, or raise the limit with WithMemory", p.topic.ID)
	}
	j.echoes = append(j.echoes, func(ctx context.Context) {
		if run.Background {
			ctx = context.Background()
		}
		_ = later.call(ctx, &offer[Out]{subscriber: to}) // observers and the plugin's usage tell of a failure
	})
	return true, nil
}

// deliverEchoes follows the job's release, so no more can come.
func (j *job) deliverEchoes() {
	for _, deliver := range j.echoes {
		deliver(context.WithoutCancel(j.parent))
	}
}
