// Package cordon runs plugins that a program does not trust, in its own process.
//
// A plugin is ordinary Go. The command "cordon build", or package compiler, makes
// it a package of typed IR, whose code is called a kernel. A [Host] verifies the
// package, links it to the [Binding] values that it chose to offer, and runs it
// as native code under a [Policy]:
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
// The packages under bindings offer the web, files, the clock, random numbers and a log.
//
// The zero configuration grants nothing and bounds everything. Every failure is
// an [*Error] with a stable [Code]. An [AuditSink] is told what plugins do, and a
// [Recording] lets their authors repeat it. Hosts, plugins, instances, servers,
// handles and recordings are safe for concurrent use.
//
// Packages, and all that comes out of a plugin (results, a binding's arguments,
// names and messages), are untrusted. Bindings, policies and sinks are trusted.
// This package does not compile Go, and needs no Go toolchain.
package cordon
