// Package early loads its count while it is initialized.
package early

import (
	"context"

	"github.com/cordon/cordon/internal/test/servertest/town"
	"github.com/cordon/cordon/kernel"
)

var count = kernel.Host[town.Vault](context.Background()).Load()

func Count() (version, n int) {
	count++
	return 4, count
}

func Do(string) (int, error) { return 4, nil }
