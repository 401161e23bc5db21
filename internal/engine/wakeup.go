package engine

import (
	"cmp"
	"math"
	"time"
)

// An instant is nanoseconds on the host's monotonic clock, above 0.
type instant int64

const (
	alreadyDue instant = 1
	never      instant = math.MaxInt64
)

// A clock gives instants. Each instance has its own, so that one made under testing/synctest has that time.
type clock struct{ epoch time.Time }

func (c *clock) now() instant { return alreadyDue + instant(time.Since(c.epoch)) }

func (c *clock) passed(t instant) bool { return t != never && t <= c.now() }

func (c *clock) until(t instant) time.Duration { return time.Duration(t - c.now()) }

// A wakeup is an alarm that the kernel has set. The zero wakeup is none.
type wakeup struct {
	at instant
	// starts says that it matters although no coroutine waits.
	starts bool
}

func (w *wakeup) instant() instant { return cmp.Or(w.at, never) }

// merge makes w the sooner of the two, and clears the other.
func (w *wakeup) merge(other *wakeup) {
	if other.at != 0 {
		*w = wakeup{min(w.instant(), other.at), w.starts || other.starts}
		*other = wakeup{}
	}
}

// wakeup returns the alarm of the entered run.
func (r *Run) wakeup() *wakeup {
	switch {
	case r.overlap != nil:
		return &r.overlap.wakeup
	case r.isBackground:
		return &r.in.background.wakeup
	}
	return &r.in.ordinary
}

// nextAlarm returns the soonest that the entered run is to hear of.
func (r *Run) nextAlarm() instant {
	if r.overlap != nil {
		return r.wakeup().instant()
	}
	return min(r.wakeup().instant(), r.in.background.wakeup.instant())
}

func (op hostOp) setAlarm() {
	const cost = 64
	in := op.in
	op.heap.Charge(cost)
	// An alarm would be a clock.
	if !in.p.tellsTime {
		op.misuse("an alarm needs a binding with the effect Time")
	}
	w := &in.background.wakeup
	if op.heap.Load(op.args, 1) == 0 {
		w, in.entered.alarmed = in.entered.wakeup(), true
	}
	*w = wakeup{}
	if delay := instant(op.heap.Load64(op.args + 8)); delay >= 0 {
		from := in.clock.now()
		*w = wakeup{from + min(delay, never-1-from), op.heap.Load(op.args+16, 1) != 0}
	}
}
