package debug

import (
	"errors"
	"os"
)

// The host's policy sets the limits, so these only remember their settings.

var (
	maxStack     = 1_000_000_000
	maxThreads   = 10_000
	panicOnFault bool
)

func SetMaxStack(bytes int) (old int) {
	old, maxStack = maxStack, bytes
	return old
}

func SetMaxThreads(threads int) (old int) {
	old, maxThreads = maxThreads, threads
	return old
}

func SetPanicOnFault(enabled bool) (old bool) {
	old, panicOnFault = panicOnFault, enabled
	return old
}

func SetTraceback(string) {}

// modinfo is empty, as in a program built without module support.
func modinfo() string { return "" }

//cordon:absent
func ReadGCStats(stats *GCStats) {
	clear(stats.PauseQuantiles)
	*stats = GCStats{PauseQuantiles: stats.PauseQuantiles}
}

//cordon:absent
func WriteHeapDump(uintptr) {}

//cordon:absent
func SetCrashOutput(f *os.File, _ CrashOptions) error {
	if f == nil {
		return nil
	}
	return errors.ErrUnsupported
}
