//go:build poll

package shop

import (
	"context"
	"time"
)

// Poll leaves a goroutine that gives the bank an order whenever a call naps.
func Poll(ctx context.Context, order string) bool {
	go func() {
		for range napping {
			Ask(ctx, order, 1)
		}
	}()
	return true
}

var napping = make(chan bool, 1)

func Nap(times int) int {
	for range times {
		napping <- true
		time.Sleep(time.Millisecond)
		time.Sleep(time.Millisecond)
	}
	return calls
}
