package engine

import (
	"math"
	"slices"
)

// An Image is an instance's state after initialization. It is safe for concurrent use.
type Image struct {
	size uint64
	// Memory on either side of the stack, whose contents are dead. The tail is free, and left out too.
	below, above []byte
	heap         heapState
	stack        segment
}

func (h heapState) clone() heapState {
	h.used, h.starts = slices.Clone(h.used), slices.Clone(h.starts)
	for class := range h.holes {
		h.holes[class] = slices.Clone(h.holes[class])
	}
	return h
}

// snapshot leaves the instance in the state that it returns, so that the same
// calls use the same fuel in all instances.
func (in *Instance) snapshot() *Image {
	call := in.call
	defer func() { in.call = call }()
	// The work is free, since only one instance does it, but it must watch the time.
	in.call.fuel, in.call.reserve, in.call.profile = fuelSlice, math.MaxInt64/2, nil
	main := in.threads.main
	main.dropSegments()
	in.threads.free = nil
	in.threads.all = in.threads.all[:1]
	in.retireRun()
	in.collect()
	stack := main.segments[0]
	top := stack.base + stack.size
	return &Image{uint64(len(in.mem)), in.view.Bytes(0, stack.base), in.view.Bytes(top, in.heap.tail-top), in.heap.clone(), stack}
}

func (in *Instance) restore(image *Image) {
	if !in.growMemory(image.size) {
		in.fail(in.memoryError(image.size))
	}
	// The stack's pages cost nothing until they are touched.
	stack := image.stack
	copy(in.mem, image.below)
	copy(in.mem[stack.base+stack.size:], image.above)
	in.heap.heapState = image.heap.clone()
	in.heap.fresh = in.heap.tail
	in.threads.main.segments = []segment{stack}
}
