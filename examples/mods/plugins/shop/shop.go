// Package shop sells things, and leaves the money to whichever mod is the bank.
package shop

import (
	"context"
	"errors"
	"fmt"

	"github.com/cordon/cordon/examples/mods/realm"
	"github.com/cordon/cordon/kernel"
)

var prices = map[string]int{"arrow": 1, "sword": 300}

// Buy takes the price from the player's account.
func Buy(ctx context.Context, player, item string) (string, error) {
	price, ok := prices[item]
	if !ok {
		return "that is not for sale", nil
	}
	left, err := kernel.Host[realm.Bank](ctx).Withdraw(ctx, player, price)
	switch {
	case errors.Is(err, realm.ErrTooPoor):
		return "come back with more coins", nil
	case err != nil:
		return "", err
	}
	return fmt.Sprintf("sold, and %d coins are left", left), nil
}
