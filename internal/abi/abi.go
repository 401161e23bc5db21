// Package abi is the contract between lowered code, the back end that compiles
// it and the engine that runs it. It has declarations only. A [Module] is the
// code, with the tables that describe it.
//
// # Code
//
// A module is WebAssembly with one memory, one table, six imports ([Imports])
// and one exported function ([ExportEnter]). It has no SIMD, threads, exceptions
// or memory.grow, and globals only if it has probes.
//
// Fuel is derived from the code, and must not depend on the back end. So all
// back ends get the same code, shaped for what any of them needs: it has no
// remainder instruction and no ordered comparison straight after a mask, and a
// huge function comes in parts.
//
// # Calls
//
// Every function takes the fuel left in the current slice and a stack word
// before its own parameters, and returns the fuel before its own results.
//
// A stack word holds an address on the shadow stack in its high half, and the
// weight that the current segment can still take in its low half. A frame
// advances the address by its size, and spends a weight that also covers its
// native frame. The last four bytes of a frame hold the site of the call in
// progress, which gives the frame's size and live slots, and so the next frame.
//
// # Memory
//
// Linear memory begins with the control block, through which the code and the
// engine talk without a call. Static data follows from [AddrStatic], and then
// the heap. Package layout says how values lie in them.
package abi

import "github.com/cordon/cordon/internal/wasm"

const (
	// Unwinding is added to the fuel that a function returns while the stack
	// unwinds. A slice of fuel is far smaller than half of it.
	Unwinding = 1 << 30
	// BytesPerFuel is how many bytes one unit of fuel copies, clears or allocates.
	BytesPerFuel = 16
)

// The weights of frames. A back end's native frames must fit in them.
const (
	// FrameWeight is the weight of a small frame. Every weight is a multiple of it.
	FrameWeight = 256
	// NativeFrame is the part of a weight that pays for the native call, and
	// NativeValue that for each value that may be spilled.
	NativeFrame = 64
	NativeValue = 8
	// LinkSize is the size of the record that begins a segment: the address in
	// the segment before, then SiteLink, or SiteNone if there is none before.
	LinkSize = 8
)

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
	// ImportBarrier(addr, bytes, shape) precedes a change to the values in some memory, while
	// the collector marks. With no bytes, it empties the log. It must not begin a collection.
	ImportBarrier
	NumImports
)

// ImportModule is the module name of every import.
const ImportModule = "cordon"

// Imports gives the name and type of each import.
var Imports = [NumImports]struct {
	Name            string
	Params, Results []wasm.Type
}{
	ImportRefuel:  {"refuel", []wasm.Type{wasm.I32, wasm.I32}, []wasm.Type{wasm.I32}},
	ImportStack:   {"stack", []wasm.Type{wasm.I32, wasm.I64, wasm.I32, wasm.I32}, []wasm.Type{wasm.I32, wasm.I64}},
	ImportAlloc:   {"alloc", []wasm.Type{wasm.I32, wasm.I64, wasm.I64, wasm.I32}, []wasm.Type{wasm.I32, wasm.I32}},
	ImportBulk:    {"bulk", []wasm.Type{wasm.I32, wasm.I32, wasm.I32, wasm.I32}, []wasm.Type{wasm.I32}},
	ImportHost:    {"host", []wasm.Type{wasm.I32, wasm.I64, wasm.I32, wasm.I32, wasm.I32}, []wasm.Type{wasm.I32}},
	ImportBarrier: {"barrier", []wasm.Type{wasm.I32, wasm.I32, wasm.I32, wasm.I32}, []wasm.Type{wasm.I32}},
}
