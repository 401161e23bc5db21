package engine

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

const (
	granule = abi.HeaderSize
	// runSize is how much free memory the kernel is given at a time.
	runSize = 32 << 10
	// glance is how many holes of a size class are looked at before memory grows.
	glance = 8
	// goodHole is the size below which a hole is used only as a last resort.
	goodHole = 256
)

// A hole is free memory.
type hole struct{ from, to Addr }

func (h hole) size() uint32 { return h.to - h.from }

// The heap lies above static memory. Objects of all sizes are allocated side by
// side in a run, by the kernel itself, and never move. So freed neighbours merge,
// and serve any size.
type heap struct {
	heapState
	// run begins the current run. Its objects and then its zeroes end where Instance.runBounds says.
	run Addr
	// pinned holds what the host has allocated and may not have linked to a root yet.
	pinned []Addr
	marks  bitmap
	grey   worklist
	// parts holds what scan has still to do. Its offsets are addresses.
	parts []part
}

// heapState is the part of a heap that an image keeps.
type heapState struct {
	base Addr
	// tail begins the free memory that reaches the end, and fresh that which was never used.
	tail, fresh Addr
	// holes[i] holds those from 1<<i bytes up to twice that, and larger ones that a search has passed over.
	holes [32][]hole
	// used covers the objects outside the current run, and starts marks their headers.
	used, starts bitmap
	// total counts the bytes ever allocated outside the current run.
	total uint64
	// live is the size of what the last collection kept. The next is due when total passes due.
	live, due uint64
}

// cover extends the bitmaps to a memory of size bytes.
func (h *heap) cover(size int) {
	for _, b := range []*bitmap{&h.used, &h.starts, &h.marks} {
		*b = append(*b, make(bitmap, size/granule/64-len(*b))...)
	}
}

func (in *Instance) runBounds() (next, end Addr) {
	both := binary.LittleEndian.Uint64(in.mem[abi.AddrHeapNext:])
	return Addr(both), Addr(both >> 32)
}

func (in *Instance) setRun(run hole) {
	in.heap.run = run.from
	in.store32(abi.AddrHeapNext, run.from)
	in.store32(abi.AddrHeapEnd, run.to)
}

// allocated counts the bytes ever allocated.
func (in *Instance) allocated() uint64 {
	next, _ := in.runBounds()
	return in.heap.total + uint64(next-in.heap.run)
}

// allocate returns the address of size zeroed bytes. It may collect.
func (in *Instance) allocate(size uint64, shape abi.Shape) Addr {
	if size == 0 {
		return abi.AddrEmpty
	}
	total := (size+granule-1)/granule*granule + abi.HeaderSize
	at, end := in.runBounds()
	if uint64(at)+total > uint64(end) {
		g := &in.call.guard
		g.midway = g.on
		at = in.newRun(total)
		g.midway = false
	} else {
		in.charge(int64(total / abi.BytesPerFuel))
	}
	in.store64(at, uint64(shape)<<32|total)
	in.store32(abi.AddrHeapNext, at+Addr(total))
	return at + abi.HeaderSize
}

// newRun replaces the current run with one of at least size bytes, and charges for those.
func (in *Instance) newRun(size uint64) Addr {
	const cost = 64
	h := &in.heap
	in.charge(cost)
	if size > in.maxMemory {
		in.stop(in.memoryError(size))
	}
	in.checkAllocated(size)
	in.retireRun()
	need, want := uint32(size), max(uint32(size), runSize)
	if in.p.opts.CollectAlways {
		want, h.due = need, 0
	}
	run := in.takeOrCollect(need, want)
	dirty := min(run.to, max(h.fresh, run.from)) - run.from
	h.fresh = max(h.fresh, run.to)
	b := in.bytes(run.from, dirty)
	in.inChunks(int(need), func(from, to int) { clear(b[min(from, len(b)):min(to, len(b))]) })
	clear(b[min(need, dirty):])
	in.setRun(run)
	return run.from
}

// takeOrCollect is take, with a collection when one is due and before failing.
func (in *Instance) takeOrCollect(need, want uint32) hole {
	if in.heap.total+uint64(need) <= in.heap.due {
		if free, ok := in.take(need, want); ok {
			return free
		}
	}
	if pr := in.call.profile; pr != nil {
		pr.collect()
	} else {
		in.collect()
	}
	free, ok := in.take(need, want)
	if !ok {
		in.call.guard.collected = true
		in.stop(in.memoryError(uint64(need)))
	}
	return free
}

// retireRun records the objects of the current run, and frees the rest of it.
func (in *Instance) retireRun() {
	h := &in.heap
	next, end := in.runBounds()
	if next < h.run || end < next || int(end) > len(in.mem) {
		in.corrupt("its heap is out of order")
	}
	for at, mem := h.run, in.mem; at < next; {
		size := binary.LittleEndian.Uint32(mem[at:])
		if size == 0 || size%granule != 0 || size > next-at {
			in.corrupt("an object has a bad size")
		}
		h.starts.set(at / granule)
		at += size
	}
	h.used.setRange(h.run/granule, next/granule)
	h.total += uint64(next - h.run)
	h.release(hole{next, end})
	in.setRun(hole{})
}

func (h *heap) release(free hole) {
	switch size := free.size(); {
	case free.to == h.tail:
		h.tail = free.from
	case size >= 2*granule:
		class := bits.Len32(size) - 1
		h.holes[class] = append(roomy(h.holes[class]), free)
	}
}

// roomy doubles a full list. Append's smaller steps would leave four times as much garbage.
func roomy[T any](list []T) []T {
	if len(list) == cap(list) {
		return slices.Grow(list, len(list))
	}
	return list
}

// take removes from need to want bytes from the free memory. It prefers the
// smallest good hole, then growth, then any hole at all.
func (in *Instance) take(need, want uint32) (hole, bool) {
	h := &in.heap
	free, ok := in.takeHole(max(need, goodHole), glance)
	if !ok && in.extendTail(need) {
		top := Addr(len(in.mem) - abi.Slack)
		free = hole{h.tail, h.tail + min(want, top-h.tail)}
		h.tail = free.to
		return free, true
	}
	if !ok {
		free, ok = in.takeHole(need, len(in.mem))
	}
	if free.size() > want {
		h.release(hole{free.from + want, free.to})
		free.to = free.from + want
	}
	return free, ok
}

// takeHole removes a hole of at least need bytes, and looks at no more than tries of each size class.
func (in *Instance) takeHole(need uint32, tries int) (hole, bool) {
	h := &in.heap
	for class := bits.Len32(need) - 1; class < len(h.holes); class++ {
		holes := h.holes[class]
		i, least := len(holes)-1, max(0, len(holes)-tries)
		for ; i >= least && holes[i].size() < need; i-- {
			in.charge(1)
		}
		if tries > glance && class > 0 {
			// A full heap would search the misfits again for each object. In the class below they fit anything.
			h.holes[class-1], h.holes[class] = append(h.holes[class-1], holes[i+1:]...), holes[:i+1]
		}
		if i >= least {
			free := holes[i]
			h.holes[class] = slices.Delete(h.holes[class], i, i+1)
			return free, true
		}
	}
	return hole{}, false
}

// restoreHoles brings back to the size class of need what searches have passed over.
// A collection does that for all classes, so this is for a caller that cannot collect.
func (in *Instance) restoreHoles(need uint32) {
	h, class := &in.heap, bits.Len32(need)-1
	below := h.holes[class-1]
	in.charge(int64(len(below)))
	h.holes[class-1] = below[:0]
	for _, free := range below {
		h.release(free)
	}
}

// extendTail grows memory, if it must, so that the tail has need bytes.
func (in *Instance) extendTail(need uint32) bool {
	size, have := uint64(in.heap.tail)+uint64(need)+abi.Slack, uint64(len(in.mem))
	ok := size <= have || in.growMemory(max(size, min(have+have/8, in.maxMemory))) || in.growMemory(size)
	// The first touch of a page takes longer than filling it. A small instance is let off.
	const free, bytesPerFuel = 1 << 20, 4
	in.charge(max(int64(len(in.mem))-max(int64(have), free), 0) / bytesPerFuel)
	return ok
}

// claim makes free memory into one object, which holds no references and is not zeroed.
func (in *Instance) claim(free hole) Addr {
	h := &in.heap
	h.fresh = max(h.fresh, free.to)
	h.starts.set(free.from / granule)
	h.used.setRange(free.from/granule, free.to/granule)
	h.due -= min(h.due, uint64(free.size()))
	in.store64(free.from, uint64(ir.TUint8)<<32|uint64(free.size()))
	return free.from + abi.HeaderSize
}
