// Package reflectlite stands in for the part of reflect that errors, context and
// sort use. It has only what they call, for only the values that they pass.
package reflectlite

import "github.com/cordon/cordon/internal/guest/rt"

// A Kind is numbered as in reflect.
type Kind uint32

// The kinds that are asked for.
const (
	Interface Kind = 20
	Ptr       Kind = 22
	slice     Kind = 23
)

// A Type is a type's handle, with a value of it if there is one at hand.
type Type struct {
	handle uint32
	sample any
}

// TypeOf returns the dynamic type of x.
func TypeOf(x any) Type { return Type{rt.TypeOf(x), x} }

func (t Type) String() string { return rt.TypeName(t.handle) }

// Kind returns the kind of t.
func (t Type) Kind() Kind { return Kind(t.handle & 31) }

// Comparable reports whether == applies to a result of TypeOf.
func (t Type) Comparable() bool { return rt.Comparable(t.sample) }

// Elem returns what a pointer type points to.
func (t Type) Elem() Type {
	elem, _ := rt.TypeInfo(t.handle, rt.QueryElem, 0)
	return Type{handle: uint32(elem)}
}

// Implements reports whether t has the methods of the interface u.
func (t Type) Implements(u Type) bool {
	yes, _ := rt.TypeInfo(t.handle, rt.QueryImplements, int(u.handle))
	return yes != 0
}

// AssignableTo reports whether an error of type t is assignable to u, which implements error.
func (t Type) AssignableTo(u Type) bool {
	return t.handle == u.handle || u.Kind() == Interface && t.Implements(u)
}

// A Value is the value in an interface, or what that points to.
type Value struct {
	x   any
	ref rt.Ref
}

// ValueOf returns the value in x.
func ValueOf(x any) Value { return Value{x: x} }

// Type returns the type of a result of ValueOf.
func (v Value) Type() Type { return TypeOf(v.x) }

// IsNil reports whether a pointer is nil.
func (v Value) IsNil() bool { return rt.Addr(v.x) == nil }

// Elem returns what a pointer points to.
func (v Value) Elem() Value { return Value{ref: rt.RefElem(rt.RefOf(v.x))} }

// Set assigns a result of ValueOf to a result of Elem.
func (v Value) Set(x Value) { rt.RefAssign(v.ref, rt.RefOf(x.x)) }

// Len returns the length of a slice.
func (v Value) Len() int {
	_, n, _ := rt.RefHeader(rt.RefOf(v.x))
	return n
}

// Swapper returns a function that swaps two elements of a slice.
func Swapper(s any) func(i, j int) {
	if t := TypeOf(s); t.Kind() != slice {
		panic("reflect: call of Swapper on " + t.String() + " Value")
	}
	return rt.Swapper(s)
}
