package rt

// The causes of an unwinding, as in ir.Cause.
const (
	causeRaise = iota
	causeFault
	causeAssertion
)

// maxTrace bounds the frames that a panic remembers.
const maxTrace = 64

// An unwinding is a panic or a Goexit in progress.
type unwinding struct {
	value     any
	earlier   *unwinding // in progress when this one began
	trace     []uintptr  // nil until the first landing
	exit      bool
	recovered bool
	aborted   bool // a later one escaped from a deferred call that this one made
}

// latest is the running goroutine's newest unwinding.
var latest *unwinding

// Defers holds the deferred calls of one activation of a function, which the
// translator lays out so:
//
//	d := new(Defers)
//	guard { ... Defer(d, f) ... RunDefers(d); return }
//	Unwind(d)
//	return the named results
//
// That function must not be a wrapper. One that makes the calls of its returns itself fills d only after the guard.
type Defers struct{ top *deferred }

type deferred struct {
	call  func()
	below *deferred
}

// Defer is the statement defer f(). A closure that only binds arguments must be a wrapper.
func Defer(d *Defers, f func()) { d.top = &deferred{f, d.top} }

func (d *Defers) pop() func() {
	top := d.top
	d.top = top.below
	return top.call
}

// RunDefers makes the deferred calls of a function that is returning.
func RunDefers(d *Defers) {
	for d.top != nil {
		d.pop()()
	}
}

// Unwind makes the deferred calls of a function whose guard has just stopped an
// unwinding. It returns if they recover, and otherwise unwinds on.
func Unwind(d *Defers) {
	u := land(3)
	for d.top != nil {
		switch f := d.pop(); {
		case u == nil:
			if !try(f) {
				u = land(2)
			}
		case !callUnwinding(f):
			u.aborted = true
			u = land(2)
		case u.recovered:
			u = u.finish()
		}
	}
	if u != nil {
		raise()
	}
}

// callUnwinding makes a deferred call on behalf of an unwinding. Recover looks
// for its frame.
func callUnwinding(f func()) bool { return try(f) }

// finish forgets a recovered panic and those that it aborted. Nothing cancels a
// Goexit: if the panic had aborted one, finish returns it to be carried on.
func (u *unwinding) finish() *unwinding {
	for latest = u.earlier; latest != nil && latest.aborted; latest = latest.earlier {
		if latest.exit {
			latest.aborted = false
			return latest
		}
	}
	return nil
}

// land returns the unwinding that a guard has just stopped. The innermost skip
// active calls, land's own included, are not part of its trace or already in it.
func land(skip int) *unwinding {
	switch cause, message := caught(); cause {
	case causeFault:
		latest = &unwinding{value: Fault(message), earlier: latest}
	case causeAssertion:
		latest = &unwinding{value: &TypeAssertionError{message}, earlier: latest}
	}
	u := latest
	if u.trace == nil && !u.exit {
		trace := make([]uintptr, maxTrace)
		n := unwound(trace)
		u.trace = u.earlier.extend(trace[:n+callers(skip, trace[n:])], maxTrace)
	}
	return u
}

// Panic is panic(v).
func Panic(v any) {
	if v == nil && !allowsNilPanics() {
		v = new(PanicNilError)
	}
	latest = &unwinding{value: v, earlier: latest}
	raise()
}

// Fail panics with a runtime.Error whose text is message.
func Fail(message string) {
	latest = &unwinding{value: Fault(message), earlier: latest}
	raise()
}

// Panicking reports whether a panic is unwinding the running goroutine.
func Panicking() bool { return latest != nil && !latest.exit && !latest.recovered }

// Fatal ends the instance with what Go calls a fatal error.
func Fatal(message string) { Abort(AbortFatal, message, nil) }

// Recover is recover(). The function that recovers must call it directly.
func Recover() any {
	u := latest
	if u == nil || u.exit || u.recovered {
		return nil
	}
	sites := make([]uintptr, 3)
	sites = sites[:callers(1, sites)]
	// In "defer recover()", the call counts as made by the function that deferred it.
	if len(sites) > 0 && (inFunction(sites[0], "RunDefers") || inFunction(sites[0], "Unwind")) {
		sites = sites[1:]
	}
	if len(sites) < 2 || !inFunction(sites[1], "callUnwinding") {
		return nil
	}
	u.recovered = true
	return u.value
}

// inFunction reports whether a site is in the named function of the runtime.
func inFunction(site uintptr, name string) bool {
	const pkg = "runtime."
	function, _, _ := Site(site)
	return len(function) > len(pkg) && function[:len(pkg)] == pkg && function[len(pkg):] == name
}

// A Fault is a run-time error.
type Fault string

func (f Fault) Error() string { return string(f) }

// RuntimeError marks a runtime.Error.
func (Fault) RuntimeError() {}

// A TypeAssertionError explains a failed type assertion.
type TypeAssertionError struct{ message string }

func (e *TypeAssertionError) Error() string { return e.message }

// RuntimeError marks a runtime.Error.
func (*TypeAssertionError) RuntimeError() {}

// A PanicNilError is the value of panic(nil).
type PanicNilError struct{ _ [0]*PanicNilError }

func (*PanicNilError) Error() string { return panicNilPrefix + "panic called with nil argument" }

// RuntimeError marks a runtime.Error.
func (*PanicNilError) RuntimeError() {}
