// Package wire carries an event from one host to another, with all that a plugin can see of it.
//
// JSON and gob would not: they lose NaN, bytes that are not UTF-8, tagged fields, a zone's name,
// or the difference between nil and empty. The bytes that [Decode] reads are untrusted.
//
// The encoding is stored in streams, and so is fixed:
//
//	bool, unsigned    a uvarint
//	signed            a varint
//	float, complex    each part's bits as a float64, in a uvarint
//	string            its length, and its bytes
//	time              seconds, nanoseconds and the zone's offset as varints, and the zone's name
//	pointer           0 for nil, or 1 and the value
//	slice, map        0 for nil, or one more than the length, and the elements; a key precedes its value
//	[]byte            the same, with the bytes as they are
//	array, struct     a zero, and the elements, or the exported fields in order of name
package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"time"
)

// maxDepth is Cordon's own bound on a value's nesting.
const maxDepth = 1000

var timeType = reflect.TypeFor[time.Time]()

func isTime(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(timeType) }

var fieldCache sync.Map // of fields, by type

// fields returns a struct's exported fields in order of name, since Cordon matches them by name.
func fields(t reflect.Type) []reflect.StructField {
	if known, ok := fieldCache.Load(t); ok {
		return known.([]reflect.StructField)
	}
	list := slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !f.IsExported() })
	slices.SortFunc(list, func(a, b reflect.StructField) int { return cmp.Compare(a.Name, b.Name) })
	fieldCache.Store(t, list)
	return list
}

// Shape returns a digest of a type's kinds and field names. What is encoded from one
// type decodes into any other of the same shape. It is an error if data would be lost.
func Shape(t reflect.Type) (string, error) {
	h := sha256.New()
	if err := describe(h, t, t.String(), nil); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)[:8]), nil
}

// describe writes the shape of t, which lies within the types that are open.
func describe(w io.Writer, t reflect.Type, path string, open []reflect.Type) error {
	if i := slices.Index(open, t); i >= 0 {
		fmt.Fprintf(w, "^%d", i)
		return nil
	}
	if isTime(t) {
		fmt.Fprint(w, "time")
		return nil
	}
	open = append(open, t)
	fmt.Fprintf(w, "%s(", t.Kind())
	defer fmt.Fprint(w, ")")
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.Interface, reflect.Uintptr, reflect.UnsafePointer:
		return fmt.Errorf("%s has type %s, which is not data", path, t)
	case reflect.Array:
		fmt.Fprint(w, t.Len())
		return describe(w, t.Elem(), path+"[]", open)
	case reflect.Pointer, reflect.Slice:
		return describe(w, t.Elem(), path, open)
	case reflect.Map:
		return cmp.Or(describe(w, t.Key(), path+"[key]", open), describe(w, t.Elem(), path+"[]", open))
	case reflect.Struct:
		if t.NumField() > 0 && len(fields(t)) == 0 {
			return fmt.Errorf("%s has type %s, which has no exported field", path, t)
		}
		for _, f := range reflect.VisibleFields(t) {
			if f.IsExported() && !t.Field(f.Index[0]).IsExported() {
				return fmt.Errorf("%s.%s would be lost, since the type that holds it is unexported", path, f.Name)
			}
		}
		for _, f := range fields(t) {
			fmt.Fprintf(w, "%s:", f.Name)
			if err := describe(w, f.Type, path+"."+f.Name, open); err != nil {
				return err
			}
		}
	}
	return nil
}
