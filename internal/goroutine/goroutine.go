// Package goroutine tells goroutines apart, so that one that is about to wait
// for itself can be refused instead. It also readies new ones for a call.
//
// An [ID] decides nothing else. Were one wrong, a call would wait until its limit
// or be refused, and no plugin would gain anything.
package goroutine

// An ID is the same throughout a goroutine's life, and no other living goroutine
// has it. It is a multiple of 8 and not zero, and may be used again later.
type ID uintptr

// Current returns the ID of the calling goroutine. It takes about a nanosecond.
func Current() ID { return current() }
