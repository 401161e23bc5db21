// The parts of the library that belong with the language: sync, atomic and iter.
package main

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

func locks() {
	var (
		mu     sync.Mutex
		rw     sync.RWMutex
		wg     sync.WaitGroup
		once   sync.Once
		ready  = sync.NewCond(&mu)
		open   bool
		plain  int
		shared atomic.Int64
		cache  sync.Map
	)
	for i := range 20 {
		wg.Go(func() {
			once.Do(func() { println("once") })
			mu.Lock()
			for !open {
				ready.Wait()
			}
			mu.Unlock()
			rw.Lock()
			plain += i
			rw.Unlock()
			cache.LoadOrStore(i%4, "v")
			shared.Add(1)
		})
	}
	mu.Lock()
	open = true
	ready.Broadcast()
	mu.Unlock()
	for shared.Load() < 20 { // a spin loop must let the others run
	}
	wg.Wait()
	keys := 0
	for range cache.Range {
		keys++
	}
	var latest atomic.Pointer[int]
	println(plain, keys, latest.CompareAndSwap(nil, &plain), *latest.Load())
}

func naturals(yield func(int) bool) {
	defer println("naturals end")
	for i := 0; yield(i); i++ {
	}
}

var errBroken = errors.New("broken")

func pull() {
	next, stop := iter.Pull(naturals)
	for _, word := range slices.Sorted(maps.Keys(map[string]int{"b": 1, "a": 2, "c": 3})) {
		n, ok := next()
		println(word, n, ok)
	}
	stop()
	println(next())

	broken, _ := iter.Pull2(func(func(int, string) bool) { panic(errBroken) })
	defer func() { println(errors.Is(recover().(error), errBroken)) }()
	broken()
}

func main() {
	locks()
	pull()
}
