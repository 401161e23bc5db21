package engine

import (
	"errors"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/heap"
)

// maxIdle is how many finished threads an instance keeps for later use.
const maxIdle = 8

// A thread is one of a kernel's coroutines.
type thread struct {
	in   *Instance
	heap *heap.Heap // the instance's
	id   int

	native backend.Stack // nil until it is needed
	shadow
	closure Addr
	// sp is the top of the stack, or 0 if it cannot be walked, and site is where the thread is.
	sp   Addr
	site abi.SiteID
	// marked numbers the last collection that has its roots.
	marked uint64
	// waiting is the address of the string that says why it is suspended, or 0.
	waiting Addr
	// successor is the id that its closure returned: that of the thread to run next.
	successor int64

	// paused says that it is suspended, on a back end whose stacks can be.
	paused bool
	where  uint64 // for a profile, meanwhile
	// On any other, a thread other than the main one runs on a Go coroutine.
	next  func() (struct{}, bool)
	stop  func()
	yield func(struct{}) bool
}

// threads schedules nothing: the kernel names each thread to resume.
type threads struct {
	in            *Instance
	main, current *thread
	all           []*thread // by id; nil where there is none
	free          []int     // ids
	idle          []*thread
	spare         []shadow // of finished threads, until the next collection begins
	live          int      // besides main
	grown         uint64   // the sum of theirs
	// target is the thread that is to run when the current one stops.
	target *thread

	// ownGoroutine says that the run has left its caller's goroutine for one of its own.
	ownGoroutine bool
	// switchSurplus is the main thread's switches in this run, less its plain externs.
	switchSurplus int
	// staysOnCaller says, for each entry, that its last run had no such surplus.
	staysOnCaller []bool
}

func (ts *threads) start(in *Instance) {
	ts.in = in
	ts.main = ts.newThread()
	ts.current, ts.all = ts.main, []*thread{ts.main}
	ts.staysOnCaller = make([]bool, abi.EntryExport+len(in.p.k.Exports))
}

func (ts *threads) newThread() *thread { return &thread{in: ts.in, heap: &ts.in.heap} }

// enter runs an entry of the module on the main thread.
func (ts *threads) enter(entry int) {
	// Switches are cheaper on a goroutine of the run's own, and externs on the caller's. The entry's last run decides.
	ts.enterOn(entry, ts.in.p.spawns && !ts.staysOnCaller[entry])
	ts.staysOnCaller[entry] = ts.switchSurplus <= 0
}

func (ts *threads) enterOn(entry int, ownGoroutine bool) {
	main := ts.main
	ts.ownGoroutine, ts.switchSurplus = ownGoroutine, 0
	switch {
	case ts.in.p.pauses:
		ts.drive(func() { main.execute(entry) })
	case ownGoroutine:
		onNewGoroutine(func() { main.executeAside(entry) })
	default:
		main.executeAside(entry)
	}
	ts.conclude()
}

// conclude follows an entry, and leaves by a panic if the instance has failed.
func (ts *threads) conclude() {
	if ts.in.err != nil {
		panic(failure{})
	}
	if in := ts.in; in.run != in.entered {
		in.charge(in.entered)
	}
	ts.main.shrink()
}

// execute calls an entry of the module. A failure is left in Instance.err, unless the stack can pause.
func (t *thread) execute(entry int) {
	in := t.in
	pr := in.p.opts.Profile
	if t.native == nil {
		t.native = in.native.NewStack(t.host())
	}
	if t.heap.Marking() {
		in.unchecked(t.beforeRunning) // it has no frames yet
	}
	if pr != nil {
		pr.resume(t, 0)
	}
	t.settle(t.native.Enter(int32(t.heap.Fuel), t.segments[0].word(), entry, t.closure))
}

// settle takes the outcome of running a thread's code.
func (t *thread) settle(fuel int32, successor int64, err error) {
	in := t.in
	switch pr := in.p.opts.Profile; {
	case in.err != nil || t.paused:
	case err == nil && fuel <= abi.Unwinding/2:
		t.heap.Fuel, t.successor = int64(fuel), successor
		if pr != nil {
			pr.returned()
		}
	case err == nil:
		t.heap.Fuel = int64(fuel) - abi.Unwinding
		in.err = t.uncaught()
	case errors.Is(err, backend.ErrStackOverflow):
		in.err = diag.Errorf(diag.LimitStack, "calls are nested too deeply for the native stack").Fix("recurse less deeply")
	default:
		in.err = crashError(err)
	}
}

// host returns the thread's imports. Only a program with a profile pays for it.
func (t *thread) host() backend.Host {
	if pr := t.in.p.opts.Profile; pr != nil {
		return &profiledImports{imports{t}, pr}
	}
	return imports{t}
}

// spawn makes a thread that will call a closure, and returns its id.
func (ts *threads) spawn(closure Addr) int {
	const cost = 10_000
	in := ts.in
	in.heap.Charge(cost)
	if closure == 0 {
		ts.current.misuse("go of nil func value")
	}
	if ts.live >= ts.limit() {
		in.run.Stop(ts.limitError())
	}
	stack := ts.newShadow()
	var t *thread
	if n := len(ts.idle); n > 0 {
		t, ts.idle = ts.idle[n-1], ts.idle[:n-1]
	} else {
		t = ts.newThread()
	}
	// The closure is the spawner's, and the stack is new or has been in use since the present collection began, so that has both.
	t.shadow, t.closure, t.marked = stack, closure, in.owner.collection
	if n := len(ts.free); n > 0 {
		t.id, ts.free = ts.free[n-1], ts.free[:n-1]
		ts.all[t.id] = t
	} else {
		t.id, ts.all = len(ts.all), append(ts.all, t)
	}
	ts.live++
	return t.id
}

// limit bounds the threads besides the main one. Each concurrent call has one of its own.
func (ts *threads) limit() int {
	in := ts.in
	most := in.cfg.Limits.Goroutines + len(in.suspended)
	if o := in.entered.overlap; o != nil && o.id == 0 {
		most++
	}
	return most
}

func (ts *threads) limitError() *diag.Error {
	return diag.Errorf(diag.LimitGoroutines, "more than the limit of %d goroutines", ts.in.cfg.Limits.Goroutines).
		Fix("start fewer at a time, or raise the goroutine limit")
}

// lookup returns the live thread with an id that the kernel gave. If there is
// none, it finishes the instance and returns the current one.
func (ts *threads) lookup(id int64) *thread {
	if all := ts.all; uint64(id) < uint64(len(all)) && all[id] != nil {
		return all[id]
	}
	ts.in.err = diag.Errorf(diag.KernelFatal, "there is no coroutine %d to resume", id)
	return ts.current
}

// resume suspends t and runs another thread. If t cannot pause, the main thread
// is the hub: it runs each of the others in turn until one of them names it.
func (t *thread) resume(id int64) {
	const cost = 64
	in, ts := t.in, &t.in.threads
	in.heap.Charge(cost)
	ts.target = ts.lookup(id)
	if in.err != nil {
		panic(failure{})
	}
	if ts.target == t {
		return
	}
	if in.p.pauses {
		t.paused = true
		t.native.(backend.Pauser).Pause()
		return
	}
	if t != ts.main {
		if !t.yield(struct{}{}) {
			panic(failure{})
		}
		return
	}
	ts.switchSurplus++
	if ts.ownGoroutine {
		ts.dispatch()
	} else {
		onNewGoroutine(ts.dispatch)
	}
	if in.err != nil {
		panic(failure{})
	}
}

// finish frees a thread whose closure has returned.
func (ts *threads) finish(t *thread) {
	ts.all[t.id], ts.free = nil, append(ts.free, t.id)
	ts.live--
	// A goroutine would keep a large stack that nothing pays for.
	grew := len(t.segments) > 1 && (len(t.segments) > spareSegments || !ts.in.p.pauses)
	ts.retire(t.shadow)
	t.shadow, t.closure, t.sp, t.waiting = shadow{}, 0, 0, 0
	if !grew && len(ts.idle) < maxIdle {
		ts.idle = append(ts.idle, t)
	} else if t.stop != nil {
		t.stop()
	}
}
