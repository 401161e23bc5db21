// Package testing stands in for Go's in a kernel of tests. It runs tests and
// keeps their state; the host, through package harness, does the rest.
package testing

import "github.com/cordon/cordon/internal/guest/test/harness"

// An M is the argument of TestMain.
type M struct{}

// Run runs the tests, then the fuzz targets on their seeds, then the examples. It returns an exit status.
func (m *M) Run() (code int) {
	failed := false
	rounds := func(run func(root *common, c harness.Case)) {
		for range harness.Flags().Count {
			harness.Report(0, "round", "")
			root := new(common)
			for _, c := range harness.Cases {
				run(root, c)
			}
			root.awaitParallel()
			failed = failed || root.failed
		}
	}
	rounds(func(root *common, c harness.Case) {
		if f, ok := c.Func.(func(*T)); ok {
			root.runTest(c.Name, f)
		}
	})
	rounds(func(root *common, c harness.Case) {
		if f, ok := c.Func.(func(*F)); ok {
			target := &F{files: c.Seeds}
			root.start(&target.common, c.Name, func() { f(target) })
		}
	})
	harness.Report(0, "round", "")
	for _, c := range harness.Cases {
		if f, ok := c.Func.(func()); ok && !runExample(c, f) {
			failed = true
		}
	}
	if failed {
		code = 1
	}
	harness.Status = code
	harness.Report(0, verdict(failed, false), "")
	return code
}

func runExample(c harness.Case, f func()) (passed bool) {
	id, _ := harness.Begin(0, c.Name)
	if id == 0 {
		return true
	}
	harness.Enter(id)
	harness.Report(id, "capture", "")
	returned := false
	defer func() {
		if !returned {
			refuseGoexit()
		}
	}()
	f()
	returned = true
	passed = harness.Compare(id, c.Output, c.Unordered)
	harness.Enter(0)
	harness.Yield()
	return passed
}

// Init has nothing to do: the host has read the flags.
func Init() {}

// Short reports whether -short was given.
func Short() bool { return harness.Flags().Short }

// Verbose reports whether -v was given.
func Verbose() bool { return harness.Flags().Verbose }

// Testing returns true.
func Testing() bool { return true }

// CoverMode returns "", since coverage is off.
func CoverMode() string { return "" }

// Coverage returns 0, since coverage is off.
func Coverage() float64 { return 0 }
