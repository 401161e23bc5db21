// Package checked has the instructions that format 2 added for unsafe and for making types.
package checked

import (
	"reflect"
	"unsafe"
)

type entry struct {
	name  string
	count int
	next  *entry
}

func Use() (text string, count, distance, size int) {
	b := []byte("view")
	text = unsafe.String(unsafe.SliceData(b), len(b))
	b[0] = 'V'

	e := new(entry)
	*(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(e), unsafe.Offsetof(e.next))) = unsafe.Pointer(&entry{count: 7})
	count = *(*int)(unsafe.Add(unsafe.Pointer(e.next), unsafe.Offsetof(e.count)))
	distance = int(uintptr(unsafe.Pointer(&e.next)) - uintptr(unsafe.Pointer(e)))

	made := reflect.StructOf([]reflect.StructField{{Name: "Names", Type: reflect.ArrayOf(3, reflect.TypeFor[string]())}})
	return text, count, distance, int(made.Size())
}
