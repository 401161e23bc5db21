package server

import (
	"context"
	"sync/atomic"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/policy"
)

// An echo is an event that a plugin caused itself, and hears after the call that caused it.
type echo func(context.Context)

// These bound the echoes that one call leads to.
const (
	maxEchoDepth = 8
	maxEchoes    = 1024
)

// A chain is a call's place among those that one call led to through echoes. That of the first is zero.
type chain struct {
	depth  int
	echoes *echoes
}

// echoes counts those of a chain, and the bytes of their events, which the host must keep.
type echoes struct{ count, size atomic.Int64 }

// echo defers the event for a subscriber whose own call is publishing it, and reports whether it did.
func (p *publication[E, Out]) echo(ctx context.Context, to subscriber) (deferred bool, _ error) {
	t := to.tenant
	run, _ := t.callingRun(ctx)
	j, _ := run.Lease.(*job)
	if j == nil {
		return false, nil
	}
	event, size := clone(p.event)
	later := &publication[E, Out]{topic: p.topic, event: event, budget: p.budget, final: p.final}
	t.mu.Lock()
	defer t.mu.Unlock()
	// Another instance can hear it at once.
	if v := t.current; j.released || v.overlap <= 1 && t.hasRoom() {
		return false, nil
	}
	if j.chain.echoes == nil {
		j.chain.echoes = new(echoes)
	}
	later.chain = chain{j.chain.depth + 1, j.chain.echoes}
	if later.chain.depth > maxEchoDepth || later.chain.echoes.count.Add(1) > maxEchoes {
		return false, diag.Errorf(diag.CallReentrant, "plugin %s keeps causing events that it handles itself: a call may lead to %d, in a chain of at most %d", t.name, maxEchoes, maxEchoDepth).
			Fix("have its handler of %s cause fewer", p.topic.ID)
	}
	if later.chain.echoes.size.Add(size) > j.version.config.Policy.Limit(policy.Memory) {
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
