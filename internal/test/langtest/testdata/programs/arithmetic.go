// Every operator and conversion, on the edge values of every numeric type.
package main

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

var edges = []int64{
	0, 1, -1, 2, -2, 3, 7, 8, 31, 32, 33, 63, 64, 65, 127, -128, 255, 256, 32767, -32768, 65535,
	1<<31 - 1, -1 << 31, 1<<32 - 1, 1 << 32, 1<<53 + 1, 1<<63 - 1, -1 << 63, 0x5555555555555555, -0x123456789abcdef,
}

type digest uint64

func (d *digest) add(v uint64) { *d = (*d ^ digest(v)) * 1099511628211; *d ^= *d >> 29 }

func (d *digest) flag(b bool) {
	if b {
		d.add(1)
	}
	d.add(2)
}

func integers[T integer](name string) {
	var sum, quotient, bits, shift, order, convert digest
	for _, a := range edges {
		x := T(a)
		bits.add(uint64(^x))
		sum.add(uint64(-x))
		for _, v := range []uint64{
			uint64(int8(x)), uint64(int16(x)), uint64(int32(x)), uint64(uint8(x)), uint64(uint16(x)), uint64(uint32(x)),
			uint64(int64(float32(x) / 4)), uint64(int64(float64(x) / 4)),
		} {
			convert.add(v)
		}
		for _, b := range edges {
			y := T(b)
			sum.add(uint64(x + y))
			sum.add(uint64(x - y))
			sum.add(uint64(x * y))
			if y != 0 {
				quotient.add(uint64(x / y))
				quotient.add(uint64(x % y))
			}
			bits.add(uint64(x&y) + 3*uint64(x|y) + 5*uint64(x^y) + 7*uint64(x&^y))
			if y >= 0 {
				shift.add(uint64(x << y))
				shift.add(uint64(x >> y))
			}
			shift.add(uint64(x << uint64(b)))
			shift.add(uint64(x >> uint8(b)))
			for _, c := range []bool{x == y, x != y, x < y, x <= y, x > y, x >= y} {
				order.flag(c)
			}
			order.add(uint64(min(x, y)) + 3*uint64(max(x, y, 1)))
		}
		quotient.add(uint64(x/7) + uint64(x%7) + uint64(x/8) + uint64(x%8) + uint64(x/1))
		shift.add(uint64(x<<3) + uint64(x>>3) + uint64(x>>7))
	}
	println(name, sum, quotient, bits, shift, order, convert)
}

func floats[T ~float32 | ~float64]() {
	var zero T
	values := []T{0, -zero, 1, -1.5, 0.1, 1e-40, 3e38, 16777217, 1 / zero, -1 / zero, zero / zero}
	for _, x := range values {
		for _, y := range values {
			println(x+y, x-y, x*y, x/y, min(x, y), max(x, y), x == y, x != y, x < y, x <= y, x > y, x >= y)
		}
		println(-x, float32(x), float64(x))
	}
	for _, x := range []T{0.9, -0.9, 100.5, 127} {
		println(int8(x), int32(x), int64(x), uint64(x+1), uint16(x+1))
	}
}

func complexes[T ~complex64 | ~complex128]() {
	values := []T{0, 1, 1i, 3 - 4i, 0.5 + 0.25i, -2e18 + 1i}
	for _, x := range values {
		for _, y := range values {
			println(x+y, x-y, x*y, x/y, x == y)
		}
		println(-x, complex64(x), complex128(x), real(complex128(x)), imag(complex64(x)))
	}
}

func constants[T ~int8 | ~int32, F ~float32]() {
	println(uint8(T(-1)), int64(T(-128)), string(rune(T(65))), F(0.1), int(F(3)))
}

type celsius float32

func main() {
	integers[int]("int")
	integers[int8]("int8")
	integers[int16]("int16")
	integers[int32]("int32")
	integers[int64]("int64")
	integers[uint]("uint")
	integers[uint8]("uint8")
	integers[uint16]("uint16")
	integers[uint32]("uint32")
	integers[uint64]("uint64")
	integers[uintptr]("uintptr")
	floats[celsius]()
	floats[float64]()
	complexes[complex64]()
	complexes[complex128]()
	constants[int8, celsius]()
	big := uint64(1<<64 - 1025)
	println(float64(big), float32(big), uint64(float64(big)))
}
