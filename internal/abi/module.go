package abi

import "github.com/cordon/cordon/internal/ir"

// A Module is a lowered kernel, and what the engine must know to run it.
type Module struct {
	Wasm []byte
	// Funcs counts the functions in Wasm, and Moves is as wasm.Module.Moves.
	Funcs, Moves int
	// Work is the time to compile Wasm, as the bytes of plain code that take as long.
	Work int
	// Static is the start of memory. Zeroes follow it, up to StaticSize.
	Static     []byte
	StaticSize uint64
	// Roots are the globals that can hold references.
	Roots []Root
	// Objects are the globals, boxes and literals in order of address, if the kernel can ask what an address lies in.
	Objects []Object
	// Exchange locates the arguments and results of each export.
	Exchange []Exchange
	// Closures gives the contents of each closure's object, as a tuple. The Shape
	// of the first is len(Kernel.Types).
	Closures [][]ir.TypeID
	// MadeTypes is the address of two words that locate the descriptors of the types
	// that are made at run time. It is 0 if the kernel makes none.
	MadeTypes Addr
	// Known is the address of the engine's answers for package unsafe, or 0: see [Place].
	Known  Addr
	Sites  []Site
	Frames []Frame // parallel to Kernel.Funcs
	// Probes and SiteProbes, which is parallel to Sites, are set by lower.WithProbes.
	Probes     []Probe
	SiteProbes []ProbeID
}

// FirstMade returns the id of the first type that is made at run time, which is also its Shape.
func (m *Module) FirstMade(k *ir.Kernel) ir.TypeID { return ir.TypeID(len(k.Types) + len(m.Closures)) }

// Footprint returns the bytes of memory that m holds.
func (m *Module) Footprint() int {
	n := ir.Bytes(m.Wasm) + ir.Bytes(m.Static) + ir.Bytes(m.Roots) + ir.Bytes(m.Objects) + ir.Bytes(m.Exchange) + ir.Bytes(m.Closures) +
		ir.Bytes(m.Sites) + ir.Bytes(m.Frames) + ir.Bytes(m.Probes) + ir.Bytes(m.SiteProbes)
	for _, tuple := range m.Closures {
		n += ir.Bytes(tuple)
	}
	for _, frame := range m.Frames {
		n += ir.Bytes(frame.Slots)
	}
	return n
}

// A Root is a value at a fixed address.
type Root struct {
	Addr uint32
	Type ir.TypeID
}

// An Object is as many values of a type as fit in some bytes at a fixed address.
type Object struct {
	Addr, Size uint32
	Type       ir.TypeID
}

// An Exchange is where an export finds its arguments and leaves its results.
// Each is a tuple, and together they have Size bytes.
type Exchange struct {
	Args, Results, Size uint32
}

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
