package engine

import (
	"context"
	"iter"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
)

// maxIdle is how many finished threads an instance keeps for later use.
const maxIdle = 8

// A thread is one of a kernel's coroutines. It is also the context that wazero
// passes to the imports, which is how they find it.
type thread struct {
	context.Context
	in *Instance
	id int

	enter    api.Function
	words    [4]uint64
	segments []segment
	closure  Addr
	// sp is the top of the stack, or 0 if it cannot be walked, and site is where the thread is.
	sp   Addr
	site abi.SiteID
	// waiting is the address of the string that says why it is suspended, or 0.
	waiting Addr

	// A thread other than the main one runs on a Go coroutine.
	next  func() (struct{}, bool)
	stop  func()
	yield func(struct{}) bool
}

// threads schedules nothing: the kernel names each thread to resume.
type threads struct {
	main, current *thread
	all           []*thread // by id; nil where there is none
	free          []int     // ids
	idle          []*thread
	live          int // besides main
	// target is the thread that is to run when the current one stops.
	target *thread

	// apart says that the call has a goroutine of its own.
	apart bool
	// switchLead is the main thread's switches in this call, less its plain externs.
	switchLead int
	// calm says, for each entry, that switches had no lead in its last call.
	calm []bool
}

func (ts *threads) start(in *Instance) {
	ts.main = &thread{Context: context.Background(), in: in}
	ts.current, ts.all = ts.main, []*thread{ts.main}
	ts.calm = make([]bool, abi.EntryExport+len(in.p.k.Exports))
}

// stop ends every Go coroutine. A suspended one leaves its kernel code by a failure.
func (ts *threads) stop() {
	if ts.live+len(ts.idle) == 0 {
		return
	}
	apart(func() {
		for _, t := range append(ts.all, ts.idle...) {
			if t != nil && t.stop != nil {
				t.stop()
			}
		}
	})
}

// run calls an entry of the module, and leaves its result in words[1]. A failure is left in Instance.err.
func (t *thread) run(entry int) {
	in := t.in
	// If an extern calls runtime.Goexit, the call must not seem to have returned.
	returned := false
	defer func() {
		if !returned && in.err == nil {
			in.err = ErrGoexit
		}
	}()
	if t.enter == nil {
		t.enter = in.module.ExportedFunction(abi.ExportEnter)
	}
	t.words = [...]uint64{uint64(in.call.fuel), t.segments[0].word(), uint64(entry), uint64(t.closure)}
	if pr := in.call.profile; pr != nil {
		pr.resume(t, 0)
	}
	err := t.enter.CallWithStack(t, t.words[:])
	returned = true
	switch fuel := int64(int32(t.words[0])); {
	case in.err != nil:
	case err != nil && strings.HasSuffix(err.Error(), "stack overflow"): // wazero does not export the error
		in.err = diag.Errorf(diag.LimitStack, "calls are nested too deeply for the native stack").Fix("recurse less deeply")
	case err != nil:
		in.err = internalError("running a kernel", err)
	case fuel > abi.Unwinding/2:
		in.call.fuel = fuel - abi.Unwinding
		in.err = in.uncaught()
	default:
		if in.call.fuel = fuel; in.call.profile != nil {
			in.call.profile.returned()
		}
	}
}

// spawn makes a thread that will call a closure, and returns its id.
func (in *Instance) spawn(closure Addr) int {
	const cost = 10_000
	ts := &in.threads
	in.charge(cost)
	if closure == 0 {
		in.misuse("go of nil func value")
	}
	if ts.live >= in.cfg.Limits.Goroutines {
		in.stop(in.goroutineError())
	}
	segments := []segment{in.bottomSegment(threadExtra)}
	t := &thread{Context: context.Background(), in: in}
	if n := len(ts.idle); n > 0 {
		t, ts.idle = ts.idle[n-1], ts.idle[:n-1]
	}
	t.segments, t.closure = segments, closure
	if n := len(ts.free); n > 0 {
		t.id, ts.free = ts.free[n-1], ts.free[:n-1]
		ts.all[t.id] = t
	} else {
		t.id, ts.all = len(ts.all), append(ts.all, t)
	}
	ts.live++
	return t.id
}

func (in *Instance) goroutineError() *diag.Error {
	return diag.Errorf(diag.LimitGoroutines, "more than the limit of %d goroutines", in.cfg.Limits.Goroutines).
		Fix("start fewer at a time, or raise the goroutine limit")
}

// lookup returns the live thread with an id that the kernel gave. If there is
// none, it finishes the instance and returns the current one.
func (in *Instance) lookup(id int64) *thread {
	if all := in.threads.all; uint64(id) < uint64(len(all)) && all[id] != nil {
		return all[id]
	}
	in.err = diag.Errorf(diag.KernelFatal, "there is no coroutine %d to resume", id)
	return in.threads.current
}

// resume suspends t and runs another thread. The main thread is the hub: it
// runs each of the others in turn until one of them names it.
func (t *thread) resume(id int64) {
	const cost = 64
	in, ts := t.in, &t.in.threads
	in.charge(cost)
	if ts.target = in.lookup(id); in.err != nil {
		panic(failure{})
	} else if ts.target == t {
		return
	}
	if t != ts.main {
		if !t.yield(struct{}{}) {
			panic(failure{})
		}
		return
	}
	ts.switchLead++
	if ts.apart {
		in.dispatch()
	} else {
		apart(in.dispatch)
	}
	if in.err != nil {
		panic(failure{})
	}
}

// dispatch runs other threads until one names the main thread, or the instance fails.
func (in *Instance) dispatch() {
	for ts := &in.threads; ts.target != ts.main && in.err == nil; {
		other := ts.target
		if other.next == nil {
			other.next, other.stop = iter.Pull(other.serve)
		}
		ts.current, ts.target = other, nil
		other.next()
		ts.current = ts.main
		if ts.target == nil && in.err == nil {
			ts.finish(other)
			ts.target = in.lookup(int64(other.words[1]))
		}
	}
}

// serve is the body of a Go coroutine. It runs one closure each time that it is reused.
func (t *thread) serve(yield func(struct{}) bool) {
	t.yield = yield
	for {
		t.run(abi.EntryTask)
		t.in.threads.target = nil
		if !yield(struct{}{}) {
			return
		}
	}
}

// finish frees a thread whose closure has returned.
func (ts *threads) finish(t *thread) {
	ts.all[t.id], ts.free = nil, append(ts.free, t.id)
	ts.live--
	grew := len(t.segments) > 1
	t.dropSegments()
	t.segments, t.closure, t.sp, t.waiting = nil, 0, 0, 0
	if grew || len(ts.idle) == maxIdle {
		t.stop()
	} else {
		ts.idle = append(ts.idle, t)
	}
}
