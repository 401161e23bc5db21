//go:build all

package shop

import (
	"context"
	"strconv"
	"sync"
)

// Fan gives the bank an order from some goroutines at once, and counts the answers.
func Fan(ctx context.Context, order string, goroutines int) map[string]int {
	answers := map[string]int{}
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			answer := tell(bank(ctx).Later(ctx, order))
			answers[answer]++
		})
	}
	wg.Wait()
	return answers
}

func Table(ctx context.Context, n int) string {
	table, err := bank(ctx).Table(n)
	return tell(strconv.Itoa(len(table)), err)
}

func Add(ctx context.Context) string { return tell(bank(ctx).Account("smith").Add(ctx, 1, 2, 3)) }

var kept []byte

func Keep(size int) int {
	kept = make([]byte, size)
	return len(kept)
}
