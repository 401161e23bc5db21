// Types that reflection makes, beside those of the source.
package main

import (
	"encoding/json"
	"fmt"
	"math"
	. "reflect"
	"sort"
	"strings"
	"time"
)

var (
	intType    = TypeFor[int]()
	stringType = TypeFor[string]()
	anyType    = TypeFor[any]()
)

func show(a ...any) { print(fmt.Sprintln(a...)) }

func try(f func()) {
	defer func() { show("panic:", recover()) }()
	f()
}

func record(types ...Type) Type {
	var fields []StructField
	for i, t := range types {
		fields = append(fields, StructField{Name: fmt.Sprint("F", i), Type: t, Tag: StructTag(fmt.Sprintf(`json:"f%d"`, i))})
	}
	return StructOf(fields)
}

func fill(t Type, values ...any) Value {
	v := New(t).Elem()
	for i, x := range values {
		v.Field(i).Set(ValueOf(x))
	}
	return v
}

type (
	scores map[string]int8
	octet  byte
	point  struct {
		X, Y int
		name string
	}
)

func identity() {
	show(SliceOf(SliceOf(intType)) == TypeFor[[][]int](), ArrayOf(3, stringType) == TypeFor[[3]string](),
		MapOf(stringType, SliceOf(intType)) == TypeFor[map[string][]int](), ChanOf(RecvDir, intType) == TypeFor[<-chan int](),
		FuncOf([]Type{SliceOf(intType)}, []Type{anyType}, true) == TypeFor[func(...int) any](),
		StructOf([]StructField{{Name: "a", PkgPath: "main", Type: intType, Tag: "t"}}) == TypeOf(struct {
			a int "t"
		}{}),
		record(intType) == record(intType), record(intType) == record(stringType), PointerTo(record(intType)) == PointerTo(record(intType)))

	// Only an assertion, or only the name's definition, mentions each of these.
	m := MakeMap(MapOf(intType, ArrayOf(2, intType))).Interface().(map[int][2]int)
	m[1] = [2]int{2, 3}
	named := New(TypeFor[scores]()).Elem()
	made := MakeMap(MapOf(stringType, TypeFor[int8]()))
	made.SetMapIndex(ValueOf("a"), ValueOf(int8(1)))
	named.Set(made)
	show(m, named.Interface().(scores)["a"])

	deep := intType
	for range 3 {
		deep = PointerTo(MapOf(PointerTo(deep), ChanOf(SendDir, ChanOf(BothDir, ChanOf(RecvDir, ArrayOf(1, stringType))))))
	}
	show(deep, deep.Name() == "", deep.Elem().Key().Kind(), len(record(make500()...).String()))
	try(func() { _ = Zero(record(intType)).Interface().(point) })
	try(func() { _ = Zero(record(intType)).Interface().(error) })
}

func make500() (types []Type) {
	for range 500 {
		types = append(types, stringType)
	}
	return types
}

func structs() {
	inner := record(TypeFor[int8](), PointerTo(stringType))
	t := record(stringType, SliceOf(inner), MapOf(stringType, inner), ArrayOf(2, PointerTo(inner)), TypeFor[bool]())
	show(t, t.Size(), t.Field(4).Offset, t.Comparable(), inner.Comparable())
	p := New(t)
	err := json.Unmarshal([]byte(`{"f0":"a","f1":[{"f0":1,"f1":"x"},{"f1":"y"}],"f2":{"k":{"f1":"z"},"j":{}},"f3":[null,{"f1":"w"}]}`), p.Interface())
	for i := range 20 { // garbage, which must not take the place of any of that
		_ = strings.Repeat("g", 8*i)
	}
	text, _ := json.Marshal(p.Interface())
	show(err, string(text), DeepEqual(p.Interface(), p.Interface()), p.Elem().Field(3).Slice(1, 2).Type())

	retagged := StructOf([]StructField{{Name: "X", Type: intType, Tag: `json:"x"`}, {Name: "Y", Type: intType, Tag: `json:"-"`}, {Name: "name", PkgPath: "main", Type: stringType}})
	pt := &point{1, 2, "n"}
	view := ValueOf(pt).Convert(PointerTo(retagged))
	view.Elem().Field(0).SetInt(5)
	text, _ = json.Marshal(view.Interface())
	show(*pt, string(text), ValueOf(*pt).Convert(retagged), view.Elem().Field(2).CanSet(), retagged.Field(2).PkgPath)
	show(ValueOf([]struct{ F0 int }{{7}}).Convert(SliceOf(record(intType))))

	for _, fields := range [][]StructField{
		{{Type: intType}}, {{Name: "1a", Type: intType}}, {{Name: "A"}}, {{Name: "a", Type: intType}},
		{{Name: "A", Type: intType}, {Name: "A", Type: intType}},
		{{Name: "A", Type: intType}, {Name: "Month", Type: TypeFor[time.Month](), Anonymous: true}},
		{{Name: "Boxed", Type: TypeFor[struct{ *counter }](), Anonymous: true}, {Name: "A", Type: intType}},
		{{Name: "A", Type: ArrayOf(math.MaxInt, TypeFor[int16]())}, {Name: "B", Type: ArrayOf(1, TypeFor[int8]())}},
	} {
		try(func() { StructOf(fields) })
	}
	try(func() { MapOf(t, t) })
	try(func() { ArrayOf(-1, t) })
	try(func() { ArrayOf(math.MaxInt, t) })
	try(func() { ChanOf(0, t) })
	try(func() { FuncOf([]Type{t}, nil, true) })
}

type counter struct{ n int }

func (c *counter) String() string { c.n++; return fmt.Sprint("count ", c.n) }

type label string

func (l label) String() string       { return "<" + string(l) + ">" }
func (l label) Wrap(s string) string { return s + string(l) + s }

func promotion() {
	v := fill(StructOf([]StructField{{Name: "Label", Type: TypeFor[label](), Anonymous: true}, {Name: "N", Type: intType}}), label("a"), 1)
	_, isError := v.Interface().(error)
	show(v.Interface(), v.NumMethod(), isError, v.Type().Implements(TypeFor[fmt.Stringer]()))
	m, _ := v.Type().MethodByName("Wrap")
	show(m.Name, m.Index, m.Type.NumIn())
	other := fill(v.Type(), label("a"), 2)
	show(v.Interface() == other.Interface(), v.Interface().(interface{ Wrap(string) string }).Wrap("|"))
	p := fill(StructOf([]StructField{{Name: "Counter", Type: TypeFor[*counter](), Anonymous: true}}), new(counter))
	show(p.Interface(), p.Interface())
}

func equality() {
	t := record(stringType, TypeFor[float64](), anyType, ArrayOf(2, TypeFor[bool]()))
	a, b, c := fill(t, "k", 0.0, 1).Interface(), fill(t, strings.ToLower("K"), math.Copysign(0, -1), 1).Interface(), fill(t, "k", 0.0, 2).Interface()
	nan := fill(t, "k", math.NaN()).Interface()
	set := map[any]int{a: 1, c: 2}
	set[b] += 10
	show(a == b, a == c, nan == nan, len(set), set[a], set[nan])
	show(Value{}.Comparable(), Zero(t).Comparable(), Zero(anyType).Comparable(), fill(t, "k", 0.0, []int{}).Comparable())
	try(func() { x := fill(t, "k", 0.0, []int{}).Interface(); show(x == x) })
	try(func() { x := Zero(SliceOf(t)).Interface(); show(x == x) })
	try(func() { set[Zero(record(SliceOf(t))).Interface()] = 1 })
}

func collections() {
	key, elem := record(intType), record(stringType, stringType)
	m := MakeMap(MapOf(key, elem))
	for i := range 12 {
		m.SetMapIndex(fill(key, i), fill(elem, fmt.Sprint(i)))
	}
	m.SetMapIndex(fill(key, 3), Value{})
	cell := fill(elem, "kept")
	m.SetMapIndex(fill(key, 4), cell)
	cell.Field(0).SetString("changed")
	show(m.Len(), m.MapIndex(fill(key, 3)).IsValid(), m.MapIndex(fill(key, 4)), m, Zero(m.Type()).Len(), Zero(m.Type()).IsNil())
	try(func() { Zero(m.Type()).SetMapIndex(fill(key, 1), cell) })

	byAny := MakeMap(MapOf(TypeFor[fmt.Stringer](), key))
	byAny.SetMapIndex(ValueOf(label("x")), fill(key, 1))
	byAny.SetMapIndex(Zero(byAny.Type().Key()), fill(key, 2))
	show(byAny, byAny.MapKeys()[0].Type())

	s := MakeSlice(SliceOf(key), 0, 0)
	for _, k := range m.MapKeys() {
		s = Append(s, k)
	}
	sort.Slice(s.Interface(), func(i, j int) bool { return s.Index(i).Field(0).Int() > s.Index(j).Field(0).Int() })
	m.Clear()
	show(s, m.Len())

	numbers := []int{1, 2, 3}
	ValueOf(numbers).Convert(PointerTo(ArrayOf(2, intType))).Elem().Index(1).SetInt(9)
	show(numbers, ValueOf(numbers).CanConvert(TypeFor[*[4]int]()), ValueOf([]int(nil)).Convert(TypeFor[*[0]int]()).IsNil())
	try(func() { ValueOf(numbers).Convert(TypeFor[*[4]int]()) })

	octets, bytes := make([]octet, 2, 5), []byte{1, 2}
	shared := ValueOf(octets).Bytes()
	shared[1] = 7
	show(octets, cap(shared))
	ValueOf(&octets).Elem().SetBytes(bytes)
	bytes[0] = 8
	show(octets, ValueOf([]octet(nil)).Bytes() == nil)
}

func main() {
	identity()
	structs()
	promotion()
	equality()
	collections()
}
