// Package plugin sells tickets, and numbers them in the store that all hosts share.
// Build tags give its three versions.
package plugin

import (
	"context"

	"github.com/cordon/cordon/kernel/store"
)

// Sell returns the number of a new ticket, and its price.
func Sell(ctx context.Context, seats int) (ticket int64, cents int, err error) {
	if cents, err = price(seats); err != nil {
		return 0, 0, err
	}
	ticket, err = store.Add(ctx, "sold", 1)
	return ticket, cents, err
}

// Sold returns how many tickets there are.
func Sold(ctx context.Context) (int64, error) {
	n, _, err := store.GetJSON[int64](ctx, "sold")
	return n, err
}
