package debug

import "runtime"

// A kernel cannot observe its collector, so these only remember their settings.

var (
	gcPercent         = 100
	memoryLimit int64 = 1<<63 - 1
)

func SetGCPercent(percent int) (old int) {
	old, gcPercent = gcPercent, max(percent, -1)
	return old
}

func SetMemoryLimit(limit int64) (old int64) {
	if old = memoryLimit; limit >= 0 {
		memoryLimit = limit
	}
	return old
}

func FreeOSMemory() { runtime.GC() }
