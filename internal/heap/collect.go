package heap

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cordon/cordon/internal/abi"
)

const (
	// minBetween is the least allocation between collections, unless memory is short.
	minBetween = 256 << 10
	poison     = 0xdb
)

// Collect frees all that is neither pinned nor reached from the roots, which markRoots gives to Mark and Scan.
func (h *Heap) Collect(markRoots func()) {
	const cost = 256
	busy := h.busy
	h.busy = true
	defer func() { h.busy = busy }()
	h.retireBuffer()
	h.spend(cost)
	h.live, h.large = 0, nil
	for _, p := range h.pinned {
		h.Mark(p)
	}
	for _, p := range h.kept {
		h.Mark(p)
	}
	markRoots()
	for at, ok := h.grey.pop(); ok; at, ok = h.grey.pop() {
		header := h.Load64(at)
		s, _ := h.shape(header >> 32)
		size := uint32(header) - abi.HeaderSize
		if size < 2*s.size {
			h.Scan(at+abi.HeaderSize, s, 1)
		} else {
			h.Scan(at+abi.HeaderSize, s, size/s.size)
		}
	}
	h.sweep()
	h.schedule()
}

// Scan marks what count values of a shape refer to. It does not recurse, since
// each of the kernel's goroutines would keep the Go stack that it grew.
func (h *Heap) Scan(at Addr, s *Shape, count uint32) {
	for {
		if count == 0 {
			if len(h.parts) == 0 {
				return
			}
			next := h.parts[len(h.parts)-1]
			h.parts = h.parts[:len(h.parts)-1]
			at, s, count = next.offset, next.shape, next.count
			continue
		}
		h.spend(int64(1 + len(s.refs) + len(s.parts)))
		for _, offset := range s.refs {
			if p := h.Load32(at + offset); p > h.base {
				h.Mark(p)
			}
		}
		count--
		if len(s.parts) > 0 {
			h.parts, count = append(h.parts, part{at + s.size, count, s}), 0
			for _, p := range s.parts {
				h.parts = append(h.parts, part{at + p.offset, p.count, p.shape})
			}
		}
		at += s.size
	}
}

// Mark keeps the object that p points into. A pointer just past an object's end
// is in it, which is why the granule is that of the byte before.
func (h *Heap) Mark(p Addr) {
	const cost = 16 // its header and its marks may each wait for memory
	g := (p - 1) / granule
	if int(g/64) >= len(h.marks) || h.marks.has(g) || !h.used.has(g) {
		return
	}
	first := h.starts.last(g)
	header := binary.LittleEndian.Uint64(h.mem[first*granule:])
	size := uint32(roundUp(uint64(uint32(header))))
	shape, known := h.shape(header >> 32)
	end := first + size/granule
	if end <= g || int(end) > len(h.marks)*64 || !known {
		panic(Corruption("an object has a bad header"))
	}
	// Marking all of an object answers later pointers into it without a search.
	h.marks.setRange(first, end)
	h.live += uint64(size)
	h.spend(cost + int64(size/granule/64))
	if shape != nil {
		h.grey.push(first * granule)
	}
}

// sweep makes holes of what is not marked. It never touches the dead objects.
func (h *Heap) sweep() {
	for w, marks := range h.marks {
		if w%1024 == 0 {
			h.spend(int64(min(1024, len(h.marks)-w)))
		}
		if h.cfg.CollectAlways {
			for dead := h.used[w] &^ marks; dead != 0; dead &= dead - 1 {
				h.Store64(Addr(w*64+bits.TrailingZeros64(dead))*granule, poison*0x0101010101010101)
			}
		}
		h.starts[w] &= marks
	}
	h.used, h.marks = h.marks, h.used
	clear(h.marks)
	for class := range h.holes {
		h.holes[class] = h.holes[class][:0]
	}
	h.tail = 0
	for from := h.base / granule; ; {
		to := h.used.next(from, true)
		if int(to) == len(h.used)*64 {
			h.tail = from * granule
			break
		}
		h.spend(4)
		h.release(hole{from * granule, to * granule})
		from = h.used.next(to, false)
	}
	// Holes are taken from the end of their list, and low ones keep the tail long.
	for _, holes := range h.holes {
		slices.Reverse(holes)
	}
}

// schedule schedules the next collection. It leaves half of the free memory
// for stacks, which must grow without one.
func (h *Heap) schedule() {
	kept := h.live + uint64(h.base)
	room := h.cfg.Limit - min(kept, h.cfg.Limit)
	h.due = h.total + max(min(max(kept+kept/2, minBetween), room/2), BufferSize)
}
