package engine

import (
	"iter"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/diag"
)

const (
	// threadExtra pays for a coroutine's own goroutine, and firstSegment for its first native stack.
	threadExtra  = 4 << 10
	firstSegment = 16 << 10
	maxSegment   = 256 << 10
)

// A segment is a heap object that holds part of a shadow stack. It takes frames
// up to their weight rather than their size, so the heap is charged for native
// stacks too. wazero never shrinks those, so a thread keeps its segments.
type segment struct {
	base, size uint32 // after the link
	// below is the weight of the frames in earlier segments, and budget the most in this one.
	below, budget uint64
}

func (s segment) word() uint64 { return uint64(s.base)<<32 | s.budget }

const segmentOverhead = abi.HeaderSize + abi.LinkSize

func (in *Instance) maxWeight() uint64 {
	return uint64(min(max(in.cfg.Limits.CallDepth, 0), 1<<30)) * abi.FrameWeight
}

func (in *Instance) newSegment(free hole, link abi.SiteID) segment {
	at := in.claim(free)
	in.store64(at, uint64(link)<<32)
	return segment{base: at + abi.LinkSize, size: free.size() - segmentOverhead}
}

// bottomSegment returns the first segment for a thread, with extra bytes that take no frames. It may collect.
func (in *Instance) bottomSegment(extra uint32) segment {
	in.retireRun()
	s := in.newSegment(in.takeOrCollect(firstSegment+extra, firstSegment+extra), abi.SiteNone)
	s.budget = min(uint64(s.size-extra), in.maxWeight())
	return s
}

// nextSegment returns a stack word with room for weight, in the segment after that of word.
func (t *thread) nextSegment(word, weight uint64) uint64 {
	in, addr := t.in, Addr(word>>32)
	level := slices.IndexFunc(t.segments, func(s segment) bool { return addr-s.base <= s.size })
	if level < 0 {
		in.corrupt("its stack is outside every segment")
	}
	in.charge(int64(32 + level/4))
	current := t.segments[level]
	below := current.below + current.budget - min(uint64(uint32(word)), current.budget)
	if below+weight > in.maxWeight() {
		in.stop(diag.Errorf(diag.LimitStack, "calls are nested deeper than the limit of %d small frames", in.cfg.Limits.CallDepth).
			Fix("recurse less deeply, or raise the call depth limit"))
	}
	if level+1 == len(t.segments) || uint64(t.segments[level+1].size) < weight {
		need := min(weight+segmentOverhead, in.maxMemory)
		want := uint32(max(need, min(2*uint64(current.size), maxSegment)+segmentOverhead))
		free, ok := in.take(want, want)
		if !ok {
			in.restoreHoles(uint32(need))
			if free, ok = in.take(uint32(need), want); !ok {
				in.stop(in.memoryError(weight))
			}
		}
		in.charge(int64(free.size())) // for the native stack too, which wazero copies to new pages
		t.segments = slices.Insert(t.segments, level+1, in.newSegment(free, abi.SiteLink))
	}
	next := &t.segments[level+1]
	next.below, next.budget = below, min(uint64(next.size), in.maxWeight()-below)
	in.store32(next.base-abi.LinkSize, addr)
	in.store32(abi.AddrSplitBase, current.base)
	in.store32(abi.AddrSplitLen, current.size+1)
	in.store64(abi.AddrSplitNext, next.word())
	return next.word()
}

// dropSegments lets the collector have all but an idle thread's first segment.
func (t *thread) dropSegments() {
	t.segments = t.segments[:1]
	t.in.store32(abi.AddrSplitLen, 0)
}

// shrink frees the stacks that a deep call left on an idle thread.
func (t *thread) shrink() {
	const shallow = 3
	if t.sp, t.site = 0, abi.SiteNone; len(t.segments) > shallow {
		t.dropSegments()
		t.enter = nil
	}
}

// frames yields the site and address of each frame, innermost first. It is for
// a thread that is suspended, or in an import that has its stack.
func (t *thread) frames() iter.Seq2[abi.SiteID, Addr] {
	return func(yield func(abi.SiteID, Addr) bool) {
		in, module := t.in, t.in.p.module
		// A frame always descends, so only a link could lead round in a circle.
		for sp, links := t.sp, len(t.segments); sp != 0; {
			switch site := in.load32(sp - 4); {
			case site == abi.SiteNone:
				return
			case site == abi.SiteLink && links > 0:
				sp, links = in.load32(sp-abi.LinkSize), links-1
			case site == abi.SiteLink || int(site) >= len(module.Sites):
				in.corrupt("a frame has a bad site")
			default:
				size := module.Frames[module.Sites[site].Func].Size
				if size == 0 || size > sp {
					in.corrupt("a frame has a bad size")
				}
				if sp -= size; !yield(site, sp) {
					return
				}
			}
		}
	}
}

func (t *thread) markRoots() {
	in := t.in
	in.mark(t.closure)
	for _, s := range t.segments {
		in.mark(s.base)
	}
	for id, frame := range t.frames() {
		site := in.p.module.Sites[id]
		slots := in.p.module.Frames[site.Func].Slots
		in.charge(int64(4 + len(slots)/4))
		for _, slot := range slots {
			if slot.From < site.Index && site.Index < slot.To {
				in.scan(frame+slot.Offset, in.p.shapes[slot.Type], 1)
			}
		}
	}
}
