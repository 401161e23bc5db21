package reflect

import (
	"strconv"
	"unicode"

	"github.com/cordon/cordon/internal/guest/rt"
)

// The engine finds an unnamed type among the kernel's, or else makes and lays it out.
// The translator knows these functions by name: see its reflect.go.

func makeType(kind Kind, n int, rep uint32, parts ...uint32) *rtype {
	return typeAt(rt.MakeType(int(kind), n, parts, rep))
}

// makeReference returns a map, channel or function type. Values of a new one are those of like's type.
//
// One of the kernel's types will do only if it has its hidden methods. The translator gives
// them to each that can get into or out of an interface, so nothing can tell that another was passed over.
func makeReference(kind Kind, n int, like any, parts ...uint32) (t *rtype, made bool) {
	if t := makeType(kind, n, 0, parts...); t != nil && rt.Accessible(Zero(t).box()) {
		return t, false
	}
	return makeType(kind, n, rt.TypeOf(like), parts...), true
}

// SliceOf returns the type []t.
func SliceOf(t Type) Type {
	rt.MadeSwapper = swapper
	return makeType(Slice, 0, 0, t.common().handle)
}

// ArrayOf returns the type [length]elem.
func ArrayOf(length int, elem Type) Type {
	if length < 0 {
		panic("reflect: negative length passed to ArrayOf")
	}
	if size := elem.Size(); size > 0 && uintptr(length) > ^uintptr(0)/size {
		panic("reflect.ArrayOf: array size would exceed virtual address space")
	}
	SliceOf(elem) // for Value.Slice
	compareByParts()
	return makeType(Array, length, 0, elem.common().handle)
}

// MapOf returns the type map[key]elem.
func MapOf(key, elem Type) Type {
	if !key.Comparable() {
		panic("reflect.MapOf: invalid key type " + key.String())
	}
	k, e := key.common().handle, elem.common().handle
	t, made := makeReference(Map, 0, rt.MadeMap(nil), k, e)
	if made && t.adapt == nil {
		compareByParts()
		t.adapt = func(r rt.Ref) any { return rt.AccessMap(r, k, e) }
	}
	return t
}

// ChanOf returns the type of a channel of t.
func ChanOf(dir ChanDir, t Type) Type {
	switch {
	case t.Size() >= 1<<16:
		panic("reflect.ChanOf: element size too large")
	case dir < RecvDir || dir > BothDir:
		panic("reflect.ChanOf: invalid dir")
	}
	elem := t.common().handle
	c, made := makeReference(Chan, int(dir), rt.MadeChan(nil), elem)
	if made && c.adapt == nil {
		c.adapt = func(r rt.Ref) any { return rt.AccessChan(r, elem) }
	}
	return c
}

// FuncOf returns the type of a function.
func FuncOf(in, out []Type, variadic bool) Type {
	switch {
	case variadic && (len(in) == 0 || in[len(in)-1].Kind() != Slice):
		panic("reflect.FuncOf: last arg of variadic func must be slice")
	case len(in)+len(out) > 128:
		panic("reflect.FuncOf: too many arguments")
	}
	return funcOf(commons(in), commons(out), variadic)
}

func commons(types []Type) []*rtype {
	list := make([]*rtype, len(types))
	for i, t := range types {
		list[i] = t.common()
	}
	return list
}

func funcOf(in, out []*rtype, variadic bool) *rtype {
	parts := make([]uint32, 0, len(in)+len(out))
	for _, list := range [...][]*rtype{in, out} {
		for _, t := range list {
			parts = append(parts, t.handle)
		}
	}
	n := len(in)
	if variadic {
		n = -n
	}
	t, _ := makeReference(Func, n, (*madeFunc)(nil), parts...)
	return t
}

// StructOf returns the type of a struct. Only its first field can promote methods, and not if it is an interface.
func StructOf(fields []StructField) Type {
	parts, texts := make([]uint32, 0, 2*len(fields)), make([]string, 0, 3*len(fields))
	names, pkg, size, align := make(map[string]bool, len(fields)), "", uintptr(0), 1
	for i := range fields {
		f := &fields[i]
		t := f.checked(i)
		if f.PkgPath != "" && pkg != "" && f.PkgPath != pkg {
			panic("reflect.Struct: fields with different PkgPath " + pkg + " and " + f.PkgPath)
		} else if f.PkgPath != "" {
			pkg = f.PkgPath
		}
		var embedded uint32
		if f.Anonymous {
			t.checkEmbedded(i, len(fields))
			embedded = 1
		}
		if names[f.Name] && f.Name != "_" {
			panic("reflect.StructOf: duplicate field " + f.Name)
		}
		names[f.Name] = true
		size, align = extend(size, t.Align(), t.Size()), max(align, t.Align())
		parts, texts = append(parts, t.handle, embedded), append(texts, f.Name, f.PkgPath, string(f.Tag))
	}
	if size > 0 && fields[len(fields)-1].Type.Size() == 0 {
		size = extend(size, 1, 1) // see Size
	}
	extend(size, align, 0)
	compareByParts()
	t := typeAt(rt.MakeStruct(parts, texts))
	t.promotes = t.count(rt.QueryPromoter) != 0
	return t
}

// extend returns the size of a new struct with n more bytes at an alignment, and panics if that overflows.
func extend(size uintptr, align int, n uintptr) uintptr {
	offset := alignUp(size, align)
	if offset < size || offset+n < offset {
		panic("reflect.StructOf: struct size would exceed virtual address space")
	}
	return offset + n
}

// checked returns the type of field i of a new struct, and panics unless the field is valid by itself.
func (f *StructField) checked(i int) *rtype {
	var complaint string
	switch {
	case f.Name == "":
		complaint = strconv.Itoa(i) + " has no name"
	case !isIdentifier(f.Name):
		complaint = strconv.Itoa(i) + " has invalid name"
	case f.Type == nil:
		complaint = strconv.Itoa(i) + " has no type"
	case f.Anonymous && f.PkgPath != "":
		complaint = `"` + f.Name + `" is anonymous but has PkgPath set`
	case f.PkgPath == "" && (f.Name[0] == '_' || f.Name[0] >= 'a' && f.Name[0] <= 'z'):
		complaint = `"` + f.Name + `" is unexported but missing PkgPath`
	default:
		return f.Type.common()
	}
	panic("reflect.StructOf: field " + complaint)
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return true
}

// checkEmbedded panics if Go's StructOf cannot embed t as field i of n.
func (t *rtype) checkEmbedded(i, n int) {
	const lacking = "reflect: embedded type with methods not implemented "
	switch {
	case t.kind == Pointer && t.load().elem.kind.in(1<<Pointer|1<<Interface):
		panic("reflect.StructOf: illegal embedded field type " + t.String())
	case t.kind == Interface:
		for _, m := range t.methodList() {
			if m.pkg != "" {
				panic("reflect: embedded interface with unexported method(s) not implemented")
			}
		}
	case t.NumMethod() == 0 && t.Name() == "":
	case i > 0 && t.NumMethod() > 0:
		panic(lacking + "if type is not first field")
	case n > 1 && t.kind == Pointer:
		panic(lacking + "if there is more than one field")
	case n > 1 && t.isOnePointer():
		panic(lacking + "for non-pointer type")
	}
}

// isOnePointer reports whether Go holds a value of t as a pointer and nothing else.
func (t *rtype) isOnePointer() bool {
	switch {
	case t.Size() != 8:
	case t.kind == Array:
		return t.elem.isOnePointer()
	case t.kind == Struct:
		for _, f := range t.fieldList() {
			if f.t.isOnePointer() {
				return true
			}
		}
	default:
		return t.kind.in(references)
	}
	return false
}
