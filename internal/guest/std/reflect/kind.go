// Package reflect stands in for Go's in a kernel, and behaves as Go documents.
//
// It is safe Go over the IR's reflective instructions, which check every type
// themselves. A mistake here can give a wrong answer, but never break a type.
//
// A type that the kernel lacks is made by the engine: see make.go.
package reflect

import "strconv"

// A Kind is the class of a type.
type Kind uint

// The kinds.
const (
	Invalid Kind = iota
	Bool
	Int
	Int8
	Int16
	Int32
	Int64
	Uint
	Uint8
	Uint16
	Uint32
	Uint64
	Uintptr
	Float32
	Float64
	Complex64
	Complex128
	Array
	Chan
	Func
	Interface
	Map
	Pointer
	Slice
	String
	Struct
	UnsafePointer

	Ptr = Pointer
)

var kindNames = [...]string{
	"invalid", "bool", "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "uintptr",
	"float32", "float64", "complex64", "complex128", "array", "chan", "func", "interface", "map", "ptr", "slice", "string",
	"struct", "unsafe.Pointer",
}

func (k Kind) String() string {
	if k > UnsafePointer {
		return "kind" + strconv.Itoa(int(k))
	}
	return kindNames[k]
}

// Sets of kinds.
const (
	signed     = 1<<Int | 1<<Int8 | 1<<Int16 | 1<<Int32 | 1<<Int64
	unsigned   = 1<<Uint | 1<<Uint8 | 1<<Uint16 | 1<<Uint32 | 1<<Uint64 | 1<<Uintptr
	floats     = 1<<Float32 | 1<<Float64
	complexes  = 1<<Complex64 | 1<<Complex128
	reals      = signed | unsigned | floats
	references = 1<<Chan | 1<<Func | 1<<Map | 1<<Pointer | 1<<UnsafePointer
	sequences  = 1<<Array | 1<<Slice
)

func (k Kind) in(set uint32) bool { return set>>(k&31)&1 != 0 }

// A ChanDir is the direction of a channel type.
type ChanDir int

// The directions.
const (
	RecvDir ChanDir = 1 + iota
	SendDir
	BothDir
)

func (d ChanDir) String() string {
	if d < RecvDir || d > BothDir {
		return "ChanDir" + strconv.Itoa(int(d))
	}
	return [...]string{"<-chan", "chan<-", "chan"}[d-RecvDir]
}

// A ValueError is the panic of a method that does not apply to a Value's kind.
type ValueError struct {
	Method string
	Kind   Kind
}

func (e *ValueError) Error() string {
	kind := "zero"
	if e.Kind != Invalid {
		kind = e.Kind.String()
	}
	return "reflect: call of " + e.Method + " on " + kind + " Value"
}
