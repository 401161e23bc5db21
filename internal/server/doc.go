// Package server runs many plugins side by side, and keeps each from harming the others.
//
// A tenant is a name, from its first installation until it is uninstalled. It admits,
// queues and bills calls. Each installation is a version, whose instances are its
// workers. A change installs or configures a version; those of one name take turns.
// A member is a version as the others meet it: its scopes, its handlers and its services.
// A job is one call: a [sandbox.Call], and the slot that leases it a worker.
//
// The server reaches plugins only through package sandbox. It has no goroutines
// while no plugin has anything to do. Locks are taken in the order server, tenant, and
// none is held while a plugin or an observer runs.
//
// Packages, their handlers' priorities and the names that callers ask for are untrusted.
package server
