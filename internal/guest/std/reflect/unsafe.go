package reflect

import (
	"unsafe"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A SliceHeader is the words of a slice.
type SliceHeader struct {
	Data     uintptr
	Len, Cap int
}

// A StringHeader is the words of a string.
type StringHeader struct {
	Data uintptr
	Len  int
}

// NewAt returns a pointer to the value of a type at p. It panics unless the memory there can be used as one.
func NewAt(typ Type, p unsafe.Pointer) Value {
	t := typ.common()
	target, _ := rt.RefAt(p, t.handle)
	if p != nil && isZero(target) {
		rt.Misfit(p, t.String(), 1)
	}
	return Value{t.pointerTo(), target, direct}
}

// SliceAt is unsafe.Slice for elements of a type.
func SliceAt(typ Type, p unsafe.Pointer, n int) Value {
	s := Zero(SliceOf(typ))
	if !rt.RefSpan(s.ref, p, n, n) {
		rt.BadLength("Slice", p, typ.String(), n)
	}
	return s
}

// InterfaceData returns the numbers of the two words of an interface.
func (v Value) InterfaceData() [2]uintptr {
	v.need(1<<Interface, "InterfaceData")
	x := v.box()
	return [2]uintptr{rt.Position(rt.TypeWord(x)), rt.Position(rt.DataWord(x))}
}
