// Each way to overwrite a reference moves the only one to an object about, while a collection is marking.
package main

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

const slots = 64

type box struct{ n *int }

type big struct {
	pad [20]int
	p   *int
	s   [2]string
}

var (
	pointers [slots]*int
	sink     *[4]int
	seed     = uint32(1)
)

func next() int {
	seed = seed*1664525 + 1013904223
	return int(seed>>16) % slots
}

// shuffle swaps values that wrap makes, and prints what they add up to.
func shuffle[T any](name string, wrap func(*int) T, unwrap func(T) *int, swap func(s []T, i, j int)) {
	// The table is long, so that one end is scanned well before the other.
	s := make([]T, 16*slots)
	for i := range slots {
		s[16*i] = wrap(new(i))
	}
	for range 1500 {
		if i, j := 16*next(), 16*next(); i != j {
			swap(s, i, j)
		}
		sink = new([4]int)
	}
	sum := 0
	for i := range slots {
		sum = sum*31 + *unwrap(s[16*i])
	}
	println(name, sum)
}

func assign[T any](s []T, i, j int) { s[i], s[j] = s[j], s[i] }

func byCopy[T any](s []T, i, j int) {
	held := s[i]
	copy(s[i:i+1], s[j:])
	copy(s[j:j+1], []T{held})
}

// emptied takes both values out, and puts them back over zeroes.
func emptied[T any](empty func(s []T, i int)) func([]T, int, int) {
	return func(s []T, i, j int) {
		x, y := s[i], s[j]
		empty(s, i)
		empty(s, j)
		s[i], s[j] = y, x
	}
}

func at[T any](s []T, i int) reflect.Value { return reflect.ValueOf(&s[i]).Elem() }

func same(p *int) *int { return p }

func main() {
	toBig, fromBig := func(p *int) big { return big{p: p} }, func(b big) *int { return b.p }
	toAny, fromAny := func(p *int) any { return box{p} }, func(x any) *int { return x.(box).n }
	toSlice, fromSlice := func(p *int) []*int { return []*int{p} }, func(s []*int) *int { return s[0] }

	shuffle("pointer", same, same, assign)
	shuffle("big", toBig, fromBig, assign)
	shuffle("interface", toAny, fromAny, assign)
	shuffle("slice", toSlice, fromSlice, assign)
	shuffle("closure", func(p *int) func() *int { return func() *int { return p } }, func(f func() *int) *int { return f() }, assign)
	shuffle("copy", same, same, byCopy)
	shuffle("clear", same, same, emptied(func(s []*int, i int) { clear(s[i : i+1]) }))
	shuffle("zero", toBig, fromBig, emptied(func(s []big, i int) { s[i] = big{} }))
	shuffle("atomic", same, same, emptied(func(s []*int, i int) { atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(&s[i])), nil) }))
	shuffle("SetZero", toAny, fromAny, emptied(func(s []any, i int) { at(s, i).SetZero() }))
	shuffle("Set", same, same, emptied(func(s []*int, i int) { at(s, i).Set(reflect.ValueOf(new(int))) }))
	shuffle("Set interface", toAny, fromAny, emptied(func(s []any, i int) { at(s, i).Set(reflect.ValueOf(i)) }))
	shuffle("Copy", same, same, emptied(func(s []*int, i int) { reflect.Copy(reflect.ValueOf(s[i:]), reflect.ValueOf([]*int{nil})) }))
	shuffle("Grow", toSlice, fromSlice, emptied(func(s [][]*int, i int) { at(s, i).Grow(2) }))

	shuffle("append", toSlice, fromSlice, emptied(func(s [][]*int, i int) {
		p := &s[i]
		*p = (*p)[:1:1]
		*p = append(*p, nil)
		(*p)[0] = nil
	}))

	// A global, and the stacks of goroutines that are waiting.
	in, out := make(chan int), make(chan bool)
	for g := range slots {
		pointers[g] = new(g)
		go func() {
			held := new(slots + g)
			for i := range in {
				held, pointers[i] = pointers[i], held
				out <- true
			}
			out <- *held >= 0 && *held < 2*slots
		}()
	}
	for range 3000 {
		in <- next()
		<-out
		sink = new([4]int)
	}
	close(in)
	for g := range slots {
		if !<-out || *pointers[g] < 0 || *pointers[g] >= 2*slots {
			println("lost", g)
		}
	}

	// A new object needs no barrier for its first store to a field, but does for its second.
	sum := 0
	for i := range 2000 {
		b := &box{new(i)}
		sink = new([4]int)
		held := b.n
		b.n = nil
		for range i % 8 {
			sink = new([4]int)
		}
		sum += *held
		kept = b
	}
	println(sum)
}

var kept *box
