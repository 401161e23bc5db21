package engine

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

// collect marks what the roots reach, and frees the rest. The current run must be retired.
func (in *Instance) collect() {
	const cost = 256
	h := &in.heap
	in.charge(cost)
	h.live = 0
	in.scan(0, in.p.globals, 1)
	if c := &in.call; c.args != nil {
		in.scan(c.argsAddr, c.args, 1)
	}
	for _, p := range h.pinned {
		in.mark(p)
	}
	for _, t := range in.threads.all {
		if t != nil {
			t.markRoots()
		}
	}
	for at, ok := h.grey.pop(); ok; at, ok = h.grey.pop() {
		header := in.load64(at)
		s, size := in.p.shapes[header>>32], uint32(header)-abi.HeaderSize
		if size < 2*s.size {
			in.scan(at+abi.HeaderSize, s, 1)
		} else {
			in.scan(at+abi.HeaderSize, s, size/s.size)
		}
	}
	in.sweep()
	in.setThreshold()
}

// scan marks what count values of a shape refer to. It does not recurse, since
// each of the kernel's goroutines would keep the Go stack that it grew.
func (in *Instance) scan(at Addr, s *shape, count uint32) {
	h := &in.heap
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
		in.charge(int64(1 + len(s.refs) + len(s.parts)))
		for _, offset := range s.refs {
			if p := in.load32(at + offset); p > in.heap.base {
				in.mark(p)
			}
		}
		if count--; len(s.parts) > 0 {
			h.parts, count = append(h.parts, part{at + s.size, count, s}), 0
			for _, p := range s.parts {
				h.parts = append(h.parts, part{at + p.offset, p.count, p.shape})
			}
		}
		at += s.size
	}
}

// mark keeps the object that p points into. A pointer just past an object's end
// is in it, which is why the granule is that of the byte before.
func (in *Instance) mark(p Addr) {
	const cost = 16 // its header and its marks may each wait for memory
	h, g := &in.heap, (p-1)/granule
	if int(g/64) >= len(h.marks) || h.marks.has(g) || !h.used.has(g) {
		return
	}
	first := h.starts.last(g)
	header := binary.LittleEndian.Uint64(in.mem[first*granule:])
	size, shape := uint32(header), header>>32
	end := first + size/granule
	if end <= g || int(end) > len(h.marks)*64 || shape >= uint64(len(in.p.shapes)) {
		in.corrupt("an object has a bad header")
	}
	// Marking all of an object answers later pointers into it without a search.
	h.marks.setRange(first, end)
	h.live += uint64(size)
	in.charge(cost + int64(size/granule/64))
	if in.p.shapes[shape] != nil {
		h.grey.push(first * granule)
	}
}

// sweep makes holes of what is not marked. It never touches the dead objects.
func (in *Instance) sweep() {
	h := &in.heap
	for w, marks := range h.marks {
		if w%1024 == 0 {
			in.charge(int64(min(1024, len(h.marks)-w)))
		}
		if in.p.opts.CollectAlways {
			for dead := h.used[w] &^ marks; dead != 0; dead &= dead - 1 {
				in.store64(Addr(w*64+bits.TrailingZeros64(dead))*granule, poison*0x0101010101010101)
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
		in.charge(4)
		h.release(hole{from * granule, to * granule})
		from = h.used.next(to, false)
	}
	// Holes are taken from the end of their list, and low ones keep the tail long.
	for _, holes := range h.holes {
		slices.Reverse(holes)
	}
}

// setThreshold schedules the next collection. It leaves half of the free memory
// for stacks, which must grow without one.
func (in *Instance) setThreshold() {
	h := &in.heap
	kept := h.live + uint64(h.base)
	room := in.maxMemory - min(kept, in.maxMemory)
	h.due = h.total + max(min(max(kept+kept/2, minBetween), room/2), runSize)
}
