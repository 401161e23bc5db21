// Package small has every kind of step, and little else.
package small

import (
	"context"
	"errors"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/testdata/api"
)

func Relay(ctx context.Context, t api.Tree) *api.Tree {
	println(t.Name)
	return kernel.Host[api.Store](ctx).Tree(&t)
}

func Fetch(ctx context.Context, n int) error {
	got, _ := kernel.Host[api.Remote](ctx).Fetch(ctx, n)
	return []error{errors.New("zero")}[got]
}
