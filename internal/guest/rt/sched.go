package rt

// The scheduler is cooperative. Each goroutine has one of the engine's coroutines,
// and the engine only switches to the one that is named here.
//
// A goroutine is running (current), ready (in its run's queue) or parked. It parks
// after leaving itself where a waker will find it: in a channel, a Queue, a timer or
// its run's calls. There is no scheduler goroutine: the one that parks or ends picks
// the next, first in, first out, and resumes it. Since nothing preempts, whatever a
// loop could spin on calls Tick, which yields now and then.
//
// The first goroutine runs whatever the host enters: Init, an export or Schedule.
// Every goroutine belongs to a run (run.go), and the one that entered comes first.
// When it has nothing ready, an ordinary call lets the background run, and then waits
// for news from the host (news.go). If none can come, the first goroutine is resumed
// to report the deadlock. A concurrent call and the background never wait: the
// first goroutine only drives them, and returns to the host.
//
// All of this is reached only through function variables, so a kernel that starts
// no goroutine and waits for nothing links none of it.

// A G is a goroutine.
type G struct {
	serial    int // 0 for the goroutine that runs Init and the exports
	coroutine int
	run       *Run // see owner
	next      *G   // in the one Queue that holds it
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

// take moves all of another queue to the back of q.
func (q *Queue) take(other *Queue) {
	if other.head != nil {
		q.push(other.head)
		q.tail, *other = other.tail, Queue{}
	}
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
	first                = G{run: &firstRun}
	current              = &first
	started              int  // goroutines ever started
	finished             int  // and those of them that have ended
	stuck                bool // first was resumed only to report a deadlock
	holds                int  // while it is above 0, Tick does not yield
	ticks, yields, picks uint32
	yielding             bool // the present pick follows a Yield

	// schedule is nil until there is something else to run or to wait for.
	schedule func(reason string)
	// tickTimers is nil until there has been a timer.
	tickTimers func()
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
	active.goroutines++
	return &G{serial: started, run: active, Test: current.Test, coroutine: spawn(func() int {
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
func Ready(g *G) {
	r := g.owner()
	if r.runnable.head == nil && r.id != 0 && r != entered {
		ready(r.id)
	}
	r.runnable.push(g)
}

// ReadyFirst lets a parked goroutine run before any other, as a part of the running one's run.
func ReadyFirst(g *G) {
	if g != &first {
		g.run = active
	}
	q := &g.run.runnable
	g.next = q.head
	if g.next == nil {
		q.tail = g
	}
	q.head = g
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
	const (
		pollPeriod = 16 // each question is a call of the host
		// Other runs go on only where one waits, unless it may be spinning until they do.
		givePeriod = 16
	)
	giveWay := false
	picks++
	if yielding {
		yields++
		giveWay = yields%givePeriod == 0
	}
	passTime()
	if awaitsReplies() || (yielding || picks%pollPeriod == 0) && awaitsNews() {
		hear(false)
	}
	yielding = false
	if giveWay && driving && entered != &background && entered.runnable.head != &first {
		return &first
	}
	for {
		r := entered
		if !driving && background.runnable.head != nil && (giveWay || r.runnable.head == nil) {
			r = &background
		}
		activate(r)
		if g := r.runnable.pop(); g != nil {
			if OnPick != nil {
				OnPick(g)
			}
			return g
		}
		switch {
		case skipTime():
		case driving:
			return &first
		case !awaitsNews() || !hear(true):
			stuck = true
			return &first
		}
	}
}

// Yield lets every other runnable goroutine of the run have a turn.
func Yield() {
	if schedule != nil {
		Ready(current)
		yielding = true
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
	if tickTimers != nil && holds == 0 {
		tickTimers()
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
