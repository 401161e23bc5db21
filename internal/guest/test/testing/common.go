package testing

import (
	"context"
	"io"
	"os"
	"runtime"
	"strconv"

	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/internal/guest/test/harness"
)

// TB is what T, B and F share.
type TB interface {
	ArtifactDir() string
	Attr(key, value string)
	Chdir(dir string)
	Cleanup(func())
	Context() context.Context
	Error(args ...any)
	Errorf(format string, args ...any)
	Fail()
	FailNow()
	Failed() bool
	Fatal(args ...any)
	Fatalf(format string, args ...any)
	Helper()
	Log(args ...any)
	Logf(format string, args ...any)
	Name() string
	Output() io.Writer
	Setenv(key, value string)
	Skip(args ...any)
	SkipNow()
	Skipf(format string, args ...any)
	Skipped() bool
	TempDir() string

	private()
}

// A common is the state of a test. It has no lock, since goroutines switch only
// at operations that it does not use in the middle of a change.
type common struct {
	id     int
	name   string
	parent *common // nil for the root, which is no test

	failed, skipped bool
	ending          bool // its function has returned, or is leaving by FailNow or SkipNow
	done            bool
	parallel        bool
	setsEnv         bool

	// starter holds the goroutine in Run, until this test is done or turns parallel.
	starter rt.Queue
	// paused holds the parallel subtests until this test's function has returned,
	// and waiter then holds its goroutine until none is unfinished.
	paused, waiter rt.Queue
	unfinished     int

	cleanups []cleanup
	ctx      context.Context
	cancel   context.CancelFunc
	canceled bool

	helpers map[string]bool // by the function's name
	// origin is the stack that called Run, and cleaning that which registered the running cleanup.
	origin, cleaning []uintptr
}

type cleanup struct {
	call   func()
	origin []uintptr
}

// running holds each test that is not done, by the goroutine of its function.
var running = map[*rt.G]*common{}

func (c *common) private() {}

// start runs body as the subtest sub, and returns when that is done or parallel.
func (c *common) start(sub *common, name string, body func()) (passed bool) {
	sub.id, sub.name = harness.Begin(c.id, name)
	if sub.id == 0 {
		return true
	}
	sub.parent, sub.origin = c, stack()
	ending := c.ending
	go sub.perform(body)
	sub.starter.Wait("subtest")
	if c.ending && !ending && !sub.ending && !sub.parallel {
		runtime.Goexit() // the subtest called this test's FailNow or SkipNow
	}
	return !sub.failed
}

// perform is a test's goroutine. It recovers no panic, so one ends the instance
// with its own stack, once the cleanups have run.
func (c *common) perform(body func()) {
	harness.Enter(c.id)
	running[rt.Current()] = c
	defer c.finish()
	defer c.cleanUp()
	defer func() {
		if rt.Panicking() {
			c.Fail()
			return
		}
		if !c.ending {
			c.explainGoexit()
		}
		c.awaitParallel()
	}()
	body()
	c.ending = true
}

const strayGoexit = "test executed panic(nil) or runtime.Goexit"

func (c *common) explainGoexit() {
	for above := c.parent; above != nil && !c.parallel; above = above.parent {
		if above.ending {
			c.Error(strayGoexit + ": subtest may have called FailNow on a parent test")
			return
		}
	}
	refuseGoexit()
}

func refuseGoexit() {
	if !rt.Panicking() {
		panic(strayGoexit)
	}
}

// awaitParallel lets the parallel subtests go on, and waits for them.
func (c *common) awaitParallel() {
	if c.paused.WakeAll() > 0 {
		c.waiter.Wait("parallel subtests")
	}
}

// cleanUp calls the cleanups, last first. One that ends its goroutine does not stop the others.
func (c *common) cleanUp() {
	c.canceled = true
	if c.cancel != nil {
		c.cancel()
	}
	defer func() {
		c.cleaning = nil
		if len(c.cleanups) > 0 {
			c.cleanUp()
		}
	}()
	for len(c.cleanups) > 0 {
		last := c.cleanups[len(c.cleanups)-1]
		c.cleanups, c.cleaning = c.cleanups[:len(c.cleanups)-1], last.origin
		last.call()
	}
}

func (c *common) finish() {
	if rt.Panicking() {
		return
	}
	c.done = true
	delete(running, rt.Current())
	harness.Report(c.id, verdict(c.failed, c.skipped), "")
	if c.parent.parent == nil {
		harness.Enter(0)
		harness.Yield()
	}
	if !c.parallel {
		c.starter.WakeOne()
	} else if c.parent.unfinished--; c.parent.unfinished == 0 {
		c.parent.waiter.WakeOne()
	}
}

func verdict(failed, skipped bool) string {
	switch {
	case failed:
		return "fail"
	case skipped:
		return "skip"
	}
	return "pass"
}

// Name returns the test's name, after those of its parents.
func (c *common) Name() string { return c.name }

// Failed reports whether the test or one of its subtests has failed.
func (c *common) Failed() bool { return c.failed }

// Skipped reports whether the test was skipped.
func (c *common) Skipped() bool { return c.skipped }

// Fail marks the test and its parents as failed.
func (c *common) Fail() {
	for t := c; t != nil; t = t.parent {
		t.failed = true
	}
	if c.done {
		panic("Fail in goroutine after " + c.name + " has completed")
	}
}

// FailNow fails the test and ends its goroutine.
func (c *common) FailNow() {
	c.Fail()
	c.ending = true
	runtime.Goexit()
}

// SkipNow skips the test and ends its goroutine.
func (c *common) SkipNow() {
	c.skipped, c.ending = true, true
	runtime.Goexit()
}

// Cleanup has f called when the test and its subtests are done.
func (c *common) Cleanup(f func()) { c.cleanups = append(c.cleanups, cleanup{f, stack()}) }

// Context returns a context that is canceled just before the cleanups run.
func (c *common) Context() context.Context {
	if c.ctx == nil {
		c.ctx, c.cancel = context.WithCancel(context.Background())
		if c.canceled {
			c.cancel()
		}
	}
	return c.ctx
}

const parallelConflict = "testing: test using t.Setenv, t.Chdir, or cryptotest.SetGlobalRandom can not use t.Parallel"

// Setenv sets a variable of the kernel's own environment until the test is done.
func (c *common) Setenv(key, value string) {
	for t := c; t != nil; t = t.parent {
		if t.parallel {
			panic(parallelConflict)
		}
	}
	c.setsEnv = true
	old, had := os.LookupEnv(key)
	if err := os.Setenv(key, value); err != nil {
		c.Fatalf("cannot set environment variable: %v", err)
	}
	c.Cleanup(func() {
		_ = os.Unsetenv(key)
		if had {
			_ = os.Setenv(key, old) // it took this key before
		}
	})
}

var tempDirs int

// TempDir returns the name of a new directory in the kernel's memory, which only kerneltest.WithMount can use.
func (c *common) TempDir() string {
	tempDirs++
	dir := "/tmp/" + strconv.Itoa(tempDirs)
	harness.TempDirs[dir] = map[string]any{}
	c.Cleanup(func() { delete(harness.TempDirs, dir) })
	return dir
}

// ArtifactDir is TempDir: nothing is kept.
func (c *common) ArtifactDir() string { return c.TempDir() }
