// Package rt is the guest runtime: the part of Go's runtime that is compiled
// into a kernel. It is safe Go, so it is metered like any code and needs no trust.
//
// The translator calls it for what the IR has no instruction for: maps
// ([Map]), channels ([Chan], [Select]), goroutines ([Go]), defer and panics
// ([Defers]), interface equality and hashing, printing, and conversions of runes.
// The library replacements build on the rest.
//
// A kernel links only the functions that it reaches. Parts that would drag each
// other in are therefore joined by function variables, which are set on first use.
//
// Only one goroutine runs at a time, and it is never preempted, so nothing here locks.
package rt
