// Package waitq is a first-in, first-out queue of goroutines that can stop waiting.
package waitq

import "slices"

// A Queue holds waiters, each with a value. Its owner's lock guards it. The zero Queue is empty.
type Queue[T any] struct{ waiters []*Waiter[T] }

// A Waiter is a place in a queue. Whoever wakes it may first set its value.
type Waiter[T any] struct {
	Value T
	ready chan struct{}
}

// Ready closes when the waiter has been woken. It needs no lock.
func (w *Waiter[T]) Ready() <-chan struct{} { return w.ready }

// Len returns the number of waiters.
func (q *Queue[T]) Len() int { return len(q.waiters) }

// Join adds a waiter at the back.
func (q *Queue[T]) Join(value T) *Waiter[T] {
	w := &Waiter[T]{value, make(chan struct{})}
	q.waiters = append(q.waiters, w)
	return w
}

// Leave removes a waiter. It reports false if that is too late, since it has been woken.
func (q *Queue[T]) Leave(w *Waiter[T]) bool {
	i := slices.Index(q.waiters, w)
	if i >= 0 {
		q.waiters = slices.Delete(q.waiters, i, i+1)
	}
	return i >= 0
}

// Front returns the waiter that has waited longest. There must be one.
func (q *Queue[T]) Front() *Waiter[T] { return q.waiters[0] }

// Wake removes the front waiter, and lets it go on with a value.
func (q *Queue[T]) Wake(value T) {
	w := q.waiters[0]
	q.waiters[0] = nil
	q.waiters = q.waiters[1:]
	w.Value = value
	close(w.ready)
}
