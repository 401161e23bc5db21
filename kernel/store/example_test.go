package store_test

import (
	"context"
	"fmt"
	"time"

	"github.com/cordon/cordon/kernel/kerneltest"
	"github.com/cordon/cordon/kernel/store"
)

func ExampleAdd() {
	ctx, data := kerneltest.WithStore(context.Background())
	for range 3 {
		fmt.Println(store.Add(ctx, "hits/ada", 1, store.TTL(time.Minute)))
		_ = data.Advance(40 * time.Second)
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
	// 1 <nil>
}

func ExampleUpdateJSON() {
	ctx, _ := kerneltest.WithStore(context.Background())
	type board struct{ Scores []int }
	for _, score := range []int{7, 9} {
		fmt.Println(store.UpdateJSON(ctx, "board", func(b *board) error {
			b.Scores = append(b.Scores, score)
			return nil
		}))
	}
	// Output:
	// {[7]} <nil>
	// {[7 9]} <nil>
}
