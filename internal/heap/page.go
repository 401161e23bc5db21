package heap

import (
	"math/bits"

	"github.com/cordon/cordon/internal/abi"
)

const (
	// pageSize is the unit in which memory is counted and given back. It is that of the largest common system page.
	pageSize     = 16 << 10
	pageGranules = pageSize / granule
	pageWords    = pageGranules / 64

	// The first touch of a page takes longer than filling it. A small instance is let off.
	touchCost, untaxedSize = pageSize / 4, 1 << 20
	discardCost            = 256
)

// A page describes pageSize bytes of linear memory.
type page struct {
	// bits is nil until an object lies in the page.
	bits *[pageWords]word
	// cover is the header of the last object that was made over the page's first byte.
	cover Addr
	// dirty is the offset from which the page is known to be zero.
	dirty uint16
	// held says that the page counts towards the limit. Any other is zero, and takes no memory.
	held bool
}

// A word has three bits for each of 64 granules.
type word struct {
	// used covers the objects outside the buffer, and starts has their headers.
	used, starts uint64
	// marks covers what the collector has reached. Only the bit of a header says that it has seen the whole object.
	marks uint64
}

func (p *page) empty() bool {
	if p.bits != nil {
		for i := range p.bits {
			if p.bits[i].used != 0 {
				return false
			}
		}
	}
	return true
}

// word returns the word of a granule, or nil if no object lies near it.
func (h *Heap) word(g uint32) *word {
	if i := g / pageGranules; int(i) < len(h.pages) && h.pages[i].bits != nil {
		return &h.pages[i].bits[g/64%pageWords]
	}
	return nil
}

func bit(g uint32) uint64 { return 1 << (g % 64) }

// run returns the bits of the granules from g up to end that lie in g's word, and their number.
func run(g, end uint32) (mask uint64, n uint32) {
	n = min(end-g, 64-g%64)
	return ^uint64(0) >> (64 - n) << (g % 64), n
}

func (h *Heap) isUsed(g uint32) bool {
	w := h.word(g)
	return w != nil && w.used&bit(g) != 0
}

// headerOf returns the header of the object that a granule in use belongs to.
func (h *Heap) headerOf(g uint32) Addr {
	p := &h.pages[g/pageGranules]
	i := g / 64 % pageWords
	starts := p.bits[i].starts & (^uint64(0) >> (63 - g%64))
	for starts == 0 {
		if i == 0 {
			return p.cover
		}
		i--
		starts = p.bits[i].starts
	}
	return (g/pageGranules*pageGranules + i*64 + uint32(bits.Len64(starts)) - 1) * granule
}

// occupy records that objects fill some memory that is held. Those that a sweep has yet to meet are born marked.
func (h *Heap) occupy(r hole) {
	var born uint64
	if h.phase == marking || h.phase == clearing || h.unswept(r.from) {
		born = ^born
	}
	for g, end := r.from/granule, r.to/granule; g < end; {
		i := g / pageGranules
		p, stop := &h.pages[i], min(end, (i+1)*pageGranules)
		if p.bits == nil {
			p.bits = new([pageWords]word)
		}
		p.dirty = max(p.dirty, uint16((stop-i*pageGranules)*granule))
		for g < stop {
			mask, n := run(g, stop)
			w := &p.bits[g/64%pageWords]
			w.used, w.marks = w.used|mask, w.marks|mask&born
			g += n
		}
	}
	h.occupied += uint64(r.size())
	h.since += uint64(r.size())
}

// enter records where an object begins, in memory that is occupied.
func (h *Heap) enter(header Addr, size uint32) {
	g := header / granule
	h.pages[g/pageGranules].bits[g/64%pageWords].starts |= bit(g)
	for i := header/pageSize + 1; i*pageSize < header+size; i++ {
		h.pages[i].cover = header
	}
}

// zero clears memory that is held, free of charge. It touches none that is zero already.
func (h *Heap) zero(from, to Addr) {
	for from < to {
		start := from / pageSize * pageSize
		if end := min(to, start+Addr(h.pages[from/pageSize].dirty)); from < end {
			clear(h.mem[from:end])
		}
		from = start + pageSize
	}
}

// extend makes the addresses below size usable, and reports whether it could.
func (h *Heap) extend(size uint64) bool {
	if size <= uint64(len(h.mem)) {
		return true
	}
	mem, ok := h.cfg.Owner.Grow(inUnits(size))
	if ok {
		h.mem = mem
		h.pages = append(h.pages, make([]page, len(mem)/pageSize-len(h.pages))...)
		h.idle.resize(len(h.pages))
	}
	return ok
}

// inUnits rounds a size up to the unit in which the owner deals.
func inUnits(size uint64) uint64 { return (size + abi.PageSize - 1) / abi.PageSize * abi.PageSize }

// afford reports whether so many more pages may be held.
func (h *Heap) afford(pages int) bool {
	size := inUnits(uint64(h.held+pages) * pageSize)
	if size <= h.reserved {
		return true
	}
	if size > h.cfg.Limit || !h.cfg.Owner.Reserve(size-h.reserved, h.urgent) {
		return false
	}
	h.reserved = size
	return true
}

// hold makes free memory count towards the limit, and reports whether there is room for that.
func (h *Heap) hold(r hole) bool {
	first, end := r.from/pageSize, (r.to+pageSize-1)/pageSize
	missing := 0
	for i := first; i < end; i++ {
		h.idle.remove(i)
		if !h.pages[i].held {
			missing++
		}
	}
	if !h.afford(missing) {
		h.spend(int64(end - first))
		idle := h.idle.count
		for h.idle.count > 0 && h.held+missing > int(h.reserved/pageSize) {
			h.discardIdle(h.held + missing - int(h.reserved/pageSize))
		}
		if idle == 0 || !h.afford(missing) {
			h.noteIdle(first, end)
			h.cramped = true
			return false
		}
	}
	for i := first; i < end; i++ {
		h.pages[i].held = true
	}
	taxed := min(missing, h.held+missing-untaxedSize/pageSize)
	h.held += missing
	h.spend(int64(max(taxed, 0)) * touchCost)
	return true
}

// noteIdle finds the idle pages from first up to end.
func (h *Heap) noteIdle(first, end uint32) {
	for i := first; i < end; i++ {
		buffered := i*pageSize < h.bufferEnd && h.buffer < (i+1)*pageSize
		if p := &h.pages[i]; p.held && i*pageSize >= h.base && !buffered && p.empty() {
			h.idle.add(i)
		}
	}
}

// discardIdle gives the system back the highest idle page, and those next to it, up to a number.
func (h *Heap) discardIdle(most int) {
	last := h.idle.greatest()
	first := last
	for int(last-first)+1 < most && h.idle.has(first-1) {
		first--
	}
	for i := first; i <= last; i++ {
		h.idle.remove(i)
		h.pages[i] = page{}
	}
	n := last - first + 1
	h.held -= int(n)
	h.cfg.Owner.Discard(first*pageSize, n*pageSize)
	h.Toil(int64(4+n) * discardCost)
}

// unreserve gives the owner back what no page needs.
func (h *Heap) unreserve() {
	if size := inUnits(uint64(h.held) * pageSize); size < h.reserved {
		h.cfg.Owner.Unreserve(h.reserved - size)
		h.reserved = size
	}
}

// A pageSet is a set of page numbers.
type pageSet struct {
	words []uint64
	count int
	// top is above every word that has a member.
	top int
}

func (s *pageSet) resize(pages int) {
	s.words = append(s.words, make([]uint64, (pages+63)/64-len(s.words))...)
}

func (s *pageSet) has(i uint32) bool { return s.words[i/64]&bit(i) != 0 }

func (s *pageSet) add(i uint32) {
	if !s.has(i) {
		s.words[i/64] |= bit(i)
		s.count++
		s.top = max(s.top, int(i/64)+1)
	}
}

func (s *pageSet) remove(i uint32) {
	if s.has(i) {
		s.words[i/64] &^= bit(i)
		s.count--
	}
}

// greatest returns the greatest member of a set that is not empty.
func (s *pageSet) greatest() uint32 {
	for s.words[s.top-1] == 0 {
		s.top--
	}
	return uint32((s.top-1)*64 + bits.Len64(s.words[s.top-1]) - 1)
}
