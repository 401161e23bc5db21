//go:build !cordon

package kernel

import (
	"context"
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/cordon/cordon/kernel/internal/native"
)

func goroutineID() (id int) {
	_, _ = fmt.Sscanf(string(debug.Stack()), "goroutine %d", &id)
	return id
}

func service[T any](ctx context.Context) T {
	impl, ok := ctx.Value(native.ServiceKey[T]{}).(T)
	if !ok {
		panic("kernel.Host: outside the sandbox there is no " + reflect.TypeFor[T]().String() +
			"; supply one with kerneltest.WithService")
	}
	return impl
}

func caller(ctx context.Context) string {
	name, _ := ctx.Value(native.CallerKey{}).(string)
	return name
}
