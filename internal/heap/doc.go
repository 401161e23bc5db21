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
// Three bitmaps, out of the kernel's reach, have a bit for each granule. used
// covers the objects, starts has their headers, and marks covers those that the
// present collection has reached.
//
// # Allocation
//
// The kernel allocates by itself, by advancing a pointer through a zeroed buffer
// whose bounds are in the control block. When that is full, the heap retires it,
// which enters its objects in the bitmaps, and takes another: the smallest good
// hole, or else a piece of the tail, or else any hole that fits. Holes are listed
// by the power of two of their size.
//
// What the host allocates is pinned until [Heap.Unpin], since it is not yet linked
// to a root. Shadow stacks are objects too, so one number bounds heap and stacks.
//
// # Collection
//
// The collector is precise, and marks and sweeps in one pause. The owner names the
// roots. To mark a pointer, the collector searches starts for the header before
// it, and sets the marks of the whole object, so later pointers into it need no
// search. An object that has references goes on a worklist, to be scanned by its shape.
//
// The sweep never touches a dead object: marks becomes used, and its gaps become
// the holes. The next collection is due after one and a half times what survived
// has been allocated, or sooner if memory is short.
package heap
