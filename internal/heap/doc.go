// Package heap manages an instance's linear memory: access, allocation and
// collection. It knows nothing of threads, calls or back ends. All that it needs
// from them, it asks of an [Owner].
//
// Whatever is read from linear memory is untrusted, the heap's own headers
// included. All work is charged as it is done, and no charge depends on the
// machine or the time. A method that meets a bad address panics with a
// [Corruption], and one that meets a limit leaves by the owner's panic. So do not
// recover around one, or hold a lock across it.
//
// # Layout
//
// The heap lies above static memory, and is measured in granules of 8 bytes. An
// object is a header, which gives its size and its [Shape], and then its values.
// Objects of all sizes lie side by side and never move, so freed neighbours merge
// and serve any size. Free memory is the holes between objects, and the tail
// after the last.
//
// Memory is counted in pages (page.go). A page is held from when an object is put in
// it until it is given back to the system, and only held pages count towards the limit.
// There are several times as many addresses as that. Small objects go as low as they
// can, so however they are scattered, a large one finds addresses above them.
//
// Each page has three bitmaps, out of the kernel's reach, with a bit for each granule.
// used covers the objects, starts has their headers, and marks covers those that the
// present collection has reached.
//
// # Allocation
//
// The kernel allocates by itself, by advancing a pointer through a zeroed buffer
// whose bounds are in the control block. When that is full, the heap retires it,
// which enters its objects in the bitmaps, and takes another (holes.go).
//
// What the host allocates is pinned until [Heap.Unpin], since it is not yet linked
// to a root. Shadow stacks are objects too, so one number bounds heap and stacks.
// A stack cannot begin a collection as it grows, but can sweep away those that have ended (block.go).
//
// # Collection
//
// The collector is precise and incremental. It keeps what was reachable when it
// began, and all that is allocated before it ends. It begins at an allocation, by
// taking the pins and the running stack. All the rest is done in steps:
//
//   - Marking (mark.go) visits objects, globals and the other stacks. Meanwhile a barrier
//     reports each reference that is overwritten, and a stack is marked before it runs.
//     So nothing can hide, and marking ends with no second look at the roots.
//   - Clearing (weak.go) drops the weak references to what is not marked.
//   - Sweeping (sweep.go) never touches a dead object: marks becomes used, and its gaps become the holes.
//   - Shedding gives back the empty pages that the next allocations will not need.
//
// Each new buffer pays for a step, in proportion to its size, and buffers are small
// while a collection lasts (pace.go). The price rises as memory runs short. Only an
// allocation that finds no room pays for a whole collection.
package heap
