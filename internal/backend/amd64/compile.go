package amd64

import (
	"encoding/binary"
	"sync"
)

// A Target says where a module's code will live. Places are offsets from its table of slots.
type Target struct {
	// The table has an address in each slot: first Elements of them, a power of two, and then one
	// for each function. A call through a slot has its number in EAX, since it may lead to the host.
	Elements int
	// Shared is the offset in the control block of the globals, which the overflowing values follow.
	Shared int32
	// Entry returns the place of a function that has been compiled, or 0.
	Entry func(f uint32) int32
}

// Code gives the host these in EAX, in place of a slot's number.
const (
	// Trap says that it reached what cannot be reached.
	Trap = 1 << 30
	// Grow, plus a function's index, says that the stack has no room for its frame.
	Grow = 2 << 30
)

// A Func is machine code, followed by its constants.
type Func struct {
	Bytes []byte
	// CodeSize counts the bytes before the constants.
	CodeSize int
	links    []link
}

// A link is a displacement that depends on where the code is.
type link struct{ at, target int32 }

// Place fits the code to a place.
func (f *Func) Place(at int32) {
	for _, l := range f.links {
		binary.LittleEndian.PutUint32(f.Bytes[l.at:], uint32(l.target-(at+l.at+4)))
	}
}

// A compiler holds the state of one function, in memory that serves again for the next.
type compiler struct {
	*Module
	target *Target
	index  uint32
	sig    signature
	poll   func()
	work   int

	graph
	builder
	liveness
	allocator
	encoder
	layout
}

var compilers = sync.Pool{New: func() any { return new(compiler) }}

// Compile makes the code of a function. It calls poll every fraction of a millisecond, which may panic.
func (m *Module) Compile(f uint32, t *Target, poll func()) *Func {
	c := compilers.Get().(*compiler)
	c.Module, c.target, c.index, c.sig, c.poll = m, t, f, m.sigs[m.funcs[f].sig], poll
	c.build()
	c.resolveLocals()
	c.simplify()
	c.order()
	c.findLive()
	c.emitBlocks()
	out := c.assemble()
	const modest = 1 << 14 // values
	if c.Module, c.target, c.poll, c.sig = nil, nil, nil, (signature{}); cap(c.values) < modest {
		compilers.Put(c)
	}
	return out
}

// tick counts a step of work.
func (c *compiler) tick() {
	const period = 1 << 12
	if c.work++; c.work%period == 0 {
		c.poll()
	}
}

// zeroed returns a slice of n zeroes, in the memory of s if that has room.
func zeroed[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/4)
	}
	clear(s[:n])
	return s[:n]
}
