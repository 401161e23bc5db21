// Package cordon runs plugins that a program does not trust, in its own process.
//
// A plugin is ordinary Go, compiled to a package of typed IR. A [Host] verifies
// the package, links it to the [Binding] values that it chose to offer, and
// runs it as native code under a [Policy]:
//
//	host, err := cordon.NewHost(cordon.WithBindings(bindings...))
//	policy := cordon.NewPolicy().Grant("weather.current.read", cordon.HostStateRead)
//	plugin, err := host.Load(ctx, packageBytes, policy)
//	instance, err := plugin.NewInstance(ctx)
//	results, err := instance.Call(ctx, "Score", "Vienna")
//
// The command "cordon gen" writes bindings and typed clients from a contract.
// They use [Direct] and [Lookup], which also serve code written by hand.
//
// A [Server] runs many plugins at once, with events, settings and live replacement.
//
// The zero configuration grants nothing and bounds everything. Every failure is
// an [*Error] with a stable [Code], and an [AuditSink] can record what plugins
// do. Every type here is safe for concurrent use.
//
// Packages, and all that comes out of a plugin (results, a binding's arguments,
// names and messages), are untrusted. Bindings, policies and sinks are trusted.
// This package does not compile Go, and needs no Go toolchain.
package cordon
