package heap

import "math/bits"

const poison = 0xdb

// A sweeper goes through the pages in order, and lists the holes again.
type sweeper struct {
	// swept is the first page that it has not passed, and sweepEnd where the tail began.
	swept, sweepEnd uint32
	// gap is the granule at which the present hole began, or 0 within an object.
	gap uint32
	// old has the holes that were listed before. They serve until it finds any, but only where it has yet to pass.
	old *freeList
}

func (h *Heap) unswept(at Addr) bool {
	return h.phase == sweeping && h.swept <= at/pageSize && at/pageSize < h.sweepEnd
}

// takeUnswept takes from one of the old holes.
func (h *Heap) takeUnswept(need, want uint32) (hole, bool) {
	f, own := h.old, classOf(min(need, spanSize-1))
	for range 8 * quickTries {
		var free hole
		if last := len(f.spans) - 1; last >= 0 && f.spans[last].size() >= need {
			free, f.spans = f.spans[last], f.spans[:last]
		} else if need < spanSize && f.filled>>own != 0 {
			free = f.pop(bits.Len64(f.filled) - 1)
		} else {
			break
		}
		h.spend(1)
		if free.size() < need || !h.unswept(free.from) {
			continue
		}
		if taken, ok := h.carve(free, need, want); ok {
			f.add(hole{taken.to, free.to})
			return taken, true
		}
	}
	return hole{}, false
}

func (h *Heap) beginSweep() {
	h.forgetObjects()
	h.retireBuffer()
	h.sweeper = sweeper{h.base / pageSize, (h.tail + pageSize - 1) / pageSize, h.base / granule, new(h.free)}
	h.phase, h.free = sweeping, freeList{}
	h.tail = h.sweepEnd * pageSize
	h.live, h.occupied = h.marked, h.marked+h.since
	h.cramped = false
}

// sweepUntil sweeps until so much work is done, and reports whether nothing is left.
func (h *Heap) sweepUntil(work int64) bool {
	if h.unswept(h.buffer) && h.bufferEnd != 0 {
		h.retireBuffer()
	}
	for h.swept < h.sweepEnd {
		if h.work >= work {
			return false
		}
		h.swept++
		h.Toil(h.sweepPage(h.swept - 1))
	}
	if h.gap != 0 {
		h.release(hole{h.gap * granule, h.sweepEnd * pageSize})
	}
	h.old = nil
	return true
}

// sweepPage frees what is not marked in a page, and returns the cost. It never touches the dead objects.
func (h *Heap) sweepPage(i uint32) (cost int64) {
	const holeCost = 4
	p, g := &h.pages[i], i*pageGranules
	if p.bits == nil {
		if h.gap == 0 {
			h.gap = g
		}
		return 1
	}
	var survivors uint64
	for j := range p.bits {
		w := &p.bits[j]
		if h.cfg.Stress != 0 {
			for dead := w.used &^ w.marks; dead != 0; dead &= dead - 1 {
				h.Store64((g+uint32(bits.TrailingZeros64(dead)))*granule, poison*0x0101010101010101)
			}
		}
		kept := w.marks
		*w = word{used: kept, starts: w.starts & kept}
		survivors |= kept
		// An edge is a granule that differs from the one before it.
		before := kept << 1
		if h.gap == 0 {
			before |= 1
		}
		for edges := kept ^ before; edges != 0; edges &= edges - 1 {
			if at := g + uint32(bits.TrailingZeros64(edges)); h.gap == 0 {
				h.gap = at
			} else {
				h.release(hole{h.gap * granule, at * granule})
				h.gap = 0
				cost += holeCost
			}
		}
		g += 64
	}
	if survivors == 0 && i*pageSize >= h.base {
		h.idle.add(i)
	}
	return cost + 2*pageCost
}

// shedUntil gives idle pages back until so much work is done, and reports whether only the spare ones are left.
func (h *Heap) shedUntil(work int64) bool {
	const batch = 16
	defer h.unreserve()
	for h.idle.count > h.spare {
		if h.work >= work {
			return false
		}
		h.discardIdle(min(h.idle.count-h.spare, max(batch, int(min(work-h.work, 1<<16)/discardCost))))
	}
	return true
}
