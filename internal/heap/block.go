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
