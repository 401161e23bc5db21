//go:build go1.27

// What Go 1.27 added to the language: generic methods, promoted fields as keys
// of a literal, and inference wherever a generic function is assigned.
package main

import (
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
)

type List[T any] []T

func (l List[T]) Map[U any](f func(T) U) (out List[U]) {
	for _, v := range l {
		out = append(out, f(v))
	}
	return out
}

func (l List[T]) All[I ~int]() func(func(I, T) bool) {
	return func(yield func(I, T) bool) {
		for i, v := range l {
			if !yield(I(i), v) {
				return
			}
		}
	}
}

func (l List[T]) Len() int { return len(l) }

func (l List[T]) Local[U any]() any {
	type pair struct {
		t T
		u U
	}
	return pair{}
}

func (l *List[T]) Where[U any]() string { return caller() }

type Counter struct{ n int }

func (c *Counter) Add[N int | float64](n N) N { c.n += int(n); return n + N(c.n) }
func (c Counter) Zero[T any]() (zero T)       { return zero }
func (c Counter) Count() int                  { return c.n }
func (c Counter) Where[T any]() string        { return caller() }
func (c Counter) Inside[T any]() string       { return func() string { return caller() }() }
func (c *Counter) Rescue[T any](got *T)       { *got, _ = recover().(T) }
func (c *Counter) Send[T any](ch chan T, v T) { ch <- v }

// Size has the name and the signature of an interface's method, and is not it.
func (c Counter) Size[T any]() int { return 1 }

type Outer struct {
	*Counter
	List[string]
}

func caller() string {
	lines := strings.Split(string(debug.Stack()), "\n")
	call := lines[slices.Index(lines, "main.caller()")+2]
	return call[:strings.LastIndex(call, "(")]
}

var zeroOf = Counter.Zero[string]
var bound = (&Counter{5}).Add[int]

func rescued() (got string) {
	defer new(Counter).Rescue(&got)
	panic("rescued")
}

func methods() {
	words := List[int]{1, 2, 3}.Map(func(n int) string { return "abcd"[:n] })
	for i, w := range words.All[int]() {
		println(i, w)
	}
	c := &Counter{}
	println(c.Add(2), c.Add(1.5), c.Zero[bool](), zeroOf(*c) == "", bound(1), bound(1))
	var value func(float64) float64 = c.Add
	expr := (*Counter).Add[int]
	println(value(2), expr(c, 3), (*Counter).Zero[int](c), rescued())

	o := Outer{c, words}
	promoted := o.Map[int]
	println(o.Add(1), promoted(func(s string) int { return len(s) })[2], Outer.Add[int](o, 1))
	ch := make(chan string)
	go o.Send(ch, "sent")
	println(<-ch)

	_, sized := any(c).(interface{ Size() int })
	_, counted := any(o).(interface{ Count() int })
	println(sized, counted)
	for _, v := range []any{c, *c, o, words} {
		t := reflect.TypeOf(v)
		_, found := t.MethodByName("Zero")
		println(t.String(), t.NumMethod(), t.Method(0).Name, found)
	}
	println(words.Local[int]() == words.Local[int](), words.Local[int]() == words.Local[bool](), words.Local[int]() == List[int]{}.Local[int]())
	println(reflect.TypeOf(words.Local[int]()).String())
	println(c.Where[int](), c.Inside[int](), words.Where[bool]())
	println(rand.New(rand.NewPCG(1, 2)).N(int16(1000)))
}

type (
	Point struct{ X, Y int }
	Named struct {
		Point
		Name string
	}
	Shape struct {
		Sides int
		Named
		Y string // hides Point's
	}
	Box[T any] struct {
		Shape
		Value T
	}
)

var (
	global = Shape{X: 1, Name: "global", Y: "y"}
	table  = []*Box[int]{{X: 2, Value: 3}, {Sides: 4}, {Name: "third", Y: "z"}}
)

func step(n int) int { println("step", n); return n }

func boxed[T any](v T) Box[T] { return Box[T]{Value: v, X: 9} }

func literals() {
	local := Shape{X: step(1), Sides: step(2), Name: "local"}
	local = Shape{X: local.Sides, Sides: local.X}
	many := [...]Named{
		{X: 1, Y: 2, Name: "a"}, {X: 3, Y: 4, Name: "b"}, {X: 5, Y: 6, Name: "c"}, {X: 7, Name: "d"},
		{X: 9, Y: 10, Name: "e"}, {Y: 12, Name: "f"}, {X: 13, Y: 14, Name: "g"}, {Name: "h"}, {Name: "i"},
	}
	for _, s := range []Shape{global, local, table[0].Shape, table[1].Shape, table[2].Shape, boxed("v").Shape} {
		println(s.Sides, s.X, s.Point.Y, s.Name, s.Y)
	}
	for _, n := range many {
		println(n.X, n.Y, n.Name)
	}
}

func twice[T int | string](v T) T { return v + v }

type doubler func(string) string

var inferred = struct{ f func(int) int }{twice}

func inference() {
	list := []func(int) int{twice}
	byName := map[string]doubler{"twice": twice}
	ch := make(chan func(int) int, 1)
	ch <- twice
	println(inferred.f(1), list[0](2), byName["twice"]("a"), doubler(twice)("b"), (<-ch)(3))
}

func main() {
	methods()
	literals()
	inference()
}
