package ir

// A Role says when a server calls an export of its own accord.
type Role string

// The roles. A kernel has at most one export in each, but one handler for each event, one provider
// for each binding, and [MaxSchedules] that repeat.
const (
	RoleHandler  Role = "handler"  // func(Event), with no results or (Answer, bool), Event or (Event, Verdict); each may end in an error
	RoleStart    Role = "start"    // func(), which may return an error
	RoleStop     Role = "stop"     // likewise
	RoleSettings Role = "settings" // func(Settings), which may return an error
	RoleEvery    Role = "every"    // as RoleStart, at an interval
	RoleCron     Role = "cron"     // as RoleStart, by the calendar
	RoleAlarm    Role = "alarm"    // func(Alarm), which may return an error

	// RoleProvider has the signature of a binding, ends in an error, and serves other plugins' calls of that. Its extension is the service's id.
	RoleProvider Role = "provider"

	// RoleMiddleware and RoleEndpoint are func(call, Room, Request) (Response, error), and serve HTTP. Only the first has a next handler.
	RoleMiddleware Role = "middleware"
	RoleEndpoint   Role = "endpoint"
	// RoleConfig takes the place of RoleSettings in a plugin that reads them itself: func(Document), which may return an error.
	RoleConfig Role = "config"

	// RoleScheduler is func(Step, call int). Only the engine calls it, to run work that outlives a call.
	RoleScheduler Role = "scheduler"
	// RoleConcurrent takes the place of RoleScheduler in a kernel whose handlers and ordinary exports may overlap.
	RoleConcurrent Role = "concurrent"
)

// Schedules reports whether the role is that of a scheduler, which hosts do not see as an export.
func (r Role) Schedules() bool { return r == RoleScheduler || r == RoleConcurrent }

// Overlaps reports whether calls of an export with the role overlap in a concurrent kernel.
func (r Role) Overlaps() bool {
	return r == "" || r == RoleHandler || r == RoleProvider || r.Timed() || r.Serves()
}

// Serves reports whether the export answers HTTP requests.
func (r Role) Serves() bool { return r == RoleMiddleware || r == RoleEndpoint }

// Repeats reports whether the role has a schedule.
func (r Role) Repeats() bool { return r == RoleEvery || r == RoleCron }

// Timed reports whether a server calls the export by the clock.
func (r Role) Timed() bool { return r.Repeats() || r == RoleAlarm }

// MaxSchedules bounds the exports that repeat, and MaxWhen the bytes of each one's schedule.
const MaxSchedules, MaxWhen = 64, 256

// ScheduleCapability is what an export needs to be called by the clock.
const ScheduleCapability = "schedule.run"

// ServeCapability is what an export needs to be given HTTP requests.
const ServeCapability = "http.serve"

// A Step is what the engine asks of a scheduler.
type Step int

// The steps.
const (
	// StepBackground runs the background until it has nothing to do.
	StepBackground Step = iota
	// StepResume goes on with a suspended call. Unless that suspends again, the engine
	// then calls its export with zero arguments, for the results.
	StepResume
	// StepEnd hands all that is left of a call to the background. The call is 0 if it was never suspended.
	StepEnd
)

// A Duty is an export's role. That of an ordinary export is zero.
type Duty struct {
	Role Role `json:"role,omitempty"`
	// These are only for a handler: the id of its event, the capability that
	// subscribing needs, and its place among all handlers, highest first.
	Event      string `json:"event,omitempty"`
	Capability string `json:"capability,omitempty"`
	Priority   int64  `json:"priority,omitempty"`
	// When is only for a role that repeats: a duration, or five fields of cron and a zone.
	When string `json:"when,omitempty"`
	// These are only for a provider: the id of its binding, and the version that it was built against.
	Binding string `json:"binding,omitempty"`
	Major   uint32 `json:"major,omitempty"`
	Minor   uint32 `json:"minor,omitempty"`
}

// Need returns what a policy must grant for the duty, which is nothing for most.
func (d Duty) Need() (capability string, effects Effects) {
	switch {
	case d.Role == RoleHandler:
		return d.Capability, HostStateRead
	case d.Role.Timed():
		return ScheduleCapability, Time
	case d.Role.Serves():
		return ServeCapability, Network
	}
	return "", 0
}

func (e *encoder) duty(d Duty) {
	e.bool(d != Duty{})
	if d != (Duty{}) {
		e.string(string(d.Role))
		e.string(d.Event)
		e.string(d.Capability)
		e.int(d.Priority)
	}
	if d.Role.Repeats() {
		e.string(d.When)
	}
	if d.Role == RoleProvider {
		e.string(d.Binding)
		e.uint(uint64(d.Major))
		e.uint(uint64(d.Minor))
	}
}

func (d *decoder) duty() Duty {
	if !d.bool() {
		return Duty{}
	}
	duty := Duty{Role: Role(d.string()), Event: d.string(), Capability: d.string(), Priority: d.int()}
	if duty.Role.Repeats() {
		duty.When = d.string()
	}
	if duty.Role == RoleProvider {
		duty.Binding, duty.Major, duty.Minor = d.string(), d.uint32(), d.uint32()
	}
	if duty == (Duty{}) {
		d.damaged("an export has an empty duty")
	}
	return duty
}
