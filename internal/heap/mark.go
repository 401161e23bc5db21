package heap

import (
	"encoding/binary"

	"github.com/cordon/cordon/internal/abi"
)

const (
	// visitCost is for an object's header and marks, each of which may wait for memory.
	visitCost = 16
	// pageCost is for going through the words of a page.
	pageCost = 16
	// fewRefs is how many references are scanned between looks at the work done.
	fewRefs = 256
)

// A scan is what is left to do of some values that lie side by side.
type scan struct {
	at    Addr
	count uint32
	shape *Shape
	// next indexes the first value's references, and then its parts.
	next int
}

// A marker is the state of marking. It takes up one object at a time, and can stop anywhere within it.
type marker struct {
	// grey holds a granule of each object that is reached and not yet visited.
	grey worklist
	// unmarked is the part of the present object that has yet to be marked, and scans what has yet to be read.
	unmarked hole
	scans    []scan
	// marked adds up the objects that have been visited.
	marked uint64
}

// Mark keeps the object that p points into. It is for [Owner]'s roots.
func (h *Heap) Mark(p Addr) {
	h.shade(p)
	h.Toil(1)
}

// Scan is Mark for all that count values of a shape refer to.
func (h *Heap) Scan(at Addr, s *Shape, count uint32) {
	if s == nil || count == 0 {
		return
	}
	below := len(h.scans)
	for h.scans = append(h.scans, scan{at, count, s, 0}); len(h.scans) > below; {
		h.scanSome()
	}
}

// shade has the object that p points into visited. A pointer just past an object's
// end is in it, which is why the granule is that of the byte before.
func (h *Heap) shade(p Addr) {
	g := (p - 1) / granule
	w := h.word(g)
	if w == nil || w.used&^w.marks&bit(g) == 0 {
		return
	}
	if w.starts&bit(g) != 0 { // the mark of a header is for visit to set
		g++
		w = h.word(g)
		if w == nil || w.marks&bit(g) != 0 {
			return
		}
	}
	w.marks |= bit(g)
	h.grey.push(g)
}

// markUntil marks until so much work is done, and reports whether nothing is left.
func (h *Heap) markUntil(work int64) bool {
	for h.work < work {
		if h.unmarked.size() > 0 {
			h.markSome()
			h.Toil(pageCost)
		} else if len(h.scans) > 0 {
			h.scanSome()
		} else if g, ok := h.grey.pop(); ok {
			h.visit(g)
		} else if !h.drainLog() && !h.markKept() && !h.cfg.Owner.MoreRoots() {
			return true
		}
	}
	return false
}

// visit takes up the object that a granule is in. That of a small one is done when it returns.
func (h *Heap) visit(g uint32) {
	w := &h.pages[g/pageGranules].bits[g/64%pageWords]
	// Most pointers lead to an object's start. As a branch, that lets the header be read before the bitmap has come.
	first := g - 1
	if w.starts&(bit(g)>>1) == 0 || w.starts&bit(g) != 0 {
		first = h.headerOf(g) / granule
		w = h.word(first)
	}
	if w == nil || w.marks&bit(first) != 0 {
		h.Toil(visitCost / 4)
		return
	}
	header := binary.LittleEndian.Uint64(h.mem[first*granule:])
	at, size, n := first*granule+abi.HeaderSize, uint32(header)-abi.HeaderSize, (uint32(header)-1)/granule+1
	s, known := h.shape(header >> 32)
	if first+n <= g || int(first+n) > len(h.mem)/granule || !known || s != nil && s.size > size {
		panic(Corruption("an object has a bad header"))
	}
	// Marking all of an object answers later pointers into it without a search.
	cost := int64(visitCost)
	if first%64+n <= 64 {
		w.marks |= ^uint64(0) >> ((64 - n) % 64) << (first % 64)
	} else {
		h.unmarked = hole{first * granule, (first + n) * granule}
		h.markSome()
		cost += int64(min(size, pageSize) / (pageSize / pageCost))
	}
	h.marked += uint64(n) * granule
	switch {
	case s == nil:
	case size >= 2*s.size:
		h.scans = append(h.scans, scan{at, size / s.size, s, 0})
	case len(s.parts) > 0 || len(s.refs) > fewRefs:
		h.scans = append(h.scans, scan{at, 1, s, 0})
	default:
		h.shadeAll(at, s.refs)
		cost += int64(1 + len(s.refs))
	}
	h.Toil(cost)
}

// markPinned marks what is pinned, before anything else. It scans none of it: that holds nothing that is not
// pinned or rooted too, and the work must not depend on types, since a replay makes unused objects as bytes.
func (h *Heap) markPinned() {
	for _, p := range h.pinned {
		if g := (p - 1) / granule; h.isUsed(g) {
			o := h.objectAt(h.headerOf(g))
			h.unmarked = hole{o.Addr - abi.HeaderSize, o.Addr + Addr(roundUp(uint64(o.Size)))}
			for h.marked += uint64(h.unmarked.size()); h.unmarked.size() > 0; h.Toil(pageCost / 4) {
				h.markSome()
			}
		}
	}
}

// markSome marks what is left of the present object in one page.
func (h *Heap) markSome() {
	g := h.unmarked.from / granule
	end := min(h.unmarked.to/granule, (g/pageGranules+1)*pageGranules)
	h.unmarked.from = end * granule
	words := h.pages[g/pageGranules].bits
	if words == nil {
		panic(Corruption("an object has a bad header"))
	}
	for g < end {
		mask, n := run(g, end)
		words[g/64%pageWords].marks |= mask
		g += n
	}
}

func (h *Heap) shadeAll(at Addr, refs []uint32) {
	mem := h.mem
	for _, offset := range refs {
		i := uint64(at) + uint64(offset)
		if i+4 > uint64(len(mem)) {
			panic(Corruption("an address is outside its memory"))
		}
		if p := binary.LittleEndian.Uint32(mem[i:]); p > h.base {
			h.shade(p)
		}
	}
}

// scanSome does a little of the last scan. It does not recurse, since each of the
// kernel's goroutines would keep the Go stack that it grew.
func (h *Heap) scanSome() {
	last := len(h.scans) - 1
	job := &h.scans[last]
	s, cost := job.shape, 0
	for job.count > 0 && cost < fewRefs {
		refs := s.refs[min(job.next, len(s.refs)):]
		refs = refs[:min(len(refs), fewRefs)]
		h.shadeAll(job.at, refs)
		job.next += len(refs)
		cost += 1 + len(refs)
		if i := job.next - len(s.refs); i == len(s.parts) {
			job.at, job.count, job.next = job.at+s.size, job.count-1, 0
		} else if i >= 0 {
			job.next++
			p := s.parts[i]
			h.scans = append(h.scans, scan{job.at + p.offset, p.count, p.shape, 0})
			h.Toil(int64(cost))
			return
		}
	}
	if job.count == 0 {
		h.scans = h.scans[:last]
	}
	h.Toil(int64(cost))
}

// Marking reports whether a collection is finding what is live. Until it ends, the owner must
// mark a stack before code runs on it, and call [Heap.Overwrite] before it changes references.
func (h *Heap) Marking() bool { return h.phase == marking }

// Overwrite is the write barrier: it precedes a change to the values of a shape in
// so many bytes. What they refer to was live when the collection began, so it is kept.
func (h *Heap) Overwrite(at Addr, bytes uint32, shape abi.Shape) {
	if h.phase != marking {
		return
	}
	s, known := h.shape(uint64(shape))
	if !known {
		panic(Corruption("a value has a bad shape"))
	}
	if s != nil {
		h.Scan(at, s, bytes/s.size)
	}
}

// FlushLog empties the log that the kernel's own barrier has filled. It also marks a
// little, so that a kernel that has ceased to allocate does not keep the barrier for ever.
func (h *Heap) FlushLog() {
	if h.drainLog() && h.cfg.Stress == 0 {
		h.step(abi.MaxLog)
	}
}

// drainLog marks what the kernel has overwritten, and reports whether there was any.
func (h *Heap) drainLog() bool {
	next := h.Load32(abi.AddrLogNext)
	if h.phase != marking || next == abi.AddrLog {
		return false
	}
	if next < abi.AddrLog || next > abi.AddrLogEnd {
		panic(Corruption("its heap is out of order"))
	}
	for at := Addr(abi.AddrLog); at < next; at += 4 {
		h.shade(h.Load32(at))
	}
	h.Store32(abi.AddrLogNext, abi.AddrLog)
	h.Toil(int64(next-abi.AddrLog) / 4)
	return true
}

// markKept marks some of the objects that are never freed, and reports whether there were any left.
func (h *Heap) markKept() bool {
	if h.cursor == len(h.kept) {
		return false
	}
	h.Mark(h.kept[h.cursor])
	h.cursor++
	return true
}
