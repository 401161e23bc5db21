package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"slices"
	"time"
)

// Decode fills the zero value that pointer leads to. Its type must have the [Shape] of the one that was encoded.
// Each value takes a byte at least, so time and memory are in proportion to the data.
func Decode(data []byte, pointer any) error {
	d := decoder{in: data}
	d.value(reflect.ValueOf(pointer).Elem(), 0)
	if d.bad || len(d.in) > 0 {
		return errors.New("its bytes are damaged")
	}
	return nil
}

type decoder struct {
	in  []byte
	bad bool
}

func (d *decoder) require(ok bool) bool {
	d.bad = d.bad || !ok
	return !d.bad
}

func (d *decoder) uint(most uint64) uint64 {
	n, size := binary.Uvarint(d.in)
	if !d.require(size > 0 && n <= most) {
		return 0
	}
	d.in = d.in[size:]
	return n
}

func (d *decoder) int() int64 {
	n, size := binary.Varint(d.in)
	if d.require(size > 0) {
		d.in = d.in[size:]
	}
	return n
}

func (d *decoder) float() float64 { return math.Float64frombits(d.uint(math.MaxUint64)) }

func (d *decoder) bytes(n uint64) (b []byte) {
	if d.require(n <= uint64(len(d.in))) {
		b, d.in = d.in[:n], d.in[n:]
	}
	return b
}

func (d *decoder) string() string { return string(d.bytes(d.uint(math.MaxUint64))) }

func (d *decoder) value(v reflect.Value, depth int) {
	if !d.require(depth <= maxDepth) {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(d.uint(1) == 1)
	case v.CanInt():
		n := d.int()
		d.require(!v.OverflowInt(n))
		v.SetInt(n)
	case v.CanUint():
		v.SetUint(d.uint(math.MaxUint64 >> (64 - v.Type().Bits())))
	case v.CanFloat():
		v.SetFloat(d.float())
	case v.CanComplex():
		v.SetComplex(complex(d.float(), d.float()))
	case kind == reflect.String:
		v.SetString(d.string())
	case isTime(v.Type()):
		v.Set(reflect.ValueOf(d.time()).Convert(v.Type()))
	case kind == reflect.Struct:
		d.uint(0)
		for _, f := range fields(v.Type()) {
			d.value(v.Field(f.Index[0]), depth)
		}
	case kind == reflect.Array:
		d.uint(0)
		for i := range v.Len() {
			d.value(v.Index(i), depth)
		}
	case kind == reflect.Pointer:
		if d.uint(1) == 1 {
			v.Set(reflect.New(v.Type().Elem()))
			d.value(v.Elem(), depth+1)
		}
	default:
		if n := d.uint(uint64(len(d.in))); n > 0 {
			d.elements(v, int(n-1), depth+1)
		}
	}
}

func (d *decoder) time() time.Time {
	t := time.Unix(d.int(), d.int())
	offset, zone := d.int(), d.string()
	if offset == 0 && zone == "UTC" {
		return t.UTC()
	}
	return t.In(time.FixedZone(zone, int(offset)))
}

// elements grows a map or a slice as it reads, since n is only a claim.
func (d *decoder) elements(v reflect.Value, n, depth int) {
	switch t := v.Type(); {
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for i := 0; i < n && !d.bad; i++ {
			key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			d.value(key, depth)
			d.value(element, depth)
			v.SetMapIndex(key, element)
		}
	case t.Elem().Kind() == reflect.Uint8:
		v.SetBytes(slices.Clone(d.bytes(uint64(n))))
	default:
		v.Set(reflect.MakeSlice(t, 0, 0))
		for i := 0; i < n && !d.bad; i++ {
			v.Grow(1)
			v.SetLen(i + 1)
			d.value(v.Index(i), depth)
		}
	}
}
