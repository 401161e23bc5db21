package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/calendar"
	"github.com/cordon/cordon/internal/kv"
)

// alarmTask is the task that rings a plugin's alarms. No export has its name.
const alarmTask = "(alarms)"

// A taskID is a plugin and one of its scheduled exports, or alarmTask.
type taskID struct{ plugin, task string }

// A plan runs one version's tasks.
type plan struct {
	store   *Store
	table   *cordon.Timetable
	least   time.Duration
	runners []*runner
}

// Plan implements [cordon.Scheduler]. It refuses a schedule that is more frequent than [ScheduleGrant] allows.
//
// When each schedule is next due is stored, so an upgrade or a restart does not put it off, and
// what was missed meanwhile runs once. Servers that share a store take turns for a plugin's name.
func (s *Store) Plan(table *cordon.Timetable) (cordon.Plan, error) {
	var g ScheduleGrant
	if params := table.Params(); params != nil {
		dec := json.NewDecoder(bytes.NewReader(params))
		dec.DisallowUnknownFields()
		if err := dec.Decode(&g); err != nil {
			return nil, refusal(cordon.ErrPolicyGrant, "the grant of %s: %v", cordon.ScheduleRun, err).Fix("give it only minInterval, such as \"10s\"")
		}
	}
	p := &plan{store: s, table: table, least: cmp.Or(time.Duration(g.MinInterval), time.Second)}
	for _, wish := range table.Schedules() {
		r := &runner{plan: p, wish: wish, id: taskID{table.Plugin(), alarmTask}}
		if wish.Role != cordon.RoleAlarm {
			var err error
			r.id.task = wish.Export
			if r.calendar, err = p.accept(wish); err != nil {
				return nil, err
			}
		}
		p.runners = append(p.runners, r)
	}
	return p, nil
}

func refusal(code cordon.Code, format string, args ...any) *cordon.Error {
	return &cordon.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (p *plan) accept(wish cordon.Schedule) (calendar.Schedule, error) {
	c, err := calendar.Parse(wish.Role == cordon.RoleCron, wish.When)
	if err != nil {
		remedy := "build the plugin with the host's version of Cordon"
		if _, ok := errors.AsType[calendar.UnknownZone](err); ok {
			remedy = "install the system's zones, or import time/tzdata in the host"
		}
		return c, refusal(cordon.ErrLinkMismatch, "the schedule of %s: %v", wish.Export, err).Fix("%s", remedy)
	}
	if shortest := c.Shortest(); shortest < p.least {
		return c, refusal(cordon.ErrPolicyGrant, "%s would run again after %v, and the grant of %s allows %v at least", wish.Export, shortest, cordon.ScheduleRun, p.least).
			Fix("run it less often, or lower the grant's minInterval")
	}
	return c, nil
}

func (p *plan) Start() {
	s, name := p.store, p.table.Plugin()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runners[name] == nil {
		s.runners[name] = map[*runner]bool{}
	}
	for _, r := range p.runners {
		s.runners[name][r], r.timer = true, time.AfterFunc(0, r.step)
	}
}

func (p *plan) Stop() {
	s, name := p.store, p.table.Plugin()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range p.runners {
		if s.runners[name][r] {
			r.timer.Stop()
			delete(s.runners[name], r)
		}
	}
	if len(s.runners[name]) == 0 {
		delete(s.runners, name)
	}
}

// has reports whether a task's record is one of the plan's.
func (p *plan) has(task string) bool {
	for _, r := range p.runners {
		if r.id.task == task || r.side() == task {
			return true
		}
	}
	return false
}

// alarmsChanged has every host look at a plugin's alarms again.
func (s *Store) alarmsChanged(plugin string) {
	s.hear(plugin)
	if s.shared != nil {
		s.shared.Announce(plugin)
	}
}

// hear wakes the runners of a plugin's alarms, or with no name all runners.
func (s *Store) hear(plugin string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.runners[plugin] {
		if r.rings() {
			r.wake()
		}
	}
	if plugin != "" {
		return
	}
	for _, runners := range s.runners {
		for r := range runners {
			r.wake()
		}
	}
}

// RingDue gives handle those of a plugin's alarms that are due, for a host that has no server. An alarm
// whose handler fails is put off, and that error is returned. Those that are set meanwhile wait for another call.
func (s *Store) RingDue(ctx context.Context, plugin string, handle func(cordon.Alarm) error) error {
	for start := s.now().UnixNano(); ; {
		var a kv.Alarm
		var due bool
		err := s.update(ctx, plugin, func(space *kv.Space) error {
			if due = space.NextAlarm() <= start; due {
				a, due = space.Ring()
			}
			return nil
		})
		if err != nil || !due {
			return err
		}
		failure := handle(cordon.Alarm{Name: a.Name, Data: a.Data, Attempt: a.Attempt})
		err = s.update(context.WithoutCancel(ctx), plugin, func(space *kv.Space) error {
			space.Rung(a, failure != nil)
			return nil
		})
		if err = cmp.Or(failure, err); err != nil {
			return err
		}
	}
}
