package sandbox

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/goroutine"
	"github.com/cordon/cordon/internal/policy"
)

// allowance is how long a concurrent call has to return, once it has been told that its time has passed.
const allowance = 100 * time.Millisecond

// Overlap returns the most calls that one instance has at a time.
func (p *Plugin) Overlap() int {
	if !p.concurrent {
		return 1
	}
	return int(min(p.policy.Limit(policy.ConcurrentCalls), math.MaxInt32))
}

// hangUp returns what a choice comes to. A concurrent call is never stopped, since that would end the others.
func (p *Plugin) hangUp(chosen HangUp) HangUp {
	if p.concurrent && chosen == Stop {
		return Tell
	}
	return chosen
}

// takeSeat waits until the instance has room for another concurrent call.
func (in *Instance) takeSeat(ctx context.Context) error {
	select {
	case in.seats <- struct{}{}:
		return nil
	default:
	}
	if in.inside(ctx) {
		return Reentrant()
	}
	select {
	case in.seats <- struct{}{}:
		return nil
	case <-ctx.Done():
		return diag.Canceled(ctx)
	}
}

// awaitMemory holds a new call back while the stacks of the others are large.
// Otherwise callers could finish the instance by their number alone.
func (c *Call) awaitMemory() error {
	in := c.instance
	for in.engine.Load().Full() {
		w := in.heldBack.Join(struct{}{})
		in.leave()
		select {
		case <-w.Ready():
		case <-c.ctx.Done():
		case <-in.ended:
		}
		in.turn.lock(context.Background(), goroutine.Current())
		in.heldBack.Leave(w)
		if err := in.refusal(); err != nil {
			return err
		}
		if c.ctx.Err() != nil {
			in.admitNext()
			return diag.Canceled(c.ctx)
		}
	}
	in.admitNext()
	return nil
}

// admitNext lets a call that was held back look again. The caller holds the turn.
func (in *Instance) admitNext() {
	if e := in.engine.Load(); in.heldBack.Len() > 0 && e != nil && !e.Full() {
		in.heldBack.Wake(struct{}{})
	}
}

// await sees a suspended call to its end. It gives up the turn whenever the call waits.
func (c *Call) await(e *engine.Instance) error {
	defer c.instance.admitNext()
	var giveUp time.Time
	for {
		pause := c.engine.Pause()
		if pause.Late {
			if giveUp.IsZero() {
				giveUp = time.Now().Add(allowance)
			}
			if !time.Now().Before(giveUp) {
				return c.reenter(abandonment, e.Abandon)
			}
			pause.For = min(pause.For, time.Until(giveUp))
		}
		var resumes bool
		if c.talk != nil {
			resumes = c.talk.wait(pause)
		} else {
			resumes = c.wait(pause)
		}
		if err := cmp.Or(c.instance.finishedByAnother(), c.instance.refusal()); err != nil {
			return err
		}
		// Peers can end many conversations at once, and the goroutines that those leave must not pile up.
		if !resumes || c.talk != nil {
			if err := c.runDue(); err != nil {
				return err
			}
		}
		if !resumes {
			continue
		}
		if err := c.reenter(resumption, e.Resume); !errors.Is(err, engine.ErrSuspended) {
			return err
		}
	}
}

// wait reports whether the call itself has something to do. Otherwise the background may have.
func (c *Call) wait(pause engine.Pause) (resumes bool) {
	c.yield()
	defer c.retake()
	resumes, _ = c.sleep(pause)
	return resumes
}

// yield gives up the turn of a suspended call, until retake.
func (c *Call) yield() {
	c.instance.shared.Store(nil)
	c.instance.leave()
}

func (c *Call) retake() { c.instance.turn.compete(context.Background(), goroutine.Current()) }

func (c *Call) sleep(pause engine.Pause) (resumes, expired bool) {
	in := c.instance
	timer := time.NewTimer(pause.For)
	defer timer.Stop()
	select {
	case <-pause.Wake:
	case <-pause.Canceled:
	case <-timer.C:
		return true, true
	case <-in.ended:
	case <-in.due:
		return false, false
	}
	return true, false
}

func (c *Call) reenter(kind entryKind, enter func(*engine.Run) error) error {
	if c.shared {
		c.expose()
	}
	c.beginEntry()
	err := enter(&c.engine)
	c.endEntry(kind, err)
	return err
}
