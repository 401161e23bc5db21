package heap

import (
	"cmp"
	"slices"

	"github.com/cordon/cordon/internal/abi"
)

// An Object is an allocation, less its header.
type Object struct {
	Addr  Addr
	Size  uint32
	Shape abi.Shape
}

// largeObject is the size from which an object that was found is remembered. A search
// takes time in proportion to an object's size, and is then paid for once in a collection.
const largeObject = 4 << 10

// Find returns the object that p points into, or just past.
func (h *Heap) Find(p Addr) (Object, bool) {
	const cost = 16
	h.spend(cost)
	if p <= h.base || int(p) > len(h.mem) {
		return Object{}, false
	}
	g := (p - 1) / granule
	if !h.used.has(g) {
		h.enterBuffer()
		if !h.used.has(g) {
			return Object{}, false
		}
	}
	i, _ := slices.BinarySearchFunc(h.large, p, func(o Object, p Addr) int { return cmp.Compare(o.Addr+o.Size, p) })
	if i < len(h.large) && h.large[i].Addr <= p {
		return h.large[i], true
	}
	first := h.starts.last(g)
	h.spend(int64(g-first) / 64)
	header := h.Load64(first * granule)
	if uint32(header) <= abi.HeaderSize || uint64(first*granule)+uint64(uint32(header)) > uint64(len(h.mem)) {
		panic(Corruption("an object has a bad header"))
	}
	o := Object{first*granule + abi.HeaderSize, uint32(header) - abi.HeaderSize, abi.Shape(header >> 32)}
	if p < o.Addr || p-o.Addr > o.Size {
		return Object{}, false
	}
	if o.Size >= largeObject {
		h.spend(int64(len(h.large) - i))
		h.large = slices.Insert(h.large, i, o)
	}
	return o, true
}
