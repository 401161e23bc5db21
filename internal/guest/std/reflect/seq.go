package reflect

import (
	"iter"

	"github.com/cordon/cordon/internal/guest/rt"
)

// yields reports whether t is an iterator function that yields n values at a time.
func (t *rtype) yields(n int) bool {
	if t.kind != Func || t.NumIn() != 1 || t.NumOut() != 0 {
		return false
	}
	yield := t.sig.in[0]
	return yield.kind == Func && yield.NumIn() == n && yield.NumOut() == 1 && yield.sig.out[0] == TypeFor[bool]()
}

func (t *rtype) indexed() bool {
	return t.kind.in(sequences|1<<String|1<<Map) || t.kind == Pointer && t.load().elem.kind == Array
}

func (t *rtype) CanSeq() bool {
	return t.indexed() || t.kind.in(signed|unsigned|1<<Chan) || t.yields(1)
}
func (t *rtype) CanSeq2() bool { return t.indexed() || t.yields(2) }

// iterate calls the iterator function v.
func (v Value) iterate(yield func(in []Value) bool) {
	f := implementation{v.t.sig.in[0], func(in []Value) []Value { return []Value{ValueOf(yield(in))} }}
	v.Call([]Value{f.value(rt.WrapYield(Zero(f.t).box(), f.run))})
}

// Seq yields what a range with one variable would.
func (v Value) Seq() iter.Seq[Value] {
	if v.t == nil || !v.t.CanSeq() {
		panic("reflect: " + v.Type().String() + " cannot produce iter.Seq[Value]")
	}
	return func(yield func(Value) bool) {
		switch kind := v.t.kind; {
		case kind == Func:
			v.iterate(func(in []Value) bool { return yield(in[0]) })
		case kind == Chan:
			for x, ok := v.Recv(); ok && yield(x); x, ok = v.Recv() {
			}
		case kind == Map || kind == String:
			v.Seq2()(func(key, _ Value) bool { return yield(key) })
		case v.t.indexed():
			for i, n := 0, v.Len(); i < n && yield(ValueOf(i)); i++ {
			}
		case v.CanUint() || v.Int() > 0:
			for i, n := uint64(0), numberAs[uint64](v); i < n && yield(ValueOf(i).Convert(v.t)); i++ {
			}
		}
	}
}

// Seq2 yields what a range with two variables would.
func (v Value) Seq2() iter.Seq2[Value, Value] {
	if v.t == nil || !v.t.CanSeq2() {
		panic("reflect: " + v.Type().String() + " cannot produce iter.Seq2[Value, Value]")
	}
	return func(yield func(Value, Value) bool) {
		switch v.t.kind {
		case Func:
			v.iterate(func(in []Value) bool { return yield(in[0], in[1]) })
		case Map:
			for it := v.MapRange(); it.Next() && yield(it.key, it.value); {
			}
		case String:
			for i, r := range v.String() {
				if !yield(ValueOf(i), ValueOf(r)) {
					return
				}
			}
		default:
			for i, n := 0, v.Len(); i < n && yield(ValueOf(i), Indirect(v).Index(i)); i++ {
			}
		}
	}
}
