//go:build borrow

package bank

import (
	"context"

	"github.com/cordon/cordon/internal/test/servertest/guild"
	"github.com/cordon/cordon/kernel"
)

func Borrow(ctx context.Context) error { return kernel.Host[guild.Ledger](ctx).Write("a loan") }
