package heap

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cordon/cordon/internal/abi"
)

const (
	granule = abi.HeaderSize
	// BufferSize is how much free memory the kernel is given at a time.
	BufferSize = 32 << 10
	// quickTries is how many holes of a size class are looked at before memory grows.
	quickTries = 8
	// goodHole is the size below which a hole is used only as a last resort.
	goodHole = 256
)

// A hole is free memory.
type hole struct{ from, to Addr }

func (h hole) size() uint32 { return h.to - h.from }

func (h *Heap) bufferBounds() (next, end Addr) {
	both := binary.LittleEndian.Uint64(h.mem[abi.AddrHeapNext : abi.AddrHeapNext+8])
	return Addr(both), Addr(both >> 32)
}

func (h *Heap) setBuffer(free hole) {
	h.buffer = free.from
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
	need, want := uint32(size), max(uint32(size), BufferSize)
	if h.cfg.CollectAlways {
		want, h.due = need, 0
	}
	free := h.takeOrCollect(need, want)
	dirty := min(free.to, max(h.fresh, free.from)) - free.from
	h.fresh = max(h.fresh, free.to)
	b := h.View(free.from, int(dirty))
	h.InChunks(int(need), func(from, to int) { clear(b[min(from, len(b)):min(to, len(b))]) })
	clear(b[min(need, dirty):])
	h.setBuffer(free)
	return free.from
}

// takeOrCollect is take, with a collection when one is due and before failing.
func (h *Heap) takeOrCollect(need, want uint32) hole {
	if h.total+uint64(need) <= h.due {
		if free, ok := h.take(need, want); ok {
			return free
		}
	}
	h.cfg.Owner.Collect()
	free, ok := h.take(need, want)
	if !ok {
		h.cfg.Owner.Exhausted(uint64(need))
	}
	return free
}

// retireBuffer records the objects of the buffer, and frees the rest of it.
func (h *Heap) retireBuffer() {
	h.release(h.enterBuffer())
	h.setBuffer(hole{})
}

// enterBuffer records the objects of the buffer, which then begins after them. It returns what is left of it.
func (h *Heap) enterBuffer() hole {
	next, end := h.bufferBounds()
	if next < h.buffer || end < next || int(end) > len(h.mem) {
		panic(Corruption("its heap is out of order"))
	}
	for at, mem := h.buffer, h.mem; at < next; {
		size := roundUp(uint64(binary.LittleEndian.Uint32(mem[at:])))
		if size == 0 || size > uint64(next-at) {
			panic(Corruption("an object has a bad size"))
		}
		h.starts.set(at / granule)
		at += Addr(size)
	}
	h.used.setRange(h.buffer/granule, next/granule)
	h.total += uint64(next - h.buffer)
	h.buffer = next
	return hole{next, end}
}

// roundUp returns the room that so many bytes take.
func roundUp(size uint64) uint64 { return (size + granule - 1) / granule * granule }

func (h *Heap) release(free hole) {
	switch size := free.size(); {
	case free.to == h.tail:
		h.tail = free.from
	case size >= 2*granule:
		class := bits.Len32(size) - 1
		h.holes[class] = append(doubleIfFull(h.holes[class]), free)
	}
}

// doubleIfFull makes room for an append. Append's smaller steps would leave four times as much garbage.
func doubleIfFull[T any](list []T) []T {
	if len(list) == cap(list) {
		return slices.Grow(list, len(list))
	}
	return list
}

// take removes from need to want bytes from the free memory. It prefers the
// smallest good hole, then growth, then any hole at all.
func (h *Heap) take(need, want uint32) (hole, bool) {
	free, ok := h.takeHole(max(need, goodHole), quickTries)
	if !ok && h.extendTail(need) {
		top := Addr(len(h.mem) - abi.Slack)
		free = hole{h.tail, h.tail + min(want, top-h.tail)}
		h.tail = free.to
		return free, true
	}
	if !ok {
		free, ok = h.takeHole(need, len(h.mem))
	}
	if free.size() > want {
		h.release(hole{free.from + want, free.to})
		free.to = free.from + want
	}
	return free, ok
}

// takeHole removes a hole of at least need bytes, and looks at no more than tries of each size class.
func (h *Heap) takeHole(need uint32, tries int) (hole, bool) {
	for class := bits.Len32(need) - 1; class < len(h.holes); class++ {
		holes := h.holes[class]
		i, least := len(holes)-1, max(0, len(holes)-tries)
		for ; i >= least && holes[i].size() < need; i-- {
			h.spend(1)
		}
		if tries > quickTries && class > 0 {
			// A full heap would search the misfits again for each object. In the class below they fit anything.
			h.holes[class-1], h.holes[class] = append(h.holes[class-1], holes[i+1:]...), holes[:i+1]
		}
		if i >= least {
			free := holes[i]
			h.holes[class] = slices.Delete(h.holes[class], i, i+1)
			return free, true
		}
	}
	return hole{}, false
}

// restoreHoles brings back to the size class of need what searches have passed over.
// A collection does that for all classes, so this is for a caller that cannot collect.
func (h *Heap) restoreHoles(need uint32) {
	class := bits.Len32(need) - 1
	below := h.holes[class-1]
	h.spend(int64(len(below)))
	h.holes[class-1] = below[:0]
	for _, free := range below {
		h.release(free)
	}
}

// extendTail grows memory, if it must, so that the tail has need bytes.
func (h *Heap) extendTail(need uint32) bool {
	size, have := uint64(h.tail)+uint64(need)+abi.Slack, uint64(len(h.mem))
	ok := size <= have || h.grow(max(size, min(have+have/8, h.cfg.Limit))) || h.grow(size)
	// The first touch of a page takes longer than filling it. A small instance is let off.
	const free, bytesPerFuel = 1 << 20, 4
	h.spend(max(int64(len(h.mem))-max(int64(have), free), 0) / bytesPerFuel)
	return ok
}

// Due reports whether allocating so many more bytes may bring on a collection.
func (h *Heap) Due(bytes uint64) bool { return h.Allocated()+bytes+BufferSize > h.due }

// TailFits reports whether so many bytes fit between the last object and the limit.
func (h *Heap) TailFits(bytes uint64) bool { return uint64(h.tail)+bytes <= h.cfg.Limit }

// HasRoom reports whether a heap that has just been collected has so many bytes free, some of them in one block.
func (h *Heap) HasRoom(bytes, block uint64) bool {
	if uint64(h.base)+h.live+bytes > h.cfg.Limit {
		return false
	}
	if h.TailFits(block + abi.Slack) {
		return true
	}
	for _, holes := range h.holes[bits.Len64(block|1)-1:] {
		if slices.ContainsFunc(holes, func(free hole) bool { return uint64(free.size()) >= block }) {
			return true
		}
	}
	return false
}
