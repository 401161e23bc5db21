package lower

import (
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/wasm"
)

// This file is the contract between lowered code and the engine.
//
// Every function takes the fuel left in the current slice and a stack word
// before its own parameters, and returns the fuel before its own results.
//
// A stack word holds an address on the shadow stack in its high half, and the
// weight that the current segment can still take in its low half. A frame
// advances the address by its size, and spends a weight that also covers its
// native frame. The last four bytes of a frame hold the site of the call in
// progress, which gives the frame's size and live slots, and so the next frame.

// Fixed addresses in linear memory.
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

	addrStatic = AddrTrace + 4*MaxTrace
)

const (
	// Unwinding is added to the fuel that a function returns while the stack
	// unwinds. A slice of fuel is far smaller than half of it.
	Unwinding = 1 << 30
	// FrameWeight is the weight of a small frame. Every weight is a multiple of it.
	FrameWeight = 256
	// LinkSize is the size of the record that begins a segment: the address in
	// the segment before, then SiteLink, or SiteNone if there is none before.
	LinkSize = 8
	// HeaderSize is the size of the header before each heap object: the object's
	// size with its header, a multiple of HeaderSize, and then its Shape.
	HeaderSize = 8
	// Slack is how far lowered code may read past the end of a string.
	Slack = 8
	// BytesPerFuel is how many bytes one unit of fuel copies, clears or allocates.
	BytesPerFuel = 16
	// KindBits is the width of the kind in a type's handle.
	KindBits = 5
)

// Handle returns the number that stands for a type in an interface value.
func Handle(k *ir.Kernel, id ir.TypeID) uint32 { return uint32(id)<<KindBits | uint32(k.Kind(id)) }

// ExportEnter is the module's one export: func(fuel, stack, entry, closure) (fuel, next).
const ExportEnter = "enter"

// The entries of ExportEnter.
const (
	EntryInit   = iota // Kernel.Init
	EntryTask          // the closure given to OpSpawn; next is its result
	EntryExport        // the first of Kernel.Exports; values are at Module.Exchange
)

// An Import is a function that the engine provides.
type Import int

// The imports. Each takes the fuel first, and returns it first.
const (
	// ImportRefuel(site) is called when the fuel is negative.
	ImportRefuel Import = iota
	// ImportStack(stack, weight, site) returns a stack word in the next segment.
	// It must not collect: the caller's parameters are not yet roots.
	ImportStack
	// ImportAlloc(stack, bytes, shape) returns the address of a new object.
	ImportAlloc
	// ImportBulk(dst, src, bytes) copies, or clears if src is 0.
	ImportBulk
	// ImportHost(stack, site, args, results) performs the instruction at site.
	ImportHost
	NumImports
)

// ImportModule is the module name of every import.
const ImportModule = "cordon"

// Imports gives the name and type of each import.
var Imports = [NumImports]struct {
	Name            string
	Params, Results []wasm.Type
}{
	ImportRefuel: {"refuel", []wasm.Type{i32, i32}, []wasm.Type{i32}},
	ImportStack:  {"stack", []wasm.Type{i32, i64, i32, i32}, []wasm.Type{i32, i64}},
	ImportAlloc:  {"alloc", []wasm.Type{i32, i64, i64, i32}, []wasm.Type{i32, i32}},
	ImportBulk:   {"bulk", []wasm.Type{i32, i32, i32, i32}, []wasm.Type{i32}},
	ImportHost:   {"host", []wasm.Type{i32, i64, i32, i32, i32}, []wasm.Type{i32}},
}

// A Module is a lowered kernel, and what the engine must know to run it.
type Module struct {
	Wasm []byte
	// Funcs counts the functions in Wasm, and Moves is as [wasm.Module.Moves].
	Funcs, Moves int
	// Work is the time to compile Wasm, as the bytes of plain code that take as long.
	Work int
	// Static is the start of memory. Zeroes follow it, up to StaticSize.
	Static     []byte
	StaticSize uint64
	// Roots are the globals that can hold references.
	Roots []Root
	// Exchange locates the arguments and results of each export.
	Exchange []Exchange
	// Closures gives the contents of each closure's object, as a tuple. The Shape
	// of the first is len(Kernel.Types).
	Closures [][]ir.TypeID
	Sites    []Site
	Frames   []Frame // parallel to Kernel.Funcs
	// Probes and SiteProbes, which is parallel to Sites, are set by WithProbes.
	Probes     []Probe
	SiteProbes []ProbeID
}

// Footprint returns the bytes of memory that m holds.
func (m *Module) Footprint() int {
	n := ir.Bytes(m.Wasm) + ir.Bytes(m.Static) + ir.Bytes(m.Roots) + ir.Bytes(m.Exchange) + ir.Bytes(m.Closures) +
		ir.Bytes(m.Sites) + ir.Bytes(m.Frames) + ir.Bytes(m.Probes) + ir.Bytes(m.SiteProbes)
	for _, tuple := range m.Closures {
		n += ir.Bytes(tuple)
	}
	for _, frame := range m.Frames {
		n += ir.Bytes(frame.Slots)
	}
	return n
}

// A Shape says what a heap object holds: values of the type with that id, as
// many as fit, or one of Module.Closures.
type Shape uint32

// A Root is a value at a fixed address.
type Root struct {
	Addr uint32
	Type ir.TypeID
}

// An Exchange is where an export finds its arguments and leaves its results.
// Each is a tuple, and together they have Size bytes.
type Exchange struct {
	Args, Results, Size uint32
}

// A SiteID indexes Module.Sites.
type SiteID = uint32

// The sites that are no place in the code.
const (
	SiteNone SiteID = iota
	SiteLink
	FirstSite
)

// A Site is a place in the code at which a call is made or a fault can arise.
type Site struct {
	Func  ir.FuncID
	Index int32 // in the function's code, or -1 for its entry
	Fault Fault
	// Unsigned says that the fault's first operand is.
	Unsigned bool
}

// A Fault is a reason to start unwinding. X and Y are its operands.
type Fault uint8

// The faults.
const (
	FaultNone Fault = iota
	FaultRaise
	FaultNil
	FaultDivide
	FaultShift
	FaultIndex     // s[X] with length Y
	FaultHighLen   // s[:X] with length Y
	FaultHighCap   // s[:X] with capacity Y
	FaultLow       // s[X:Y]
	FaultMaxLen    // s[::X] with length Y
	FaultMaxCap    // s[::X] with capacity Y
	FaultHigh3     // s[:X:Y]
	FaultLow3      // s[X:Y:]
	FaultArray     // array of length X from a slice of length Y
	FaultMakeLen   // a length that make cannot take
	FaultMakeCap   // a capacity that make cannot take
	FaultGrow      // a length that append cannot reach
	FaultAssertion // the interface holds the type with handle X
)

// A Frame describes a function's part of the shadow stack.
type Frame struct {
	Size uint32
	// Slots lists the parts that can hold references.
	Slots []Slot
}

// A Slot holds a value while its function is at an instruction i with From < i < To.
type Slot struct {
	Offset   uint32
	Type     ir.TypeID
	From, To int32
}
