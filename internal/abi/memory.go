package abi

import (
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// An Addr is an offset in an instance's linear memory.
type Addr = uint32

const (
	// PageSize is the unit in which linear memory grows.
	PageSize = 64 << 10
	// MaxMemory bounds linear memory, so an address is never negative as an i32.
	MaxMemory = layout.MaxSize
	// HeaderSize is the size of the header before each heap object: the object's
	// exact size with its header, and then its Shape. The next header is at a multiple of HeaderSize.
	HeaderSize = 8
	// Slack is how far lowered code may read past the end of a string.
	Slack = 8
	// KindBits is the width of the kind in a type's handle.
	KindBits = 5
)

// The control block.
const (
	// AddrEmpty is where values of size zero live.
	AddrEmpty = 8
	// AddrFault holds the site at which the last unwinding began, and AddrFaultX
	// and AddrFaultY the 64-bit operands of its message.
	AddrFault  = 16
	AddrFaultX = 24
	AddrFaultY = 32
	// A frame that does not fit its segment, at an address less than the word at
	// AddrSplitLen past the one at AddrSplitBase, may move to the stack word at
	// AddrSplitNext without asking the engine.
	AddrSplitBase = 40
	AddrSplitLen  = 44
	AddrSplitNext = 48
	// AddrTraceLen counts the sites at AddrTrace that the last unwinding passed.
	AddrTraceLen = 56
	AddrTrace    = 72
	MaxTrace     = 100
	// Objects are allocated upward, in zeroed memory, from the address at AddrHeapNext to that at AddrHeapEnd.
	AddrHeapNext = 64
	AddrHeapEnd  = 68
	// While the collector marks, code must log each reference that it overwrites outside
	// its stack. The word at AddrLogNext is the next place in the log, or 0 at other times.
	// Code that fills the log calls ImportBarrier.
	AddrLogNext = 60
	AddrLog     = AddrTrace + 4*MaxTrace
	AddrLogEnd  = AddrLog + 4*MaxLog
	MaxLog      = 128
	// AddrAside holds two interfaces. Each collection begins by moving the first to the second.
	AddrAside = AddrLogEnd
	AsideSize = 16

	// AddrStatic is the first address after the control block.
	AddrStatic = AddrAside + AsideSize
)

// Handle returns the number that stands for a type in an interface value.
func Handle(k *ir.Kernel, id ir.TypeID) uint32 { return uint32(id)<<KindBits | uint32(k.Kind(id)) }

// A Shape says what a heap object holds: values of the type with that id, as
// many as fit, or one of Module.Closures.
type Shape uint32
