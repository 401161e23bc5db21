package kernel

import (
	"context"

	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/kernel/internal/native"
)

func service[T any](ctx context.Context) T {
	fake, ok := ctx.Value(native.ServiceKey[T]{}).(T)
	if !ok {
		pointer := rt.TypeName(rt.TypeOf((*T)(nil)))
		panic("kernel.Host: in a test there is no " + pointer[1:] + "; supply one with kerneltest.WithService")
	}
	return fake
}

func caller(ctx context.Context) string {
	name, _ := ctx.Value(native.CallerKey{}).(string)
	return name
}
