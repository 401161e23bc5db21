//go:build !cordon

package kernel

import (
	"context"
	"reflect"

	"github.com/cordon/cordon/kernel/internal/native"
)

func service[T any](ctx context.Context) T {
	impl, ok := ctx.Value(native.ServiceKey[T]{}).(T)
	if !ok {
		panic("kernel.Host: outside the sandbox there is no " + reflect.TypeFor[T]().String() +
			"; supply one with kerneltest.WithService")
	}
	return impl
}
