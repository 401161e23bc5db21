package reflect

import "github.com/cordon/cordon/internal/guest/rt"

// Len is len(v).
func (v Value) Len() int {
	switch v.Kind() {
	case Slice:
		_, n, _ := rt.RefHeader(v.ref)
		return n
	case String:
		return len(*rt.RefCast[string](v.ref))
	case Map, Chan:
		return rt.Len(v.access())
	}
	return v.arrayLen("Len")
}

// Cap is cap(v).
func (v Value) Cap() int {
	switch v.Kind() {
	case Slice:
		return v.capacity()
	case Chan:
		return rt.ChanCap(v.access())
	}
	return v.arrayLen("Cap")
}

// capacity is Cap for a slice, without linking what a channel needs.
func (v Value) capacity() int {
	_, _, n := rt.RefHeader(v.ref)
	return n
}

func (v Value) arrayLen(method string) int {
	t := v.need(1<<Array|1<<Pointer, method).load()
	if t.kind == Pointer {
		t = t.elem.load()
		if t.kind != Array {
			panic("reflect: call of reflect.Value." + method + " on ptr to non-array Value")
		}
	}
	return t.length
}

// Index is v[i].
func (v Value) Index(i int) Value {
	t, flags := v.need(sequences|1<<String, "Index"), v.flag.inherited()
	if uint(i) >= uint(v.Len()) {
		panic("reflect: " + t.kind.String() + " index out of range")
	}
	if t.kind == String {
		b := ValueOf(v.String()[i])
		return Value{b.t, b.ref, flags}
	}
	if t.kind == Slice || v.CanAddr() {
		flags |= addressable
	}
	return Value{t.load().elem, rt.RefIndex(v.ref, i), flags}
}

// Slice is v[i:j].
func (v Value) Slice(i, j int) Value {
	if v.need(sequences|1<<String, "Slice").kind != String {
		return v.slice(i, j, -1, "Slice")
	}
	s := v.String()
	if i < 0 || i > j || j > len(s) {
		panic("reflect.Value.Slice: string slice index out of bounds")
	}
	part := v.t.variable()
	*rt.RefCast[string](part) = s[i:j]
	return Value{v.t, part, v.flag.inherited()}
}

// Slice3 is v[i:j:k].
func (v Value) Slice3(i, j, k int) Value {
	v.need(sequences, "Slice3")
	if k < 0 {
		panic("reflect.Value.Slice3: slice index out of bounds")
	}
	return v.slice(i, j, k, "Slice3")
}

// slice slices an array or a slice. A negative k stands for its capacity.
func (v Value) slice(i, j, k int, method string) Value {
	t, limit := v.t, v.capacity()
	if t.kind == Array {
		if !v.CanAddr() {
			panic("reflect.Value." + method + ": slice of unaddressable array")
		}
		t, limit = t.load().elem.sliceOf(), v.Len()
	}
	if k < 0 {
		k = limit
	}
	part := t.variable()
	if !rt.RefSlice(part, v.ref, i, j, k) {
		panic("reflect.Value." + method + ": slice index out of bounds")
	}
	if i == k { // as in Go, it does not point past the end
		rt.RefSlice(part, v.ref, 0, 0, 0)
	}
	return Value{t, part, v.flag.inherited()}
}

// sliceOf returns the type []t, where t is the element of an array. The translator sees to it
// that the kernel has that type, as ArrayOf does, so slicing links nothing that makes types.
func (t *rtype) sliceOf() *rtype {
	if t.slice == nil {
		t.slice = t.related(rt.QuerySliceOf, 0)
	}
	if t.slice == nil {
		panic("reflect: this kernel lacks the type []" + t.String() + "; name it, or make it with SliceOf")
	}
	return t.slice
}

// SetLen sets a slice's length.
func (v Value) SetLen(n int) {
	v.change(1<<Slice, "SetLen")
	if !rt.RefSlice(v.ref, v.ref, 0, n, v.capacity()) {
		panic("reflect: slice length out of range in SetLen")
	}
}

// SetCap sets a slice's capacity.
func (v Value) SetCap(n int) {
	v.change(1<<Slice, "SetCap")
	if !rt.RefSlice(v.ref, v.ref, 0, v.Len(), n) {
		panic("reflect: slice capacity out of range in SetCap")
	}
}

// MakeSlice is make(typ, length, capacity).
func MakeSlice(typ Type, length, capacity int) Value {
	switch {
	case typ.Kind() != Slice:
		panic("reflect.MakeSlice of non-slice type")
	case length < 0:
		panic("reflect.MakeSlice: negative len")
	case capacity < 0:
		panic("reflect.MakeSlice: negative cap")
	case length > capacity:
		panic("reflect.MakeSlice: len > cap")
	}
	s := Zero(typ)
	if !rt.RefMake(s.ref, length, capacity) {
		rt.Fail("runtime: allocation size out of range")
	}
	return s
}

// Grow makes room in a slice for n more elements.
func (v Value) Grow(n int) {
	v.change(1<<Slice, "Grow")
	v.grow(n)
}

func (v Value) grow(n int) {
	switch length, capacity := v.Len(), v.capacity(); {
	case n < 0:
		panic("reflect.Value.Grow: negative len")
	case length+n < 0:
		panic("reflect.Value.Grow: slice overflow")
	case length+n > capacity:
		room := max(length+n, capacity+min(capacity, capacity/4+192))
		if size := int(kindSizes[v.t.load().elem.kind]); size > 0 && size < 8 && room < 1<<31 {
			room = int(alignUp(uintptr(room), 8/size)) // append too fills the last word
		}
		bigger := MakeSlice(v.t, capacity, room)
		rt.RefSlice(v.ref, v.ref, 0, capacity, capacity)
		rt.RefCopy(bigger.ref, v.ref)
		rt.RefSlice(v.ref, bigger.ref, 0, length, bigger.capacity())
	}
}

// longer returns a slice that has n more elements, as append does.
func (v Value) longer(n int) Value {
	s := Value{t: v.t, ref: v.copyAs(v.t), flag: v.flag.inherited()}
	s.grow(n)
	rt.RefSlice(s.ref, s.ref, 0, s.Len()+n, s.capacity())
	return s
}

// Append is append(s, x...).
func Append(s Value, x ...Value) Value {
	s.need(1<<Slice, "Append")
	s.use("Append")
	grown, n := s.longer(len(x)), s.Len()
	for i, elem := range x {
		grown.Index(n + i).Set(elem)
	}
	return grown
}

// AppendSlice is append(s, t...).
func AppendSlice(s, t Value) Value {
	sameElem("reflect.AppendSlice", s.need(1<<Slice, "AppendSlice"), t.need(1<<Slice, "AppendSlice"))
	s.use("AppendSlice")
	grown := s.longer(t.Len())
	Copy(grown.Slice(s.Len(), grown.Len()), t)
	return grown
}

func sameElem(context string, a, b *rtype) {
	if x, y := a.load().elem, b.load().elem; x != y {
		panic(context + ": " + x.String() + " != " + y.String())
	}
}

// Copy is copy(dst, src), for arrays too.
func Copy(dst, src Value) int {
	if !dst.Kind().in(sequences) {
		panic(&ValueError{"reflect.Copy", dst.Kind()})
	}
	dst.use("Copy")
	if dst.t.kind == Array {
		dst.change(1<<Array, "Copy")
	}
	text := src.Kind() == String && dst.t.load().elem.kind == Uint8
	if !text && !src.Kind().in(sequences) {
		panic(&ValueError{"reflect.Copy", src.Kind()})
	}
	src.use("Copy")
	if text {
		return dst.fill([]byte(src.String()))
	}
	sameElem("reflect.Copy", dst.t, src.t)
	return rt.RefCopy(dst.ref, src.ref)
}

// fill copies to a sequence whose elements are bytes, under any name.
func (v Value) fill(b []byte) int {
	n := min(len(b), v.Len())
	for i := rt.RefCopy(v.ref, rt.RefTo(&b)); i < n; i++ {
		*rt.RefCast[byte](rt.RefIndex(v.ref, i)) = b[i]
	}
	return n
}

// Bytes returns a slice or an array variable of bytes.
func (v Value) Bytes() []byte {
	t, limit := v.need(sequences, "Bytes").load(), v.capacity()
	switch {
	case t.elem.kind != Uint8:
		panic("reflect.Value.Bytes of non-byte " + t.kind.String())
	case t.kind == Array && !v.CanAddr():
		panic("reflect.Value.Bytes of unaddressable byte array")
	case t.kind == Array:
		limit = t.length
	}
	if p := rt.RefCast[[]byte](v.ref); p != nil {
		return *p
	}
	var b []byte
	rt.RefSlice(rt.RefTo(&b), v.ref, 0, v.Len(), limit)
	return b
}

// SetBytes sets a slice of bytes.
func (v Value) SetBytes(x []byte) {
	v.change(1<<Slice, "SetBytes")
	if v.t.load().elem.kind != Uint8 {
		panic("reflect.Value.SetBytes of non-byte slice")
	}
	if p := rt.RefCast[[]byte](v.ref); p != nil {
		*p = x
	} else {
		named := x
		rt.RefSlice(v.ref, rt.RefTo(&named), 0, len(x), cap(x))
	}
}

// Clear is clear(v).
func (v Value) Clear() {
	if v.need(1<<Map|1<<Slice, "Clear").kind == Map {
		rt.MapClear(v.access())
		return
	}
	for i := range v.Len() {
		rt.RefZero(rt.RefIndex(v.ref, i))
	}
}

// Swapper returns a function that swaps two elements of a slice.
func Swapper(slice any) func(i, j int) {
	if kind := ValueOf(slice).Kind(); kind != Slice {
		panic(&ValueError{"Swapper", kind})
	}
	return rt.Swapper(slice)
}
