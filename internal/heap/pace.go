package heap

const (
	// minBetween is the least allocation between collections, unless memory is short.
	minBetween = 256 << 10
	// stepWork is about the most fuel of collection that a small allocation pays.
	stepWork = 4 << 10
	// An allocated byte pays for minRate fuel of collection, or as much more as it takes to finish in the memory that is left.
	minRate, maxRate = 4, 256
	// longStep is the most that a large allocation pays at minRate: about half a millisecond.
	longStep = 128 << 10
	// minBuffer is the size of a buffer at the highest rates.
	minBuffer = 128
)

// A pacer decides when to collect, and how fast.
type pacer struct {
	// live is the size of what the last collection found, and occupied that of all objects not known to be dead.
	live, occupied uint64
	// since counts the bytes allocated since a collection last began, and paid those of them that have paid for their step.
	since, paid uint64
	// lastWork is what the last collection took for what it kept, and newWork what the objects since then could add to that.
	lastWork, newWork int64
	// estimate is the most that the present one is thought to take.
	estimate int64
	// cramped says that a page has been refused since the last sweep began.
	cramped bool
}

// expect accounts for new objects, all of which may survive.
func (p *pacer) expect(objects int, bytes uint32) {
	p.newWork += int64(objects)*(visitCost+4) + int64(bytes/8)
}

func (p *pacer) beginPacing() {
	p.estimate, p.newWork = p.lastWork+p.newWork, 0
	p.since, p.paid = 0, 0
}

// endPacing adds the sweep of what is left to the work of marking it. What the garbage cost says nothing of next time.
func (h *Heap) endPacing() { h.lastWork += int64(h.held-h.idle.count) * 2 * pageCost }

// allowance is how much is allocated between collections when memory is ample.
func (h *Heap) allowance() uint64 {
	kept := h.live + uint64(h.base)
	return max(kept+kept/2, minBetween)
}

// usualSpare is how many idle pages the next collection's allocations are likely to take.
func (h *Heap) usualSpare() int { return int(max(h.allowance()*3/2, untaxedSize) / pageSize) }

// room returns how much more can be allocated in objects of a size.
func (h *Heap) room(need uint32) uint64 {
	limit := h.cfg.Limit
	if h.cramped {
		limit = h.reserved
	}
	return limit - min(limit, uint64(h.base)+h.occupied+h.free.unfit(need))
}

// due reports whether a collection should begin before an allocation. One does when half of
// the free memory is gone, since it needs time, and stacks must grow without beginning one.
func (h *Heap) due(need uint32) bool {
	since := h.since + uint64(need)
	return since > BufferSize && (since > h.allowance() || since+uint64(need) > h.room(need))
}

// price returns the work of collection that allocating so many bytes pays for. It
// is meant to finish the collection within half of the room that is left.
func (h *Heap) price(bytes uint64, need uint32, left int64) int64 {
	n := int64(bytes)
	const unit = 64 // bytes, for precision
	urgent := min(2*left/int64(max(h.room(need)/unit, 1)), maxRate*unit) * n / unit
	return max(min(minRate*n, longStep), n/4, urgent)
}

// left guesses the work that the present collection has yet to do.
func (h *Heap) left() int64 {
	left := max(h.estimate-h.work, h.estimate/8)
	if h.phase >= sweeping {
		const densest = 2*pageCost + pageSize/8
		left = min(left, int64(h.sweepEnd-h.swept)*densest)
	}
	return left
}

// pace does the collection that an allocation pays for, and returns the size of buffer that the next step should follow.
func (h *Heap) pace(need uint32) (want uint32) {
	if h.cfg.Stress != 0 {
		h.stress()
		return 0
	}
	var least int64
	if h.phase == idle {
		if !h.due(need) {
			return BufferSize
		}
		h.begin(h.since + uint64(need))
		least = stepWork
	}
	owed := h.since + uint64(need) - min(h.paid, h.since)
	h.paid = h.since + uint64(need)
	// What a stack has taken meanwhile is not this allocation's to pay for.
	h.step(max(least, h.price(min(owed, uint64(need)+stepWork/minRate), need, h.left())))
	if h.phase == idle {
		return BufferSize
	}
	const sample = 1 << 10
	return max(uint32(stepWork*sample/h.price(sample, need, h.left()))/granule*granule, minBuffer)
}

// Toll returns about the most fuel of collection that allocating so many more bytes will pay.
func (h *Heap) Toll(bytes uint64) int64 {
	bytes = min(bytes, h.cfg.Limit)
	left := h.left()
	if h.phase == idle {
		if !h.due(uint32(bytes) + BufferSize) {
			return 0
		}
		left = h.lastWork + h.newWork
	}
	return min(left, max(minRate*int64(bytes), h.price(bytes, goodHole, left)))
}
