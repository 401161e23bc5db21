package heap

const (
	// restSize is the size up to which a heap is not worth a collection that no allocation needs.
	restSize = 2 << 20
	// restWork is the collection that a run pays for whether or not it allocates.
	restWork = 512
	// A heap that is left alone is collected again after fewRuns runs, or as many as make that cost runWork each.
	fewRuns, runWork = 64, 16
	maxPatience      = 1 << 10
)

// rest is the state of [Heap.Rest].
type rest struct {
	// size and allocated are the heap's when the last run ended.
	size, allocated uint64
	// settled is the size that the heap is known to need. One of twice that has had a spike.
	settled uint64
	// quiet counts the runs since one allocated much. A spike is looked into after patience of them.
	quiet, patience int64
	// spike is the size that the present collection looks into, or 0.
	spike uint64
}

// Restless reports whether the heap is large enough to need [Heap.Rest].
func (h *Heap) Restless() bool { return max(h.reserved, h.rest.size) > restSize && h.cfg.Stress == 0 }

// Rest follows a run, and lets memory go back after a spike. Allocation alone would
// not: a plugin that has dropped much, and allocates little, would not collect for a long time.
//
// Only the owner's roots are kept. The work is in proportion to what the run added to the heap.
func (h *Heap) Rest() {
	r := &h.rest
	grown := h.reserved - min(max(r.size, restSize), h.reserved)
	r.quiet++
	if h.Allocated()-r.allocated > h.reserved/8 || grown > h.reserved/8 {
		r.quiet = 0
	}
	spike := r.spike == 0 && h.reserved > 2*r.settled+restSize && r.quiet >= r.patience
	if spike && grown > h.reserved/4 {
		h.abandon()
		h.step(int64(grown / 16))
	}
	if h.phase == idle && (spike || r.quiet >= max(fewRuns, h.lastWork/runWork)) {
		h.begin(0)
		r.quiet = 0
		if spike {
			r.spike = h.reserved
		}
	}
	if h.phase != idle {
		h.step(restWork + int64(min(grown/16, longStep)))
		if h.phase >= sweeping {
			h.step(int64(grown / 16))
		}
	}
	if r.spike != 0 && h.phase == idle {
		// If spikes are the plugin's habit, giving the pages back each time would only cost it.
		if h.reserved < r.spike/2 {
			r.patience = min(4*r.patience+4, maxPatience)
		}
		r.spike, r.settled = 0, h.reserved
	}
	r.size, r.allocated, r.settled = h.reserved, h.Allocated(), min(r.settled, h.reserved)
}
