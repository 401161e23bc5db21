package server

import (
	"context"
	"reflect"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/sandbox"
)

// A Scheduler checks a version's timetable, and plans its calls. The public one describes these types.
type Scheduler func(*Timetable) (Plan, error)

// A Plan calls a version by the clock, between Start and Stop. The server's locks are held for both.
type Plan interface {
	Start()
	Stop()
}

// A Timetable is what one version asks of the clock.
type Timetable struct {
	Plugin string
	Timed  []*sandbox.Timed
	tenant *tenant
}

// An Alarm is the argument of the export that hears alarms.
type Alarm struct {
	Name    string
	Data    []byte
	Attempt int
}

type alarmFrame struct{ Alarm Alarm }

// A taskKey finds the same task in another version. That of alarms has no name.
type taskKey struct{ export string }

// A task is a timed export that has been linked.
type task struct {
	*sandbox.Timed
	entry sandbox.Entry
}

// planTimed links the version's timed exports, and has the scheduler accept them.
func (v *version) planTimed() (err error) {
	timed, s := v.plugin.Timed(), v.tenant.server
	if len(timed) == 0 {
		return nil
	}
	if s.scheduler == nil {
		return diag.Errorf(diag.LinkMissing, "the plugin's %s runs by the clock, and the server has no scheduler", timed[0].Export).
			Fix("give it one with WithScheduler, such as a store of package bindings/store")
	}
	v.timed = map[taskKey]*task{}
	for _, t := range timed {
		key, in := taskKey{t.Export}, reflect.TypeFor[struct{}]()
		if t.Role == ir.RoleAlarm {
			key, in = taskKey{}, reflect.TypeFor[alarmFrame]()
		}
		entry, err := t.Entry(in, reflect.TypeFor[struct{}]())
		if err != nil {
			return diag.WithCause(diag.Recode(err, diag.LinkMismatch, "").Fix("build the plugin with the host's version of Cordon"), nil)
		}
		v.timed[key] = &task{t, entry}
	}
	v.plan, err = s.scheduler(&Timetable{v.tenant.name, timed, v.tenant})
	return err
}

// replan stops one version's plan and starts another's. Either may be nil. The caller holds s.mu.
func (s *Server) replan(from, to *version) {
	if from != nil && from.plan != nil {
		from.plan.Stop()
	}
	if to != nil && to.plan != nil && s.closing.Err() == nil {
		to.plan.Start()
	}
}

// stopPlans keeps the clock from making calls that a closing server would refuse.
func (s *Server) stopPlans() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.installed {
		s.replan(t.latest(), nil)
	}
}

// Run calls a scheduled export of whichever version is installed, and reports whether it had its turn.
func (tt *Timetable) Run(export string) (ran bool, err error) {
	return runTask(tt.tenant, taskKey{export}, export, struct{}{})
}

// Ring is Run for the export that hears alarms.
func (tt *Timetable) Ring(export string, a Alarm) (ran bool, err error) {
	return runTask(tt.tenant, taskKey{}, export, alarmFrame{a})
}

// Report tells the observers of a failure.
func (tt *Timetable) Report(err error) { tt.tenant.notifyOfCall(ScheduleFailed, err) }

func runTask[In any](t *tenant, key taskKey, export string, args In) (ran bool, err error) {
	ctx := context.Background()
	if err := t.server.gate.enter(ctx); err != nil {
		return false, err
	}
	j, err := t.begin(ctx, CallInfo{Plugin: t.name, Export: export}, sandbox.Options{}, arrival{})
	if err != nil {
		return false, err
	}
	defer j.call.End()
	task := j.version.timed[key]
	if task == nil {
		return false, j.call.Refuse(diag.Errorf(diag.CallExport, "the new version of %s does not run %s by the clock", t.name, export))
	}
	if err := task.Allow(); err != nil {
		return true, j.call.Refuse(err)
	}
	_, err = sandbox.Invoke[In, struct{}](&j.call, task.entry, args)
	return true, err
}
