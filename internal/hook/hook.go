// Package hook lets Cordon's own command and tests reach the engine through the
// public API, which has no options for it.
package hook

import (
	"context"

	"github.com/cordon/cordon/internal/engine"
)

// A Set changes how one plugin is compiled and run.
type Set struct {
	Options engine.Options
	// Stubs stand in for bindings, by id. Neither the host nor the policy has a say in them.
	Stubs map[string]engine.Extern
}

type key struct{}

// With returns a context for Host.Load, whose plugin then has the hooks.
func With(ctx context.Context, s Set) context.Context { return context.WithValue(ctx, key{}, s) }

// From returns the hooks of a context, which are usually zero.
func From(ctx context.Context) Set {
	s, _ := ctx.Value(key{}).(Set)
	return s
}

// CollectAlways is With for a plugin that collects at every allocation and poisons what it frees.
func CollectAlways(ctx context.Context) context.Context {
	return With(ctx, Set{Options: engine.Options{CollectAlways: true}})
}
