package marshal

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"
)

// A kernel sees only the fields that its contract had when it was built, and no unexported one.
// So a value that it hands back is laid over the one that it was given, which keeps the rest.

// Merge changes the struct at p as a kernel did, which was given that and returned the one at got.
// It returns the names of the fields that changed. It writes nothing that p refers to, and may keep
// parts of got. After an error, which says that a field would be lost, p is half changed.
func (c *Codec) Merge(p, got unsafe.Pointer) (changed []string, _ error) {
	for f := range c.host.Fields() {
		known := c.fieldFor(&f)
		if known == nil {
			continue
		}
		differs, err := known.merge(unsafe.Add(p, f.Offset), unsafe.Add(got, f.Offset))
		if err != nil {
			return nil, fmt.Errorf("it changed %s, %w", f.Name, err)
		}
		if differs {
			changed = append(changed, f.Name)
		}
	}
	return changed, nil
}

// fieldFor returns the codec of a struct's field, or nil if that does not cross.
func (c *Codec) fieldFor(f *reflect.StructField) *Codec {
	i := slices.IndexFunc(c.fields, func(known field) bool { return known.hostOffset == f.Offset })
	if i < 0 || f.Type.Size() == 0 {
		return nil
	}
	return c.fields[i].Codec
}

func (c *Codec) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(c.host, p).Elem() }

// nth returns the address of an element, in an array that begins at p.
func (c *Codec) nth(p unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(p, uintptr(i)*c.hostSize)
}

// copyOf returns the address of a shallow copy.
func (c *Codec) copyOf(v reflect.Value) unsafe.Pointer {
	p := reflect.New(c.host)
	p.Elem().Set(v)
	return p.UnsafePointer()
}

func (c *Codec) merge(p, got unsafe.Pointer) (changed bool, err error) {
	old, next := c.at(p), c.at(got)
	part := func(c *Codec, p, got unsafe.Pointer) {
		if err == nil {
			var differs bool
			differs, err = c.merge(p, got)
			changed = changed || differs
		}
	}
	switch {
	case c.op == opStruct && old.Kind() == reflect.Struct:
		for _, f := range c.fields {
			part(f.Codec, unsafe.Add(p, f.hostOffset), unsafe.Add(got, f.hostOffset))
		}
	case c.op == opArray && !c.elem.plain():
		for i := range old.Len() {
			part(c.elem, c.elem.nth(p, i), c.elem.nth(got, i))
		}
	case c.op == opPointer && !old.IsNil() && !next.IsNil():
		target := c.elem.copyOf(old.Elem())
		if part(c.elem, target, next.UnsafePointer()); changed {
			*(*unsafe.Pointer)(p) = target
		}
	case c.op == opMap && old.Len() > 0 && next.Len() > 0:
		return c.mergeMaps(old, next)
	case c.same(p, got):
	default:
		if c.op == opSlice {
			err = c.elem.keepElements(old, next)
		}
		old.Set(next)
		changed = true
	}
	return changed, err
}

// mergeMaps matches entries by key.
func (c *Codec) mergeMaps(old, next reflect.Value) (changed bool, _ error) {
	keys, values, matched := c.fields[0].elem, c.fields[1].elem, 0
	for key, value := range old.Seq2() {
		if lost := keys.unseen(keys.copyOf(key)); lost != "" {
			return false, fmt.Errorf("whose keys hold the field %s that its contract lacks", lost)
		}
		if got := next.MapIndex(key); got.IsValid() {
			merged := values.copyOf(value)
			differs, err := values.merge(merged, values.copyOf(got))
			if err != nil {
				return false, err
			}
			next.SetMapIndex(key, values.at(merged))
			matched, changed = matched+1, changed || differs
		}
	}
	if changed = changed || matched != old.Len() || matched != next.Len(); changed {
		old.Set(next)
	}
	return changed, nil
}

// keepElements puts back the elements that a kernel left alone: only the leading ones, if it changed
// their number. It may have moved the others, so nothing says where their unseen fields belong.
func (c *Codec) keepElements(old, next reflect.Value) error {
	if c.plain() || c.op == opString || c.hostSize == 0 {
		return nil // they have no unseen parts
	}
	from, to, shifted := old.UnsafePointer(), next.UnsafePointer(), false
	for i := 0; i < old.Len() && (shifted || i < next.Len()); i++ {
		if !shifted && c.same(c.nth(from, i), c.nth(to, i)) {
			next.Index(i).Set(old.Index(i))
			continue
		}
		shifted = old.Len() != next.Len()
		if lost := c.unseen(c.nth(from, i)); lost != "" {
			return fmt.Errorf("whose elements hold the field %s that its contract lacks", lost)
		}
	}
	return nil
}

// same reports whether two values look alike to the kernel.
func (c *Codec) same(p, q unsafe.Pointer) bool {
	switch c.op { //nolint:exhaustive // the rest are compared as values
	case opNone:
		return true
	case opFloat32:
		return sameFloat(float64(*(*float32)(p)), float64(*(*float32)(q)))
	case opFloat64:
		return sameFloat(*(*float64)(p), *(*float64)(q))
	case opStruct:
		return !slices.ContainsFunc(c.fields, func(f field) bool { return !f.same(unsafe.Add(p, f.hostOffset), unsafe.Add(q, f.hostOffset)) })
	case opArray:
		return c.elem.sameElements(p, q, c.host.Len())
	case opTime:
		a, b := *(*time.Time)(p), *(*time.Time)(q)
		zoneA, offsetA := a.Zone()
		zoneB, offsetB := b.Zone()
		return a.Equal(b) && zoneA == zoneB && offsetA == offsetB
	case opPointer, opSlice, opMap:
		return c.sameContents(c.at(p), c.at(q))
	}
	return c.at(p).Equal(c.at(q))
}

func sameFloat(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func (c *Codec) sameElements(p, q unsafe.Pointer, n int) bool {
	if size := n * int(c.hostSize); c.op >= op8 && c.op <= op64 || size == 0 {
		return unsafe.String((*byte)(p), size) == unsafe.String((*byte)(q), size)
	}
	for i := range n {
		if !c.same(c.nth(p, i), c.nth(q, i)) {
			return false
		}
	}
	return true
}

func (c *Codec) sameContents(a, b reflect.Value) bool {
	switch {
	case a.IsNil() || b.IsNil():
		return a.IsNil() == b.IsNil()
	case c.op == opPointer:
		return c.elem.same(a.UnsafePointer(), b.UnsafePointer())
	case a.Len() != b.Len():
		return false
	case c.op == opSlice:
		return c.elem.sameElements(a.UnsafePointer(), b.UnsafePointer(), a.Len())
	}
	values := c.fields[1].elem
	for key, value := range a.Seq2() {
		if other := b.MapIndex(key); !other.IsValid() || !values.same(values.copyOf(value), values.copyOf(other)) {
			return false
		}
	}
	return true
}

// unseen names an exported field within a value that is not zero and does not cross, or returns "".
func (c *Codec) unseen(p unsafe.Pointer) (name string) {
	switch v := c.at(p); {
	case c.op == opStruct && v.Kind() == reflect.Struct:
		for f, value := range v.Fields() {
			if known := c.fieldFor(&f); known != nil {
				name = known.unseen(unsafe.Add(p, f.Offset))
			} else if f.IsExported() && !value.IsZero() {
				name = f.Name
			}
			if name != "" {
				break
			}
		}
	case c.op == opPointer && !v.IsNil():
		name = c.elem.unseen(v.UnsafePointer())
	case (c.op == opSlice || c.op == opArray) && !c.elem.plain():
		for i := 0; i < v.Len() && name == ""; i++ {
			name = c.elem.unseen(v.Index(i).Addr().UnsafePointer())
		}
	case c.op == opMap:
		keys, values := c.fields[0].elem, c.fields[1].elem
		for it := v.MapRange(); name == "" && it.Next(); {
			if name = keys.unseen(keys.copyOf(it.Key())); name == "" {
				name = values.unseen(values.copyOf(it.Value()))
			}
		}
	}
	return name
}
