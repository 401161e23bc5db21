package reflect

import (
	"unsafe"

	"github.com/cordon/cordon/internal/guest/rt"
)

// CanInt reports whether Int applies.
func (v Value) CanInt() bool { return v.Kind().in(signed) }

// CanUint reports whether Uint applies.
func (v Value) CanUint() bool { return v.Kind().in(unsigned) }

// CanFloat reports whether Float applies.
func (v Value) CanFloat() bool { return v.Kind().in(floats) }

// CanComplex reports whether Complex applies.
func (v Value) CanComplex() bool { return v.Kind().in(complexes) }

// Bool returns a boolean.
func (v Value) Bool() bool {
	v.need(1<<Bool, "Bool")
	return *rt.RefCast[bool](v.ref)
}

// SetBool sets a boolean.
func (v Value) SetBool(x bool) {
	v.change(1<<Bool, "SetBool")
	*rt.RefCast[bool](v.ref) = x
}

// Int returns a signed integer.
func (v Value) Int() int64 {
	switch v.need(signed, "Int").kind {
	case Int:
		return int64(*rt.RefCast[int](v.ref))
	case Int8:
		return int64(*rt.RefCast[int8](v.ref))
	case Int16:
		return int64(*rt.RefCast[int16](v.ref))
	case Int32:
		return int64(*rt.RefCast[int32](v.ref))
	}
	return *rt.RefCast[int64](v.ref)
}

// SetInt sets a signed integer.
func (v Value) SetInt(x int64) {
	switch v.change(signed, "SetInt") {
	case Int:
		*rt.RefCast[int](v.ref) = int(x)
	case Int8:
		*rt.RefCast[int8](v.ref) = int8(x)
	case Int16:
		*rt.RefCast[int16](v.ref) = int16(x)
	case Int32:
		*rt.RefCast[int32](v.ref) = int32(x)
	default:
		*rt.RefCast[int64](v.ref) = x
	}
}

// Uint returns an unsigned integer.
func (v Value) Uint() uint64 {
	switch v.need(unsigned, "Uint").kind {
	case Uint:
		return uint64(*rt.RefCast[uint](v.ref))
	case Uint8:
		return uint64(*rt.RefCast[uint8](v.ref))
	case Uint16:
		return uint64(*rt.RefCast[uint16](v.ref))
	case Uint32:
		return uint64(*rt.RefCast[uint32](v.ref))
	case Uintptr:
		return uint64(*rt.RefCast[uintptr](v.ref))
	}
	return *rt.RefCast[uint64](v.ref)
}

// SetUint sets an unsigned integer.
func (v Value) SetUint(x uint64) {
	switch v.change(unsigned, "SetUint") {
	case Uint:
		*rt.RefCast[uint](v.ref) = uint(x)
	case Uint8:
		*rt.RefCast[uint8](v.ref) = uint8(x)
	case Uint16:
		*rt.RefCast[uint16](v.ref) = uint16(x)
	case Uint32:
		*rt.RefCast[uint32](v.ref) = uint32(x)
	case Uintptr:
		*rt.RefCast[uintptr](v.ref) = uintptr(x)
	default:
		*rt.RefCast[uint64](v.ref) = x
	}
}

// Float returns a float.
func (v Value) Float() float64 {
	if v.need(floats, "Float").kind == Float32 {
		return float64(*rt.RefCast[float32](v.ref))
	}
	return *rt.RefCast[float64](v.ref)
}

// SetFloat sets a float.
func (v Value) SetFloat(x float64) {
	if v.change(floats, "SetFloat") == Float32 {
		*rt.RefCast[float32](v.ref) = float32(x)
	} else {
		*rt.RefCast[float64](v.ref) = x
	}
}

// Complex returns a complex number.
func (v Value) Complex() complex128 {
	if v.need(complexes, "Complex").kind == Complex64 {
		return complex128(*rt.RefCast[complex64](v.ref))
	}
	return *rt.RefCast[complex128](v.ref)
}

// SetComplex sets a complex number.
func (v Value) SetComplex(x complex128) {
	if v.change(complexes, "SetComplex") == Complex64 {
		*rt.RefCast[complex64](v.ref) = complex64(x)
	} else {
		*rt.RefCast[complex128](v.ref) = x
	}
}

// String returns a string, or names the type of any other value.
func (v Value) String() string {
	switch v.Kind() {
	case String:
		return *rt.RefCast[string](v.ref)
	case Invalid:
		return "<invalid Value>"
	}
	return "<" + v.t.String() + " Value>"
}

// SetString sets a string.
func (v Value) SetString(x string) {
	v.change(1<<String, "SetString")
	*rt.RefCast[string](v.ref) = x
}

// SetPointer sets an unsafe.Pointer.
func (v Value) SetPointer(x unsafe.Pointer) {
	v.change(1<<UnsafePointer, "SetPointer")
	*rt.RefCast[unsafe.Pointer](v.ref) = x
}

// OverflowInt reports whether v's type cannot hold x.
func (v Value) OverflowInt(x int64) bool { return v.need(signed, "OverflowInt").OverflowInt(x) }

// OverflowUint reports whether v's type cannot hold x.
func (v Value) OverflowUint(x uint64) bool { return v.need(unsigned, "OverflowUint").OverflowUint(x) }

// OverflowFloat reports whether v's type cannot hold x.
func (v Value) OverflowFloat(x float64) bool { return v.need(floats, "OverflowFloat").OverflowFloat(x) }

// OverflowComplex reports whether v's type cannot hold x.
func (v Value) OverflowComplex(x complex128) bool {
	return v.need(complexes, "OverflowComplex").OverflowComplex(x)
}
