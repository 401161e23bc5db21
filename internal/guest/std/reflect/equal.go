package reflect

import (
	"unsafe"

	"github.com/cordon/cordon/internal/guest/rt"
)

// allParts reports whether test holds for each element or field of v, by number.
// Blank fields count only if blanks is set.
func (v Value) allParts(blanks bool, test func(part func(Value, int) Value, i int) bool) bool {
	if v.t.kind == Struct {
		for i, f := range v.t.fieldList() {
			if (blanks || f.name != "_") && !test(Value.Field, i) {
				return false
			}
		}
		return true
	}
	for i := range v.Len() {
		if !test(Value.Index, i) {
			return false
		}
	}
	return true
}

// IsZero reports whether v is the zero value of its type.
func (v Value) IsZero() bool {
	switch kind := v.need(anyKind, "IsZero").kind; {
	case kind == Bool:
		return !v.Bool()
	case kind.in(reals):
		return numberAs[float64](v) == 0
	case kind.in(complexes):
		return v.Complex() == 0
	case kind == String:
		return v.String() == ""
	case kind == Array || kind == Struct:
		return v.allParts(false, func(part func(Value, int) Value, i int) bool { return part(v, i).IsZero() })
	}
	return v.IsNil()
}

// Comparable reports whether Equal can take v without a panic.
func (v Value) Comparable() bool {
	switch v.Kind() {
	case Invalid:
		return false
	case Interface:
		return v.IsNil() || v.Elem().Comparable()
	case Array:
		if !v.t.load().elem.kind.in(1<<Interface | 1<<Array | 1<<Struct) {
			break
		}
		fallthrough
	case Struct:
		return v.allParts(true, func(part func(Value, int) Value, i int) bool { return part(v, i).Comparable() })
	}
	return v.t.Comparable()
}

// Equal is v == u.
func (v Value) Equal(u Value) bool {
	if v.Kind() == Interface {
		v = v.Elem()
	}
	if u.Kind() == Interface {
		u = u.Elem()
	}
	switch kind := v.Kind(); {
	case v.t != u.t || kind == Invalid:
		return v.t == u.t
	case kind == Struct || kind == Array && (v.Len() > 0 || v.t.Comparable()):
		return v.allParts(false, func(part func(Value, int) Value, i int) bool { return part(v, i).Equal(part(u, i)) })
	case !v.t.Comparable():
		panic("reflect.Value.Equal: values of type " + v.t.String() + " are not comparable")
	}
	return sameScalar(v, u)
}

// sameScalar compares two values of a type that has no parts.
func sameScalar(v, u Value) bool {
	switch kind := v.t.kind; {
	case kind == Bool:
		return v.Bool() == u.Bool()
	case kind.in(signed):
		return v.Int() == u.Int()
	case kind.in(unsigned):
		return v.Uint() == u.Uint()
	case kind.in(floats):
		return v.Float() == u.Float()
	case kind.in(complexes):
		return v.Complex() == u.Complex()
	case kind == String:
		return v.String() == u.String()
	}
	return v.address() == u.address()
}

// A visit is a pair of references whose comparison has begun. If it is met
// again, there is a cycle, which gives no reason to call them different.
type visit struct {
	a, b   unsafe.Pointer
	t      *rtype
	length int
}

type comparison struct{ begun map[visit]bool }

// DeepEqual reports whether x and y have the same type and, all the way down, the same contents.
func DeepEqual(x, y any) bool { return new(comparison).equal(ValueOf(x), ValueOf(y)) }

func (c *comparison) equal(v, u Value) bool {
	if v.t != u.t || v.t == nil {
		return v.t == u.t
	}
	switch v.t.kind {
	case Func:
		return v.IsNil() && u.IsNil()
	case Interface:
		return c.equal(v.Elem(), u.Elem())
	case Array, Struct:
		return c.equalParts(v, u)
	case Pointer, Slice, Map:
		return c.equalTargets(v, u)
	}
	return sameScalar(v, u)
}

func (c *comparison) equalParts(v, u Value) bool {
	return v.allParts(true, func(part func(Value, int) Value, i int) bool { return c.equal(part(v, i), part(u, i)) })
}

func (c *comparison) equalTargets(v, u Value) bool {
	pair := visit{a: v.address(), b: u.address(), t: v.t}
	if v.t.kind != Pointer {
		pair.length = v.Len()
		if pair.length != u.Len() {
			return false
		}
	}
	if pair.a == pair.b || pair.a == nil || pair.b == nil {
		return pair.a == pair.b
	}
	if p := rt.RefCast[[]byte](v.ref); p != nil && v.t.kind == Slice {
		return string(*p) == string(u.Bytes())
	}
	if c.begun[pair] {
		return true
	}
	if c.begun == nil {
		c.begun = map[visit]bool{}
	}
	c.begun[pair] = true
	switch v.t.kind {
	case Pointer:
		return c.equal(v.Elem(), u.Elem())
	case Slice:
		return c.equalParts(v, u)
	}
	for it := v.MapRange(); it.Next(); {
		if !c.equal(it.value, u.MapIndex(it.key)) {
			return false
		}
	}
	return true
}
