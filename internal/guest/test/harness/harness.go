// Package harness joins a kernel's tests to the program that runs them.
//
// The host chooses and names the tests, times them and words all output, so a
// kernel of tests needs no clock, and a limit loses nothing that was logged.
// Package testrun is the other side.
package harness

import "github.com/cordon/cordon/internal/guest/rt"

// A Case is a test, a fuzz target or an example.
type Case struct {
	Name string
	// Func is a func(*testing.T), a func(*testing.F) or a func().
	Func any
	// Output is what an example should print.
	Output    string
	Unordered bool
	// Seeds are the files of a fuzz target's corpus.
	Seeds []Seed
}

// A Seed is one input of a fuzz target.
type Seed struct {
	Name   string
	Values []any
}

// Settings are the flags that a kernel acts on.
type Settings struct {
	Short, Verbose bool
	Count          int
}

var (
	// Cases are in the order in which they run.
	Cases []Case
	// Status is the last result of M.Run, and the exit status if TestMain returns.
	Status int
	// TempDirs holds the content of each directory that T.TempDir has made, for package files to fill.
	TempDirs = map[string]map[string]any{}
)

const extern = "the compiler replaces this body"

// Flags returns the settings of this run.
//
//cordon:extern cordon.test.flags console.write HostStateWrite,Allocates
func Flags() Settings { panic(extern) }

// Begin announces a test within parent, which is 0 at the top. It returns the
// test's number and full name, or 0 if the test is not to run.
//
//cordon:extern cordon.test.begin console.write HostStateWrite,Allocates
func Begin(parent int, name string) (test int, fullName string) { panic(extern) }

// Report tells of an event in a test: round, focus, log, write, attr, pause,
// continue, capture, pass, fail or skip.
//
//cordon:extern cordon.test.report console.write HostStateWrite
func Report(test int, event, text string) { panic(extern) }

// Compare ends an example, which passes if it has printed want since its event capture.
//
//cordon:extern cordon.test.compare console.write HostStateWrite
func Compare(test int, want string, unordered bool) (passed bool) { panic(extern) }

// Allocated returns the bytes that the instance has ever allocated.
//
//cordon:extern cordon.test.allocated console.write HostStateWrite
func Allocated() int64 { panic(extern) }

// An Entry is a file or a directory. Failure is "missing", "denied" or empty.
type Entry struct {
	Failure string
	Dir     bool
	Size    int64
	Data    []byte
	Names   []string // in order
}

// Testdata describes what a name within the package's testdata stands for, with its content if that is wanted.
//
//cordon:extern cordon.test.testdata console.write HostStateWrite,Allocates
func Testdata(name string, content bool) Entry { panic(extern) }

var (
	caller  *rt.G // runs Step
	focused int
	done    bool
)

// Step runs main until it returns or calls [Yield].
// Each step is one call from the host, and so has budgets of its own.
func Step(main func()) (finished bool, exitStatus int) {
	if caller == nil {
		caller, rt.OnPick = rt.Current(), focus
		go func() {
			main()
			done = true
			rt.ReadyFirst(caller)
		}()
	}
	rt.Park("tests")
	return done, Status
}

// Yield ends the step, and returns in the next.
func Yield() {
	if rt.CallsRunning() {
		return // the end of a step would cancel them
	}
	rt.ReadyFirst(rt.Current())
	rt.ReadyFirst(caller)
	rt.Park("runnable")
}

// Enter says that the running goroutine, and those that it will start, serve a test.
func Enter(test int) {
	rt.Current().Test = test
	focus(rt.Current())
}

// focus keeps the host told of the test to blame if the instance ends.
func focus(g *rt.G) {
	if g != caller && g.Test != focused {
		focused = g.Test
		Report(focused, "focus", "")
	}
}
