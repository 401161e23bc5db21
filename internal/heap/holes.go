package heap

import (
	"math/bits"
	"slices"

	"github.com/cordon/cordon/internal/abi"
)

const (
	// goodHole is the size below which a hole is used only when memory is short.
	goodHole = 256
	// spanSize is the size from which a hole is a span, and an object is large.
	spanSize = 64 << 10
	// quickTries is how many holes that may be too small are looked at before memory grows.
	quickTries = 8
)

// A hole is free memory.
type hole struct{ from, to Addr }

func (h hole) size() uint32 { return h.to - h.from }

// classOf returns the class of a size below spanSize. Each size below goodHole has its own, and each doubling after that has four.
func classOf(size uint32) int {
	if size < goodHole {
		return int(size / granule)
	}
	log := bits.Len32(size) - 1
	return goodHole/granule + (log-8)*4 + int(size>>(log-2)&3)
}

const classes = 64

// A freeList holds the holes below the tail that are known.
type freeList struct {
	// holes has those of each class, and larger ones that a search has passed over. filled has a bit for each queue that has any.
	holes  [classes]queue[hole]
	filled uint64
	// bytes adds up the holes of each class, with those that are too small for any object.
	bytes [classes]uint32
	// spans are in order of address.
	spans []hole
}

// add lists a hole. A span must be above all the others.
func (f *freeList) add(free hole) {
	if free.size() >= spanSize {
		f.spans = append(f.spans, free)
	} else {
		f.push(classOf(free.size()), free)
	}
}

func (f *freeList) push(class int, free hole) {
	f.bytes[class] += free.size()
	if free.size() >= 2*granule {
		f.holes[class].push(free)
		f.filled |= 1 << class
	}
}

func (f *freeList) pop(class int) hole {
	free := f.holes[class].pop()
	f.bytes[class] -= free.size()
	if f.holes[class].empty() {
		f.filled &^= 1 << class
	}
	return free
}

// unfit returns the bytes in holes that are too small for an object.
func (f *freeList) unfit(need uint32) (n uint64) {
	for _, bytes := range f.bytes[:classOf(min(need, spanSize-1))] {
		n += uint64(bytes)
	}
	return n
}

func (f *freeList) clone() freeList {
	c := *f
	for class := range c.holes {
		c.holes[class] = c.holes[class].clone()
	}
	c.spans = slices.Clone(c.spans)
	return c
}

// release is freeList.add, but joins the hole to the tail or the lowest span if it can.
func (h *Heap) release(free hole) {
	switch f := &h.free; {
	case free.size() == 0:
	case free.to == h.tail:
		h.tail = free.from
	case len(f.spans) > 0 && free.to == f.spans[0].from:
		f.spans[0].from = free.from
	default:
		f.add(free)
	}
}

// take removes from need to want bytes from the free memory, and holds their pages.
//
// A small object goes in the smallest good hole, or else as low as it can. So small
// objects stay below the limit, and the addresses above it are left to large ones.
func (h *Heap) take(need, want uint32) (free hole, ok bool) {
	small := need < spanSize
	if small {
		free, ok = h.takeHole(max(need, goodHole), need, want, quickTries)
	}
	if small && !ok && h.cramped {
		free, ok = h.takeHole(need, need, want, quickTries)
	}
	if !ok {
		free, ok = h.takeSpan(need, want)
	}
	if !ok && h.phase == sweeping {
		free, ok = h.takeUnswept(need, want)
	}
	if !ok {
		free, ok = h.takeTail(need, want)
	}
	if small && !ok {
		free, ok = h.takeHole(need, need, want, len(h.mem))
	}
	return free, ok
}

// carve holds need bytes at the start of free memory, and returns them with up to want in all, if those take no further page.
func (h *Heap) carve(free hole, need, want uint32) (hole, bool) {
	if !h.hold(hole{free.from, free.from + need}) {
		return hole{}, false
	}
	free.to = free.from + min(want, free.size())
	for i := (free.from + need + pageSize - 1) / pageSize; i*pageSize < free.to; i++ {
		if !h.pages[i].held {
			free.to = i * pageSize
			break
		}
		h.idle.remove(i)
	}
	return free, true
}

// takeHole takes from a hole of at least some size, and passes over no more than tries.
func (h *Heap) takeHole(least, need, want uint32, tries int) (hole, bool) {
	f, own := &h.free, classOf(least)
	for from := own; f.filled>>from != 0; {
		class := from + bits.TrailingZeros64(f.filled>>from)
		free := f.pop(class)
		if free.size() < least {
			// A full heap would search the misfits again for each object. In the class below they fit anything.
			f.push(class-1, free)
			h.spend(1)
			tries--
			if tries == 0 {
				from = own + 1
			}
			continue
		}
		if taken, ok := h.carve(free, need, want); ok {
			h.release(hole{taken.to, free.to})
			return taken, true
		}
		h.salvage(free)
	}
	return hole{}, false
}

// takeSpan takes from the lowest span that is long enough.
func (h *Heap) takeSpan(need, want uint32) (hole, bool) {
	f := &h.free
	for len(f.spans) > 0 {
		i := slices.IndexFunc(f.spans, func(s hole) bool { return s.size() >= need })
		if i < 0 {
			h.spend(int64(len(f.spans)))
			break
		}
		h.spend(int64(i))
		span := f.spans[i]
		taken, ok := h.carve(span, need, want)
		if !ok && need >= spanSize {
			break
		}
		if rest := (hole{taken.to, span.to}); ok && rest.size() >= spanSize {
			f.spans[i] = rest
			return taken, true
		}
		copy(f.spans[1:], f.spans[:i])
		f.spans = f.spans[1:]
		if ok {
			h.release(hole{taken.to, span.to})
			return taken, true
		}
		h.salvage(span)
	}
	return hole{}, false
}

func (h *Heap) takeTail(need, want uint32) (hole, bool) {
	end := min(uint64(h.tail)+uint64(want), h.cfg.Space-abi.Slack)
	if uint64(h.tail)+uint64(need) > end || !h.extend(end+abi.Slack) {
		return hole{}, false
	}
	free, ok := h.carve(hole{h.tail, Addr(end)}, need, want)
	if ok {
		h.tail = free.to
	}
	return free, ok
}

// salvage lists the ends of a hole whose other pages there is no room to hold. The next sweep finds the rest again.
func (h *Heap) salvage(free hole) {
	h.spend(4)
	for _, end := range []hole{
		{free.from, min(free.to, (free.from+pageSize-1)/pageSize*pageSize)},
		{max(free.from, free.to/pageSize*pageSize), free.to},
	} {
		if end != free && end.size() > 0 && h.pages[end.from/pageSize].held {
			h.free.add(end)
		}
	}
}

// UsualHole is the size of the largest block that can count on a hole. A larger one needs the block of [Heap.HasRoom].
const UsualHole = BufferSize / 8

// Fits reports whether one object of so many bytes fits in pages that have no other.
func (h *Heap) Fits(bytes uint64) bool {
	if uint64(h.held-h.idle.count)*pageSize+bytes > h.cfg.Limit {
		return false
	}
	return uint64(h.tail)+bytes+abi.Slack <= h.cfg.Space ||
		slices.ContainsFunc(h.free.spans, func(s hole) bool { return uint64(s.size()) >= bytes })
}

// Lacks returns how much more the owner would have to reserve, for so many bytes in pages that are not in use.
func (h *Heap) Lacks(bytes uint64) uint64 {
	return max(inUnits(uint64(h.held-h.idle.count)*pageSize+bytes), h.reserved) - h.reserved
}

// HasRoom reports whether a heap that has just been collected has so many bytes free, some of them in one block.
func (h *Heap) HasRoom(bytes, block uint64) bool {
	if uint64(h.base)+h.occupied+bytes > h.cfg.Limit {
		return false
	}
	return h.Fits(block) || block < pageSize && h.free.filled>>(classOf(uint32(block))+1) != 0
}
