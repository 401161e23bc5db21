// Package runtime stands in for Go's in a kernel. It shares its name in stack
// traces with package rt, so the two must not declare the same names.
package runtime

import "github.com/cordon/cordon/internal/guest/rt"

// The platform whose files a kernel is built from.
const (
	Compiler        = "gc"
	GOARCH   string = "wasm"
	GOOS     string = "wasip1"
)

// An Error is the value of a run-time panic.
type Error interface {
	error
	RuntimeError()
}

type (
	// A TypeAssertionError explains a failed type assertion.
	TypeAssertionError = rt.TypeAssertionError
	// A PanicNilError is the value of panic(nil).
	PanicNilError = rt.PanicNilError
)

// Gosched lets other goroutines run.
func Gosched() { rt.Yield() }

// Goexit runs the goroutine's deferred calls and ends it.
func Goexit() { rt.Exit() }

// NumGoroutine counts the goroutines that have not ended.
func NumGoroutine() int { return rt.Goroutines() }

// NumCPU returns 1: one goroutine runs at a time.
func NumCPU() int { return 1 }

// GOMAXPROCS returns 1, which cannot be changed.
func GOMAXPROCS(int) int { return 1 }

// Version returns the release whose library the kernel has.
func Version() string { return release }

// GOROOT returns "", as in a program built with -trimpath.
func GOROOT() string { return "" }

// LockOSThread has nothing to do: a kernel has one thread.
func LockOSThread() {}

// UnlockOSThread has nothing to do.
func UnlockOSThread() {}

// GC does a whole collection, which the run pays for, and yields.
func GC() {
	rt.Collect(false)
	rt.Yield()
}

var alive any //nolint:unused // the store is what keeps a value

// KeepAlive uses x, so that it is not freed before.
func KeepAlive(x any) {
	alive = x
	alive = nil
}

// Finalizers and cleanups never run, which Go permits.

// SetFinalizer does nothing.
func SetFinalizer(obj, finalizer any) {}

// A Cleanup is the result of AddCleanup.
type Cleanup struct{}

// AddCleanup does nothing.
func AddCleanup[T, S any](*T, func(S), S) Cleanup { return Cleanup{} }

// Stop does nothing.
func (Cleanup) Stop() {}
