package ir

// A Kind is the class of a type. The numbers are those of reflect.Kind.
type Kind uint8

// The kinds of type.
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
	Signature
	Interface
	Map
	Pointer
	Slice
	String
	Struct
	// Opaque stands in for unsafe.Pointer. It keeps its target alive, and gets
	// a type again only by a check against the object that it points into.
	Opaque
	// Ref is a pointer whose target's type is known only at run time. It is what
	// reflection is built on. The zero Ref refers to nothing.
	Ref
)

var kindNames = [...]string{
	"invalid", "bool", "int", "int8", "int16", "int32", "int64",
	"uint", "uint8", "uint16", "uint32", "uint64", "uintptr",
	"float32", "float64", "complex64", "complex128",
	"array", "chan", "func", "interface", "map", "pointer", "slice", "string", "struct", "unsafe.Pointer", "ref",
}

func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return kindNames[Invalid]
	}
	return kindNames[k]
}

// IsInteger reports whether k is a signed or unsigned integer kind.
func (k Kind) IsInteger() bool { return k >= Int && k <= Uintptr }

// IsSigned reports whether k is a signed integer kind.
func (k Kind) IsSigned() bool { return k >= Int && k <= Int64 }

// IsFloat reports whether k is Float32 or Float64.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// IsComplex reports whether k is Complex64 or Complex128.
func (k Kind) IsComplex() bool { return k == Complex64 || k == Complex128 }

// IsBasic reports whether a type of kind k refers to no other type.
func (k Kind) IsBasic() bool {
	return k >= Bool && k <= Complex128 || k == String || k == Opaque || k == Ref
}

// IsReference reports whether a value of kind k is one reference, which may be nil.
func (k Kind) IsReference() bool {
	return k == Pointer || k == Map || k == Chan || k == Signature || k == Opaque
}

// Bits returns the width of an integer or float kind.
func (k Kind) Bits() int {
	switch k {
	case Int8, Uint8:
		return 8
	case Int16, Uint16:
		return 16
	case Int32, Uint32, Float32:
		return 32
	default:
		return 64
	}
}

// A TypeID indexes [Kernel.Types]. Two types are identical only if their ids are equal.
type TypeID uint32

// The predeclared types, with which every type table begins.
const (
	NoType TypeID = iota
	TBool
	TInt
	TInt8
	TInt16
	TInt32
	TInt64
	TUint
	TUint8
	TUint16
	TUint32
	TUint64
	TUintptr
	TFloat32
	TFloat64
	TComplex64
	TComplex128
	TString
	TOpaque
	TRef
	// FirstType is the id of the first type that a kernel declares.
	FirstType
)

// Predeclared returns a new type table that holds only the predeclared types.
func Predeclared() []Type {
	types := make([]Type, FirstType)
	for id := TBool; id <= TComplex128; id++ {
		types[id].Kind = Kind(id)
	}
	types[TString].Kind = String
	types[TOpaque].Kind = Opaque
	types[TRef].Kind = Ref
	return types
}

// A ChanDir is the direction of a channel type. The numbers are those of reflect.ChanDir.
type ChanDir uint8

// The directions of a channel.
const (
	RecvDir ChanDir = 1 + iota
	SendDir
	BothDir
)

// A Type is a Go type.
//
// A named type has a Name, and gives its structure in Underlying, which is
// unnamed and of the same Kind. An unnamed type gives its structure in the
// fields that its Kind uses. It may refer to any named type but only to earlier
// unnamed ones, so every cycle passes through a name.
type Type struct {
	Kind Kind

	Pkg        PkgID  // named: the declaring package; NoPkg for error
	Name       string // named: as reflect gives it, with any type arguments
	Underlying TypeID // named

	Elem     TypeID   // Array, Chan, Map, Pointer, Slice
	Key      TypeID   // Map
	Len      uint64   // Array
	Dir      ChanDir  // Chan
	Fields   []Field  // Struct
	Params   []TypeID // Signature
	Results  []TypeID // Signature
	Variadic bool     // Signature: the last parameter is a slice, written with dots
	// Requires lists an Interface's methods in increasing order.
	Requires []SelectorID
	// Rep is the named struct type that implements a Map or Chan in the kernel's
	// own code. Such a value is a pointer to a Rep, and OpRetype converts between
	// the two. It is NoType if no code looks inside values of this type.
	Rep TypeID

	// Methods is the part of the method set that the kernel can observe, in
	// increasing order of selector. A type of any kind but Interface may have one.
	Methods []Method
}

// Named reports whether t is a declared type.
func (t *Type) Named() bool { return t.Name != "" }

// A Field is one field of a struct.
type Field struct {
	Name     string
	Pkg      PkgID // NoPkg if the name is exported
	Type     TypeID
	Tag      string
	Embedded bool
}

// A SelectorID indexes [Kernel.Selectors].
type SelectorID uint32

// A Selector is what an interface asks of a type: a method's name and signature.
type Selector struct {
	Name string
	Pkg  PkgID  // NoPkg if the name is exported
	Sig  TypeID // an unnamed Signature, without the receiver
}

// A Method binds a selector to its code for one type.
type Method struct {
	Selector SelectorID
	// Func takes a value of exactly that type, then the selector's parameters.
	// It is NoFunc if the method is never invoked and serves only type assertions.
	Func FuncID
}
