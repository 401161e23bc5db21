// Package old is built against the first release of the contract.
package old

import (
	"context"

	"github.com/cordon/cordon/internal/test/contracttest/zoo"
	"github.com/cordon/cordon/kernel"
)

func Promote(ctx context.Context, p zoo.Profile) zoo.Profile {
	p.At.X++
	return kernel.Host[zoo.Host](ctx).Promote(p)
}
