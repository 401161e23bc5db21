// Package marshal copies values between Go and a kernel's linear memory.
//
// A [Linker] pairs a kernel's type with a Go type once, and gives a [Codec]. A
// [Copier] then runs codecs within a bound on size and depth. [Dynamic] serves
// callers who have no Go type: it works from the kernel's type alone.
//
// The kernel's types and all of its memory are untrusted. Nothing that this
// package returns refers to that memory.
package marshal

import (
	"fmt"
	"reflect"
	"time"
)

var timeType = reflect.TypeFor[time.Time]()

// isTime reports whether t is time.Time, or a type defined from it.
func isTime(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(timeType) }

// Check returns an error if values of type t cannot cross. The error names the
// part that is at fault, by a path that begins with name.
func Check(t reflect.Type, name string) error {
	return checker{}.check(t, name)
}

// A checker holds the types that it has met, so that recursive ones end.
type checker map[reflect.Type]bool

func (seen checker) check(t reflect.Type, path string) error {
	if seen[t] || isTime(t) {
		return nil
	}
	seen[t] = true
	refuse := func(why string) error { return fmt.Errorf("%s has type %s, %s", path, t, why) }
	switch t.Kind() {
	case reflect.Func:
		return refuse("and a function cannot cross")
	case reflect.Chan:
		return refuse("and a channel cannot cross")
	case reflect.Interface:
		return refuse("and an interface cannot cross")
	case reflect.UnsafePointer, reflect.Uintptr:
		return refuse("and a host pointer cannot cross")
	case reflect.Pointer:
		return seen.check(t.Elem(), path)
	case reflect.Array, reflect.Slice:
		return seen.check(t.Elem(), path+"[]")
	case reflect.Map:
		if holdsPointer(t.Key()) {
			return refuse("whose keys hold pointers, which lose their identity when copied")
		}
		if err := seen.check(t.Key(), path+"[key]"); err != nil {
			return err
		}
		return seen.check(t.Elem(), path+"[]")
	case reflect.Struct:
		for f := range t.Fields() {
			if f.IsExported() {
				if err := seen.check(f.Type, path+"."+f.Name); err != nil {
					return err
				}
			} else if f.Anonymous && exportsFields(f.Type) {
				return refuse("which embeds the unexported type " + f.Name + ", whose fields would be lost")
			}
		}
		if t.NumField() > 0 && !exportsFields(t) {
			return refuse("which has no exported field, so it is a host object and not data")
		}
	}
	return nil
}

func exportsFields(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	for _, f := range reflect.VisibleFields(t) {
		if f.IsExported() {
			return true
		}
	}
	return false
}

func holdsPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer:
		return true
	case reflect.Array:
		return holdsPointer(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if f.IsExported() && holdsPointer(f.Type) {
				return true
			}
		}
	}
	return false
}

// recursive reports whether a type that crosses leads to one that holds itself.
// open has the types that were met, and is true for those on the way to t.
func recursive(t reflect.Type, open map[reflect.Type]bool) bool {
	if isOpen, met := open[t]; met {
		return isOpen
	}
	open[t] = true
	defer func() { open[t] = false }()
	switch t.Kind() {
	case reflect.Pointer, reflect.Array, reflect.Slice, reflect.Map:
		return recursive(t.Elem(), open)
	case reflect.Struct:
		for f := range t.Fields() {
			if f.IsExported() && recursive(f.Type, open) {
				return true
			}
		}
	}
	return false
}

// Allocates reports whether a result of type t counts as allocating in the kernel.
func Allocates(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.String, reflect.Struct, reflect.Slice, reflect.Map, reflect.Pointer:
		return true
	case reflect.Array:
		return Allocates(t.Elem())
	default:
		return false
	}
}
