package server

import (
	"context"
	"sync/atomic"

	"github.com/cordon/cordon/internal/diag"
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
	echoes *atomic.Int64
}

// echo defers the event for a subscriber whose own call is publishing it, and reports whether it did.
func (p *publication[E, Out]) echo(ctx context.Context, to subscriber) (deferred bool, _ error) {
	t := to.tenant
	j, _ := t.callingJob(ctx)
	if j == nil {
		return false, nil
	}
	later := &publication[E, Out]{topic: p.topic, event: clone(p.event), budget: p.budget, final: p.final}
	t.mu.Lock()
	defer t.mu.Unlock()
	// Another instance can hear it at once.
	if v := t.current; j.released || v.overlap <= 1 && t.hasRoom() {
		return false, nil
	}
	if j.chain.echoes == nil {
		j.chain.echoes = new(atomic.Int64)
	}
	later.chain = chain{j.chain.depth + 1, j.chain.echoes}
	if later.chain.depth > maxEchoDepth || later.chain.echoes.Add(1) > maxEchoes {
		return false, diag.Errorf(diag.CallReentrant, "plugin %s keeps causing events that it handles itself: a call may lead to %d, in a chain of at most %d", t.name, maxEchoes, maxEchoDepth).
			Fix("have its handler of %s cause fewer", p.topic.ID)
	}
	j.echoes = append(j.echoes, func(ctx context.Context) {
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
