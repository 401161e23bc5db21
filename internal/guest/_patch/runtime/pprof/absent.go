package pprof

import (
	"context"
	"errors"
	"io"
	"runtime"
)

// unavailable is the error of writing any profile.
//
//cordon:absent
func unavailable() error { return errors.New("pprof: a kernel cannot profile itself") }

func StartCPUProfile(io.Writer) error         { return unavailable() }
func WriteHeapProfile(io.Writer) error        { return unavailable() }
func (*Profile) WriteTo(io.Writer, int) error { return unavailable() }
func StopCPUProfile()                         {}
func SetGoroutineLabels(context.Context)      {}

var (
	goroutineProfile     = &Profile{name: "goroutine", count: runtime.NumGoroutine}
	goroutineLeakProfile = empty("goroutineleak")
	threadcreateProfile  = empty("threadcreate")
	heapProfile          = empty("heap")
	allocsProfile        = empty("allocs")
	blockProfile         = empty("block")
	mutexProfile         = empty("mutex")
)

func empty(name string) *Profile {
	return &Profile{name: name, count: func() int { return 0 }, write: func(io.Writer, int) error { return nil }}
}
