// Package unique stands in for Go's in a kernel. It has no weak pointers, so a
// value that has a handle stays for the life of the instance.
package unique

// A Handle is equal to another exactly when their values are.
type Handle[T comparable] struct{ value *T }

// Value returns the value that h was made from.
func (h Handle[T]) Value() T { return *h.value }

// A table holds the handles of one type.
type table[T comparable] map[T]*T

var tables []any

// Make returns the handle of value.
func Make[T comparable](value T) Handle[T] {
	t := tableOf[T]()
	p := t[value]
	if p == nil {
		p = new(value)
		t[value] = p
	}
	return Handle[T]{p}
}

func tableOf[T comparable]() table[T] {
	for _, t := range tables {
		if t, ok := t.(table[T]); ok {
			return t
		}
	}
	t := table[T]{}
	tables = append(tables, t)
	return t
}
