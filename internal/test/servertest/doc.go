// Package servertest tests cordon.Server end to end, through generated code. It
// is a process of its own, so that it can count goroutines and mapped memory.
package servertest
