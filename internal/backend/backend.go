// Package backend is the interface between the engine and what turns lowered
// code into native code. Package abi says what that code is.
//
// A [Backend] compiles a module to [Code]. Code is instantiated over a linear
// memory, which can grow. An [Instance] makes a [Stack] for each coroutine, and
// the engine enters the code on one. The code calls back through a [Host].
//
// A back end decides nothing that a plugin can see: fuel, the weights of frames
// and the accounting of memory are all fixed above it. It must confine the code
// to its linear memory and its imports, even if the verifier was wrong.
package backend

import (
	"errors"
	"time"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
)

// A Backend makes native code. It is safe for concurrent use.
type Backend interface {
	// Check says why this process cannot run the back end's code, or returns nil.
	Check() *diag.Error
	// Lazy reports whether functions are compiled only when they are called. Its stacks are then each a [Pauser].
	Lazy() bool
	// Compile needs a process that has passed Check. Nothing can interrupt it.
	// dir, if not empty, is where code is looked for and left. What is there is trusted blindly.
	Compile(m *abi.Module, dir string) (Code, error)
}

// Code is a compiled module. It is safe for concurrent use.
type Code interface {
	// Instantiate reserves an empty memory that can grow to limit bytes, a multiple
	// of abi.PageSize. If the system has no room, the error is a *diag.Error.
	Instantiate(limit uint64) (Instance, error)
	// Footprint returns about how many bytes of memory the code holds now.
	Footprint() int
	// Close frees the code. Its instances must be closed first.
	Close() error
}

// An Instance is code with a memory of its own. One goroutine may use it at a time.
type Instance interface {
	// Grow makes the memory at least size bytes, a multiple of abi.PageSize, and
	// returns all of it. The memory stays where it is, and the new bytes are zero.
	Grow(size uint64) (memory []byte, ok bool)
	// Discard makes part of the memory zero, and gives the system back the pages that lie within it.
	Discard(at abi.Addr, size uint32)
	// NewStack returns a native stack whose code calls host for its imports.
	NewStack(host Host) Stack
	// Global returns one of the globals of a module with probes.
	Global(name string) Global
	// Close frees the memory. No stack may be entered.
	Close()
}

// A Stack is a native stack. It may keep the size that it grows to, until it is dropped.
type Stack interface {
	// Enter calls abi.ExportEnter. It is not re-entrant, but an import may block while
	// other stacks run. If one panics with an error, the code is abandoned, and err wraps that.
	Enter(fuel int32, stack uint64, entry int, closure abi.Addr) (left int32, next int64, err error)
}

// A Pauser is a stack that can stop in an import and go on later, so that it needs no goroutine.
// An import's panic passes through its methods, and abandons the code.
type Pauser interface {
	Stack
	// Pause is for an import. Once that returns, so does Enter or Continue, with [ErrPaused].
	Pause()
	// Continue goes on as if the import had returned some fuel.
	Continue(fuel int32) (left int32, next int64, err error)
}

// ErrPaused says that the code can be continued.
var ErrPaused = errors.New("the stack is paused")

// ErrStackOverflow is the error of code that outgrows its native stack.
var ErrStackOverflow = errors.New("the native stack is full")

// A Host implements abi.Imports for one stack.
type Host interface {
	Refuel(fuel int32, site abi.SiteID) (left int32)
	Stack(fuel int32, stack uint64, weight uint32, site abi.SiteID) (left int32, next uint64)
	Alloc(fuel int32, stack, bytes uint64, shape abi.Shape) (left int32, object abi.Addr)
	Bulk(fuel int32, dst, src abi.Addr, bytes uint32) (left int32)
	Host(fuel int32, stack uint64, site abi.SiteID, args, results abi.Addr) (left int32)
	Barrier(fuel int32, at abi.Addr, bytes uint32, shape abi.Shape) (left int32)
	// Compiling is told how much more time has gone on compiling a function that the code has called. It may panic.
	Compiling(d time.Duration)
}

// A Global is a mutable global. An i32 is in the low half.
type Global interface {
	Get() uint64
	Set(v uint64)
}
