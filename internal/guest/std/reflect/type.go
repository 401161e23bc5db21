package reflect

import (
	"iter"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A Type describes a Go type. Types are equal exactly when they are identical.
type Type interface {
	Kind() Kind
	Name() string
	PkgPath() string
	String() string

	Size() uintptr
	Align() int
	FieldAlign() int
	Bits() int
	OverflowInt(x int64) bool
	OverflowUint(x uint64) bool
	OverflowFloat(x float64) bool
	OverflowComplex(x complex128) bool

	Implements(u Type) bool
	AssignableTo(u Type) bool
	ConvertibleTo(u Type) bool
	Comparable() bool
	CanSeq() bool
	CanSeq2() bool

	Elem() Type
	Key() Type
	Len() int
	ChanDir() ChanDir

	NumField() int
	Field(i int) StructField
	Fields() iter.Seq[StructField]
	FieldByIndex(index []int) StructField
	FieldByName(name string) (StructField, bool)
	FieldByNameFunc(match func(string) bool) (StructField, bool)

	NumIn() int
	In(i int) Type
	Ins() iter.Seq[Type]
	NumOut() int
	Out(i int) Type
	Outs() iter.Seq[Type]
	IsVariadic() bool

	NumMethod() int
	Method(i int) Method
	Methods() iter.Seq[Method]
	MethodByName(name string) (Method, bool)

	common() *rtype
}

// An rtype is the one description of a type. It remembers the engine's answers,
// since each question is a call out of the kernel's code.
type rtype struct {
	kind    Kind
	kindBit uint32 // 1 << kind
	handle  uint32

	loaded                  bool // the next four are set
	name                    string
	under                   uint32 // the handle of the underlying type
	elem                    *rtype
	length                  int // of an array, or a channel's direction
	spelling                string
	pointer, slice, keyType *rtype
	pkgPath                 *string
	// verdicts has the interfaces that it was last tested against.
	verdicts *[4]verdict
	fields   []field
	methods  []method
	sig      *signature
	// adapt returns what has the hidden methods for a map or channel whose type was made.
	adapt func(rt.Ref) any
	// promotes says that it is a struct that was made, and has the methods of its first field.
	promotes bool
}

// known holds the types that have been met, by id.
var known []*rtype

// typeAt returns the type with a handle, or nil for 0.
func typeAt(handle uint32) *rtype {
	if id := int(handle >> 5); id < len(known) && known[id] != nil {
		return known[id]
	}
	return meet(handle)
}

func meet(handle uint32) *rtype {
	if handle == 0 {
		return nil
	}
	id := int(handle >> 5)
	for len(known) <= id {
		known = append(known, nil)
	}
	kind := min(Kind(handle&31), UnsafePointer) // a Ref passes for one
	known[id] = &rtype{kind: kind, kindBit: 1 << kind, handle: handle}
	return known[id]
}

func (t *rtype) count(query int) int {
	n, _ := rt.TypeInfo(t.handle, query, 0)
	return n
}

func (t *rtype) related(query, i int) *rtype {
	handle, _ := rt.TypeInfo(t.handle, query, i)
	return typeAt(uint32(handle))
}

func (t *rtype) text(query, i int) string {
	_, s := rt.TypeInfo(t.handle, query, i)
	return s
}

func (t *rtype) load() *rtype {
	if !t.loaded {
		t.ask()
	}
	return t
}

func (t *rtype) ask() {
	under, name := rt.TypeInfo(t.handle, rt.QueryName, 0)
	t.loaded, t.name, t.under = true, name, uint32(under)
	t.elem, t.length = t.related(rt.QueryElem, 0), t.count(rt.QueryLen)
	switch {
	case name != "":
	case t.kind == UnsafePointer:
		t.name = "Pointer"
	case t.kind < Array || t.kind == String:
		t.name = t.kind.String()
	}
}

// TypeOf returns the dynamic type of i, or nil.
func TypeOf(i any) Type {
	if i == nil {
		return nil
	}
	return typeAt(rt.TypeOf(i))
}

// TypeFor returns the type T.
func TypeFor[T any]() Type { return typeAt(rt.TypeOf((*T)(nil))).load().elem }

// PointerTo returns the type *t.
func PointerTo(t Type) Type { return t.common().pointerTo() }

// PtrTo is the old name of PointerTo.
func PtrTo(t Type) Type { return PointerTo(t) }

func (t *rtype) pointerTo() *rtype {
	if t.pointer == nil {
		t.pointer = makeType(Pointer, 0, 0, t.handle)
	}
	return t.pointer
}

func (t *rtype) common() *rtype { return t }
func (t *rtype) Kind() Kind     { return t.kind }
func (t *rtype) Name() string   { return t.load().name }

func (t *rtype) String() string {
	if t.spelling == "" {
		t.spelling = rt.TypeName(t.handle)
	}
	return t.spelling
}

func (t *rtype) PkgPath() string {
	if t.kind == UnsafePointer && t.String() == "unsafe.Pointer" {
		return "unsafe"
	}
	if t.pkgPath == nil {
		t.pkgPath = new(t.text(rt.QueryPkg, 0))
	}
	return *t.pkgPath
}

// need panics unless t has one of some kinds.
func (t *rtype) need(kinds uint32, complaint string) *rtype {
	if t.kindBit&kinds == 0 {
		t.complain(complaint)
	}
	return t
}

func (t *rtype) complain(complaint string) { panic("reflect: " + complaint + " type " + t.String()) }

func (t *rtype) Elem() Type {
	return t.need(sequences|1<<Chan|1<<Map|1<<Pointer, "Elem of invalid").load().elem
}

func (t *rtype) Key() Type { return t.need(1<<Map, "Key of non-map").key() }
func (t *rtype) Len() int  { return t.need(1<<Array, "Len of non-array").load().length }
func (t *rtype) ChanDir() ChanDir {
	return ChanDir(t.need(1<<Chan, "ChanDir of non-chan").load().length)
}

func (t *rtype) key() *rtype {
	if t.keyType == nil {
		t.keyType = t.related(rt.QueryKey, 0)
	}
	return t.keyType
}

func (t *rtype) Comparable() bool {
	switch t.kind {
	case Func, Map, Slice:
		return false
	case Array:
		return t.load().elem.Comparable()
	case Struct:
		for _, f := range t.fieldList() {
			if !f.t.Comparable() {
				return false
			}
		}
	}
	return true
}

// Sizes and offsets are those of Go on a 64-bit machine, not those in a kernel's memory.
var kindSizes = [UnsafePointer + 1]uint8{
	Bool: 1, Int: 8, Int8: 1, Int16: 2, Int32: 4, Int64: 8, Uint: 8, Uint8: 1, Uint16: 2, Uint32: 4, Uint64: 8, Uintptr: 8,
	Float32: 4, Float64: 8, Complex64: 8, Complex128: 16,
	Chan: 8, Func: 8, Interface: 16, Map: 8, Pointer: 8, Slice: 24, String: 16, UnsafePointer: 8,
}

func (t *rtype) Size() uintptr {
	switch t.kind {
	case Array:
		return t.load().elem.Size() * uintptr(t.length)
	case Struct:
		fields := t.fieldList()
		if len(fields) == 0 {
			return 0
		}
		// A last field of no size is padded, so that its address lies within the struct.
		last := fields[len(fields)-1]
		end := last.offset + last.t.Size()
		if end == last.offset && end > 0 {
			end++
		}
		return alignUp(end, t.Align())
	}
	return uintptr(kindSizes[t.kind])
}

func alignUp(n uintptr, align int) uintptr { return (n + uintptr(align) - 1) &^ (uintptr(align) - 1) }

func (t *rtype) Align() int {
	switch t.kind {
	case Array:
		return t.load().elem.Align()
	case Struct:
		align := 1
		for _, f := range t.fieldList() {
			align = max(align, f.t.Align())
		}
		return align
	case Complex64:
		return 4
	}
	return min(int(kindSizes[t.kind]), 8)
}

func (t *rtype) FieldAlign() int { return t.Align() }

func (t *rtype) Bits() int {
	if !t.kind.in(reals | complexes) {
		panic("reflect: Bits of non-arithmetic Type " + t.String())
	}
	return 8 * int(kindSizes[t.kind])
}

func (t *rtype) OverflowInt(x int64) bool {
	spare := 64 - t.need(signed, "OverflowInt of non-int").Bits()
	return x<<spare>>spare != x
}

func (t *rtype) OverflowUint(x uint64) bool {
	return x>>t.need(unsigned, "OverflowUint of non-uint").Bits() != 0
}

func (t *rtype) OverflowFloat(x float64) bool {
	return t.need(floats, "OverflowFloat of non-float").kind == Float32 && beyondFloat32(x)
}

func (t *rtype) OverflowComplex(x complex128) bool {
	return t.need(complexes, "OverflowComplex of non-complex").kind == Complex64 && (beyondFloat32(real(x)) || beyondFloat32(imag(x)))
}

func beyondFloat32(x float64) bool {
	const maxFloat32, maxFloat64 = 0x1.fffffep127, 0x1.fffffffffffffp1023
	return rt.Abs(x) > maxFloat32 && rt.Abs(x) <= maxFloat64
}

// each yields at(0) to at(n-1).
func each[T any](n int, at func(int) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := 0; i < n && yield(at(i)); i++ {
		}
	}
}
