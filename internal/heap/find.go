package heap

import "github.com/cordon/cordon/internal/abi"

// An Object is an allocation, less its header.
type Object struct {
	Addr  Addr
	Size  uint32
	Shape abi.Shape
}

// Find returns the object that p points into, or just past.
func (h *Heap) Find(p Addr) (Object, bool) {
	const cost = 24
	h.spend(cost)
	if p <= h.base || int(p) > len(h.mem) {
		return Object{}, false
	}
	g := (p - 1) / granule
	if !h.isUsed(g) {
		h.enterBuffer()
		if !h.isUsed(g) {
			return Object{}, false
		}
	}
	o := h.objectAt(h.headerOf(g))
	return o, o.Addr <= p && p-o.Addr <= o.Size
}

func (h *Heap) objectAt(at Addr) Object {
	header := h.Load64(at)
	if size := uint32(header); size <= abi.HeaderSize || uint64(at)+uint64(size) > uint64(len(h.mem)) {
		panic(Corruption("an object has a bad header"))
	}
	return Object{at + abi.HeaderSize, uint32(header) - abi.HeaderSize, abi.Shape(header >> 32)}
}

// forgetObjects clears Config.Notes. What the kernel can reach from now on outlasts this collection.
func (h *Heap) forgetObjects() {
	h.Toil(int64(h.cfg.NotesSize / abi.BytesPerFuel))
	clear(h.View(h.cfg.Notes, int(h.cfg.NotesSize)))
}
