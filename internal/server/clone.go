package server

import (
	"unsafe"

	"reflect"
)

// clone copies all of a value that can cross to a plugin, so that its owner may go on to change it.
// It also returns about how many bytes the copy keeps.
func clone[T any](v T) (_ T, size int64) {
	c := &cloner{copies: map[reference]reflect.Value{}, size: unsafe.Sizeof(v)}
	c.unshare(reflect.ValueOf(&v).Elem())
	return v, int64(c.size)
}

type cloner struct {
	// copies has that of each reference so far, so that cycles end and sharing is kept.
	copies map[reference]reflect.Value
	size   uintptr
}

type reference struct {
	typ    reflect.Type
	to     unsafe.Pointer
	length int
}

// unshare replaces all that v refers to with copies.
func (c *cloner) unshare(v reflect.Value) {
	switch v.Kind() { //nolint:exhaustive // nothing else refers to what can change and cross
	case reflect.Struct:
		for f, field := range v.Fields() {
			if f.IsExported() || f.Anonymous && f.Type.Kind() == reflect.Struct {
				c.unshare(field)
			}
		}
	case reflect.String:
		c.size += uintptr(v.Len())
	case reflect.Array:
		c.unshareElements(v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if !v.IsNil() {
			v.Set(c.copyOf(v))
		}
	}
}

func (c *cloner) unshareElements(v reflect.Value) {
	if v.Type().Elem().Kind() <= reflect.Complex128 {
		return
	}
	for i := range v.Len() {
		c.unshare(v.Index(i))
	}
}

func (c *cloner) copyOf(v reflect.Value) reflect.Value {
	ref := reference{typ: v.Type(), to: v.UnsafePointer()}
	if v.Kind() == reflect.Slice {
		ref.length = v.Len()
	}
	if known, ok := c.copies[ref]; ok {
		return known
	}
	switch v.Kind() { //nolint:exhaustive // a map is the only other kind
	case reflect.Pointer:
		c.size += ref.typ.Elem().Size()
		c.copies[ref] = reflect.New(ref.typ.Elem())
		c.copies[ref].Elem().Set(v.Elem())
		c.unshare(c.copies[ref].Elem())
	case reflect.Slice:
		c.size += uintptr(v.Len()) * ref.typ.Elem().Size()
		c.copies[ref] = reflect.MakeSlice(ref.typ, v.Len(), v.Len())
		reflect.Copy(c.copies[ref], v)
		c.unshareElements(c.copies[ref])
	default:
		c.size += uintptr(v.Len()) * (ref.typ.Key().Size() + ref.typ.Elem().Size())
		c.copies[ref] = reflect.MakeMapWithSize(ref.typ, v.Len())
		for key, value := range v.Seq2() {
			if key.Kind() == reflect.String {
				c.size += uintptr(key.Len())
			}
			element := reflect.New(value.Type()).Elem()
			element.Set(value)
			c.unshare(element)
			c.copies[ref].SetMapIndex(key, element)
		}
	}
	return c.copies[ref]
}
