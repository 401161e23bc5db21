// Package reflectlite stands in for the part of reflect that errors, context and sort use.
package reflectlite

import "github.com/cordon/cordon/internal/frontend/guest/rt"

// A Type is the type of a value.
type Type struct{ sample any }

// TypeOf returns the dynamic type of x.
func TypeOf(x any) Type { return Type{x} }

func (t Type) String() string { return rt.TypeName(rt.TypeOf(t.sample)) }

// Comparable reports whether == applies to the type.
func (t Type) Comparable() bool { return rt.Comparable(t.sample) }
