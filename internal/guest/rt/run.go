package rt

// A Run is what the host charges work to: a call, or the background. A goroutine
// or a timer belongs to the run that made it while that lasts, and then to the background.
//
// A kernel that does not export Schedule, as a command does not, has one run for good.
type Run struct {
	id       int // above 0 once it has been suspended
	runnable Queue
	calls    []call
	ended    bool
	// Timers is nil while the run has none.
	Timers Timers

	client  Client // nil once it has left, or if nothing is to hear of that
	watched bool   // something may be waiting for the client to leave
	left    int    // the ticket that said so, if a concurrent call got that before it had a client

	results    any // of a concurrent call
	goroutines int // that it has started
	// Request is the HTTP request that it serves, if any.
	Request any
}

var (
	background, firstRun Run
	// ordinary is the run of the present or the next call that is not concurrent.
	ordinary = &firstRun
	// entered is the run that the host entered the kernel for. active is that or the background, and is being charged.
	entered, active = &firstRun, &firstRun
	// driving says that the first goroutine waits for the entered run to have nothing to do.
	driving bool

	suspended []*Run // by id, less 1
	freeIDs   []int
	// returned is the concurrent call whose export has returned, until the host ends it.
	returned *Run
)

func (g *G) owner() *Run {
	if g.run.ended {
		g.run = &background
	}
	return g.run
}

// ActiveRun returns the run that is being charged.
func ActiveRun() *Run { return active }

// Alone reports whether nothing of a concurrent call could run, were the running goroutine to wait for the host.
func Alone() bool {
	r := entered
	return driving && r.goroutines == 1 && current.run == r && r.runnable.head == nil && r.Timers == nil && !r.watched && len(r.calls) == 0
}

func activate(r *Run) {
	if r != active {
		active = r
		own(r == &background)
	}
}

// Concurrently runs f as a concurrent call, on a goroutine of its own. If f has to wait,
// it returns first, and the host later gets the results through [Results].
func Concurrently(results any, f func()) {
	r := &Run{results: results}
	enter(r)
	Go(func() {
		f()
		// An iterator can move a goroutine to another run, and the call can end only in its own.
		if r != entered && !r.ended {
			current.run = r
			Ready(current)
			Park("runnable")
		}
		if !r.ended { // or else the host has abandoned it
			returned = r
			ReadyFirst(&first)
		}
	})
	drive()
}

// Results returns what Concurrently was given for the call that the host is ending, or nil if it is beginning one.
func Results() any {
	if returned == nil {
		return nil
	}
	return returned.results
}

// The steps of Schedule, as ir.Step has them.
const (
	stepBackground = iota
	stepResume
	stepEnd
)

// Schedule is the export through which the engine runs what outlasts an entry.
func Schedule(step, id int) {
	r := ordinary
	switch {
	case step == stepBackground:
		r = &background
	case id != 0:
		r = suspended[id-1]
	case returned != nil:
		r = returned
	}
	if step == stepEnd {
		r.end()
		return
	}
	enter(r)
	hear(false)
	drive()
}

func enter(r *Run) { entered, active, first.run = r, r, r }

// drive runs the entered run's goroutines for as long as it may.
func drive() {
	r := entered
	driving, schedule = true, switchAway
	Park("idle")
	driving = false
	enter(ordinary)
	if r != &background && r != returned {
		r.suspend()
	}
	offerBackground()
}

func (r *Run) suspend() {
	if n := len(freeIDs); r.id == 0 && n > 0 {
		r.id, freeIDs = freeIDs[n-1], freeIDs[:n-1]
	} else if r.id == 0 {
		suspended = append(suspended, nil)
		r.id = len(suspended)
	}
	suspended[r.id-1] = r
	suspend(r.id)
	if r.runnable.head != nil {
		ready(r.id)
	}
}

// end hands the run's goroutines, replies and timers to the background.
func (r *Run) end() {
	background.runnable.take(&r.runnable)
	background.calls = append(background.calls, r.calls...)
	if r.Timers != nil {
		r.Timers.MoveTo(&background)
	}
	if r.id != 0 {
		suspended[r.id-1], freeIDs = nil, append(freeIDs, r.id)
	}
	*r, returned = Run{ended: true}, nil
	if r == ordinary {
		ordinary = new(Run)
		enter(ordinary)
	}
	offerBackground()
}

// offerBackground tells the host if the background has work that it does not know of.
func offerBackground() {
	if background.runnable.head != nil || background.overdue() {
		ready(0)
	}
}
