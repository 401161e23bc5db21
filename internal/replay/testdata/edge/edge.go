// Package edge has values and calls that are awkward to record.
package edge

import (
	"context"
	"errors"
	"runtime"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/testdata/api"
)

func tangle() *api.Tree {
	t := &api.Tree{}
	for range 100 {
		t = &api.Tree{Next: t, Children: []api.Tree{*t}}
	}
	return t
}

// Pass and Return give the host a value that no copy could finish.
func Pass(ctx context.Context) { kernel.Host[api.Store](ctx).Tree(tangle()) }

func Return() *api.Tree { return tangle() }

// Buried has that value below the depth at which a typed call gives up.
func Buried() *api.Tree {
	t := tangle()
	for range 1001 {
		t = &api.Tree{Next: t}
	}
	return t
}

func Beside() (*api.Tree, error) { return tangle(), errors.New("no") }

func Text(n int) string { return string(make([]byte, n)) }

func Fail(n int) error { return errors.New(Text(n)) }

func Size(ctx context.Context, key string) int { return kernel.Host[api.Store](ctx).Size(key) }

// Poll never blocks while its async call runs.
func Poll(ctx context.Context) {
	done := false
	go func() {
		kernel.Host[api.Remote](ctx).Fetch(ctx, 1)
		done = true
	}()
	for !done {
		runtime.Gosched()
	}
}
