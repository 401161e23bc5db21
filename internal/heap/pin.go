package heap

import (
	"iter"
	"math"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// Alloc returns n zeroed values of a type, never at address 0, and pins them. It may collect.
// While they are pinned, they may refer only to what is pinned too, or has a root.
func (h *Heap) Alloc(elem ir.TypeID, n int) Addr {
	size := uint64(min(n, math.MaxInt32)) * uint64(h.cfg.Shapes.layout.Of(elem).Size)
	h.requested += size + abi.HeaderSize
	addr := h.New(size, abi.Shape(elem))
	h.pinned = append(h.pinned, addr)
	return addr
}

// AllocString is Alloc of bytes, and then Write.
func (h *Heap) AllocString(s string) Addr {
	h.requested += uint64(len(s)) + abi.HeaderSize
	addr := h.New(uint64(len(s)), abi.Shape(ir.TUint8))
	h.pinned = append(h.pinned, addr)
	if len(s) < abi.BytesPerFuel {
		copy(h.View(addr, len(s)), s)
	} else {
		transfer(h, h.View(addr, len(s)), s)
	}
	return addr
}

// Pinned yields the address and size of what is pinned, in order. It leaves out what is empty.
func (h *Heap) Pinned() iter.Seq2[Addr, uint32] {
	return func(yield func(Addr, uint32) bool) {
		for _, addr := range h.pinned {
			if addr != abi.AddrEmpty && !yield(addr, h.Load32(addr-abi.HeaderSize)-abi.HeaderSize) {
				return
			}
		}
	}
}

// Requested counts the bytes that Alloc and AllocString were asked for since Unpin, whether or not they fitted.
func (h *Heap) Requested() uint64 { return h.requested }

// Unpin lets the collector have what was pinned, unless a root now leads to it.
func (h *Heap) Unpin() { h.pinned, h.requested = h.pinned[:0], 0 }
