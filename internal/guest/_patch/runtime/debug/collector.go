package debug

import "github.com/cordon/cordon/internal/guest/rt"

// A kernel cannot tune its collector, so these two only remember their settings.

var (
	gcPercent         = 100
	memoryLimit int64 = 1<<63 - 1
)

func SetGCPercent(percent int) (old int) {
	old, gcPercent = gcPercent, max(percent, -1)
	return old
}

func SetMemoryLimit(limit int64) (old int64) {
	old = memoryLimit
	if limit >= 0 {
		memoryLimit = limit
	}
	return old
}

func FreeOSMemory() {
	rt.Collect(true)
	rt.Yield()
}
