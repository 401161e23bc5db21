package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// collectLate puts off the first collection, until the heap holds about 256 MiB or restore
// is called. Most of what a build allocates stays live, and most builds end before that.
func collectLate() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	// The first collection is due at 4 MiB times this percentage.
	old := debug.SetGCPercent(6400)
	restore = sync.OnceFunc(func() { debug.SetGCPercent(old) })
	runtime.AddCleanup(new([32]byte), func(struct{}) { restore() }, struct{}{})
	return restore
}
