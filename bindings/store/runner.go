package store

import (
	"context"
	"fmt"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/calendar"
	"github.com/cordon/cordon/internal/kv"
)

const (
	// lease is how long a task stays with a host that has died. One that lives renews it.
	lease = 6 * time.Second
	// grace is how long a host watches a lease that has lapsed in a shared store, before it takes the task.
	// Its own clock may be ahead, or the store may have been away, and then the holder renews meanwhile.
	grace = 4 * time.Second
	// skew is how far hosts' clocks may differ before one takes its own to have been set back.
	skew = 5 * time.Second
	// longestSleep bounds how late a task is after what wakes no timer: the machine's clock is set, or an announcement is lost.
	longestSleep = time.Minute
	// retry is the wait after the store has failed, or the server has refused a call.
	retry = time.Second
)

// A runner calls one task whenever it is due. It claims the task in the store, calls
// the plugin, and then records what is next, so a crash can only repeat a call.
// Between calls it is a timer, and no goroutine.
type runner struct {
	*plan
	wish     cordon.Schedule
	id       taskID
	calendar calendar.Schedule // unless it rings alarms
	failures int               // of the store, in a row
	// lapsed is the end of a lease that it has found lapsed, and noticed is when.
	lapsed  int64
	noticed time.Time

	// The store's mutex guards these.
	timer *time.Timer
	woken bool
}

// A claim is the right to make one call.
type claim struct {
	holder uint64 // 0 if there is none
	due    int64
	alarm  kv.Alarm
	// renewed is when its lease began.
	renewed time.Time
	// lapsed is the end of another's lease that is in its grace, if that is why there is none.
	lapsed int64
}

func (r *runner) rings() bool { return r.id.task == alarmTask }

// active reports whether the runner may make calls. The caller holds the store's mutex.
func (r *runner) active() bool { return !r.store.closed && r.store.runners[r.id.plugin][r] }

// wake has the runner look at its task again. The caller holds the store's mutex.
func (r *runner) wake() {
	r.woken = true
	r.timer.Reset(0)
}

func (r *runner) step() {
	if !r.begin() {
		return
	}
	wait, called := retry, true
	defer func() { r.end(wait, called) }()
	wait, called = r.attempt()
}

// begin keeps the task from this store's other runners, even if its lease cannot be renewed.
func (r *runner) begin() bool {
	s := r.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if !r.active() || s.running[r.id] {
		r.woken = true
		return false
	}
	s.running[r.id], r.woken = true, false
	s.steps.Add(1)
	return true
}

// end sets the timers of all who wait for the task.
func (r *runner) end(wait time.Duration, called bool) {
	s := r.store
	defer s.steps.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, r.id)
	for other := range s.runners[r.id.plugin] {
		switch {
		case other.id != r.id || s.closed:
		case other.woken || other != r && called:
			other.timer.Reset(0)
		case other == r:
			r.timer.Reset(min(wait, longestSleep))
		}
	}
}

// attempt makes a call if one is due, and returns how long to wait before the next attempt.
func (r *runner) attempt() (wait time.Duration, called bool) {
	var c claim
	err := r.update(func(space *kv.Space) { c, wait = r.claim(space) })
	if err == nil && c.lapsed != r.lapsed {
		r.lapsed, r.noticed = c.lapsed, time.Now()
	}
	if called = err == nil && c.holder != 0; called {
		ran, failure := r.call(c)
		err = r.update(func(space *kv.Space) { r.settle(space, c, ran, failure) })
		if r.rings() && !ran {
			wait = max(retry, cordon.RetryAfter(failure))
		}
		r.store.mu.Lock()
		heard := ran || r.active() // a plugin that is going refuses calls, and that is no news
		r.store.mu.Unlock()
		if failure != nil && heard {
			r.table.Report(failure)
		}
	}
	if err == nil {
		r.failures = 0
		return wait, called
	}
	r.table.Report(fmt.Errorf("scheduling %s of plugin %s: %w", r.wish.Export, r.id.plugin, err))
	r.failures++
	if r.store.shared != nil {
		return min(retry*time.Duration(r.failures), grace), called // an outage is likelier to pass than a disk's fault
	}
	return retry << min(r.failures-1, 6), called
}

func (r *runner) update(work func(*kv.Space)) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return r.store.update(ctx, r.id.plugin, func(space *kv.Space) error {
		work(space)
		return nil
	})
}

// latest returns when the task would next be due if it ran at some time.
func (r *runner) latest(now time.Time) int64 {
	if r.rings() {
		return kv.Nanos(now.Add(r.least))
	}
	return kv.Nanos(r.calendar.Next(now, now))
}

// claim takes the task if it is due and free, and otherwise says how long to wait.
func (r *runner) claim(space *kv.Space) (c claim, wait time.Duration) {
	t := r.task(space)
	due := max(t.Due, t.Lease)
	if r.rings() {
		next := space.NextAlarm()
		if next == 0 {
			return c, longestSleep
		}
		due = max(due, next)
	}
	if due > space.Now {
		return c, time.Duration(due - space.Now)
	}
	if t.Holder != 0 && r.store.shared != nil {
		if wait = grace; t.Lease == r.lapsed {
			wait -= time.Since(r.noticed)
		}
		if wait > 0 {
			return claim{lapsed: t.Lease}, wait
		}
	}
	if r.rings() {
		c.alarm, _ = space.Ring()
		t.Due = kv.Nanos(time.Unix(0, space.Now).Add(r.least))
	}
	c.holder, c.due, c.renewed = space.NewHolder(), t.Due, time.Now()
	t.Holder, t.Lease = c.holder, space.Now+int64(lease)
	r.setTask(space, t)
	return c, 0
}

// call calls the plugin, and renews the lease until it returns.
func (r *runner) call(c claim) (ran bool, err error) {
	// If the store was slow to answer, another host may have had the task since.
	if time.Since(c.renewed) > lease/3 && !r.renew(c) {
		return false, nil
	}
	returned, renewing := make(chan struct{}), make(chan struct{})
	defer func() {
		close(returned)
		<-renewing
	}()
	go func() {
		defer close(renewing)
		for {
			select {
			case <-returned:
				return
			case <-time.After(lease / 3):
				r.renew(c)
			}
		}
	}()
	if r.rings() {
		return r.table.Ring(r.wish, cordon.Alarm{Name: c.alarm.Name, Data: c.alarm.Data, Attempt: c.alarm.Attempt})
	}
	return r.table.Run(r.wish)
}

// renew reports whether the task is still held. If the store goes on failing, settling says so.
func (r *runner) renew(c claim) (held bool) {
	err := r.update(func(space *kv.Space) {
		t := space.Task(r.id.task)
		if held = t.Holder == c.holder; held {
			t.Lease = space.Now + int64(lease)
			space.SetTask(r.id.task, t)
		}
	})
	return held && err == nil
}

// settle gives the task up. A schedule skips the times that passed during its call, and one that never had its turn stays due.
func (r *runner) settle(space *kv.Space, c claim, ran bool, failure error) {
	if r.rings() && ran {
		space.Rung(c.alarm, failure != nil)
	} else if r.rings() {
		space.Unring(c.alarm)
	}
	t, now := space.Task(r.id.task), time.Unix(0, space.Now)
	if t.Holder != c.holder {
		return
	}
	t.Holder, t.Lease = 0, 0
	switch {
	case r.rings():
	case ran:
		t.When, t.Due = r.when(), kv.Nanos(r.calendar.Next(time.Unix(0, c.due), now))
	default:
		t.When, t.Due = r.when(), kv.Nanos(now.Add(max(retry, cordon.RetryAfter(failure))))
	}
	if r.setTask(space, t); ran && !r.rings() {
		r.forgetOthers(space)
	}
}
