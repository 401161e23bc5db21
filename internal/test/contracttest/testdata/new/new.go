// Package new is built against the second release of the contract.
package new

import (
	"context"

	"github.com/cordon/cordon/internal/test/contracttest/zoov2"
	"github.com/cordon/cordon/kernel"
)

func Promote(ctx context.Context, p zoov2.Profile) zoov2.Profile {
	p.At.X++
	return kernel.Host[zoov2.Host](ctx).Promote(p)
}
