package wire

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"time"
)

// Encode returns the bytes of a value whose type has a [Shape], unless there are more than limit.
func Encode(value any, limit int) ([]byte, error) {
	e := encoder{limit: limit}
	e.value(reflect.ValueOf(value), 0)
	return e.out, e.err
}

type encoder struct {
	out   []byte
	limit int
	err   error
}

func (e *encoder) uint(n uint64)   { e.out = binary.AppendUvarint(e.out, n) }
func (e *encoder) int(n int64)     { e.out = binary.AppendVarint(e.out, n) }
func (e *encoder) float(f float64) { e.uint(math.Float64bits(f)) }

func (e *encoder) string(s string) {
	e.uint(uint64(len(s)))
	e.out = append(e.out, s...)
}

func (e *encoder) flag(on bool) bool {
	if on {
		e.uint(1)
	} else {
		e.uint(0)
	}
	return on
}

func (e *encoder) value(v reflect.Value, depth int) {
	if e.err == nil && depth > maxDepth {
		e.err = fmt.Errorf("it is cyclic, or more than %d levels deep", maxDepth)
	}
	if e.err != nil {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		e.flag(v.Bool())
	case v.CanInt():
		e.int(v.Int())
	case v.CanUint():
		e.uint(v.Uint())
	case v.CanFloat():
		e.float(v.Float())
	case v.CanComplex():
		e.float(real(v.Complex()))
		e.float(imag(v.Complex()))
	case kind == reflect.String:
		e.string(v.String())
	case isTime(v.Type()):
		t := v.Convert(timeType).Interface().(time.Time)
		zone, offset := t.Zone()
		e.int(t.Unix())
		e.int(int64(t.Nanosecond()))
		e.int(int64(offset))
		e.string(zone)
	case kind == reflect.Struct:
		e.uint(0)
		for _, f := range fields(v.Type()) {
			e.value(v.Field(f.Index[0]), depth)
		}
	case kind == reflect.Array:
		e.uint(0)
		e.elements(v, depth)
	case kind == reflect.Pointer:
		if e.flag(!v.IsNil()) {
			e.value(v.Elem(), depth+1)
		}
	case v.IsNil():
		e.uint(0)
	default:
		e.uint(uint64(v.Len()) + 1)
		e.elements(v, depth+1)
	}
	if e.err == nil && len(e.out) > e.limit {
		e.err = fmt.Errorf("it takes more than %d bytes", e.limit)
	}
}

func (e *encoder) elements(v reflect.Value, depth int) {
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		e.out = append(e.out, v.Bytes()...)
		return
	}
	for key, element := range v.Seq2() {
		if v.Kind() == reflect.Map {
			e.value(key, depth)
		}
		if e.value(element, depth); e.err != nil {
			return
		}
	}
}
