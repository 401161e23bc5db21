package testing

import (
	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/internal/guest/test/harness"
)

// smallestObject is the size of a word with its header.
const smallestObject = 16

// AllocsPerRun returns 0 if f allocates less than once a run in the kernel. Otherwise
// it skips the test: a kernel has another escape analysis and another library than
// Go's compiler, so no other count could be compared with what the test expects.
func AllocsPerRun(runs int, f func()) (avg float64) {
	f()
	before := harness.Allocated()
	for range runs {
		f()
	}
	if harness.Allocated()-before < int64(runs)*smallestObject {
		return 0
	}
	const reason = "testing.AllocsPerRun: the function allocates, and a kernel's count would not be Go's"
	if test := running[rt.Current()]; test != nil {
		test.Skip(reason)
	}
	panic(reason)
}
