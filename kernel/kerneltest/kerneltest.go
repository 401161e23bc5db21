//go:build !cordon

// Package kerneltest lets a test call a plugin with services of the test's own,
// natively under go test or in the sandbox under cordon test.
//
// A test plays the host. [WithService], [WithMount] and [WithWeb] put fakes in a
// context, [Extension] makes an extension with those services injected, and
// [Configure] gives settings. Exports, event handlers and the start and stop hooks
// are ordinary functions, which the test calls in the order that it wants.
//
// Nothing crosses a boundary between the plugin and a fake, so no grant is checked
// and no value is copied. A real service fails only with a *kernel.Error, and so should a fake.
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
	ctx = context.WithValue(ctx, fieldKey{reflect.TypeFor[T]()}, impl)
	return context.WithValue(ctx, native.ServiceKey[T]{}, impl)
}

// WithCaller returns a context in which kernel.Caller returns the name of a plugin.
func WithCaller(ctx context.Context, plugin string) context.Context {
	return context.WithValue(ctx, native.CallerKey{}, plugin)
}

// A fieldKey is the key under which a context holds the service for fields of a type.
type fieldKey struct{ typ reflect.Type }

// Extension returns a new value of the struct T, as an instance has one of each
// //cordon:extension. Its exported fields, and those of the structs that it embeds,
// hold the services that [WithService] put in ctx. All other fields are zero.
func Extension[T any](ctx context.Context) *T {
	ext := new(T)
	v := reflect.ValueOf(ext).Elem()
	if v.Kind() != reflect.Struct {
		panic("kerneltest.Extension: " + v.Type().String() + " is not a struct")
	}
	inject(ctx, v)
	return ext
}

func inject(ctx context.Context, s reflect.Value) {
	for i := range s.NumField() {
		field := s.Type().Field(i)
		if field.Anonymous && field.Type.Kind() == reflect.Struct {
			inject(ctx, s.Field(i))
		} else if impl := ctx.Value(fieldKey{field.Type}); impl != nil && field.IsExported() {
			s.Field(i).Set(reflect.ValueOf(impl))
		}
	}
}

// Configure gives a new value to the plugin's //cordon:settings variable until the
// test t ends. As on a server, if the value has a method Validate and that fails,
// nothing changes and the error is returned. Tests that call it must not run in parallel.
func Configure[S any](t interface{ Cleanup(func()) }, variable *S, value S) error {
	if v, ok := any(&value).(interface{ Validate() error }); ok {
		if err := v.Validate(); err != nil {
			return err
		}
	}
	old := *variable
	t.Cleanup(func() { *variable = old })
	*variable = value
	return nil
}

// Expose shows T to package typelib for the rest of the process, as
// //cordon:expose does in the sandbox.
func Expose[T any]() { exposed.Native.Add(reflect.TypeFor[T]()) }
