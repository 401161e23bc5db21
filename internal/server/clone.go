package server

import (
	"unsafe"

	"reflect"
)

// clone copies all of a value that can cross to a plugin, so that its owner may go on to change it.
func clone[T any](v T) T {
	cloner{}.unshare(reflect.ValueOf(&v).Elem())
	return v
}

// A cloner has the copy of each reference so far, so that cycles end and sharing is kept.
type cloner map[reference]reflect.Value

type reference struct {
	typ    reflect.Type
	to     unsafe.Pointer
	length int
}

// unshare replaces all that v refers to with copies.
func (c cloner) unshare(v reflect.Value) {
	switch v.Kind() { //nolint:exhaustive // nothing else refers to what can change and cross
	case reflect.Struct:
		for f, field := range v.Fields() {
			if f.IsExported() || f.Anonymous && f.Type.Kind() == reflect.Struct {
				c.unshare(field)
			}
		}
	case reflect.Array:
		c.unshareElements(v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if !v.IsNil() {
			v.Set(c.copyOf(v))
		}
	}
}

func (c cloner) unshareElements(v reflect.Value) {
	if v.Type().Elem().Kind() <= reflect.Complex128 {
		return
	}
	for i := range v.Len() {
		c.unshare(v.Index(i))
	}
}

func (c cloner) copyOf(v reflect.Value) reflect.Value {
	ref := reference{typ: v.Type(), to: v.UnsafePointer()}
	if v.Kind() == reflect.Slice {
		ref.length = v.Len()
	}
	if known, ok := c[ref]; ok {
		return known
	}
	switch v.Kind() { //nolint:exhaustive // a map is the only other kind
	case reflect.Pointer:
		c[ref] = reflect.New(ref.typ.Elem())
		c[ref].Elem().Set(v.Elem())
		c.unshare(c[ref].Elem())
	case reflect.Slice:
		c[ref] = reflect.MakeSlice(ref.typ, v.Len(), v.Len())
		reflect.Copy(c[ref], v)
		c.unshareElements(c[ref])
	default:
		c[ref] = reflect.MakeMapWithSize(ref.typ, v.Len())
		for key, value := range v.Seq2() {
			element := reflect.New(value.Type()).Elem()
			element.Set(value)
			c.unshare(element)
			c[ref].SetMapIndex(key, element)
		}
	}
	return c[ref]
}
