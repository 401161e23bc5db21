package reflect

import "github.com/cordon/cordon/internal/guest/rt"

// MakeMap is make(typ).
func MakeMap(typ Type) Value { return MakeMapWithSize(typ, 0) }

// MakeMapWithSize is make(typ, n).
func MakeMapWithSize(typ Type, n int) Value {
	if typ.Kind() != Map {
		panic("reflect.MakeMapWithSize of non-map type")
	}
	m := Zero(typ)
	rt.Make(m.access(), m.ref, n)
	return m
}

// entry returns the key or value that a map's hidden method gave, or the zero Value.
func entry(r rt.Ref, flags flags) Value {
	if isZero(r) {
		return Value{}
	}
	return Value{typeAt(rt.RefType(r)), r, flags.inherited()}
}

// MapIndex returns v[key], or the zero Value if it is absent.
func (v Value) MapIndex(key Value) Value {
	k := key.as(v.need(1<<Map, "MapIndex").key(), "reflect.Value.MapIndex")
	return entry(rt.MapGet(v.access(), k), v.flag|key.flag)
}

// SetMapIndex sets v[key], or deletes it if elem is the zero Value.
func (v Value) SetMapIndex(key, elem Value) {
	const method, context = "SetMapIndex", "reflect.Value.SetMapIndex"
	t := v.need(1<<Map, method)
	v.use(method)
	key.use(method)
	k, value := key.as(t.key(), context), elem.ref
	if elem.IsValid() {
		elem.use(method)
		value = elem.as(t.load().elem, context)
	}
	rt.MapSet(v.access(), k, value)
}

// MapKeys lists a map's keys.
func (v Value) MapKeys() []Value {
	v.need(1<<Map, "MapKeys")
	keys := make([]Value, 0, v.Len())
	for it := v.MapRange(); it.Next(); {
		keys = append(keys, it.key)
	}
	return keys
}

// A MapIter is a range over a map.
type MapIter struct {
	m          Value
	boxed      any // nil before the first Next
	state      rt.MapIter
	key, value Value
}

// MapRange starts a range over a map.
func (v Value) MapRange() *MapIter {
	v.need(1<<Map, "MapRange")
	return &MapIter{m: v}
}

// Reset starts again, on v.
func (it *MapIter) Reset(v Value) {
	if v.IsValid() {
		v.need(1<<Map, "Reset")
	}
	*it = MapIter{m: v}
}

// Next advances to an entry, if there is another.
func (it *MapIter) Next() bool {
	switch {
	case !it.m.IsValid():
		panic("MapIter.Next called on an iterator that does not have an associated map Value")
	case it.boxed == nil:
		it.boxed = it.m.access()
	default:
		it.check("MapIter.Next")
	}
	key, value := rt.MapNext(it.boxed, &it.state)
	it.key, it.value = entry(key, it.m.flag), entry(value, it.m.flag)
	return it.key.IsValid()
}

func (it *MapIter) check(method string) *MapIter {
	switch {
	case it.boxed == nil:
		panic(method + " called before Next")
	case !it.key.IsValid():
		panic(method + " called on exhausted iterator")
	}
	return it
}

// Key returns the entry's key.
func (it *MapIter) Key() Value { return it.check("MapIter.Key").key }

// Value returns the entry's value.
func (it *MapIter) Value() Value { return it.check("MapIter.Value").value }

// SetIterKey is v.Set(it.Key()).
func (v Value) SetIterKey(it *MapIter) {
	v.set(it.check("reflect: Value.SetIterKey").key, "SetIterKey")
}

// SetIterValue is v.Set(it.Value()).
func (v Value) SetIterValue(it *MapIter) {
	v.set(it.check("reflect: Value.SetIterValue").value, "SetIterValue")
}
