package rt

// Timers are those of one run. Package time keeps them, since only it has the clock.
type Timers interface {
	// Ring delivers those that are due, and sets the run's alarm again. It must not park.
	Ring()
	// Soonest returns the monotonic time of the first.
	Soonest() int64
	// MoveTo gives them all to another run.
	MoveTo(*Run)
}

// LogicalTime is nil unless the clock is logical. It is then the clock's whole
// state, so adding to it is how time passes, and the host sets no alarms.
var LogicalTime *int64

// LogicalStep is how far a reading moves a logical clock.
var LogicalStep int64

// The ticks since an alarm was last set, and until the next question about it.
var ticksWaited, ticksLeft int

// SetAlarm has the host call Ring after some nanoseconds, or never if they are negative.
// starts says that a timer will start a goroutine, and so matters even if none waits.
func (r *Run) SetAlarm(nanoseconds int64, starts bool) {
	schedule, tickTimers = switchAway, checkTimers
	ticksWaited, ticksLeft = 0, 0
	if LogicalTime != nil {
		nanoseconds = -1
	}
	// The alarm of another call can only be one to clear, and does no harm.
	if r == entered || r == &background {
		alarm(r == &background, int(nanoseconds), starts)
	}
}

func (r *Run) ring() {
	if r.Timers == nil {
		return
	}
	before := active
	activate(r)
	Hold()
	r.Timers.Ring()
	Release()
	activate(before)
}

// checkTimers is a part of each Tick. One turn of a loop may be long, so what a timer wakes does not wait for the period.
func checkTimers() {
	last := entered.runnable.tail
	passTime()
	if LogicalTime == nil && entered.Timers != nil {
		// Each question is a call of the host. Asking ever less often makes a steady loop late by 1/64 at most.
		ticksWaited++
		ticksLeft--
		if ticksLeft < 0 {
			ticksLeft = min(ticksWaited/64, tickPeriod)
			hear(false)
		}
	}
	if entered.runnable.tail != last {
		ticks = tickPeriod
	}
}

// overdue reports whether a logical clock, when it is next read, will have reached one of the run's timers.
func (r *Run) overdue() bool {
	return LogicalTime != nil && r.Timers != nil && r.Timers.Soonest()-LogicalStep <= *LogicalTime
}

// passTime moves a logical clock on by one step of the scheduler.
func passTime() {
	const step = 100 // nanoseconds
	if LogicalTime == nil || entered.Timers == nil && background.Timers == nil {
		return
	}
	*LogicalTime = max(*LogicalTime, *LogicalTime+step)
	if entered.overdue() {
		entered.ring()
	}
	if !driving && background.overdue() {
		background.ring()
	}
}

// skipTime moves a logical clock to the next timer of an idle call, and reports whether there is more to do.
// The background alone does not move it, or a ticker would never rest. Nor does
// it move while a reply is awaited, or every timeout would beat every reply.
func skipTime() bool {
	if LogicalTime == nil || entered == &background || awaitsReplies() {
		return false
	}
	r := entered
	if r.Timers == nil || !driving && background.Timers != nil && background.Timers.Soonest() < r.Timers.Soonest() {
		r = &background
	}
	if r.Timers == nil {
		return false
	}
	*LogicalTime = max(*LogicalTime, r.Timers.Soonest())
	if driving && r != entered {
		return false
	}
	r.ring()
	return true
}
