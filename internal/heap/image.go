package heap

import (
	"slices"

	"github.com/cordon/cordon/internal/abi"
)

// An Image is a copy of a heap and its memory. It is safe for concurrent use.
type Image struct {
	extent uint64
	pieces []piece
	state  state
}

// A piece is memory that is not zero.
type piece struct {
	at    Addr
	bytes []byte
}

// Snapshot copies a heap that has just been compacted, but for size bytes at an address, whose contents are dead.
func (h *Heap) Snapshot(dead Addr, size uint32) *Image {
	image := &Image{extent: inUnits(uint64(h.tail) + abi.Slack), state: h.clone()}
	for i := range h.pages {
		from := Addr(i * pageSize)
		to := min(from+Addr(h.pages[i].dirty), h.tail)
		// The pages of what is left out cost nothing until they are touched.
		for _, r := range []hole{{from, min(to, dead)}, {max(from, dead+size), to}} {
			if r.from < r.to {
				image.pieces = append(image.pieces, piece{r.from, h.Bytes(r.from, r.size())})
			}
		}
	}
	s := &image.state
	s.pages = s.pages[:image.extent/pageSize]
	s.idle = pageSet{}
	s.idle.resize(len(s.pages))
	return image
}

// Restore makes a heap that has no memory yet into a copy of an image.
func (h *Heap) Restore(image *Image) {
	var ok bool
	h.urgent = true
	defer func() { h.urgent = false }()
	if h.afford(image.state.held) {
		h.mem, ok = h.cfg.Owner.Grow(image.extent)
	}
	if !ok {
		h.cfg.Owner.Exhausted(image.state.reserved)
	}
	for _, p := range image.pieces {
		copy(h.mem[p.at:], p.bytes)
	}
	h.state = image.state.clone()
}

func (s *state) clone() state {
	c := *s
	c.pages, c.idle.words = slices.Clone(s.pages), slices.Clone(s.idle.words)
	for i := range c.pages {
		if p := &c.pages[i]; p.bits != nil {
			p.bits = new(*p.bits)
		}
	}
	c.free, c.weak = s.free.clone(), s.weak.clone()
	c.made, c.kept = slices.Clip(s.made), slices.Clip(s.kept) // they only grow
	return c
}
