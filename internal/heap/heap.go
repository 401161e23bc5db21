package heap

import "github.com/cordon/cordon/internal/abi"

// An Addr is an offset in linear memory.
type Addr = abi.Addr

// An Owner gives a heap its memory, its fuel and its roots. A method refuses by a panic.
type Owner interface {
	// Refuel is called when Heap.Fuel is negative.
	Refuel()
	// Admit is asked before a new buffer is taken for an object of so many bytes.
	Admit(bytes uint64)
	// Exhausted says that there is no room for so many bytes. It does not return.
	Exhausted(bytes uint64)

	// Grow makes memory size bytes long, a multiple of abi.PageSize, and returns all of it. The new bytes are zero.
	Grow(size uint64) (memory []byte, ok bool)
	// Reserve is asked before Heap.Size grows by so many bytes, and Unreserve is told when it shrinks.
	// A request is urgent if a refusal would mean a long collection, or failure.
	Reserve(bytes uint64, urgent bool) bool
	Unreserve(bytes uint64)
	// Discard makes whole pages zero, and gives their memory back to the system.
	Discard(at Addr, size uint32)

	// Roots begins a collection. It gives Heap.Mark and Heap.Scan the roots that can change without a barrier.
	Roots()
	// MoreRoots gives them a few of the others, and reports whether there were any left.
	MoreRoots() bool
	// Collecting is told when a step of collection begins and ends.
	Collecting(begins bool)
}

// Config describes a heap.
type Config struct {
	Owner  Owner
	Shapes *Shapes
	// Globals is the shape of static memory, or nil.
	Globals *Shape
	// Notes is the address of NotesSize static bytes that say where objects are. They are cleared before any is freed.
	Notes     Addr
	NotesSize uint32
	// Limit bounds the memory in use, and Space its addresses. Each is a multiple of abi.PageSize.
	Limit, Space uint64
	Stress       Stress // zero but in tests
}

// SpaceFor returns the Config.Space in which no scattering of small objects can leave a large one without addresses.
func SpaceFor(limit uint64) uint64 { return min(3*limit, abi.MaxMemory/abi.PageSize*abi.PageSize) }

// A Heap is one linear memory, and the objects in it. It is not safe for concurrent use.
type Heap struct {
	// Fuel is what is left of the slice that the heap's work is charged to.
	// While kernel code runs, that holds the true value.
	Fuel int64

	// mem is all of linear memory. Growth replaces it.
	mem []byte
	// buffer and bufferEnd bound the allocation buffer. Its objects end where bufferBounds says, and zeroes follow.
	buffer, bufferEnd Addr
	// pinned holds what the host has allocated, and requested counts the bytes that it has asked for.
	pinned    []Addr
	requested uint64
	busy      bool
	// urgent is for Owner.Reserve.
	urgent bool

	state
	cfg Config
	cycle
}

// state is the part of a heap that an image keeps.
type state struct {
	// total counts the bytes ever allocated outside the buffer.
	total uint64
	// reserved is the memory that the owner has granted, which covers the held pages.
	reserved uint64
	// base begins the heap, and tail the free memory that reaches the end.
	base, tail Addr

	pages []page
	held  int
	// idle has the pages that are held, and in which nothing lies.
	idle pageSet

	pacer
	rest rest
	weak weakTable
	// made holds the shapes that follow those of Config.Shapes, and kept the objects that are never freed.
	made []*Shape
	kept []Addr
	free freeList
}

// Init prepares a zero Heap, which has no memory until [Heap.Format] or [Heap.Restore].
func (h *Heap) Init(cfg Config) { h.cfg = cfg }

// Format makes an empty heap above size bytes of static memory, which begin with static.
func (h *Heap) Format(static []byte, size uint64) {
	h.base = Addr(size)
	h.tail, h.urgent = h.base, true
	defer func() { h.urgent = false }()
	if size+abi.Slack > h.cfg.Limit || !h.extend(size+abi.Slack) || !h.hold(hole{0, h.base}) {
		h.cfg.Owner.Exhausted(size + abi.Slack)
	}
	for i := range h.held {
		h.pages[i].dirty = uint16(min(pageSize, h.base-Addr(i*pageSize)))
	}
	copy(h.mem, static)
	h.lastWork = int64(size / 8)
}

// Size returns the memory in use: the pages of static data and of objects, and those kept for the next.
func (h *Heap) Size() uint64 { return h.reserved }

// Extent returns the length of linear memory.
func (h *Heap) Extent() uint64 { return uint64(len(h.mem)) }

// Limit returns Config.Limit.
func (h *Heap) Limit() uint64 { return h.cfg.Limit }

// Live returns the bytes that the last collection found reachable.
func (h *Heap) Live() uint64 { return h.live }

// Occupancy returns the bytes that are not known to be garbage, those that the last collection kept, and
// those of the pages that hold anything. All count static data.
func (h *Heap) Occupancy() (used, live, paged uint64) {
	return uint64(h.base) + h.occupied, uint64(h.base) + h.live, uint64(h.held-h.idle.count) * pageSize
}

// Busy reports whether the heap is halfway through a change. An owner that means to
// use it again after a panic must not raise one from Refuel until that is done.
func (h *Heap) Busy() bool { return h.busy }
