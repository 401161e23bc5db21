// Package weak stands in for Go's in a kernel.
package weak

import (
	"unsafe"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A Pointer refers to a T without keeping it alive.
type Pointer[T any] struct {
	_     [0]*T // so that no Pointer converts to one of another type
	token unsafe.Pointer
}

// Make returns a Pointer to *p. Those made from equal pointers are equal.
func Make[T any](p *T) Pointer[T] { return Pointer[T]{token: rt.Weak(p)} }

// Value returns the pointer that p was made from, or nil once the collector has freed its target.
func (p Pointer[T]) Value() *T {
	target, _ := rt.Strong(p.token).(*T)
	return target
}
