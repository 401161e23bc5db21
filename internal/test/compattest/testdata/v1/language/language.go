// Language prints what native Go prints for it, and uses as much of the IR as a small program can.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

type shape interface{ area() float64 }

type square struct{ Side float64 }

func (s square) area() float64 { return s.Side * s.Side }

type ring struct{ outer, inner float64 }

func (r *ring) area() float64 { return math.Pi * (r.outer*r.outer - r.inner*r.inner) }

func sum[T int | float32](list ...T) (total T) {
	for _, v := range list {
		total += v
	}
	return total
}

func squares(yield func(int) bool) {
	for i := 1; yield(i * i); i++ {
	}
}

func try(f func()) (err error) {
	defer func() { err = fmt.Errorf("recovered: %w", recover().(error)) }()
	f()
	return nil
}

func numbers(a int64, b uint32, x float64, c complex128) {
	fmt.Println(a/7, a%7, a>>3, a<<60, -a, ^a, a&^0xff, a|1, a^5, b>>a, min(a, 3), max(x, 1), int8(a), float32(x), int(x), c*c/3, real(c))
	fmt.Println(math.Sqrt(x), math.Floor(x), math.Ceil(x), math.Trunc(-x), math.RoundToEven(x), math.Abs(-x), math.Copysign(x, -1), math.Float64bits(x))
	hi, lo := bits.Mul64(uint64(a), math.MaxUint64)
	fmt.Println(hi, lo, bits.LeadingZeros32(b), bits.TrailingZeros32(b), bits.OnesCount32(b), bits.RotateLeft32(b, 9))
}

func main() {
	numbers(1234567, 0xf00d0, 6.5, 1+2i)
	for _, s := range []shape{square{3}, &ring{2, 1}} {
		_, isSquare := s.(square)
		area := s.area
		fmt.Printf("%T %v %.3f %t\n", s, s, area(), isSquare)
	}
	counts := map[string]int{}
	for _, word := range strings.Fields("to be or not to be") {
		counts[word+"!"]++
	}
	delete(counts, "or!")
	fmt.Println(counts, sum(1, 2, 3), sum[float32](0.5, 0.25), []rune("añb"), "a" < "b")

	grid := [2][3]int{{1, 2, 3}}
	grid[1] = grid[0]
	row := append(grid[1][:2:2], 9)
	copy(row, row[1:])
	clear(grid[0][:])
	fmt.Println(grid, row, cap(row) > 2, [2]int(row), slices.Insert(slices.Clone(row), 1, 7))

	results, done := make(chan int), make(chan struct{})
	go func() {
		defer close(done)
		next, stop := iter.Pull(squares)
		defer stop()
		for range 4 {
			n, _ := next()
			results <- n
		}
	}()
again:
	select {
	case n := <-results:
		fmt.Print(n, " ")
		goto again
	case <-done:
		fmt.Println("done")
	}

	var missing *square
	err := try(func() { missing.Side++ })
	_, isRuntime := errors.AsType[runtime.Error](err)
	fmt.Println(err, isRuntime, try(func() { _ = row[len(row)] }))
	pc, _, line, _ := runtime.Caller(0)
	fmt.Println(runtime.FuncForPC(pc).Name(), line)

	v := reflect.New(reflect.TypeFor[square]()).Elem()
	v.Field(0).SetFloat(1.5)
	list := reflect.Append(reflect.MakeSlice(reflect.TypeFor[[]square](), 0, 1), v)
	fmt.Printf("%#v %v %x\n", list.Interface(), reflect.DeepEqual(v.Interface(), square{1.5}), sha256.Sum256([]byte("cordon")))
}
