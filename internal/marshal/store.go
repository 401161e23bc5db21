package marshal

import (
	"cmp"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

func (c *Copier) store(codec *Codec, addr heap.Addr, p unsafe.Pointer) error {
	m := c.Mem
	switch codec.op {
	case opBool, op8:
		m.Store(addr, 1, uint64(*(*uint8)(p)))
	case op16:
		m.Store(addr, 2, uint64(*(*uint16)(p)))
	case op32, opFloat32:
		m.Store(addr, 4, uint64(*(*uint32)(p)))
	case op64, opFloat64:
		m.Store64(addr, *(*uint64)(p))
	case opString:
		return c.storeString(addr, *(*string)(p))
	case opStruct:
		m.Charge(valueFuel * int64(len(codec.fields)))
		return c.storeFields(codec.fields, addr, p)
	case opArray:
		return c.storeElems(codec.elem, addr, p, codec.host.Len())
	case opSlice:
		return c.storeSlice(codec.elem, addr, reflect.NewAt(codec.host, p).Elem())
	case opPointer:
		return c.storePointer(codec.elem, addr, *(*unsafe.Pointer)(p))
	case opMap:
		return c.storeMap(codec, addr, reflect.NewAt(codec.host, p).Elem())
	case opTime:
		return c.storeTime(codec.elem, addr, *(*time.Time)(p))
	}
	return nil
}

// storeFields copies the commonest kinds of field without another call.
func (c *Copier) storeFields(fields []field, addr heap.Addr, p unsafe.Pointer) (err error) {
	for i := 0; i < len(fields) && err == nil; i++ {
		f := &fields[i]
		switch to, from := addr+f.offset, unsafe.Add(p, f.hostOffset); f.op {
		case op64:
			c.Mem.Store64(to, *(*uint64)(from))
		case opString:
			err = c.storeString(to, *(*string)(from))
		default:
			err = c.store(f.Codec, to, from)
		}
	}
	return err
}

func (c *Copier) storeString(addr heap.Addr, s string) error {
	if s == "" {
		return nil
	}
	if !c.count(len(s), 1) {
		return ErrTooLarge
	}
	c.Mem.Store64(addr, uint64(c.Mem.AllocString(s))|uint64(len(s))<<(8*layout.LenOffset))
	return nil
}

func (c *Copier) storeElems(elem *Codec, addr heap.Addr, p unsafe.Pointer, n int) error {
	if n == 0 || elem.hostSize == 0 {
		return nil
	}
	if elem.plain() {
		c.Mem.Write(addr, unsafe.Slice((*byte)(p), n*int(elem.size)))
		return nil
	}
	for i := range n {
		c.Mem.Charge(valueFuel)
		if err := c.store(elem, addr+uint32(i)*elem.size, unsafe.Add(p, uintptr(i)*elem.hostSize)); err != nil {
			return err
		}
	}
	return nil
}

// makeSlice enters a new slice of n elements whose header is at addr. The caller lowers depth again.
func (c *Copier) makeSlice(addr heap.Addr, elem ir.TypeID, n int, hostSize uintptr) (heap.Addr, error) {
	if n > layout.MaxSize {
		return 0, ErrTooLarge
	}
	if err := c.descend(n, hostSize); err != nil {
		return 0, err
	}
	base := c.Mem.Alloc(elem, n)
	c.Mem.Store(addr, 4, uint64(base))
	c.Mem.Store(addr+layout.LenOffset, 4, uint64(n))
	c.Mem.Store(addr+layout.CapOffset, 4, uint64(n))
	return base, nil
}

func (c *Copier) storeSlice(elem *Codec, addr heap.Addr, src reflect.Value) error {
	if src.IsNil() {
		return nil
	}
	base, err := c.makeSlice(addr, elem.id, src.Len(), elem.hostSize)
	if err != nil {
		return err
	}
	before := c.unpacked
	err = c.storeElems(elem, base, src.UnsafePointer(), src.Len())
	c.expectCopy(before, src.Len(), elem.size)
	c.depth--
	return err
}

func (c *Copier) storePointer(elem *Codec, addr heap.Addr, p unsafe.Pointer) error {
	if p == nil {
		return nil
	}
	if err := c.descend(1, elem.hostSize); err != nil {
		return err
	}
	target := c.Mem.Alloc(elem.id, 1)
	c.Mem.Store(addr, 4, uint64(target))
	before := c.unpacked
	err := c.store(elem, target, p)
	c.expectCopy(before, 1, elem.size)
	c.depth--
	return err
}

// storeMap passes the entries in order of key, so that the kernel's map, and
// the fuel that it takes, do not depend on the order of the host's.
func (c *Copier) storeMap(codec *Codec, addr heap.Addr, src reflect.Value) error {
	n := src.Len()
	if int64(n) > c.Limit-c.Size {
		return ErrTooLarge
	}
	if src.IsNil() {
		c.unpacked++
		return nil
	}
	c.expectMap(n, codec.fields[0].elem.size+codec.fields[1].elem.size)
	c.Mem.Charge(sortFuel(n))
	keys, values := reflect.MakeSlice(codec.fields[0].host, n, n), reflect.MakeSlice(codec.fields[1].host, n, n)
	order := make([]int, 0, n)
	for it := src.MapRange(); len(order) < n && it.Next(); order = append(order, len(order)) {
		c.Mem.Charge(entryFuel)
		keys.Index(len(order)).SetIterKey(it)
		values.Index(len(order)).SetIterValue(it)
	}
	slices.SortFunc(order, watchful(c.run, func(i, j int) int { return compareKeys(keys.Index(i), keys.Index(j)) }))
	for i, part := range []reflect.Value{keys, values} {
		f := codec.fields[i]
		base, err := c.makeSlice(addr+f.offset, f.elem.id, n, f.elem.hostSize)
		if err != nil {
			return err
		}
		for to, from := range order {
			c.Mem.Charge(valueFuel)
			if err := c.store(f.elem, base+uint32(to)*f.elem.size, part.Index(from).Addr().UnsafePointer()); err != nil {
				return err
			}
		}
		c.depth--
	}
	return nil
}

// compareKeys orders two map keys of one type.
func compareKeys(a, b reflect.Value) int {
	switch {
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.CanComplex():
		x, y := a.Complex(), b.Complex()
		return cmp.Or(cmp.Compare(real(x), real(y)), cmp.Compare(imag(x), imag(y)))
	case a.Kind() == reflect.Bool && a.Bool() != b.Bool():
		if a.Bool() {
			return 1
		}
		return -1
	case isTime(a.Type()):
		x, y := a.Convert(timeType).Interface().(time.Time), b.Convert(timeType).Interface().(time.Time)
		if order := x.Compare(y); order != 0 {
			return order
		}
		return cmp.Compare(x.Format("-070000 MST"), y.Format("-070000 MST"))
	case a.Kind() == reflect.Array:
		for i := range a.Len() {
			if order := compareKeys(a.Index(i), b.Index(i)); order != 0 {
				return order
			}
		}
	case a.Kind() == reflect.Struct:
		for i := range a.NumField() {
			if !a.Field(i).CanInterface() {
				continue
			}
			if order := compareKeys(a.Field(i), b.Field(i)); order != 0 {
				return order
			}
		}
	}
	return 0
}

func (c *Copier) storeTime(wire *Codec, addr heap.Addr, t time.Time) error {
	zone, offset := t.Zone()
	c.expectTime(zone)
	w := wireTime{t.Unix(), int64(t.Nanosecond()), int64(offset), zone}
	if w == (wireTime{}) {
		w.Unix, w.Nano = -1, 1e9 // the same instant; all zeros would be the zero time
	}
	return c.store(wire, addr, unsafe.Pointer(&w))
}
