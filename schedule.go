package cordon

import (
	"encoding/json"
	"slices"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/server"
)

// ScheduleRun is the capability that schedules and alarms need, with the effect [Time].
// Its parameters are for the server's [Scheduler].
const ScheduleRun = ir.ScheduleCapability

// A Scheduler decides when a server calls plugins by the clock. A store of package bindings/store is one.
type Scheduler interface {
	// Plan is asked by [Server.Install] for each package with a [Schedule]. An error refuses the package.
	Plan(*Timetable) (Plan, error)
}

// A Plan makes the calls of one [Timetable]. Neither method may wait, or use the server.
type Plan interface {
	// Start is called when the package has been installed, and never if that fails.
	Start()
	// Stop is called, perhaps twice or without Start, when it is replaced or removed. A call that has begun goes on.
	Stop()
}

// WithScheduler lets plugins have schedules and alarms. Without it they are refused.
func WithScheduler(s Scheduler) ServerOption {
	return ServerOption{func(o *server.Options) {
		if s != nil {
			o.Scheduler = func(t *server.Timetable) (server.Plan, error) { return s.Plan(&Timetable{t}) }
		}
	}}
}

// A Timetable is what one version of a plugin asks of the clock.
type Timetable struct{ inner *server.Timetable }

// Plugin returns the name that the host gave.
func (t *Timetable) Plugin() string { return t.inner.Plugin }

// Schedules returns one at least. Their text is the author's, and has not been checked.
func (t *Timetable) Schedules() []Schedule {
	return convertAll(t.inner.Timed, func(timed *sandbox.Timed) Schedule { return publishSchedule(timed.Schedule) })
}

// Params returns the parameters of the grant of [ScheduleRun], or nil.
func (t *Timetable) Params() json.RawMessage { return slices.Clone(t.inner.Timed[0].Params()) }

// Run calls a schedule's export, and waits for it. The call is queued, bounded and billed as any
// other. If it never had its turn, as when the plugin is busy or gone, ran is false.
func (t *Timetable) Run(s Schedule) (ran bool, err error) {
	ran, err = t.inner.Run(s.Export)
	return ran, publish(err)
}

// An Alarm is what a plugin hears when one that it set is due.
type Alarm struct {
	Name string
	Data []byte
	// Attempt counts from 1.
	Attempt int
}

// Ring is [Timetable.Run] for the schedule whose role is [RoleAlarm].
func (t *Timetable) Ring(s Schedule, a Alarm) (ran bool, err error) {
	ran, err = t.inner.Ring(s.Export, server.Alarm(a))
	return ran, publish(err)
}

// Report gives observers a [NoticeScheduleFailed], since these calls have no caller to tell.
func (t *Timetable) Report(err error) { t.inner.Report(err) }
