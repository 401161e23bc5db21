package heap

import (
	"slices"

	"github.com/cordon/cordon/internal/abi"
)

// An Addr is an offset in linear memory.
type Addr = abi.Addr

// An Owner gives a heap its memory, its fuel and its roots. A method refuses by a panic.
type Owner interface {
	// Refuel is called when Heap.Fuel is negative.
	Refuel()
	// Admit is asked before a new buffer is taken for an object of so many bytes.
	Admit(bytes uint64)
	// Grow makes memory size bytes, a multiple of abi.PageSize, and returns all of it. The new bytes are zero.
	Grow(size uint64) (memory []byte, ok bool)
	// Collect is called when a collection is due, and calls Heap.Collect with the roots.
	Collect()
	// Exhausted says that there is no room for so many bytes. It does not return.
	Exhausted(bytes uint64)
}

// Config describes a heap.
type Config struct {
	Owner  Owner
	Shapes *Shapes
	// Limit is the most that memory may grow to, a multiple of abi.PageSize.
	Limit uint64
	// CollectAlways collects at every allocation, and poisons what is freed. It is for tests.
	CollectAlways bool
}

// A Heap is one linear memory, and the objects in it. It is not safe for concurrent use.
type Heap struct {
	// Fuel is what is left of the slice that the heap's work is charged to.
	// While kernel code runs, that holds the true value.
	Fuel int64

	cfg Config
	// mem is all of linear memory. Growth replaces it.
	mem []byte
	state
	// buffer begins the allocation buffer. Its objects and then its zeroes end where bufferBounds says.
	buffer Addr
	// pinned holds what the host has allocated, and requested counts the bytes that it has asked for.
	pinned    []Addr
	requested uint64
	busy      bool

	// large holds the large objects that Find has met since the last collection, in order.
	large []Object

	marks bitmap
	grey  worklist
	// parts holds what Scan has still to do. Its offsets are addresses.
	parts []part
}

// state is the part of a heap that an image keeps.
type state struct {
	base Addr
	// tail begins the free memory that reaches the end, and fresh that which was never used.
	tail, fresh Addr
	// holes[i] holds those from 1<<i bytes up to twice that, and larger ones that a search has passed over.
	holes [32][]hole
	// used covers the objects outside the buffer, and starts marks their headers.
	used, starts bitmap
	// total counts the bytes ever allocated outside the buffer.
	total uint64
	// live is the size of what the last collection kept. The next is due when total passes due.
	live, due uint64
	// made holds the shapes that follow those of Config.Shapes, and kept the objects that are never freed.
	made []*Shape
	kept []Addr
}

func (s state) clone() state {
	s.used, s.starts = slices.Clone(s.used), slices.Clone(s.starts)
	s.made, s.kept = slices.Clip(s.made), slices.Clip(s.kept) // they only grow
	for class := range s.holes {
		s.holes[class] = slices.Clone(s.holes[class])
	}
	return s
}

// Init prepares a zero Heap, which has no memory until [Heap.Format] or [Heap.Restore].
func (h *Heap) Init(cfg Config) { h.cfg = cfg }

// Format makes an empty heap above size bytes of static memory, which begin with static.
func (h *Heap) Format(static []byte, size uint64) {
	h.base = Addr(size)
	h.tail, h.fresh = h.base, h.base
	if !h.grow(size + abi.Slack) {
		h.cfg.Owner.Exhausted(size + abi.Slack)
	}
	copy(h.mem, static)
	h.schedule()
}

// grow makes memory at least size bytes, and reports whether that is allowed.
func (h *Heap) grow(size uint64) bool {
	mem, ok := h.cfg.Owner.Grow((size + abi.PageSize - 1) / abi.PageSize * abi.PageSize)
	if !ok {
		return false
	}
	h.mem = mem
	for _, b := range []*bitmap{&h.used, &h.starts, &h.marks} {
		*b = append(*b, make(bitmap, len(mem)/granule/64-len(*b))...)
	}
	return true
}

// Size returns the size of linear memory.
func (h *Heap) Size() uint64 { return uint64(len(h.mem)) }

// Limit returns Config.Limit.
func (h *Heap) Limit() uint64 { return h.cfg.Limit }

// Live returns the bytes that the last collection kept.
func (h *Heap) Live() uint64 { return h.live }

// Busy reports whether the heap is halfway through a change. An owner that means to
// use it again after a panic must not raise one from Refuel until that is done.
func (h *Heap) Busy() bool { return h.busy }

// An Image is a copy of a heap and its memory. It is safe for concurrent use.
type Image struct {
	size uint64
	// Memory on either side of the gap. The tail is free, and left out too.
	below, above []byte
	gap          uint32
	state        state
}

// Snapshot copies a heap that has just been collected, but for size bytes at an address, whose contents are dead.
func (h *Heap) Snapshot(dead Addr, size uint32) *Image {
	top := dead + size
	return &Image{h.Size(), h.Bytes(0, dead), h.Bytes(top, h.tail-top), size, h.clone()}
}

// Restore makes a heap that has no memory yet into a copy of an image.
func (h *Heap) Restore(image *Image) {
	if !h.grow(image.size) {
		h.cfg.Owner.Exhausted(image.size)
	}
	// The gap's pages cost nothing until they are touched.
	copy(h.mem, image.below)
	copy(h.mem[len(image.below)+int(image.gap):], image.above)
	h.state = image.state.clone()
	h.fresh = h.tail
}
