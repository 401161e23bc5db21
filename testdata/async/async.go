// Package async calls an async binding.
package async

import (
	"context"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/testdata/api"
)

func One(ctx context.Context, n int) (int, error) { return kernel.Host[api.Remote](ctx).Fetch(ctx, n) }

// Many sums the replies to 1 through n, each fetched by a goroutine of its own.
func Many(ctx context.Context, n int) (sum int) {
	replies := make(chan int, n) // so that no sender is left for the background
	for i := range n {
		go func() {
			reply, _ := One(ctx, i+1)
			replies <- reply
		}()
	}
	for range n {
		sum += <-replies
	}
	return sum
}

var later = make(chan int, 1)

// Begin returns while a fetch is running, and Collect waits for it.
func Begin(ctx context.Context, n int) {
	begun := make(chan bool, 1)
	go func() {
		begun <- true
		reply, _ := One(ctx, n)
		later <- reply
	}()
	<-begun
}

func Collect() int { return <-later }
