package atomic

import "github.com/cordon/cordon/internal/guest/rt"

// Nothing interrupts these functions, so plain loads and stores are atomic.
// Those that a goroutine could spin on may yield first.

type integer interface {
	int32 | int64 | uint32 | uint64 | uintptr
}

func load[T any](p *T) T {
	rt.Tick()
	return *p
}

func swap[T any](p *T, v T) T {
	old := load(p)
	*p = v
	return old
}

func compareAndSwap[T comparable](p *T, old, v T) bool {
	if load(p) != old {
		return false
	}
	*p = v
	return true
}

func add[T integer](p *T, delta T) T {
	sum := load(p) + delta
	*p = sum
	return sum
}

func and[T integer](p *T, mask T) T {
	old := load(p)
	*p = old & mask
	return old
}

func or[T integer](p *T, mask T) T {
	old := load(p)
	*p = old | mask
	return old
}

type Pointer[T any] struct {
	_ noCopy
	v *T
}

func (x *Pointer[T]) Load() *T                      { return load(&x.v) }
func (x *Pointer[T]) Store(v *T)                    { x.v = v }
func (x *Pointer[T]) Swap(v *T) *T                  { return swap(&x.v, v) }
func (x *Pointer[T]) CompareAndSwap(old, v *T) bool { return compareAndSwap(&x.v, old, v) }

type Value struct{ v any }

func (x *Value) Load() any { return load(&x.v) }

func (x *Value) Store(v any) {
	x.admit("store", v)
	x.v = v
}

func (x *Value) Swap(v any) any {
	old := x.Load()
	x.admit("swap", v)
	x.v = v
	return old
}

func (x *Value) CompareAndSwap(old, v any) bool {
	held := x.Load()
	if v != nil && old != nil && rt.TypeOf(old) != rt.TypeOf(v) {
		panic("sync/atomic: compare and swap of inconsistently typed values")
	}
	x.admit("compare and swap", v)
	if held != old {
		return false
	}
	x.v = v
	return true
}

// admit panics unless x may hold v.
func (x *Value) admit(verb string, v any) {
	switch {
	case v == nil:
		panic("sync/atomic: " + verb + " of nil value into Value")
	case x.v != nil && rt.TypeOf(x.v) != rt.TypeOf(v):
		panic("sync/atomic: " + verb + " of inconsistently typed value into Value")
	}
}
