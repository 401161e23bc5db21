//go:build !cordon

// Package kerneltest lets an ordinary go test call a plugin natively, with
// services of the test's own. No policy or limit applies.
package kerneltest

import (
	"context"
	"reflect"

	"github.com/cordon/cordon/kernel/internal/exposed"
	"github.com/cordon/cordon/kernel/internal/native"
)

// WithService returns a context in which kernel.Host[T] returns impl. Name T,
// the service's interface: WithService[weather.API](ctx, fake).
func WithService[T any](ctx context.Context, impl T) context.Context {
	return context.WithValue(ctx, native.ServiceKey[T]{}, impl)
}

// Expose shows T to package typelib for the rest of the process, as
// //cordon:expose does in the sandbox.
func Expose[T any]() { exposed.Native.Add(reflect.TypeFor[T]()) }
