package reflect

import "github.com/cordon/cordon/internal/guest/rt"

func (t *rtype) Implements(u Type) bool {
	switch {
	case u == nil:
		panic("reflect: nil type passed to Type.Implements")
	case u.Kind() != Interface:
		panic("reflect: non-interface type passed to Type.Implements")
	}
	return t.implements(u.common())
}

func (t *rtype) implements(u *rtype) bool {
	return u.kind == Interface && t.hasMethodsOf(u)
}

// A verdict says whether a type implements an interface.
type verdict struct {
	iface uint32
	yes   bool
}

func (t *rtype) hasMethodsOf(u *rtype) bool {
	if u.NumMethod() == 0 {
		return true
	}
	if t.verdicts == nil {
		t.verdicts = new([4]verdict)
	}
	known := t.verdicts
	for i := range known {
		if known[i].iface == u.handle {
			return known[i].yes
		}
	}
	yes, _ := rt.TypeInfo(t.handle, rt.QueryImplements, int(u.handle))
	copy(known[1:], known[:])
	known[0] = verdict{u.handle, yes != 0}
	return yes != 0
}

func (t *rtype) AssignableTo(u Type) bool {
	if u == nil {
		panic("reflect: nil type passed to Type.AssignableTo")
	}
	return t.assignable(u.common())
}

func (t *rtype) assignable(u *rtype) bool {
	switch {
	case t == u || t.implements(u):
		return true
	case t.kind != u.kind || t.Name() != "" && u.Name() != "":
		return false
	case t.kind == Chan && t.ChanDir() == BothDir:
		return t.elem == u.load().elem
	}
	return t.under == u.load().under
}

// alike reports whether two types are identical but for struct tags.
func alike(t, u *rtype) bool { return t == u || t.Name() == "" && u.Name() == "" && alikeBeneath(t, u) }

// alikeBeneath is alike for the underlying types.
func alikeBeneath(t, u *rtype) bool {
	if t.kind != u.kind || t.load().length != u.load().length {
		return false
	}
	switch t.kind {
	case Array, Chan, Pointer, Slice:
		return alike(t.elem, u.elem)
	case Map:
		return alike(t.key(), u.key()) && alike(t.elem, u.elem)
	case Func:
		a, b := t.signature(""), u.signature("")
		return a.variadic == b.variadic && pairwise(a.in, b.in, alike) && pairwise(a.out, b.out, alike)
	case Struct:
		return pairwise(t.fieldList(), u.fieldList(), func(a, b field) bool {
			return a.name == b.name && a.pkg == b.pkg && a.embedded == b.embedded && alike(a.t, b.t)
		})
	}
	return t.under == u.under
}

func pairwise[T any](a, b []T, same func(T, T) bool) bool {
	for i := range min(len(a), len(b)) {
		if !same(a[i], b[i]) {
			return false
		}
	}
	return len(a) == len(b)
}

// A conversion is one of the ways in which Go converts.
type conversion int

const (
	impossible conversion = iota
	sameValue
	numeric
	fromRune
	toText
	fromText
	toArray
	toArrayPointer
)

// isText reports whether t is a slice of bytes or runes.
func (t *rtype) isText() bool {
	return t.kind == Slice && t.load().elem.kind.in(1<<Uint8|1<<Int32)
}

func (t *rtype) conversionTo(u *rtype) conversion {
	switch t, u = t.load(), u.load(); {
	case t.assignable(u), alikeBeneath(t, u),
		t.kind == Pointer && u.kind == Pointer && t.name == "" && u.name == "" && alikeBeneath(t.elem, u.elem):
		return sameValue
	case t.kind.in(reals) && u.kind.in(reals), t.kind.in(complexes) && u.kind.in(complexes):
		return numeric
	case t.kind.in(signed|unsigned) && u.kind == String:
		return fromRune
	case t.kind == String && u.isText():
		return toText
	case t.isText() && u.kind == String:
		return fromText
	case t.kind == Slice && u.kind == Array && t.elem == u.elem:
		return toArray
	case t.kind == Slice && u.kind == Pointer && u.elem.kind == Array && t.elem == u.elem.load().elem:
		return toArrayPointer
	}
	return impossible
}

func (t *rtype) ConvertibleTo(u Type) bool {
	if u == nil {
		panic("reflect: nil type passed to Type.ConvertibleTo")
	}
	return t.conversionTo(u.common()) != impossible
}

// CanConvert reports whether Convert would succeed.
func (v Value) CanConvert(t Type) bool {
	switch v.need(anyKind, "Type").conversionTo(t.common()) {
	case impossible:
		return false
	case toArrayPointer:
		return t.Elem().Len() <= v.Len()
	case toArray:
		return t.Len() <= v.Len()
	}
	return true
}

// Convert is t(v).
func (v Value) Convert(t Type) Value {
	u := t.common()
	if v.t == u && v.flag&(addressable|withheld) == 0 { // it never changes, so it needs no copy
		return Value{u, v.ref, v.flag&direct | v.flag.inherited()}
	}
	out, ok := Value{u, u.variable(), addressable}, true
	switch v.need(anyKind, "Convert").conversionTo(u) {
	case impossible:
		panic("reflect.Value.Convert: value of type " + v.t.String() + " cannot be converted to type " + u.String())
	case sameValue:
		ok = v.store(out.ref, u)
	case numeric:
		out.setNumber(v)
	case fromRune:
		out.SetString(rt.RuneToString(numberAs[int64](v)))
	case toText:
		out.setText(v.String())
	case fromText:
		out.SetString(v.text())
	case toArray:
		if rt.RefCopy(out.ref, v.ref) < u.length {
			panic("reflect: cannot convert slice with length " + rt.FormatInt(int64(v.Len())) + " to array with length " + rt.FormatInt(int64(u.length)))
		}
	case toArrayPointer:
		if !rt.RefPoint(out.ref, v.ref) {
			panic("reflect: cannot convert slice with length " + rt.FormatInt(int64(v.Len())) + " to pointer to array with length " + rt.FormatInt(int64(u.elem.length)))
		}
	}
	if !ok { // a map or channel type that was made, and one of the source that differs from it in struct tags
		panic("reflect.Value.Convert: a kernel cannot convert " + v.t.String() + " to " + u.String() + " by reflection")
	}
	return Value{u, out.ref, v.flag.inherited()}
}

func numberAs[T int64 | uint64 | float64](v Value) T {
	switch {
	case v.CanInt():
		return T(v.Int())
	case v.CanUint():
		return T(v.Uint())
	}
	return T(v.Float())
}

func (v Value) setNumber(x Value) {
	switch {
	case v.CanInt():
		v.SetInt(numberAs[int64](x))
	case v.CanUint():
		v.SetUint(numberAs[uint64](x))
	case v.CanFloat():
		v.SetFloat(numberAs[float64](x))
	default:
		v.SetComplex(x.Complex())
	}
}

func (v Value) setText(s string) {
	if v.t.elem.kind == Uint8 {
		v.SetBytes([]byte(s))
		return
	}
	runes := []rune(s)
	rt.RefMake(v.ref, len(runes), len(runes))
	for i, r := range runes {
		v.Index(i).SetInt(int64(r))
	}
}

func (v Value) text() string {
	if v.t.elem.kind == Uint8 {
		return string(v.Bytes())
	}
	runes := make([]rune, v.Len())
	for i := range runes {
		runes[i] = rune(v.Index(i).Int())
	}
	return string(runes)
}
