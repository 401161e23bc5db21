// Each run-time fault is a runtime.Error with Go's message.
package main

import "runtime"

func try(f func()) {
	defer func() {
		switch e := recover().(type) {
		case nil:
			println("no panic")
		case runtime.Error:
			println(e.Error())
		default:
			println("not a runtime.Error")
		}
	}()
	f()
}

type shape interface {
	Perimeter() int
	Area() int
}

type square struct{ side int }

func (s square) Area() int { return s.side }

type pair[K, V any] struct {
	k K
	v V
}

type outer struct{ *square }

type grid struct{ rows [2][3]int }

var sink any

func main() {
	var (
		p           *square
		arr         *[4]int
		f           func()
		sh          shape
		m           map[any]int
		ch          chan int
		s           = make([]int, 2, 4)
		text        = "abc"
		zero, minus = 0, -1
		three, nine = 3, 9
		huge        = uint64(1 << 63)
	)
	try(func() { sink = p.side })
	try(func() { sink = &p.side })
	try(func() { *p = square{} })
	try(func() { sink = arr[zero] })
	try(func() { sink = arr[:] })
	try(func() { sink = len(arr) })
	try(func() {
		var deep *struct{ *grid }
		for i := range deep.rows[nine] {
			sink = i
		}
		for range *arr {
			break
		}
	})
	try(func() {
		for range *func() *[4]int { return arr }() {
		}
	})
	try(func() {
		for _, sink = range *arr {
		}
	})
	try(func() { f() })
	try(func() { defer f() })
	try(func() { sh.Area() })
	try(func() { sink = sh.Area })
	try(func() { defer sh.Area(); println("not reached") })
	try(func() { sink = p; sink.(interface{ Area() int }).Area() })
	try(func() { outer{}.Area() })

	try(func() { sink = s[three] })
	try(func() { sink = s[minus] })
	try(func() { sink = s[huge] })
	try(func() { sink = text[three] })
	try(func() { sink = [2]int{}[three] })
	try(func() { sink = s[:nine] })
	try(func() { sink = s[three:] })
	try(func() { sink = s[minus:] })
	try(func() { sink = s[:minus] })
	try(func() { sink = s[three:zero] })
	try(func() { sink = s[:three:nine] })
	try(func() { sink = s[:nine:three] })
	try(func() { sink = s[three:zero:three] })
	try(func() { sink = text[:nine] })
	try(func() { sink = text[nine:] })
	try(func() { var a [4]int; sink = a[:nine] })
	try(func() { var a [4]int; sink = a[:three:nine] })
	try(func() { sink = [3]int(s) })
	try(func() { sink = (*[3]int)(s) })
	try(func() { sink = make([]int, minus) })
	try(func() { sink = make([]int, three, zero) })
	try(func() { sink = make([]int, nine, 4) })
	try(func() { n := 5; sink = make([]int, n, 4) })
	try(func() { n := -1; sink = make([]int, n, 4) })
	try(func() { p, i := &[16]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7}, 16; p[i] = 1 })
	try(func() { sink = make([]int, huge) })
	try(func() { sink = make(chan int, minus) })
	try(func() { sink = make(map[int]int, minus) })

	try(func() { sink = three / zero })
	try(func() { sink = uint8(three) % uint8(zero) })
	try(func() { sink = three << minus })

	try(func() { sink = 1; _ = sink.(string) })
	try(func() { sink = nil; _ = sink.(string) })
	try(func() { sink = nil; _ = sink.(shape) })
	try(func() { sink = square{}; _ = sink.(shape) })
	try(func() { sink = 1; _ = sink.(shape) })
	try(func() { _ = sh.(shape) })
	try(func() { sink = pair[string, []*square]{}; _ = sink.(pair[rune, map[byte]error]) })
	try(func() { type local int; sink = pair[local, func(...int) any]{}; _ = sink.(struct{ a, B int }) })
	try(func() { sink = square{}; type square struct{}; _ = sink.(square) })
	try(func() { sink = make(chan (<-chan int)); _ = sink.([]shape) })

	try(func() { sink = s; println(sink == sink) })
	try(func() { sink = [1]any{f}; println(sink == sink) })
	try(func() { sink = pair[int, []int]{}; println(sink == sink) })
	try(func() { println(any(s) == any(f)) })
	try(func() { m[1] = 1 })
	try(func() { m[1]++ })
	try(func() { m = map[any]int{}; m[s] = 1 })
	try(func() { m[1] = 1; delete(m, pair[any, int]{k: m}) })

	try(func() { close(ch) })
	try(func() { ch = make(chan int); close(ch); close(ch) })
	try(func() { ch <- 1 })
	try(func() { panic(nil) })

	var saved func(int) bool
	try(func() {
		for range func(yield func(int) bool) { yield(1); yield(2) } {
			break
		}
	})
	try(func() {
		for range func(yield func(int) bool) { saved = yield; yield(1) } {
			break
		}
		saved(2)
	})
	try(func() {
		for range func(yield func(int) bool) { defer func() { recover() }(); yield(1) } {
			panic("lost")
		}
	})
	try(func() {
		for range func(yield func(int) bool) { defer func() { recover(); yield(2) }(); yield(1) } {
			panic("lost")
		}
	})
}
