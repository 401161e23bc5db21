//go:build !sync

package work

import (
	"context"

	"github.com/cordon/cordon/internal/test/servertest/town"
	"github.com/cordon/cordon/kernel"
)

func fetch(ctx context.Context, what string) error {
	return kernel.Host[town.Vault](ctx).Fetch(ctx, what)
}
