package heap

import (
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
	h.retireBuffer()
	return h.claim(h.takeOrCollect(size, size))
}

// TryBlock returns a block of want bytes, or else of at least need, if there is one without a collection.
func (h *Heap) TryBlock(need, want uint32) (Block, bool) {
	free, ok := h.take(want, want)
	if !ok {
		h.restoreHoles(need)
		free, ok = h.take(need, want)
	}
	if !ok {
		return Block{}, false
	}
	return h.claim(free), true
}

func (h *Heap) claim(free hole) Block {
	h.fresh = max(h.fresh, free.to)
	h.starts.set(free.from / granule)
	h.used.setRange(free.from/granule, free.to/granule)
	h.due -= min(h.due, uint64(free.size()))
	h.Store64(free.from, uint64(ir.NoType)<<32|uint64(free.size()))
	return Block{free.from + abi.HeaderSize, free.size()}
}
