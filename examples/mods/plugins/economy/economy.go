// Package economy keeps the players' accounts in the store, where they outlast its upgrades.
package economy

import (
	"context"

	"github.com/cordon/cordon/examples/mods/realm"
	"github.com/cordon/cordon/kernel/store"
)

// allowance is what each player starts with.
const allowance = 1000

// Bank serves the other mods.
//
//cordon:provide
var Bank realm.Bank = bank{}

type bank struct{}

func (bank) Withdraw(ctx context.Context, player string, coins int) (left int, err error) {
	err = store.Update(ctx, func(tx *store.Tx) error {
		spent, err := tx.Add("spent/"+player, int64(max(coins, 0)))
		if left = allowance - int(spent); err == nil && left < 0 {
			return realm.ErrTooPoor
		}
		return err
	})
	return left, err
}
