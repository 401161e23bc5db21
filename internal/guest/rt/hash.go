package rt

// The kinds that the runtime tells apart, numbered as in reflect.
const (
	kindMask       = 31
	kindComplex64  = 15
	kindComplex128 = 16
	kindChan       = 18
	kindPointer    = 22
	kindString     = 24
	kindOpaque     = 26
)

// The hidden methods. The translator derives equal and hash for every boxed
// comparable type that is not compared by address, and text for every boxed
// boolean, number and string.
type (
	equaler interface{ equal(y any) bool } // y has the receiver's type
	hasher  interface{ hash(seed uint64) uint64 }
	texter  interface{ text() string } // what print writes
)

// byAddress reports whether values of a type are equal when their addresses are.
func byAddress(handle uint32) bool {
	const kinds = 1<<kindChan | 1<<kindPointer | 1<<kindOpaque
	return uint32(kinds)>>(handle&kindMask)&1 != 0
}

// Comparable reports whether == applies to the type of x.
func Comparable(x any) bool {
	_, ok := x.(equaler)
	return ok || byAddress(TypeOf(x)) || madeComparable(x)
}

// Overlap reports whether a and b share memory.
func Overlap[E any](a, b []E) bool {
	return len(a) > 0 && len(b) > 0 &&
		AddrInt(Addr(&a[0])) <= AddrInt(Addr(&b[len(b)-1])) && AddrInt(Addr(&b[0])) <= AddrInt(Addr(&a[len(a)-1]))
}

// EqualInterface is x == y.
func EqualInterface(x, y any) bool {
	t := TypeOf(x)
	switch {
	case t != TypeOf(y):
		return false
	case t == 0:
		return true
	case byAddress(t):
		return Addr(x) == Addr(y)
	}
	if e, ok := x.(equaler); ok {
		return e.equal(y)
	}
	if !madeComparable(x) {
		Fail("runtime error: comparing uncomparable type " + TypeName(t))
	}
	return MadeEqual(x, y)
}

// HashInterface mixes the value in x into seed. It panics if that has no equality.
func HashInterface(seed uint64, x any) uint64 {
	t := TypeOf(x)
	if t == 0 || byAddress(t) {
		return HashWord(seed+uint64(t), uint64(AddrInt(Addr(x))))
	}
	if h, ok := x.(hasher); ok {
		return h.hash(HashWord(seed, uint64(t)))
	}
	if !madeComparable(x) {
		Fail("runtime error: hash of unhashable type " + TypeName(t))
	}
	return MadeHash(HashWord(seed, uint64(t)), x)
}

// golden is 2⁶⁴ divided by the golden ratio.
const golden = 0x9e3779b97f4a7c15

// HashWord mixes w into seed. The high bits of a hash are its best.
func HashWord(seed, w uint64) uint64 {
	h := (seed ^ w) * golden
	return (h ^ h>>32) * golden
}

// nans counts the NaNs hashed. No two are equal, so they are spread out.
var nans uint64

// HashFloat mixes f into seed.
func HashFloat(seed uint64, f float64) uint64 {
	switch {
	case f == 0:
		return HashWord(seed, 0)
	case f != f:
		nans++
		return HashWord(seed, nans)
	}
	return HashWord(seed, Bits64(f))
}

// HashString mixes s into seed.
func HashString(seed uint64, s string) uint64 {
	n := len(s)
	seed += uint64(n) * golden
	var last uint64
	switch {
	case n >= 8:
		for i := 0; i < n-8; i += 8 {
			seed = (seed ^ Peek64(s, i)) * golden
			seed ^= seed >> 32
		}
		last = Peek64(s, n-8)
	case n >= 4:
		last = uint64(Peek32(s, 0))<<32 | uint64(Peek32(s, n-4))
	case n > 0:
		last = uint64(s[0])<<16 | uint64(s[n>>1])<<8 | uint64(s[n-1])
	}
	return HashWord(seed, last)
}
