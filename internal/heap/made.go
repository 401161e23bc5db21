package heap

import (
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// Define gives the next abi.Shape to an unnamed type that was made at run time, of types that have theirs.
func (h *Heap) Define(t *ir.Type, l *layout.Layout) {
	h.made = append(h.made, compose(t, l, func(id ir.TypeID) *Shape {
		s, _ := h.shape(uint64(id))
		return s
	}))
}

// shape returns the shape with a number, if there is one.
func (h *Heap) shape(n uint64) (*Shape, bool) {
	static := h.cfg.Shapes.objects
	if n < uint64(len(static)) {
		return static[n], true
	}
	n -= uint64(len(static))
	if n < uint64(len(h.made)) {
		return h.made[n], true
	}
	return nil, false
}

// Keep returns size zeroed bytes that are never freed. It may collect.
func (h *Heap) Keep(size uint64) Addr {
	addr := h.New(size, abi.Shape(ir.NoType)) // so that no cast can reach them
	h.kept = append(h.kept, addr)
	return addr
}
