package heap

import (
	"math"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// A Block is an object that holds no references and is not zeroed, for a stack.
// It brings the next collection nearer, but [Heap.Allocated] does not count it.
type Block struct {
	Addr Addr
	// Size includes the header before Addr.
	Size uint32
}

// NewBlock returns a block of size bytes. It may collect.
func (h *Heap) NewBlock(size uint32) Block {
	size = uint32(roundUp(uint64(size)))
	h.retireBuffer()
	h.pace(size)
	return h.claim(h.takeOrCollect(size, size))
}

// TryBlock returns a block of want bytes, or else of at least need, if there is one without a new collection.
func (h *Heap) TryBlock(need, want uint32) (Block, bool) {
	need, want = uint32(roundUp(uint64(need))), uint32(roundUp(uint64(want)))
	free, ok := h.take(want, want)
	if !ok {
		h.retireBuffer()
		free, ok = h.takeOrFinish(need, want)
	}
	if !ok && len(h.dropped) > 0 {
		h.sweepDropped()
		free, ok = h.take(need, want)
	}
	if !ok {
		free, ok = h.takeUrgently(need, want)
	}
	if !ok {
		return Block{}, false
	}
	return h.claim(free), true
}

func (h *Heap) claim(free hole) Block {
	h.occupy(free)
	h.enter(free.from, free.size())
	h.Store64(free.from, uint64(ir.NoType)<<32|uint64(free.size()))
	return Block{free.from + abi.HeaderSize, free.size()}
}

// DropBlock says that nothing will use a block again, so that a stack can have its room without a collection. It cannot fail.
func (h *Heap) DropBlock(at Addr) {
	if h.phase == marking {
		h.shade(at) // so that it is still there when this collection ends
	}
	h.dropped = append(h.dropped, at)
}

// sweepDropped frees the dropped blocks, by a sweep for which all else is marked. It needs no roots. No collection may be under way.
func (h *Heap) sweepDropped() {
	h.cfg.Owner.Collecting(true)
	h.retireBuffer()
	for i := range h.pages {
		if words := h.pages[i].bits; words != nil {
			for j := range words {
				words[j].marks = words[j].used
			}
			h.Toil(pageCost)
		}
	}
	pace := h.pacer
	for _, at := range h.dropped {
		// The header is the kernel's to spoil, so the bitmaps say where the block ends.
		first := at/granule - 1
		g := first
		for ; h.isUsed(g) && (g == first || h.word(g).starts&bit(g) == 0); g++ {
			h.word(g).marks &^= bit(g)
		}
		pace.occupied -= min(pace.occupied, uint64(g-first)*granule)
		h.Toil(int64(g - first))
	}
	h.dropped, pace.cramped = nil, false
	h.beginSweep()
	h.sweepUntil(math.MaxInt64)
	h.phase, h.pacer = idle, pace
	h.cfg.Owner.Collecting(false)
}
