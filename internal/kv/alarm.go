package kv

import (
	"encoding/binary"
	"time"
)

// An Alarm is one that is ringing.
type Alarm struct {
	Name    string
	Data    []byte
	Attempt int

	revision uint64
	due      int64 // before it began to ring
}

// backoff returns how long after its nth failure an alarm rings again.
func backoff(n uint32) int64 { return int64(min(time.Second<<min(n-1, 12), time.Hour)) }

// NextAlarm returns when the first alarm is due, or 0 if there is none.
func (s *Space) NextAlarm() int64 {
	for _, due := range s.byTime(wakings) {
		return due
	}
	return 0
}

// Ring takes the first alarm if it is due. It stays, as if it had failed, until [Space.Rung] says otherwise.
func (s *Space) Ring() (_ Alarm, due bool) {
	for name, at := range s.byTime(wakings) {
		r, found := s.load(alarms, name)
		s.damaged = s.damaged || !found
		if at > s.Now {
			break
		}
		r.count = max(r.count+1, r.count)
		r.time = later(s.Now, backoff(r.count))
		return Alarm{name, clone(r.value), int(r.count), s.set(alarms, name, r), at}, true
	}
	return Alarm{}, false
}

// Rung removes an alarm, or puts it off if its handler failed. One that was set again meanwhile stays as it is.
func (s *Space) Rung(a Alarm, failed bool) {
	r, found := s.load(alarms, a.Name)
	switch {
	case !found || r.revision != a.revision:
	case failed:
		r.time = later(s.Now, backoff(r.count))
		s.set(alarms, a.Name, r)
	default:
		s.remove(alarms, a.Name)
	}
}

// Unring puts back an alarm that its handler never heard, unless it was set again meanwhile.
func (s *Space) Unring(a Alarm) {
	if r, found := s.load(alarms, a.Name); found && r.revision == a.revision {
		r.time, r.count = a.due, r.count-1
		s.set(alarms, a.Name, r)
	}
}

// A Task is the state of one of a plugin's schedules, or of the ringing of its alarms.
type Task struct {
	// When is the schedule that Due came from.
	When string
	// Due is the earliest time of its next run. Until Lease, Holder is running it.
	Due, Lease int64
	Holder     uint64
}

// Task returns the state of a task, which is zero if there is none.
func (s *Space) Task(id string) Task {
	r, found := s.load(tasks, id)
	if len(r.value) < 8 {
		s.damaged = s.damaged || found
		return Task{}
	}
	return Task{string(r.value[8:]), r.time, int64(binary.BigEndian.Uint64(r.value)), r.revision}
}

// SetTask writes the state of a task.
func (s *Space) SetTask(id string, t Task) {
	s.revise()
	value := append(binary.BigEndian.AppendUint64(nil, uint64(t.Lease)), t.When...)
	s.changes[tasks+id] = record{revision: t.Holder, time: t.Due, value: value}.encode()
}

// NewHolder returns a number that no task has had as its holder.
func (s *Space) NewHolder() uint64 { return s.revise() }

// DropTasks removes the tasks that nobody is running, but for those to keep.
func (s *Space) DropTasks(keep func(id string) bool) {
	for _, id := range s.Tasks("") {
		if !keep(id) && s.Task(id).Lease <= s.Now {
			s.DropTask(id)
		}
	}
}

// DropTask removes a task.
func (s *Space) DropTask(id string) {
	s.revise()
	s.changes[tasks+id] = nil
}

// Tasks lists those with a prefix, without the changes.
func (s *Space) Tasks(prefix string) (ids []string) {
	for id := range s.scan(tasks, Prefix(prefix)) {
		ids = append(ids, id)
	}
	return ids
}
