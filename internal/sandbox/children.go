package sandbox

import (
	"maps"
	"slices"
	"sync"
)

// A children is the set of things that closing their owner must close.
type children[T comparable] struct {
	mu     sync.Mutex
	set    map[T]struct{}
	closed bool
}

// add calls adopt and adds the child, unless the owner is closed.
func (c *children[T]) add(child T, adopt func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return false
	}
	if c.set == nil {
		c.set = map[T]struct{}{}
	}
	adopt()
	c.set[child] = struct{}{}
	return true
}

func (c *children[T]) remove(child T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.set, child)
}

// find returns a child of which f is true. f must not lock c.
func (c *children[T]) find(f func(T) bool) (none T, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for child := range c.set {
		if f(child) {
			return child, true
		}
	}
	return none, false
}

// close refuses more children, and returns those that are left.
func (c *children[T]) close() []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	return slices.Collect(maps.Keys(c.set))
}
