// Package hoard uses its heap as a plugin that lives long does.
package hoard

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unique"
	"weak"
)

type link struct {
	text string
	next *link
}

var (
	list   *link
	blocks [][]byte
	last   []byte
)

// Keep keeps one short string, and leaves some garbage.
func Keep(n int) int {
	list, last = &link{strconv.Itoa(n), list}, make([]byte, 100)
	return n
}

// Sum adds up what was kept.
func Sum(int) (sum int) {
	for l := list; l != nil; l = l.next {
		n, _ := strconv.Atoi(l.text)
		sum += n
	}
	return sum
}

// Hold replaces what it holds with so many KiB, in small pieces.
func Hold(n int) int {
	blocks = nil
	for range n {
		blocks = append(blocks, make([]byte, 1<<10))
	}
	return n
}

// HoldAndSpin is Hold, and never returns.
func HoldAndSpin(n int) int {
	for Hold(n); len(blocks) > 0; {
		n++
	}
	return n
}

// Spike holds so many KiB for one call.
func Spike(n int) int { return Hold(n) + Hold(0) }

// Scatter keeps n of the pieces that it holds.
func Scatter(n int) int {
	var kept [][]byte
	for i := range n {
		kept = append(kept, blocks[i*(len(blocks)/n)])
	}
	blocks = kept
	return n
}

// Large makes one object of so many KiB.
func Large(n int) int {
	last = make([]byte, n<<10)
	return n
}

func Deep(n int) int {
	if n == 0 {
		return 0
	}
	return Deep(n-1) + 1
}

// Park starts goroutines that wait for ever, each with something on its stack.
func Park(n int) int {
	var started sync.WaitGroup
	for i := range n {
		started.Add(1)
		go func() {
			own := &link{text: strconv.Itoa(i)}
			started.Done()
			<-never
			list = own
		}()
	}
	started.Wait()
	return n
}

var never = make(chan int)

// Forget passes so many MiB through each of the library's ways to hold a value for a while.
func Forget(n int) int {
	cache, pools := map[int]weak.Pointer[[1 << 20]byte]{}, make([]sync.Pool, n)
	for i := range n {
		cache[i] = weak.Make(new([1 << 20]byte))
		pools[i].Put(new([1 << 20]byte))
		unique.Make(strings.Repeat("x", 1<<20) + strconv.Itoa(i))
	}
	return min(len(cache), len(pools))
}

// Print prints a value that is nested n deep.
func Print(n int) int {
	var v any = 1
	for range n {
		v = [1]any{v}
	}
	return len(fmt.Sprint(v)) / 2
}

var (
	huge  *[100 << 20]byte
	boxed any
)

// BoxNil panics on its way to copy a huge value.
func BoxNil(n int) (result int) {
	defer func() {
		if recover() != nil {
			result = n
		}
	}()
	boxed = *huge
	return 0
}
