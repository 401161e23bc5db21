package engine

import (
	"iter"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/heap"
)

const (
	// threadExtra pays for a coroutine's own goroutine, and firstSegment for its first native stack.
	threadExtra  = 4 << 10
	firstSegment = 16 << 10
	maxSegment   = 256 << 10
	// spareSegments is the most that a stack has, if it is to serve another thread.
	spareSegments = 2
)

// A segment is a heap object that holds part of a shadow stack. It takes frames
// up to their weight rather than their size, so the heap is charged for native
// stacks too. Those may never shrink, so a thread keeps its segments.
type segment struct {
	base, size uint32 // after the link
	// below is the weight of the frames in earlier segments, and budget the most in this one.
	below, budget uint64
}

// A shadow is a thread's shadow stack.
type shadow struct {
	segments []segment
	grown    uint64 // the bytes of all but the first
}

func (s segment) word() uint64 { return uint64(s.base)<<32 | s.budget }

const segmentOverhead = abi.HeaderSize + abi.LinkSize

func (ts *threads) maxWeight() uint64 {
	return uint64(min(max(ts.in.cfg.Limits.CallDepth, 0), 1<<30)) * abi.FrameWeight
}

func (ts *threads) newSegment(b heap.Block, link abi.SiteID) segment {
	ts.in.heap.Store64(b.Addr, uint64(link)<<32)
	return segment{base: b.Addr + abi.LinkSize, size: b.Size - segmentOverhead}
}

// bottomSegment returns the first segment for a thread, with extra bytes that take no frames. It may collect.
func (ts *threads) bottomSegment(extra uint32) segment {
	s := ts.newSegment(ts.in.heap.NewBlock(firstSegment+extra), abi.SiteNone)
	s.budget = min(uint64(s.size-extra), ts.maxWeight())
	return s
}

// newShadow returns the stack for a thread other than the main one. It may collect.
func (ts *threads) newShadow() (s shadow) {
	n := len(ts.spare)
	if n == 0 {
		return shadow{segments: []segment{ts.bottomSegment(threadExtra)}}
	}
	s, ts.spare = ts.spare[n-1], ts.spare[:n-1]
	ts.grown += s.grown
	return s
}

// retire takes the stack of a finished thread.
func (ts *threads) retire(s shadow) {
	ts.grown -= s.grown
	ts.in.heap.Store32(abi.AddrSplitLen, 0)
	if len(s.segments) <= spareSegments && s.grown <= firstSegment && len(ts.spare) < maxIdle {
		ts.spare = append(ts.spare, s)
	} else {
		ts.drop(s.segments)
	}
}

func (ts *threads) drop(segments []segment) {
	for _, s := range segments {
		ts.in.heap.DropBlock(s.base - abi.LinkSize)
	}
}

// dropSpare reports whether there were any spare stacks.
func (ts *threads) dropSpare() bool {
	spare := ts.spare
	for _, s := range spare {
		ts.drop(s.segments)
	}
	ts.spare = nil
	return len(spare) > 0
}

// nextSegment returns a stack word with room for weight, in the segment after that of word.
func (t *thread) nextSegment(word, weight uint64) uint64 {
	in, addr := t.in, Addr(word>>32)
	level := slices.IndexFunc(t.segments, func(s segment) bool { return addr-s.base <= s.size })
	if level < 0 {
		panic(heap.Corruption("its stack is outside every segment"))
	}
	t.heap.Charge(int64(32 + level/4))
	current := t.segments[level]
	below := current.below + current.budget - min(uint64(uint32(word)), current.budget)
	if below+weight > in.threads.maxWeight() {
		in.run.Stop(diag.Errorf(diag.LimitStack, "calls are nested deeper than the limit of %d small frames", in.cfg.Limits.CallDepth).
			Fix("recurse less deeply, or raise the call depth limit"))
	}
	if level+1 == len(t.segments) || uint64(t.segments[level+1].size) < weight {
		need := min(weight+segmentOverhead, t.heap.Limit())
		want := uint32(max(need, min(t.growth(current), maxSegment)+segmentOverhead))
		block, ok := t.heap.TryBlock(uint32(need), want)
		if !ok && in.threads.dropSpare() {
			block, ok = t.heap.TryBlock(uint32(need), want)
		}
		if !ok {
			in.run.Stop(in.owner.memoryError(weight))
		}
		t.heap.Charge(int64(block.Size)) // for the native stack too, which may be copied to new pages
		t.grown, in.threads.grown = t.grown+uint64(block.Size), in.threads.grown+uint64(block.Size)
		t.segments = slices.Insert(t.segments, level+1, in.threads.newSegment(block, abi.SiteLink))
	}
	next := &t.segments[level+1]
	next.below, next.budget = below, min(uint64(next.size), in.threads.maxWeight()-below)
	t.heap.Store32(next.base-abi.LinkSize, addr)
	t.heap.Store32(abi.AddrSplitBase, current.base)
	t.heap.Store32(abi.AddrSplitLen, current.size+1)
	t.heap.Store64(abi.AddrSplitNext, next.word())
	return next.word()
}

// growth returns the size of the segment to follow one. Concurrent calls have many threads, so theirs grow by halves.
func (t *thread) growth(last segment) uint64 {
	if t.in.p.concurrent {
		return (firstSegment + t.grown) / 2
	}
	return 2 * uint64(last.size)
}

// dropSegments lets the collector have all but an idle thread's first segment.
func (t *thread) dropSegments() {
	t.in.threads.drop(t.segments[1:])
	t.segments = t.segments[:1]
	t.in.threads.grown -= t.grown
	t.grown = 0
	t.heap.Store32(abi.AddrSplitLen, 0)
}

// shrink frees the stacks that a deep call left on an idle thread.
func (t *thread) shrink() {
	const shallow = 3
	t.sp, t.site = 0, abi.SiteNone
	if len(t.segments) > shallow {
		t.dropSegments()
		t.native = nil
	}
}

// frames yields the site and address of each frame, innermost first. It is for
// a thread that is suspended, or in an import that has its stack.
func (t *thread) frames() iter.Seq2[abi.SiteID, Addr] {
	return func(yield func(abi.SiteID, Addr) bool) {
		module := t.in.p.module
		// A frame always descends, so only a link could lead round in a circle.
		for sp, links := t.sp, len(t.segments); sp != 0; {
			switch site := t.heap.Load32(sp - 4); {
			case site == abi.SiteNone:
				return
			case site == abi.SiteLink && links > 0:
				sp, links = t.heap.Load32(sp-abi.LinkSize), links-1
			case site == abi.SiteLink || int(site) >= len(module.Sites):
				panic(heap.Corruption("a frame has a bad site"))
			default:
				size := module.Frames[module.Sites[site].Func].Size
				if size == 0 || size > sp {
					panic(heap.Corruption("a frame has a bad size"))
				}
				sp -= size
				if !yield(site, sp) {
					return
				}
			}
		}
	}
}

// beforeRunning marks the stack of a thread that is about to run, if the collector has yet to.
func (t *thread) beforeRunning() {
	if t.heap.Marking() && t.marked != t.in.owner.collection {
		t.markRoots()
	}
}

func (t *thread) markRoots() {
	in := t.in
	t.marked = in.owner.collection
	t.heap.Mark(t.closure)
	for _, s := range t.segments {
		t.heap.Mark(s.base)
	}
	for id, frame := range t.frames() {
		site := in.p.module.Sites[id]
		slots := in.p.module.Frames[site.Func].Slots
		t.heap.Toil(int64(4 + len(slots)/4))
		for _, slot := range slots {
			if slot.From < site.Index && site.Index < slot.To {
				t.heap.Scan(frame+slot.Offset, in.p.shapes.Of(slot.Type), 1)
			}
		}
	}
}
