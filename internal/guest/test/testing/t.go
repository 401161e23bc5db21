package testing

import (
	"time"

	"github.com/cordon/cordon/internal/guest/test/harness"
)

// A T is the argument of a test function.
type T struct{ common }

// Run runs f as a subtest, and reports whether that passed or turned parallel without failing.
func (t *T) Run(name string, f func(t *T)) bool {
	if t.cleaning != nil {
		panic("testing: t.Run called during t.Cleanup")
	}
	return t.runTest(name, f)
}

func (c *common) runTest(name string, f func(*T)) bool {
	sub := new(T)
	return c.start(&sub.common, name, func() { f(sub) })
}

// Parallel pauses the test until its parent's function has returned. It then runs
// beside the other parallel subtests, as goroutines do in a kernel: in turn.
func (t *T) Parallel() {
	switch {
	case t.parallel:
		panic("testing: t.Parallel called multiple times")
	case t.setsEnv:
		panic(parallelConflict)
	}
	t.parallel = true
	t.parent.unfinished++
	harness.Report(t.id, "pause", "")
	t.starter.WakeOne()
	t.parent.paused.Wait("t.Parallel")
	harness.Report(t.id, "continue", "")
}

// Deadline reports that there is none to read: the host keeps the time.
func (t *T) Deadline() (deadline time.Time, ok bool) { return time.Time{}, false }
