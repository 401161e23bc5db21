// Package weak stands in for Go's in a kernel. Its pointers are strong, which
// Go permits: nothing promises that an object is ever reclaimed.
package weak

// A Pointer refers to a T.
type Pointer[T any] struct{ p *T }

// Make returns a Pointer to *p.
func Make[T any](p *T) Pointer[T] { return Pointer[T]{p} }

// Value returns the pointer that p was made from.
func (p Pointer[T]) Value() *T { return p.p }
