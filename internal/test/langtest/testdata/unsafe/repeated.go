// The same places, again and again, as a codec visits them: code answers these from what the engine has told it.
package main

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"
)

type record struct {
	flag  bool
	name  *string
	count int32
	tags  []string
	next  *record
	ratio float64
}

func at[T any](p unsafe.Pointer, offset uintptr) *T { return (*T)(unsafe.Add(p, offset)) }

func records() {
	var r record
	var list unsafe.Pointer
	for i := range 300 {
		p := reflect.New(reflect.TypeFor[record]()).UnsafePointer()
		*at[int32](p, unsafe.Offsetof(r.count)) = int32(i)
		*at[*string](p, unsafe.Offsetof(r.name)) = new(fmt.Sprint("n", i))
		*(*unsafe.Pointer)(unsafe.Add(p, unsafe.Offsetof(r.next))) = list
		tags := reflect.NewAt(reflect.TypeFor[[]string](), unsafe.Add(p, unsafe.Offsetof(r.tags))).Interface().(*[]string)
		*tags = append(*tags, "t")
		last := unsafe.Add(p, unsafe.Offsetof(r.ratio))
		*(*float64)(last) = float64(i) / 2
		*(*bool)(unsafe.Add(last, -int(unsafe.Offsetof(r.ratio)))) = i%3 == 0
		if list = p; i%100 == 0 {
			runtime.GC()
		}
	}
	sum := 0
	for range 3 {
		for p := list; p != nil; p = *(*unsafe.Pointer)(unsafe.Add(p, unsafe.Offsetof(r.next))) {
			if v := (*record)(p); v.flag {
				sum += int(*at[int32](p, unsafe.Offsetof(r.count))) + len(*v.name) + len(v.tags) + int(v.ratio)
			}
		}
	}
	fmt.Println(sum)
}

func words(p unsafe.Pointer, n int) (sum uint64) {
	for i := 0; i+8 <= n; i += 8 {
		sum = sum*31 + *(*uint64)(unsafe.Add(p, i)) + uint64(*at[uint16](unsafe.Add(p, i+8-1), ^uintptr(0)))
	}
	for _, w := range unsafe.Slice((*uint32)(p), n/4) {
		sum ^= uint64(w)
	}
	return sum + uint64(len(unsafe.String((*byte)(p), n))+len(unsafe.Slice((*byte)(p), 0)))
}

func main() {
	records()
	for _, n := range []int{8, 64, 1000, 1<<20 - 8, 1<<20 + 8} {
		b := make([]byte, n)
		for i := range b {
			b[i] = byte(i * 7)
		}
		fmt.Println(words(unsafe.Pointer(&b[0]), min(n, 1000)), words(unsafe.Pointer(&b[n-8]), 8))
	}
}
