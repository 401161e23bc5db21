// Package economy2 is the economy's next version. It also announces large payments.
package economy2

import (
	"context"
	"fmt"

	"github.com/cordon/cordon/examples/mods/plugins/economy"
	"github.com/cordon/cordon/examples/mods/realm"
	"github.com/cordon/cordon/kernel"
)

// Bank serves the other mods.
//
//cordon:provide
var Bank realm.Bank = bank{economy.Bank}

type bank struct{ realm.Bank }

func (b bank) Withdraw(ctx context.Context, player string, coins int) (int, error) {
	left, err := b.Bank.Withdraw(ctx, player, coins)
	if err == nil && coins >= 100 {
		kernel.Host[realm.Game](ctx).Announce(ctx, fmt.Sprintf("the %s paid %d coins through %s", player, coins, kernel.Caller(ctx)))
	}
	return left, err
}
