// Package unique stands in for Go's in a kernel.
package unique

import (
	"weak"

	"github.com/cordon/cordon/internal/guest/rt"
)

// A Handle is equal to another exactly when their values are.
type Handle[T comparable] struct{ value *T }

// Value returns the value that h was made from.
func (h Handle[T]) Value() T { return *h.value }

// A table finds the values of one type by their hashes, so that it keeps none of them alive.
type table[T comparable] struct {
	chains map[uint64]*entry[T]
	// hashes lists the keys of chains, which are tidied in turn from next.
	hashes []uint64
	next   int
}

type entry[T comparable] struct {
	value weak.Pointer[T]
	next  *entry[T]
}

var tables []any

// Make returns the handle of value.
func Make[T comparable](value T) Handle[T] {
	t, hash := tableOf[T](), rt.Hash(0, value)
	if same := value; same != value { // it holds a NaN, so it would never be found again
		return Handle[T]{new(value)}
	}
	for e := t.chains[hash]; e != nil; e = e.next {
		if p := e.value.Value(); p != nil && *p == value {
			return Handle[T]{p}
		}
	}
	// Two for each that is added keeps the dead in proportion to the living.
	t.tidy()
	t.tidy()
	p, chain := new(value), t.chains[hash]
	if s, ok := any(p).(*string); ok {
		*s = string([]byte(*s)) // it may be a small part of a long one
	}
	if chain == nil {
		t.hashes = append(t.hashes, hash)
	}
	t.chains[hash] = &entry[T]{weak.Make(p), living(chain)}
	return Handle[T]{p}
}

// living returns a chain without the entries whose values have been freed.
func living[T comparable](chain *entry[T]) *entry[T] {
	for link := &chain; *link != nil; {
		if e := *link; e.value.Value() == nil {
			*link = e.next
		} else {
			link = &e.next
		}
	}
	return chain
}

// tidy drops what is dead in the next chain.
func (t *table[T]) tidy() {
	last := len(t.hashes) - 1
	if last < 0 {
		return
	}
	if t.next > last {
		t.next = 0
	}
	hash := t.hashes[t.next]
	if chain := living(t.chains[hash]); chain != nil {
		t.chains[hash] = chain
	} else {
		delete(t.chains, hash)
		t.hashes[t.next], t.hashes = t.hashes[last], t.hashes[:last]
	}
	t.next++
}

func tableOf[T comparable]() *table[T] {
	for _, t := range tables {
		if t, ok := t.(*table[T]); ok {
			return t
		}
	}
	t := &table[T]{chains: map[uint64]*entry[T]{}}
	tables = append(tables, t)
	return t
}
