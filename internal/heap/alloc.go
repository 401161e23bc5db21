package heap

import (
	"encoding/binary"

	"github.com/cordon/cordon/internal/abi"
)

const (
	granule = abi.HeaderSize
	// BufferSize is the most free memory that the kernel is given at a time.
	BufferSize = 32 << 10
	// An object of aloneSize takes no buffer with it. The small objects that followed would outlive it, and cut up its place.
	aloneSize = 4 << 10
)

// roundUp returns the room that so many bytes take.
func roundUp(size uint64) uint64 { return (size + granule - 1) / granule * granule }

func (h *Heap) bufferBounds() (next, end Addr) {
	both := binary.LittleEndian.Uint64(h.mem[abi.AddrHeapNext : abi.AddrHeapNext+8])
	return Addr(both), Addr(both >> 32)
}

func (h *Heap) setBuffer(free hole) {
	h.buffer, h.bufferEnd = free.from, free.to
	h.Store32(abi.AddrHeapNext, free.from)
	h.Store32(abi.AddrHeapEnd, free.to)
}

// Allocated counts the bytes ever allocated, headers included.
func (h *Heap) Allocated() uint64 {
	next, _ := h.bufferBounds()
	return h.total + uint64(next-h.buffer)
}

// New returns the address of an object of size zeroed bytes, which is not pinned. It may collect.
func (h *Heap) New(size uint64, shape abi.Shape) Addr {
	if size == 0 {
		return abi.AddrEmpty
	}
	total := roundUp(size) + abi.HeaderSize
	at, end := h.bufferBounds()
	if uint64(at)+total > uint64(end) {
		at = h.newBuffer(total)
	} else {
		h.spend(int64(total / abi.BytesPerFuel))
	}
	h.Store64(at, uint64(shape)<<32|(size+abi.HeaderSize))
	h.Store32(abi.AddrHeapNext, at+Addr(total))
	return at + abi.HeaderSize
}

// newBuffer replaces the buffer with one of at least size bytes, and charges for those.
func (h *Heap) newBuffer(size uint64) Addr {
	const cost = 64
	h.busy = true
	defer func() { h.busy = false }()
	h.spend(cost)
	if size > h.cfg.Limit {
		h.cfg.Owner.Exhausted(size)
	}
	h.cfg.Owner.Admit(size)
	h.retireBuffer()
	need := uint32(size)
	want := max(need, h.pace(need))
	if need >= aloneSize {
		want = need
	}
	free := h.takeOrCollect(need, want)
	h.InChunks(int(need), func(from, to int) { h.zero(free.from+Addr(from), free.from+Addr(to)) })
	h.zero(free.from+need, free.to)
	h.setBuffer(free)
	return free.from
}

// takeOrCollect is take, with all the collection that it takes before failing.
func (h *Heap) takeOrCollect(need, want uint32) hole {
	free, ok := h.take(need, want)
	if !ok && h.lastWork > 8*stepWork {
		free, ok = h.takeUrgently(need, want)
	}
	if !ok && h.phase != idle {
		free, ok = h.takeOrFinish(need, want)
	}
	if !ok {
		h.collect(true)
		if free, ok = h.takeUrgently(need, want); !ok {
			h.cfg.Owner.Exhausted(uint64(need))
		}
	}
	return free
}

func (h *Heap) takeUrgently(need, want uint32) (free hole, ok bool) {
	h.urgent = true
	free, ok = h.take(need, want)
	h.urgent = false
	return free, ok
}

// takeOrFinish is take, with as much of a collection that has begun as it takes. That needs no roots of the running code.
func (h *Heap) takeOrFinish(need, want uint32) (hole, bool) {
	for work := int64(stepWork); ; work *= 2 {
		if free, ok := h.take(need, want); ok || h.phase == idle {
			return free, ok
		}
		for h.step(work); h.phase == marking || h.phase == clearing; {
			h.step(work)
		}
	}
}

// retireBuffer records the objects of the buffer, and frees the rest of it.
func (h *Heap) retireBuffer() {
	rest := h.enterBuffer()
	h.setBuffer(hole{})
	if !h.unswept(rest.from) {
		h.release(rest)
	}
	h.noteIdle((rest.from+pageSize-1)/pageSize, (rest.to+pageSize-1)/pageSize)
}

// enterBuffer records the objects of the buffer, which then begins after them. It returns what is left of it.
func (h *Heap) enterBuffer() hole {
	next, end := h.bufferBounds()
	if next < h.buffer || end < next || end != h.bufferEnd || next%granule != 0 {
		panic(Corruption("its heap is out of order"))
	}
	h.occupy(hole{h.buffer, next})
	objects := 0
	for at, mem := h.buffer, h.mem; at < next; {
		words, stop, last := h.pages[at/pageSize].bits, min(next, (at/pageSize+1)*pageSize), at
		for ; at < stop; objects++ {
			size := roundUp(uint64(binary.LittleEndian.Uint32(mem[at:])))
			if size < 2*granule || size > uint64(next-at) {
				panic(Corruption("an object has a bad size"))
			}
			words[at/granule/64%pageWords].starts |= bit(at / granule)
			last, at = at, at+Addr(size)
		}
		h.enter(last, at-last) // only the last can reach another page
	}
	h.expect(objects, next-h.buffer)
	h.total += uint64(next - h.buffer)
	h.buffer = next
	return hole{next, end}
}
