package rt

// The scheduler is cooperative. Each goroutine has one of the engine's coroutines,
// and the engine only switches to the one that is named here.
//
// A goroutine is running (current), ready (in runnable) or parked. It parks after
// leaving itself where a waker will find it: in a channel, a Queue, a timer or
// calls. There is no scheduler goroutine: the one that parks or ends picks the next,
// first in, first out, and resumes it. Since nothing preempts, whatever a loop could
// spin on calls Tick, which yields now and then.
//
// Before each pick, pollers ready those that wait for the world outside: timers,
// async externs and the caller's leaving. If none is ready, a poller may block the
// whole instance. If there is no poller either, nothing can ever run again, and the
// first goroutine is resumed to report the deadlock.
//
// The first goroutine runs Init and the exports, and a call ends when that returns.
// The others stay as they are, and go on when a later call parks or yields.
//
// The scheduler and the pollers are reached only through function variables, so a
// kernel that starts no goroutine and waits for nothing links none of them.

// A G is a goroutine.
type G struct {
	serial    int // 0 for the goroutine that runs Init and the exports
	coroutine int
	next      *G // in the one Queue that holds it
	// Test is the number of the test that it serves. The goroutines that it starts inherit it.
	Test int
}

// A Queue is a list of goroutines, first in, first out. The zero Queue is empty.
type Queue struct{ head, tail *G }

func (q *Queue) push(g *G) {
	if q.head == nil {
		q.head = g
	} else {
		q.tail.next = g
	}
	q.tail = g
}

func (q *Queue) pop() *G {
	g := q.head
	if g != nil {
		q.head, g.next = g.next, nil
		if q.head == nil {
			q.tail = nil
		}
	}
	return g
}

// Wait parks the running goroutine in q.
func (q *Queue) Wait(reason string) {
	q.push(current)
	Park(reason)
}

// WakeOne readies the goroutine that has waited longest, if there is one.
func (q *Queue) WakeOne() bool {
	g := q.pop()
	if g != nil {
		Ready(g)
	}
	return g != nil
}

// WakeAll readies every goroutine in q, and returns their number.
func (q *Queue) WakeAll() (n int) {
	for q.WakeOne() {
		n++
	}
	return n
}

var (
	first    G
	current  = &first
	runnable Queue
	started  int  // goroutines ever started
	finished int  // and those of them that have ended
	stuck    bool // first was resumed only to report a deadlock
	holds    int  // while it is above 0, Tick does not yield
	ticks    uint32

	// schedule is nil until there is something else to run or to wait for.
	schedule func(reason string)
	// pollCalls is nil unless an async call is running, and pollTimers unless a
	// timer is. Each readies goroutines; if idle, it may wait for an event.
	pollCalls, pollTimers func(idle bool)
	// pollCaller is nil unless something may be waiting for the caller to leave.
	pollCaller func(idle bool)
	// OnPick, if it is set, hears of each goroutine that is about to run. It must not park.
	OnPick func(*G)
)

// Current returns the running goroutine.
func Current() *G { return current }

// GoroutineID returns the running goroutine's number. That of the one that runs exports is 1.
func GoroutineID() int { return current.serial + 1 }

// Goroutines counts the goroutines that have not ended.
func Goroutines() int { return started - finished + 1 }

// Go is the statement go f().
func Go(f func()) {
	if f == nil {
		Fatal("go of nil func value")
	}
	Ready(NewG(f))
}

// NewG returns a parked goroutine that will run f.
func NewG(f func()) *G {
	schedule = switchAway
	started++
	return &G{serial: started, Test: current.Test, coroutine: spawn(func() int {
		if !try(f) {
			if u := land(2); !u.exit {
				crash(u)
			}
		}
		finished++
		current, latest = pick(), nil
		return current.coroutine
	})}
}

// Exit is runtime.Goexit.
func Exit() {
	latest = &unwinding{exit: true, earlier: latest}
	raise()
}

// Ready lets a parked goroutine run after those that already can.
func Ready(g *G) { runnable.push(g) }

// ReadyFirst lets a parked goroutine run before any other.
func ReadyFirst(g *G) {
	g.next = runnable.head
	if g.next == nil {
		runnable.tail = g
	}
	runnable.head = g
}

// Park suspends the running goroutine until it is readied. The reason is what a
// deadlock reports.
func Park(reason string) {
	if schedule != nil {
		schedule(reason)
	}
	if schedule == nil || stuck {
		Abort(AbortDeadlock, reason, nil)
	}
}

func switchAway(reason string) {
	if g := pick(); g != current {
		mine := latest
		current, latest = g, nil
		resume(g.coroutine, reason)
		latest = mine
	}
}

// pick takes the goroutine to run next, and waits for one if it must.
func pick() *G {
	for {
		if pollTimers != nil {
			Hold()
			pollTimers(runnable.head == nil)
			Release()
		}
		if pollCalls != nil {
			pollCalls(runnable.head == nil && pollTimers == nil)
		} else if pollCaller != nil {
			pollCaller(runnable.head == nil)
		}
		if g := runnable.pop(); g != nil {
			if OnPick != nil {
				OnPick(g)
			}
			return g
		}
		if pollTimers == nil && pollCalls == nil && pollCaller == nil {
			stuck = true
			return &first
		}
	}
}

// Yield lets every other runnable goroutine have a turn.
func Yield() {
	if schedule != nil {
		Ready(current)
		schedule("runnable")
	}
}

// tickPeriod is prime so that a loop does not always yield at the same step.
const tickPeriod = 61

// Tick yields now and then. Whatever a goroutine could spin on calls it first.
func Tick() {
	if schedule == nil {
		return
	}
	if pollTimers != nil && holds == 0 {
		// One turn of a loop may be long, so what a timer wakes does not wait for the period.
		last := runnable.tail
		Hold()
		pollTimers(false)
		Release()
		if runnable.tail != last {
			ticks = tickPeriod
		}
	}
	ticks++
	if ticks >= tickPeriod && holds == 0 {
		ticks = 0
		Yield()
	}
}

// Hold keeps Tick from yielding until the matching Release. Nothing between them may park.
func Hold() { holds++ }

// Release ends a Hold.
func Release() { holds-- }

// WatchTimers has the scheduler call poll at every switch and Tick, until it is given
// nil. If idle is true no goroutine can run, and poll should wait for a timer.
// poll must not park.
func WatchTimers(poll func(idle bool)) { schedule, pollTimers = switchAway, poll }

// A call is an async extern that a goroutine waits for.
type call struct {
	ticket int
	g      *G
}

var calls []call

// CallsRunning reports whether a goroutine waits for an async extern.
func CallsRunning() bool { return pollCalls != nil }

// AwaitCall holds up the instance until an async extern has finished. One must be running.
func AwaitCall() { pollCalls(true) }

// AwaitTicket parks the running goroutine between the start and the finish of an async extern.
func AwaitTicket(ticket int) {
	calls = append(calls, call{ticket, current})
	schedule, pollCalls = switchAway, collectCalls
	Park("host call")
}

func collectCalls(idle bool) {
	for ticket := await(idle); ticket != 0; ticket = await(false) {
		if ticket < 0 {
			callerLeft(ticket)
		}
		for i, c := range calls {
			if c.ticket == ticket {
				Ready(c.g)
				last := len(calls) - 1
				calls[i], calls[last] = calls[last], call{}
				calls = calls[:last]
				break
			}
		}
	}
	if len(calls) == 0 {
		pollCalls = nil
	}
}
