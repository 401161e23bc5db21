package marshal

import (
	"errors"
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/layout"
)

// maxDepth bounds the levels of pointers, slices and maps in a value.
const maxDepth = 1000

// The fuel that copying costs, besides what the engine charges for bytes and
// allocation. It depends on the kernel's types alone, never on the host's.
const (
	valueFuel    = 2  // a field or an element that is copied by itself
	indirectFuel = 64 // a pointer, slice or map
	stringFuel   = 16 // a string that the host allocates
	entryFuel    = 32 // an entry of a map
	compareFuel  = 8  // a comparison in sorting a map's keys
)

// The ways in which a value can fail to cross.
var (
	ErrTooLarge = errors.New("the value is too large")
	errTooDeep  = fmt.Errorf("the value is cyclic, or nested more than %d deep", maxDepth)
	errForged   = errors.New("the value is malformed")
)

// A Run is what a copy is part of. The engine's is one.
type Run interface {
	// Heap returns the memory to copy to or from.
	Heap() *heap.Heap
	// Check leaves by a panic if the time is up.
	Check()
	// Deeply runs f, which may need much of a Go stack.
	Deeply(f func())
	// Expect says what the kernel will spend in unpacking a value that was stored.
	Expect(bytes, fuel int64)
}

// A Copier copies values in one direction for one call.
type Copier struct {
	Mem *heap.Heap
	run Run
	// Size is the bytes of Go values copied so far. A value counts each time
	// that it is reached. Copying fails before Size would pass Limit.
	Size, Limit int64
	// Text, if not nil, holds the short strings that are loaded.
	Text  *Text
	depth int
	// unpacked counts the maps and times that have been stored.
	unpacked int
}

// Begin starts a copy of up to limit bytes, in a run.
func (c *Copier) Begin(run Run, limit int64) {
	c.Mem, c.run, c.Limit = run.Heap(), run, limit
	c.Size, c.depth, c.unpacked = 0, 0, 0
}

// A Text hands out the bytes of short strings from blocks, which saves an
// allocation for most of them. A string that is kept keeps one small block alive.
// It is not safe for concurrent use.
type Text struct {
	block *[textBlock]byte
	free  int // at the start of block
}

const textBlock, shortText = 256, 32

// take returns n bytes that nothing else has, or will have.
func (t *Text) take(n int) []byte {
	if t.free < n {
		t.block, t.free = new([textBlock]byte), textBlock
	}
	t.free -= n
	return t.block[t.free:][:n]
}

// Load copies a value out of the kernel, over the zero value at p.
func (c *Copier) Load(codec *Codec, addr heap.Addr, p unsafe.Pointer) error {
	c.Size += int64(codec.hostSize)
	if c.Size > c.Limit {
		return ErrTooLarge
	}
	if codec.deep {
		return c.deeply((*Copier).loadFields, codec.fields, addr, p)
	}
	if codec.op == opStruct {
		return c.loadFields(codec.fields, addr, p)
	}
	return c.load(codec, addr, p)
}

// Store copies the value at p into the kernel, over zeroes.
func (c *Copier) Store(codec *Codec, addr heap.Addr, p unsafe.Pointer) error {
	c.Size += int64(codec.hostSize)
	if c.Size > c.Limit {
		return ErrTooLarge
	}
	if codec.deep {
		return c.deeply((*Copier).storeFields, codec.fields, addr, p)
	}
	if codec.op == opStruct {
		return c.storeFields(codec.fields, addr, p)
	}
	return c.store(codec, addr, p)
}

// deeply copies fields by [Run.Deeply]. It works on a copy of c, so that other calls' Copiers stay off the heap.
func (c *Copier) deeply(work func(*Copier, []field, heap.Addr, unsafe.Pointer) error, fields []field, addr heap.Addr, p unsafe.Pointer) (err error) {
	held := *c
	c.run.Deeply(func() { err = work(&held, fields, addr, p) })
	c.Size, c.unpacked = held.Size, held.unpacked
	return err
}

// watchful makes a comparison look at the time now and then, so that a long sort
// can be interrupted. It charges nothing: the number of comparisons can vary from run to run.
func watchful[T any](run Run, compare func(a, b T) int) func(a, b T) int {
	calls := 0
	return func(a, b T) int {
		calls++
		if calls%4096 == 0 {
			run.Check()
		}
		return compare(a, b)
	}
}

// sortFuel is the cost of putting n entries in order.
func sortFuel(n int) int64 { return int64(n) * int64(bits.Len(uint(n))) * compareFuel }

// Failed reports whether the results at addr hold an error.
func (s *ErrorSlot) Failed(m *heap.Heap, results heap.Addr) bool {
	return m.Load(results+s.failed, 1) != 0
}

// LoadError copies out the error of a list of results.
func (c *Copier) LoadError(s *ErrorSlot, results heap.Addr) (Error, error) {
	var e Error
	err := c.Load(s.codec, results+s.offset, unsafe.Pointer(&e))
	return e, err
}

// StoreError copies in the error of a list of results.
func (c *Copier) StoreError(s *ErrorSlot, results heap.Addr, code, message string) error {
	return c.Store(s.codec, results+s.offset, unsafe.Pointer(&Error{true, code, message}))
}

// count adds n values to Size, or reports that they do not fit. Even an empty
// value takes a byte, since it takes time.
func (c *Copier) count(n int, size uintptr) bool {
	room, each := c.Limit-c.Size, max(int64(size), 1)
	if int64(n)|each >= 1<<31 && int64(n) > room/each || int64(n)*each > room {
		return false
	}
	c.Size += int64(n) * each
	return true
}

// descend enters a pointer, slice or map that refers to n values of a size. The caller lowers depth again.
func (c *Copier) descend(n int, size uintptr) error {
	c.depth++
	if c.depth > maxDepth {
		return errTooDeep
	}
	if !c.count(n, size) {
		return ErrTooLarge
	}
	c.Mem.Charge(indirectFuel + int64(c.depth/8)) // depth grows the stack
	return nil
}

// span reads the address and length of a string or slice whose elements have a
// size. It is not ok if they could not lie in any memory.
func (c *Copier) span(addr heap.Addr, size uint32) (base heap.Addr, n int, ok bool) {
	header := c.Mem.Load64(addr)
	base, length := heap.Addr(header), header>>(8*layout.LenOffset)
	ok = length <= layout.MaxSize && uint64(base)+length*uint64(size) <= 1<<32 && (base != 0 || length == 0)
	return base, int(length), ok
}

func (c *Copier) loadString(addr heap.Addr) (string, error) {
	base, n, ok := c.span(addr, 1)
	switch {
	case !ok:
		return "", errForged
	case n == 0:
		return "", nil
	case !c.count(n, 1):
		return "", ErrTooLarge
	}
	c.Mem.Charge(stringFuel)
	if n <= shortText && c.Text != nil {
		b := c.Text.take(n)
		c.Mem.Read(base, b)
		return unsafe.String(&b[0], n), nil
	}
	return c.Mem.String(base, uint32(n)), nil
}
