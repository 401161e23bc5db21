package store

import (
	"time"

	"github.com/cordon/cordon/internal/kv"
)

// While a version spreads over hosts, an export may have several schedules. Its task's record has the
// one lease, and the due time of one of them. Each other's is in a side record, so none disturbs another.

// maxTasks is how many records a plugin may have before those of its other versions are dropped.
const maxTasks = 256

// when spells the schedule for the task's record.
func (r *runner) when() string { return string(r.wish.Role) + " " + r.wish.When }

// side names the side record. No export has a space in its name.
func (r *runner) side() string { return r.id.task + " " + r.when() }

// task returns the task's state for this version's schedule, fitted to a clock that was set back.
func (r *runner) task(space *kv.Space) kv.Task {
	t, now := space.Task(r.id.task), time.Unix(0, space.Now)
	if !r.rings() && t.When != r.when() {
		t.When, t.Due = r.when(), space.Task(r.side()).Due
	}
	was := t
	if !r.rings() && t.Due == 0 {
		if t.Due = r.latest(now); len(space.Tasks("")) >= maxTasks {
			space.DropTasks(r.has)
		}
	}
	if t.Due > r.latest(now.Add(skew)) {
		t.Due = r.latest(now)
	}
	t.Lease = min(t.Lease, space.Now+int64(lease+skew))
	if t != was {
		r.setTask(space, t)
	}
	return t
}

// setTask writes the lease, and the due time of this version's schedule.
func (r *runner) setTask(space *kv.Space, t kv.Task) {
	old := space.Task(r.id.task)
	if old.When != t.When && (old.When != "" || space.Task(r.side()).Due != 0) {
		space.SetTask(r.side(), kv.Task{When: t.When, Due: t.Due})
		t.When, t.Due = old.When, old.Due
	}
	space.SetTask(r.id.task, t)
}

// forgetOthers drops the export's other schedules that are long overdue, once this one has run in their place.
func (r *runner) forgetOthers(space *kv.Space) {
	stale := func(t kv.Task) bool { return t.When != r.when() && t.Due < space.Now-int64(longestSleep) }
	if t := space.Task(r.id.task); stale(t) {
		t.When, t.Due = "", 0
		space.SetTask(r.id.task, t)
	}
	for _, id := range space.Tasks(r.id.task + " ") {
		if stale(space.Task(id)) {
			space.DropTask(id)
		}
	}
}
