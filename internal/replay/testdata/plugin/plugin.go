// Package plugin does all that a recording must be able to repeat.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/testdata/api"
)

var kept [][]byte

// Lookup keeps what it has read, so that each call depends on those before it.
func Lookup(ctx context.Context, key string) (string, error) {
	value, err := kernel.Host[api.Store](ctx).Get(ctx, key)
	if err != nil {
		return "", err
	}
	kept = append(kept, []byte(value))
	fmt.Println("read", key)
	return fmt.Sprintf("%s, number %d", value, len(kept)), nil
}

// Pick panics if the host's answer is out of range.
func Pick(ctx context.Context, key string) byte { return pick(kernel.Host[api.Store](ctx).Size(key)) }

func pick(i int) byte { return kept[i][0] }

// Shuffled has fields whose order is not that of their names.
type Shuffled struct {
	Z, A *int
	List []int32
}

// Where gives away the heap's layout.
func Where(s Shuffled) string { return fmt.Sprintf("%p %p %p %p", s.Z, s.A, s.List, &s) }

// Race returns the order in which async replies came, and how often it had looked by then.
func Race(ctx context.Context, n int) (order []int) {
	var wg sync.WaitGroup
	spins := 0
	for i := range n {
		wg.Go(func() {
			got, _ := kernel.Host[api.Remote](ctx).Fetch(ctx, i)
			order = append(order, got, spins)
		})
	}
	for len(order) < n {
		spins++
		runtime.Gosched()
	}
	wg.Wait()
	return order
}

var later = make(chan int, 1)

// Begin leaves an async call for Collect.
func Begin(ctx context.Context, n int) {
	go func() {
		got, _ := kernel.Host[api.Remote](ctx).Fetch(context.Background(), n)
		later <- got
	}()
	runtime.Gosched()
}

func Collect() int { return <-later }

// Spin never ends, and is at many places on its way.
func Spin() {
	println("spinning")
	for i := 0; ; i++ {
		_ = fmt.Sprint(i, float64(i)/3)
	}
}

// Hoard keeps n blocks, among garbage.
func Hoard(n int) int {
	for range n {
		kept = append(kept, make([]byte, 20<<10))
		_ = fmt.Sprint(make([]byte, 100))
	}
	return len(kept)
}

func Chatter(n int) {
	for i := range n {
		println("line", i)
	}
}

func Stuck() { <-make(chan int) }

func Refuse(why string) error { return errors.New(why) }

func Grow(ctx context.Context, t *api.Tree) *api.Tree { return kernel.Host[api.Store](ctx).Tree(t) }

// Tangle passes a value that no copy could finish.
func Tangle(ctx context.Context) {
	t := &api.Tree{}
	for range 100 {
		t = &api.Tree{Next: t, Children: []api.Tree{*t}}
	}
	kernel.Host[api.Store](ctx).Tree(t)
}
