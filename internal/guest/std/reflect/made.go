package reflect

import "github.com/cordon/cordon/internal/guest/rt"

// These do for a type that was made what hidden methods do for one of the kernel's.

// compareByParts lets the runtime compare and hash arrays and structs of any type.
func compareByParts() {
	rt.MadeComparable = func(x any) bool { return typeAt(rt.TypeOf(x)).Comparable() }
	rt.MadeEqual = func(x, y any) bool { return identical(ValueOf(x), ValueOf(y)) }
	rt.MadeHash = func(seed uint64, x any) uint64 { return ValueOf(x).hash(seed) }
}

// identical is v == u, for two values of one comparable type.
func identical(v, u Value) bool {
	switch v.t.kind {
	case Interface:
		return v.box() == u.box()
	case Array, Struct:
		return v.allParts(false, func(part func(Value, int) Value, i int) bool { return identical(part(v, i), part(u, i)) })
	}
	return sameScalar(v, u)
}

// hash mixes a value of a comparable type into seed.
func (v Value) hash(seed uint64) uint64 {
	switch kind := v.t.kind; {
	case kind == Interface:
		return rt.HashInterface(seed, v.box())
	case kind == Array || kind == Struct:
		v.allParts(false, func(part func(Value, int) Value, i int) bool {
			seed = part(v, i).hash(seed)
			return true
		})
		return seed
	case kind == Bool:
		return rt.Hash(seed, v.Bool())
	case kind == String:
		return rt.HashString(seed, v.String())
	case kind.in(signed | unsigned):
		return rt.HashWord(seed, numberAs[uint64](v))
	case kind.in(floats):
		return rt.HashFloat(seed, v.Float())
	case kind.in(complexes):
		return rt.Hash(seed, v.Complex())
	}
	return rt.HashWord(seed, uint64(rt.AddrInt(v.address())))
}

func swapper(slice any) func(i, j int) {
	s := ValueOf(slice)
	spare := s.t.load().elem.variable()
	return func(i, j int) {
		a, b := s.Index(i).ref, s.Index(j).ref
		rt.RefAssign(spare, a)
		rt.RefAssign(a, b)
		rt.RefAssign(b, spare)
	}
}

// A madeFunc is what a function points to if its type was made. Only reflection can call it.
type madeFunc struct {
	body rt.Body
	// promoted is set instead for a method of a struct that was made: it is that of the embedded field.
	promoted Value
}

// as returns f as a value of type t, or the zero Value if t is one of the kernel's.
func (f *madeFunc) as(t *rtype) Value {
	v := Zero(t)
	p := rt.RefCast[*madeFunc](v.ref)
	if p == nil {
		return Value{}
	}
	*p = f
	return v
}

// MakeFunc returns a function of a type that calls fn.
func MakeFunc(typ Type, fn func(args []Value) (results []Value)) Value {
	if typ.Kind() != Func {
		panic("reflect: call of MakeFunc with non-Func type")
	}
	f := implementation{typ.common(), fn}
	return f.value(rt.Wrap(Zero(typ).box(), f.run))
}

// An implementation is a function of type t that fn stands behind.
type implementation struct {
	t  *rtype
	fn func([]Value) []Value
}

// value returns the function, given what the hidden method of its type made of f.run.
func (f implementation) value(wrapped any) Value {
	if wrapped != nil {
		return ValueOf(wrapped)
	}
	v := (&madeFunc{body: f.run}).as(f.t)
	if !v.IsValid() {
		panic("reflect: this kernel cannot make a " + f.t.String() + ", because the plugin never handles that type; name it, as with reflect.TypeFor")
	}
	return v
}

// run is a wrapper, so that fn can recover when the function is deferred.
//
//cordon:wrapper
func (f implementation) run(args, results []rt.Ref) {
	const context = "reflect: function created by MakeFunc "
	sig, in := f.t.signature(""), make([]Value, len(args))
	for i, r := range args {
		in[i] = Value{t: sig.in[i], ref: rt.Clone(r)}
	}
	out := f.fn(in)
	if len(out) != len(results) {
		panic("reflect: wrong return count from function created by MakeFunc")
	}
	for i, v := range out {
		switch {
		case !v.IsValid():
			panic(context + "returned zero Value")
		case v.flag&readOnly != 0:
			panic(context + "returned value obtained from unexported field")
		}
		v.checkAssignable(sig.out[i], "reflect.MakeFunc")
		results[i] = v.copyAs(sig.out[i])
	}
}
