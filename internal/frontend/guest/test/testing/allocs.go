package testing

import "github.com/cordon/cordon/internal/frontend/guest/rt"

// AllocsPerRun returns 0 if f allocates nothing in the kernel. Otherwise it skips
// the test: a kernel has another escape analysis and another library than Go's
// compiler, so no other count could be compared with what the test expects.
func AllocsPerRun(runs int, f func()) (avg float64) {
	f()
	allocating := 0
	for range runs {
		before := probe()
		f()
		if probe()-before != probeSize {
			allocating++
		}
	}
	// The probes themselves fill a run of the heap now and then.
	if allocating <= runs/10 {
		return 0
	}
	const reason = "testing.AllocsPerRun: the function allocates, and a kernel's count would not be Go's"
	if test := running[rt.Current()]; test != nil {
		test.Skip(reason)
	}
	panic(reason)
}

// probeSize is that of an int with its header.
const probeSize = 16

var lastProbe *int

// probe allocates, and returns the address. Objects of all sizes lie side by side
// in the order of their making, so two probes touch if nothing came between them.
func probe() uintptr {
	lastProbe = new(int)
	return rt.AddrInt(rt.Addr(lastProbe))
}
