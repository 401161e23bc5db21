// Package sandbox links verified code to a host's bindings under a policy, and runs it.
//
// A [Host] loads a package as a [Plugin], which has no state. An [Instance] of it
// has, and runs one [Call] at a time. A Call is the one value of a run: it owns
// the budget, the context, the usage and the audit trail, and every way of calling
// takes the same path through it:
//
//	call, err := target.Begin(ctx, name, options) // wait for a turn
//	defer call.End()                              // give it up
//	err = call.run(export, exchange)              // copy in, execute, copy out
//
// Work that outlives a call runs in Calls of its own (background.go), and a
// concurrent call gives up its turn while it waits (overlap.go).
//
// A [Target] is an instance, or anything that leases instances to calls, as a
// server does. On the way out, each extern passes a link, which asks its permit,
// copies the arguments, calls the binding with a [HostCall] and audits that. A binding
// that another plugin provides is a call of that one instead (service.go, relay.go).
//
// Bindings, policies and sinks are trusted. Packages, and all that is read from an
// instance's memory, are not.
package sandbox
