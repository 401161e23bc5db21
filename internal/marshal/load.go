package marshal

import (
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/cordon/cordon/internal/heap"
)

// maxZoneOffset is far more seconds east of UTC than any zone has.
const maxZoneOffset = 1 << 24

func (c *Copier) load(codec *Codec, addr heap.Addr, p unsafe.Pointer) (err error) {
	m := c.Mem
	switch codec.op {
	case opBool:
		*(*bool)(p) = m.Load(addr, 1) != 0
	case op8:
		*(*uint8)(p) = uint8(m.Load(addr, 1))
	case op16:
		*(*uint16)(p) = uint16(m.Load(addr, 2))
	case op32:
		*(*uint32)(p) = uint32(m.Load(addr, 4))
	case op64:
		*(*uint64)(p) = m.Load64(addr)
	case opFloat32:
		*(*float32)(p) = heap.Canonical(math.Float32frombits(uint32(m.Load(addr, 4))))
	case opFloat64:
		*(*float64)(p) = heap.Canonical(math.Float64frombits(m.Load(addr, 8)))
	case opString:
		*(*string)(p), err = c.loadString(addr)
	case opStruct:
		m.Charge(valueFuel * int64(len(codec.fields)))
		return c.loadFields(codec.fields, addr, p)
	case opArray:
		return c.loadElems(codec.elem, addr, p, codec.host.Len())
	case opSlice:
		return c.loadSlice(codec, addr, reflect.NewAt(codec.host, p).Elem())
	case opPointer:
		return c.loadPointer(codec.elem, addr, p)
	case opMap:
		return c.loadMap(codec, addr, p)
	case opTime:
		*(*time.Time)(p), err = c.loadTime(codec.elem, addr)
	}
	return err
}

// loadFields copies the commonest kinds of field without another call.
func (c *Copier) loadFields(fields []field, addr heap.Addr, p unsafe.Pointer) (err error) {
	for i := 0; i < len(fields) && err == nil; i++ {
		f := &fields[i]
		switch from, to := addr+f.offset, unsafe.Add(p, f.hostOffset); f.op {
		case op64:
			*(*uint64)(to) = c.Mem.Load64(from)
		case opBool:
			*(*bool)(to) = c.Mem.Load8(from) != 0
		case opString:
			*(*string)(to), err = c.loadString(from)
		default:
			err = c.load(f.Codec, from, to)
		}
	}
	return err
}

func canonicalize[F float32 | float64](p unsafe.Pointer, n int) {
	floats := unsafe.Slice((*F)(p), n)
	for i, f := range floats {
		floats[i] = heap.Canonical(f)
	}
}

func (c *Copier) loadElems(elem *Codec, addr heap.Addr, p unsafe.Pointer, n int) error {
	if n == 0 || elem.hostSize == 0 {
		return nil
	}
	if elem.plain() {
		c.Mem.Read(addr, unsafe.Slice((*byte)(p), n*int(elem.size)))
		switch elem.op {
		case opFloat32:
			canonicalize[float32](p, n)
		case opFloat64:
			canonicalize[float64](p, n)
		}
		return nil
	}
	for i := range n {
		c.Mem.Charge(valueFuel)
		if err := c.load(elem, addr+uint32(i)*elem.size, unsafe.Add(p, uintptr(i)*elem.hostSize)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copier) loadSlice(codec *Codec, addr heap.Addr, dst reflect.Value) error {
	base, n, ok := c.span(addr, codec.elem.size)
	if !ok {
		return errForged
	}
	if base == 0 {
		return nil
	}
	if err := c.descend(n, codec.elem.hostSize); err != nil {
		return err
	}
	dst.Set(reflect.MakeSlice(codec.host, n, n))
	err := c.loadElems(codec.elem, base, dst.UnsafePointer(), n)
	c.depth--
	return err
}

func (c *Copier) loadPointer(elem *Codec, addr heap.Addr, p unsafe.Pointer) error {
	target := heap.Addr(c.Mem.Load(addr, 4))
	if target == 0 {
		return nil
	}
	if err := c.descend(1, elem.hostSize); err != nil {
		return err
	}
	value := reflect.New(elem.host).UnsafePointer()
	*(*unsafe.Pointer)(p) = value
	err := c.load(elem, target, value)
	c.depth--
	return err
}

func (c *Copier) loadMap(codec *Codec, addr heap.Addr, p unsafe.Pointer) error {
	var parts [2]reflect.Value
	for i, f := range codec.fields {
		parts[i] = reflect.New(f.host).Elem()
		if err := c.loadSlice(f.Codec, addr+f.offset, parts[i]); err != nil {
			return err
		}
	}
	keys, values := parts[0], parts[1]
	if keys.Len() != values.Len() {
		return errForged
	}
	if keys.IsNil() {
		return nil
	}
	// The table is a second copy of the entries, in groups of eight.
	if !c.count(max(keys.Len(), 8), codec.host.Key().Size()+codec.host.Elem().Size()+1) {
		return ErrTooLarge
	}
	table := reflect.MakeMapWithSize(codec.host, keys.Len())
	for i := range keys.Len() {
		c.Mem.Charge(entryFuel)
		table.SetMapIndex(keys.Index(i), values.Index(i))
	}
	reflect.NewAt(codec.host, p).Elem().Set(table)
	return nil
}

func (c *Copier) loadTime(wire *Codec, addr heap.Addr) (time.Time, error) {
	var w wireTime
	if err := c.load(wire, addr, unsafe.Pointer(&w)); err != nil {
		return time.Time{}, err
	}
	t := time.Unix(w.Unix, w.Nano)
	switch {
	case w.Offset == 0 && w.Zone == "UTC":
		return t.UTC(), nil
	case w.Offset < -maxZoneOffset || w.Offset > maxZoneOffset:
		return time.Time{}, errForged
	case !c.count(1, unsafe.Sizeof(time.Location{})):
		return time.Time{}, ErrTooLarge
	}
	return t.In(time.FixedZone(w.Zone, int(w.Offset))), nil
}
