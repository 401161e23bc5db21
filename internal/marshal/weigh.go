package marshal

import (
	"time"
	"unsafe"

	"github.com/cordon/cordon/internal/heap"
)

// A Weight is about what it takes to store a value in a kernel and to unpack it there. It errs on the high side.
type Weight struct {
	// Large is the part of Bytes that comes in blocks too large for the usual holes.
	Bytes, Large, Fuel int64
}

// Weigh follows [Copier.Store] over a value that is not cyclic, without a kernel.
func (c *Codec) Weigh(p unsafe.Pointer) Weight {
	var s scale
	s.copier.run = &s
	s.weigh(c, p)
	return s.Weight
}

// A scale stands in for a run, to hear what a [Copier] expects.
type scale struct {
	Run
	Weight
	copier Copier
}

func (s *scale) Expect(bytes, fuel int64) {
	s.Bytes, s.Fuel = s.Bytes+bytes, s.Fuel+fuel
	if bytes > heap.UsualHole {
		s.Large += bytes
	}
}

// allocate counts an object.
func (s *scale) allocate(size int64) {
	const header = 16
	s.Expect(header+size, indirectFuel+maxDepth/8+size/2)
}

func (s *scale) weigh(c *Codec, p unsafe.Pointer) {
	s.Fuel += valueFuel
	switch c.op { //nolint:exhaustive // the rest refer to nothing
	case opString:
		if n := len(*(*string)(p)); n > 0 {
			s.allocate(int64(n))
		}
	case opStruct:
		for _, f := range c.fields {
			s.weigh(f.Codec, unsafe.Add(p, f.hostOffset))
		}
	case opArray:
		s.weighElements(c.elem, p, c.host.Len())
	case opTime:
		zone, _ := (*time.Time)(p).Zone()
		s.allocate(int64(len(zone)))
		s.copier.expectTime(zone)
	case opPointer, opSlice:
		v, n, before := c.at(p), 1, s.copier.unpacked
		if v.IsNil() {
			return
		}
		if c.op == opSlice {
			n = v.Len()
		}
		s.allocate(int64(n) * int64(c.elem.size))
		s.weighElements(c.elem, v.UnsafePointer(), n)
		s.copier.expectCopy(before, n, c.elem.size)
	case opMap:
		s.weighMap(c, p)
	}
}

func (s *scale) weighElements(elem *Codec, p unsafe.Pointer, n int) {
	if elem.plain() || elem.hostSize == 0 {
		return
	}
	for i := range n {
		s.weigh(elem, elem.nth(p, i))
	}
}

func (s *scale) weighMap(c *Codec, p unsafe.Pointer) {
	v, keys, values := c.at(p), c.fields[0].elem, c.fields[1].elem
	if v.IsNil() {
		s.copier.unpacked++
		return
	}
	n := int64(v.Len())
	s.copier.expectMap(v.Len(), keys.size+values.size)
	s.allocate(n * int64(keys.size))
	s.allocate(n * int64(values.size))
	s.Fuel += sortFuel(v.Len()) + n*entryFuel
	for key, value := range v.Seq2() {
		s.weigh(keys, keys.copyOf(key))
		s.weigh(values, values.copyOf(value))
	}
}
