package runaway

import (
	"fmt"
	"iter"
	"runtime"
	"sync"
)

var control = map[string]func(){
	"loop": func() {
		for i, sum := 0, 0; ; i++ {
			if sum += i ^ sum>>3; sum == -1 {
				number = i
			}
		}
	},
	"loop-empty": func() {
		for {
		}
	},
	"loop-goto": func() {
		if truth {
			goto odd
		}
	even:
		number++
	odd:
		number += 3
		goto even
	},
	"loop-divide": func() {
		for x, y := uint64(1<<63), 1.5; ; number++ {
			x = ^x/uint64(number|1) | 1<<63
			if y = 3 / y; y < 0 {
				kept = x
			}
		}
	},
	"loop-iterator": func() {
		for range naturals {
		}
	},
	"loop-pull": func() {
		for next, _ := iter.Pull(naturals); ; {
			number, _ = next()
		}
	},
	"loop-recover":     forever(func() { defer func() { kept = recover() }(); panic(1) }),
	"loop-fault":       forever(func() { defer func() { kept = recover() }(); number = []int{}[number] }),
	"loop-assert":      forever(func() { defer func() { kept = recover() }(); number = kept.(int) }),
	"loop-in-defer":    func() { defer forever(func() { recover() })(); panic(1) },
	"loop-callers":     func() { below(5000, forever(func() { _, _, number, _ = runtime.Caller(4000) })) },
	"loop-stack-edge":  forever(func() { below(3000, func() {}) }),
	"call-tree":        func() { tree(64) },
	"call-tree-values": func() { twice(64, func() { number++ })() },
	"work-on-return":   forever(func() { copyOnReturn(20000) }),
	"calls-on-return":  forever(func() { callOnReturn(20000) }),

	"recurse":        func() { deep(0) },
	"recurse-mutual": func() { ping(0) },
	"recurse-wide":   func() { wide([1024]int{}) },
	"recurse-spills": func() { spills(1, 2, 3, 4, 5, 6, 7, 8) },
	"recurse-string": func() { kept = fmt.Sprint(selfish(0)) },
	"recurse-defer":  deferSelf,
	"recurse-recover": func() {
		defer forever(func() { recover() })()
		recoverSelf()
	},
	"recurse-panic": panicSelf,

	"defer-pile": func() {
		for {
			defer func() { number++ }()
		}
	},
	"goroutine-pile":   forever(func() { go func() { select {} }(); runtime.Gosched() }),
	"goroutine-queue":  forever(func() { go func() {}() }),
	"goroutine-stacks": forever(func() { go below(50, func() { select {} }); runtime.Gosched() }),
	"goroutine-deep":   forever(func() { go below(5000, func() { select {} }); runtime.Gosched() }),
	"goroutine-fork":   func() { fork(); select {} },
	"goroutine-churn": forever(func() {
		var wg sync.WaitGroup
		for range 100 {
			wg.Go(runtime.Gosched)
		}
		wg.Wait()
	}),
	"goroutine-churn-deep": forever(func() { go below(5000, func() {}); runtime.Gosched() }),
	"goroutine-ping-pong": func() {
		c := make(chan int)
		go forever(func() { c <- <-c })()
		forever(func() { c <- 1; <-c })()
	},
	"deadlock": func() { select {} },
}

func naturals(yield func(int) bool) {
	for i := 0; yield(i); i++ {
	}
}

// below calls f beneath some frames.
func below(frames int, f func()) {
	if frames == 0 {
		f()
		return
	}
	below(frames-1, f)
	number++
}

func tree(depth int) {
	if depth > 0 {
		tree(depth - 1)
		tree(depth - 1)
	}
}

func twice(levels int, f func()) func() {
	if levels == 0 {
		return f
	}
	return twice(levels-1, func() { f(); f() })
}

var page, spare [16 << 10]byte

// The next two do their work after the last function entry, and have no loop.

func copyOnReturn(depth int) {
	if depth > 0 {
		copyOnReturn(depth - 1)
	}
	copy(page[:], spare[:])
	copy(spare[:], page[:])
	copy(page[:], spare[:])
	copy(spare[:], page[:])
	copy(page[:], spare[:])
	copy(spare[:], page[:])
	copy(page[:], spare[:])
	copy(spare[:], page[:])
}

var leaf = func() { number = number*31 + number>>3 ^ number<<5 }

func callOnReturn(depth int) {
	if depth > 0 {
		callOnReturn(depth - 1)
	}
	leaf()
	leaf()
	leaf()
	leaf()
}

func deep(n int) int { return deep(n+1) + 1 }

func ping(n int) int { return pong(n+1) + 1 }
func pong(n int) int { return ping(n+1) + 2 }

func wide(a [1024]int) int {
	a[number&1023]++
	return wide(a) + a[0]
}

// spills keeps all of its values across the call, so they are on the native stack.
func spills(a, b, c, d, e, f, g, h int) int {
	i, j, k, l, m, n, o, p := a*b, b*c, c*d, d*e, e*f, f*g, g*h, h*a
	return spills(i, j, k, l, m, n, o, p) ^ a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ i ^ j ^ k ^ l ^ m ^ n ^ o ^ p
}

type selfish int

func (s selfish) String() string { return fmt.Sprint(s + 1) }

func deferSelf() { defer deferSelf() }

func recoverSelf() {
	defer func() {
		recover()
		recoverSelf()
	}()
	panic("again")
}

func panicSelf() {
	defer panicSelf()
	panic("again")
}

func fork() {
	go fork()
	go fork()
}
