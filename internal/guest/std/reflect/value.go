package reflect

import (
	"unsafe"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A Value is a Go value of any type. The zero Value is no value.
type Value struct {
	t *rtype
	// ref refers to the value, which never changes unless it is addressable.
	ref  rt.Ref
	flag flags
}

// The field's name and kind, and the last three bits, are those of Go's own Value.
// Libraries such as spew look for them, and change them with package unsafe.
type flags uintptr

const (
	direct      flags = 1 << 0 // it is a pointer, and ref is its target
	withheld    flags = 1 << 1 // it stands in for a method, and ref is the message that using it panics with
	unexported  flags = 1 << 5 // it was reached through an unexported field
	embedded    flags = 1 << 6 // it is an unexported embedded field, whose own fields are not hidden by that
	addressable flags = 1 << 8

	readOnly = unexported | embedded
)

// inherited returns the flags that pass to what a value holds.
func (f flags) inherited() flags {
	if f&readOnly != 0 {
		return unexported
	}
	return 0
}

func isZero(r rt.Ref) bool { return rt.RefType(r) == 0 }

// ValueOf returns the value in i.
func ValueOf(i any) Value { return Value{t: typeAt(rt.TypeOf(i)), ref: rt.RefOf(i)} }

// variable returns a new variable of type t.
func (t *rtype) variable() rt.Ref { return rt.RefNew(t.handle) }

// Zero returns the zero value of a type.
func Zero(typ Type) Value {
	if typ == nil {
		panic("reflect: Zero(nil)")
	}
	return Value{t: typ.common(), ref: typ.common().variable()}
}

// New returns a pointer to a new zero value.
func New(typ Type) Value {
	if typ == nil {
		panic("reflect: New(nil)")
	}
	return Value{typ.common().pointerTo(), typ.common().variable(), direct}
}

// need returns v's type, and panics unless it has one of some kinds.
func (v Value) need(kinds uint32, method string) *rtype { return needKind(v.t, kinds, method) }

// needKind is just small enough to be inlined.
func needKind(t *rtype, kinds uint32, method string) *rtype {
	if t == nil || t.kindBit&kinds == 0 {
		refuse(t, method)
	}
	return t
}

const anyKind = 1<<32 - 1

func refuse(t *rtype, method string) {
	panic(&ValueError{"reflect.Value." + method, Value{t: t}.Kind()})
}

// use panics unless v may be used as a whole.
func (v Value) use(method string) {
	if v.t == nil || v.flag&(readOnly|withheld) != 0 {
		v.refuseUse(method)
	}
}

func (v Value) refuseUse(method string) {
	v.need(anyKind, method)
	if v.flag&readOnly != 0 {
		panic("reflect: reflect.Value." + method + " using value obtained using unexported field")
	}
	v.checkPresent()
}

// change returns v's kind, and panics unless v may be set and has one of some kinds.
func (v Value) change(kinds uint32, method string) Kind {
	if !v.CanSet() {
		v.use(method)
		panic("reflect: reflect.Value." + method + " using unaddressable value")
	}
	return v.need(kinds, method).kind
}

// IsValid reports whether v is a value.
func (v Value) IsValid() bool { return v.t != nil }

// Kind returns v's kind, or Invalid.
func (v Value) Kind() Kind {
	if v.t == nil {
		return Invalid
	}
	return v.t.kind
}

// Type returns v's type.
func (v Value) Type() Type { return v.need(anyKind, "Type") }

// CanAddr reports whether v is a variable.
func (v Value) CanAddr() bool { return v.flag&addressable != 0 }

// CanSet reports whether v is a variable that is not hidden.
func (v Value) CanSet() bool { return v.flag&(addressable|readOnly) == addressable }

// CanInterface reports whether v is not hidden.
func (v Value) CanInterface() bool {
	v.need(anyKind, "CanInterface")
	return v.flag&readOnly == 0
}

// Addr returns a pointer to v.
func (v Value) Addr() Value {
	if !v.CanAddr() {
		panic("reflect.Value.Addr of unaddressable value")
	}
	return Value{v.t.pointerTo(), v.ref, v.flag&readOnly | direct}
}

// target returns what a pointer points to.
func (v Value) target() rt.Ref {
	if v.flag&direct != 0 {
		return v.ref
	}
	return rt.RefElem(v.ref)
}

// Elem returns what a pointer points to or an interface holds, or the zero Value for nil.
func (v Value) Elem() Value {
	if v.need(1<<Pointer|1<<Interface, "Elem").kind == Interface {
		held := ValueOf(v.box())
		if held.t != nil {
			held.flag |= v.flag.inherited()
		}
		return held
	}
	if target := v.target(); !isZero(target) {
		return Value{v.t.load().elem, target, v.flag&readOnly | addressable}
	}
	return Value{}
}

// Indirect returns what v points to, or v if it is not a pointer.
func Indirect(v Value) Value {
	if v.Kind() == Pointer {
		return v.Elem()
	}
	return v
}

// Interface returns a copy of v.
func (v Value) Interface() (i any) {
	v.need(anyKind, "Interface")
	if v.flag&readOnly != 0 {
		panic("reflect.Value.Interface: cannot return value obtained from unexported field or method")
	}
	return v.box()
}

func (v Value) box() any {
	v.checkPresent()
	if v.flag&direct != 0 {
		pointer := v.t.variable()
		if !isZero(v.ref) {
			rt.RefPoint(pointer, v.ref)
		}
		return rt.RefBox(pointer)
	}
	return rt.RefBox(v.ref)
}

// access returns what has the hidden methods of a map or a channel.
func (v Value) access() any {
	if v.t.adapt != nil {
		return v.t.adapt(v.ref)
	}
	return v.box()
}

// TypeAssert is v.Interface().(T).
func TypeAssert[T any](v Value) (T, bool) {
	if v.t == nil {
		panic(&ValueError{"reflect.TypeAssert", Invalid})
	}
	if v.flag&readOnly != 0 {
		panic("reflect.TypeAssert: cannot return value obtained from unexported field or method")
	}
	x, ok := v.box().(T)
	return x, ok
}

// store writes v to a variable of type t, to which it is assignable.
func (v Value) store(dst rt.Ref, t *rtype) bool {
	v.checkPresent()
	switch empty := rt.RefCast[any](dst); {
	case empty != nil:
		*empty = v.box()
	case v.flag&direct == 0:
		return rt.RefAssign(dst, v.ref)
	case t.kind == Interface:
		return rt.RefAssign(dst, rt.RefOf(v.box()))
	case isZero(v.target()):
		rt.RefZero(dst)
	default:
		return rt.RefPoint(dst, v.target())
	}
	return true
}

func (v Value) copyAs(t *rtype) rt.Ref {
	r := t.variable()
	v.store(r, t)
	return r
}

func (v Value) checkAssignable(t *rtype, context string) {
	if v.t != t && !v.t.assignable(t) {
		panic(context + ": value of type " + v.t.String() + " is not assignable to type " + t.String())
	}
}

// as refers to v's value under a type that it must be assignable to.
func (v Value) as(t *rtype, context string) rt.Ref {
	if v.t == t && v.flag&direct == 0 {
		return v.ref
	}
	v.checkAssignable(t, context)
	return v.copyAs(t)
}

// Set assigns x to v.
func (v Value) Set(x Value) { v.set(x, "Set") }

func (v Value) set(x Value, method string) {
	v.change(anyKind, method)
	x.use(method)
	x.checkAssignable(v.t, "reflect.Set")
	x.store(v.ref, v.t)
}

// SetZero sets v to zero.
func (v Value) SetZero() {
	v.change(anyKind, "SetZero")
	rt.RefZero(v.ref)
}

// IsNil reports whether a reference, a slice or an interface is nil.
func (v Value) IsNil() bool {
	if v.need(references|1<<Slice|1<<Interface, "IsNil").kind == Interface {
		return v.box() == nil
	}
	return v.flag&withheld == 0 && v.address() == nil
}

// address returns what a reference, a slice or a string refers to.
func (v Value) address() unsafe.Pointer {
	switch v.t.kind {
	case Pointer:
		return rt.RefAddr(v.target())
	case String:
		return rt.Addr(*rt.RefCast[string](v.ref))
	case UnsafePointer:
		if r := rt.RefCast[rt.Ref](v.ref); r != nil {
			return rt.RefAddr(*r)
		}
	}
	p, _, _ := rt.RefHeader(v.ref)
	return p
}

const addressed = references | 1<<Slice | 1<<String

// UnsafePointer returns what v refers to.
func (v Value) UnsafePointer() unsafe.Pointer {
	v.need(addressed, "UnsafePointer")
	return v.address()
}

// Pointer returns the address of what v refers to.
func (v Value) Pointer() uintptr {
	if v.need(addressed, "Pointer").kind == Func && v.address() != nil {
		if code := rt.CodeAddress(v.ref); code != 0 {
			return code
		}
		return rt.AddrInt(v.address()) // which runtime.FuncForPC knows
	}
	return rt.Position(v.address())
}

// UnsafeAddr returns the address of v.
func (v Value) UnsafeAddr() uintptr {
	v.need(anyKind, "UnsafeAddr")
	if !v.CanAddr() {
		panic("reflect.Value.UnsafeAddr of unaddressable value")
	}
	return rt.Position(rt.RefAddr(v.ref))
}
