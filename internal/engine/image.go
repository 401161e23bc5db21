package engine

import (
	"math"

	"github.com/cordon/cordon/internal/heap"
)

// An Image is an instance's state after initialization. It is safe for concurrent use.
type Image struct {
	heap  *heap.Image
	stack segment
	types madeTypes
}

// snapshot leaves the instance in the state that it returns, so that the same
// calls use the same fuel in all instances.
func (in *Instance) snapshot() *Image {
	r := in.run
	slice, reserve := in.heap.Fuel, r.reserve
	defer func() { in.heap.Fuel, r.reserve = slice, reserve }()
	// The work is free, since only one instance does it, but it must watch the time.
	in.heap.Fuel, r.reserve = fuelSlice, math.MaxInt64/2
	main := in.threads.main
	main.dropSegments()
	in.threads.free = nil
	in.threads.all = in.threads.all[:1]
	in.heap.Compact()
	in.resolver = nil // what it has learned would make this instance cheaper to run than the copies
	stack := main.segments[0]
	in.types.Share()
	return &Image{in.heap.Snapshot(stack.base, stack.size), stack, in.types}
}

func (in *Instance) restore(image *Image) {
	in.heap.Restore(image.heap)
	in.types = image.types
	in.threads.main.segments = []segment{image.stack}
}
