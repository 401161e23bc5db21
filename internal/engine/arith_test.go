package engine

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func edges[T integer]() []T {
	var values []T
	for _, v := range []int64{0, 1, -1, 2, 3, -7, 8, 31, 32, 64, 127, -128, 1 << 15, 1 << 31, 1<<31 - 1, math.MinInt64, math.MaxInt64} {
		values = append(values, T(v))
	}
	return values
}

func truth[T integer](b bool) T {
	if b {
		return 1
	}
	return 0
}

// testIntegers compares each operation with Go's, with a variable and with a constant second operand.
func testIntegers[T integer](t *testing.T) {
	ops := map[string]func(x, y T) T{
		"add": func(x, y T) T { return x + y }, "sub": func(x, y T) T { return x - y },
		"mul": func(x, y T) T { return x * y }, "div": func(x, y T) T { return x / y },
		"rem": func(x, y T) T { return x % y }, "xor": func(x, y T) T { return x ^ y },
		"shl": func(x, y T) T { return x << y }, "shr": func(x, y T) T { return x >> y },
		"min": func(x, y T) T { return min(x, y) }, "max": func(x, y T) T { return max(x, y) },
		"lt": func(x, y T) T { return truth[T](x < y) }, "le": func(x, y T) T { return truth[T](x <= y) },
	}
	const faulted = 0x5eed
	var text strings.Builder
	function := func(name, op, second string) {
		body := "r = " + op + " x y"
		if op[0] == 'l' {
			body = fmt.Sprintf("b = %s x y\none %[2]T = const 1\nnone %[2]T = const 0\nr = choose b one none", op, T(0))
		}
		fmt.Fprintf(&text, "export %s = %[1]s\nfunc %[1]s(x %[2]T, given %[2]T) int64 {\n%s\nguard\n%s\nw int64 = convert r\nreturn w\nend\nf int64 = const %d\nreturn f\n}\n",
			name, T(0), second, body, faulted)
	}
	for op := range ops {
		function("V"+op, op, fmt.Sprintf("y %T = retype given", T(0)))
		for i, y := range edges[T]() {
			function(fmt.Sprint("C", op, i), op, fmt.Sprintf("y %T = const %d", y, y))
		}
	}
	in := start(t, text.String())
	native := func(f func(x, y T) T, x, y T) (r uint64) {
		defer func() {
			if recover() != nil {
				r = faulted
			}
		}()
		return uint64(f(x, y))
	}
	for op, f := range ops {
		for _, x := range edges[T]() {
			for i, y := range edges[T]() {
				want(t, in, native(f, x, y), "V"+op, uint64(x), uint64(y))
				want(t, in, native(f, x, y), fmt.Sprint("C", op, i), uint64(x), 0)
			}
		}
	}
}

func TestIntegerArithmetic(t *testing.T) {
	t.Run("int8", testIntegers[int8])
	t.Run("int16", testIntegers[int16])
	t.Run("int32", testIntegers[int32])
	t.Run("int64", testIntegers[int64])
	t.Run("uint8", testIntegers[uint8])
	t.Run("uint16", testIntegers[uint16])
	t.Run("uint32", testIntegers[uint32])
	t.Run("uint64", testIntegers[uint64])
}

func testConversions[T integer](t *testing.T) {
	in := start(t, fmt.Sprintf(`
export To = To
export From = From
export From32 = From32
func To(x float64) int64 {
	n %T = convert x
	w int64 = convert n
	return w
}
func From(n %[1]T) float64 {
	x float64 = convert n
	return x
}
func From32(n %[1]T) float32 {
	x float32 = convert n
	return x
}`, T(0)))
	for _, n := range edges[T]() {
		want(t, in, math.Float64bits(float64(n)), "From", uint64(n))
		want(t, in, uint64(math.Float32bits(float32(n))), "From32", uint64(n))
	}
	floats := []float64{0, 0.9, 1.5, 127}
	if runtime.GOARCH == "amd64" { // elsewhere Go is no oracle for what is out of range
		floats = append(floats, -1.5, 300, 1<<31, -1<<31-1, 1<<32, 1<<63, 1.5*(1<<63), 1<<64, -1e30, math.Inf(1), math.NaN())
	}
	for _, x := range floats {
		want(t, in, uint64(T(x)), "To", math.Float64bits(x))
	}
}

func TestFloatConversions(t *testing.T) {
	t.Run("int8", testConversions[int8])
	t.Run("int32", testConversions[int32])
	t.Run("int64", testConversions[int64])
	t.Run("uint16", testConversions[uint16])
	t.Run("uint32", testConversions[uint32])
	t.Run("uint64", testConversions[uint64])
}

func TestNaNBitsAreCanonical(t *testing.T) {
	in := start(t, `
export F = F
func F(x float64) uint64 {
	nan = sub x x
	b uint64 = bits nan
	return b
}`)
	want(t, in, math.Float64bits(math.NaN()), "F", math.Float64bits(math.Inf(1)))
	want(t, in, math.Float64bits(math.NaN()), "F", 0xfff8_0000_dead_beef)
}
