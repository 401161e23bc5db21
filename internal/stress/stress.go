// Package stress lets Cordon's own tests reach the engine's test mode through
// the public API, which has no option for it.
package stress

import "context"

type key struct{}

// CollectAlways returns a context for Host.Load. The plugin's instances then
// collect at every allocation and poison what they free.
func CollectAlways(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// CollectsAlways reports whether ctx came from [CollectAlways].
func CollectsAlways(ctx context.Context) bool { return ctx.Value(key{}) != nil }
