// Strings and slices that share memory, by builtins and by every common cast of a header.
package main

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

type stringHeader struct {
	data unsafe.Pointer
	len  int
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

type text string

var toString = []func([]byte) string{
	func(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) },
	func(b []byte) string { return *(*string)(unsafe.Pointer(&b)) },
	func(b []byte) string { return string(*(*text)(unsafe.Pointer(&b))) },
	func(b []byte) string {
		if len(b) == 0 {
			return ""
		}
		return unsafe.String(&b[0], uint32(len(b)))
	},
	func(b []byte) (s string) {
		from, to := (*reflect.SliceHeader)(unsafe.Pointer(&b)), (*reflect.StringHeader)(unsafe.Pointer(&s))
		to.Len = from.Len
		to.Data = from.Data
		return s
	},
	func(b []byte) string {
		h := reflect.StringHeader{Data: (*reflect.SliceHeader)(unsafe.Pointer(&b)).Data, Len: len(b)}
		return *(*string)(unsafe.Pointer(&h))
	},
	func(b []byte) string { return stringAt(unsafe.Pointer(&b)) },
}

func stringAt(p unsafe.Pointer) string { return *(*string)(p) }

var toBytes = []func(string) []byte{
	func(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) },
	func(s string) []byte { return (*(*[]byte)(unsafe.Pointer(&s)))[:len(s):len(s)] },
	func(s string) []byte {
		return *(*[]byte)(unsafe.Pointer(&struct {
			string
			int
		}{s, len(s)}))
	},
	func(s string) []byte {
		return *(*[]byte)(unsafe.Pointer(&sliceHeader{(*stringHeader)(unsafe.Pointer(&s)).data, len(s), len(s)}))
	},
	func(s string) (b []byte) {
		from, to := (*reflect.StringHeader)(unsafe.Pointer(&s)), (*reflect.SliceHeader)(unsafe.Pointer(&b))
		to.Data = from.Data
		to.Len = from.Len
		to.Cap = from.Len
		return b
	},
	func(s string) (b []byte) {
		to := (*reflect.SliceHeader)(unsafe.Pointer(&b))
		to.Cap = len(s)
		to.Len = to.Cap
		to.Data = (*reflect.StringHeader)(unsafe.Pointer(&s)).Data
		return b
	},
	func(s string) (b []byte) {
		*(*string)(unsafe.Pointer(&b)) = s
		(*sliceHeader)(unsafe.Pointer(&b)).cap = len(s)
		return b
	},
	func(s string) []byte {
		words := (*[2]uintptr)(unsafe.Pointer(&s))
		header := [3]uintptr{words[0], words[1], words[1]}
		return *(*[]byte)(unsafe.Pointer(&header))
	},
	func(s string) []byte {
		if s == "" {
			return nil
		}
		return (*[1 << 30]byte)(unsafe.Pointer((*reflect.StringHeader)(unsafe.Pointer(&s)).Data))[:len(s):len(s)]
	},
	func(s string) []byte {
		first := keep(unsafe.StringData(s))
		return unsafe.Slice(first, len(s))
	},
}

func keep[T any](p *T) *T { return p }

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func main() {
	for _, view := range toString {
		b := []byte("-shared-")
		s := view(b[1:7])
		before := s[0]
		b[1] = 'S'
		fmt.Printf("%s %c %c %q %q\n", s, before, s[0], view(nil), view(b[8:]))
	}
	for _, view := range toBytes {
		s := strings.Repeat("ab", 4)
		b := view(s[2:6])
		b[0] = 'A'
		fmt.Println(s, len(b), cap(b), len(view("")), string(view("a literal")))
	}

	json := strings.Repeat(" ", 40) + "value"
	outer, inner := json, json[40:]
	fmt.Println(uintptr((*stringHeader)(unsafe.Pointer(&inner)).data) - uintptr((*stringHeader)(unsafe.Pointer(&outer)).data))

	words := []uint16{1, 2, 3, 4, 5}[:3]
	h := *(*reflect.SliceHeader)(unsafe.Pointer(&words))
	h.Len, h.Cap = h.Len*2, h.Cap*2
	bytes := *(*[]byte)(unsafe.Pointer(&h))
	fmt.Println(bytes, cap(bytes))
	(*reflect.SliceHeader)(unsafe.Pointer(&words)).Len = 5
	fmt.Println(words, *(*int)(unsafe.Add(unsafe.Pointer(&bytes), 8)), (*[3]int)(unsafe.Pointer(&bytes))[2])

	names := []string{"a", "b", "c"}
	fmt.Println(unsafe.Slice(&names[1], 2), unsafe.Slice(unsafe.SliceData(names[:0]), 3), unsafe.Slice(keep(&names[0]), 1))
	fmt.Println(unsafe.SliceData([]int(nil)) == nil, unsafe.SliceData([]int{}) == nil, unsafe.SliceData(names) == &names[0])
	fmt.Println(unsafe.Slice((*int)(nil), 0) == nil, unsafe.Slice(&names[0], 0) == nil, len(unsafe.Slice(new(struct{}), 1000)))
	minus := -1
	try(func() { _ = unsafe.Slice(&names[0], minus) })
	try(func() { _ = unsafe.Slice((*int)(nil), -minus) })
	try(func() { _ = unsafe.String(&bytes[0], minus) })
	try(func() { _ = unsafe.String(nil, -minus) })
	try(func() { fmt.Println(*(*string)(unsafe.Pointer((*[]byte)(nil)))) })
	try(func() { fmt.Println(stringAt(nil)) })
}
