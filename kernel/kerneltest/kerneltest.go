// Package kerneltest lets an ordinary go test call a plugin natively, with
// services of the test's own. No policy or limit applies.
package kerneltest

import (
	"context"

	"github.com/cordon/cordon/kernel/internal/native"
)

// WithService returns a context in which kernel.Host[T] returns impl. Name T,
// the service's interface: WithService[weather.API](ctx, fake).
func WithService[T any](ctx context.Context, impl T) context.Context {
	return context.WithValue(ctx, native.ServiceKey[T]{}, impl)
}
