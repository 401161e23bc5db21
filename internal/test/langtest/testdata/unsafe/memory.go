// Memory without pointers read as other types, sizes, and pointers as numbers.
package main

import (
	"fmt"
	"reflect"
	"unsafe"
)

type packet struct {
	kind  uint8
	port  uint16
	count uint32
	when  int64
}

type mixed struct {
	flag  bool
	name  string
	x, y  float32
	next  *mixed
	tail  [3]uint16
	any   any
	items []int
	end   struct{}
}

type inner[T any] struct {
	a byte
	v T
}

type outer[T any] struct {
	s string
	inner[T]
}

func measure[T any](p *T, o *outer[T]) []uintptr {
	return []uintptr{unsafe.Sizeof(*p), unsafe.Alignof(*p), unsafe.Offsetof(o.v), unsafe.Offsetof(o.inner.v), unsafe.Offsetof(outer[T]{}.v)}
}

func as[To, From any](x From) To { return *(*To)(unsafe.Pointer(&x)) }

func hide(p unsafe.Pointer) unsafe.Pointer {
	x := uintptr(p)
	return unsafe.Pointer(x ^ 0)
}

func overlaps(a, b []float64) bool {
	return uintptr(unsafe.Pointer(&a[0])) <= uintptr(unsafe.Pointer(&b[len(b)-1])) && uintptr(unsafe.Pointer(&b[0])) <= uintptr(unsafe.Pointer(&a[len(a)-1]))
}

var (
	table  = [4]uint32{1, 2, 3, 4}
	halves = (*[8]uint16)(unsafe.Pointer(&table))
	size   = unsafe.Sizeof(mixed{})
)

func main() {
	fmt.Println(as[uint64](1.5), as[float32](uint32(0x40490fdb)), as[[4]byte](int32(-2)), as[byte](true), as[bool](byte(1)), as[[2]float64](2+3i))
	one := uint16(1)
	fmt.Println(*(*byte)(unsafe.Pointer(&one)), *halves, size)

	buf := make([]byte, 37)
	for i := range buf {
		buf[i] = byte(i)
	}
	p := (*packet)(unsafe.Pointer(&buf[8]))
	p.port++
	fmt.Printf("%x %x\n", *p, buf[10])
	for i := 0; i+8 <= len(buf); i += 9 {
		*(*uint64)(unsafe.Pointer(&buf[i])) ^= 0xff000000000000ff
		*(*int16)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(buf)), i+1)) = -2
		fmt.Printf("%x ", *(*uint32)(unsafe.Pointer(uintptr(unsafe.Pointer(&buf[0])) + uintptr(i))))
	}
	fmt.Printf("%x\n", buf)
	fmt.Printf("%x %x\n", unsafe.Slice((*uint32)(unsafe.Pointer(&buf[4])), 3), *(*uint64)(unsafe.Pointer(&buf[:2:2][1])))
	fmt.Println((*[1 << 20]uint16)(unsafe.Pointer(&table))[2], (*[1 << 20]uint16)(unsafe.Pointer(&table))[4:7])

	m := &mixed{name: "m", x: 1, y: 2, tail: [3]uint16{7, 8, 9}}
	fmt.Println(*(*[2]float32)(unsafe.Pointer(&m.x)), unsafe.Slice((*byte)(unsafe.Pointer(&m.tail)), 6))
	fmt.Println(unsafe.Offsetof(m.next), unsafe.Offsetof(m.end), unsafe.Alignof(m.tail), unsafe.Sizeof(m.any), unsafe.Sizeof(reflect.Value{}))
	fmt.Println(measure[int16](nil, nil), measure[mixed](nil, nil))

	base := uintptr(unsafe.Pointer(m))
	fmt.Println(uintptr(unsafe.Pointer(&m.y))-base, uintptr(unsafe.Pointer(&m.tail[2]))-base, uintptr(unsafe.Pointer(&m.items))-base, base%8)
	v := reflect.ValueOf(m)
	fmt.Println(v.Pointer() == base, v.Elem().Field(4).UnsafeAddr()-base, fmt.Sprintf("%p", m) == fmt.Sprintf("%#x", base), uintptr(unsafe.Pointer(nil)))
	many := make([]mixed, 3)
	fmt.Println((uintptr(unsafe.Pointer(&many[2])) - uintptr(unsafe.Pointer(&many[0]))) / size)
	floats := make([]float64, 10)
	fmt.Println(overlaps(floats[:5], floats[4:]), overlaps(floats[:5], floats[5:]), overlaps(floats, make([]float64, 10)))

	fmt.Println((*mixed)(hide(unsafe.Pointer(m))) == m)
	aligned := unsafe.Pointer((uintptr(unsafe.Pointer(&table[1])) + 7) &^ 7)
	fmt.Println(uintptr(aligned)%8, uintptr(aligned)-uintptr(unsafe.Pointer(&table[1])) < 8)
	sum := 0
	for at := unsafe.Pointer(&table); uintptr(at) < uintptr(unsafe.Pointer(&table[3])); at = unsafe.Add(at, 4) {
		sum += int(*(*uint32)(at))
	}
	fmt.Println(sum)
}
