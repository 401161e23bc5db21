// Package native is the back end for linux/amd64. It runs what package amd64 generates, once
// package check has passed it, and keeps the other half of that package's promises:
//
//   - Only bytes that have been checked are written where they can be executed, and no mapping of
//     them is ever writable (region.go). A slot of the table leads to such a function, or to the host.
//   - GS is at an instance's own reservation, which covers every 32-bit address (instance.go).
//   - The code gets no register or stack of the host's (enter.s), and what it asks for is checked (stack.go).
//
// A function is compiled when it is first called, for all instances of its package.
// The code returns to Go for that, and for each import, so no Go frame is ever beneath it.
// There are no signal handlers: Go's own run on another stack, and leave code that they do not know alone.
package native

// Backend implements backend.Backend.
type Backend struct{}

// Lazy implements backend.Backend.
func (Backend) Lazy() bool { return true }
