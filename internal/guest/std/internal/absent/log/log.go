// Package log is imported in place of Go's by packages whose warnings are not
// worth a capability. It drops them.
package log

// A Logger is only named, in the fields of servers.
type Logger struct{}

// Printf drops a warning.
func Printf(string, ...any) {}
