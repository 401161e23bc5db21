package main

import (
	"math"
	"runtime"
	"strings"
	"sync"
	"unique"
	"weak"
)

type blob struct {
	id   int
	data [100]int
}

var held *blob

//go:noinline
func weakBlob(id int) weak.Pointer[blob] { return weak.Make(&blob{id: id}) }

func weakPointers() {
	held = &blob{id: 1}
	kept, field, dropped := weak.Make(held), weak.Make(&held.data[5]), weakBlob(2)
	twin := dropped
	runtime.GC()
	println(kept.Value() == held, kept == weak.Make(held), field.Value() == &held.data[5], dropped.Value() == nil)
	println(dropped == twin, dropped == weakBlob(3), dropped == weak.Pointer[blob]{}, weak.Make[blob](nil) == weak.Pointer[blob]{})
	held = nil
	runtime.GC()
	println(kept.Value() == nil, field.Value() == nil, weak.Pointer[int]{}.Value() == nil)

	local := &blob{id: 4}
	w := weak.Make(local)
	runtime.GC()
	println(w.Value().id)
	runtime.KeepAlive(local)
}

//go:noinline
func fill(p *sync.Pool) weak.Pointer[blob] {
	b := &blob{id: 5}
	p.Put(b)
	return weak.Make(b)
}

func pools() {
	var p, other sync.Pool
	w := fill(&p)
	other.Put("other")
	runtime.GC()
	println(w.Value() != nil)
	runtime.GC()
	runtime.GC()
	println(w.Value() == nil, p.Get() == nil, other.Get() == nil)
}

//go:noinline
func intern() weak.Pointer[blob] {
	b := &blob{id: 6}
	unique.Make(b)
	return weak.Make(b)
}

func handles() {
	a, w := unique.Make("a"), intern()
	for i := range 1000 {
		unique.Make(strings.Repeat("b", i))
		if i%200 == 0 {
			runtime.GC()
			runtime.Gosched()
		}
	}
	println(a == unique.Make(strings.ToLower("A")), a == unique.Make("b"), a.Value(), unique.Make(math.NaN()) == unique.Make(math.NaN()))
	// Go lets go of a value some collections later, on another goroutine.
	for i := 0; w.Value() != nil && i < 1000; i++ {
		runtime.GC()
		runtime.Gosched()
	}
	println(w.Value() == nil)
}

func main() {
	weakPointers()
	pools()
	handles()
}
