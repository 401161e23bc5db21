package bigmod

import (
	"math/bits"

	"github.com/cordon/cordon/internal/guest/rt"
)

// As in Go's code, no branch or index depends on a limb's value.

// montgomeryMul sets x = a * b / R mod m.
func (x *Nat) montgomeryMul(a, b *Nat, m *Modulus) *Nat {
	n := len(m.nat.limbs)
	if n > rt.MaxWords {
		return x.montgomeryMulHuge(a, b, m)
	}
	left, right := a.limbs[:n], b.limbs[:n]
	if len(x.limbs) != n {
		x.limbs = make([]uint, n)
	}
	rt.MontMul(x.limbs, left, right, m.nat.limbs)
	return x
}

// montgomeryMulHuge forms the whole product, and then adds the multiple of m that clears its lower half.
func (x *Nat) montgomeryMulHuge(a, b *Nat, m *Modulus) *Nat {
	n := len(m.nat.limbs)
	t := make([]uint, 2*n)
	for i, limb := range b.limbs[:n] {
		t[i+n] = addMulVVW(t[i:i+n], a.limbs, limb)
	}
	var carry uint
	for i := range n {
		top := addMulVVW(t[i:i+n], m.nat.limbs, t[i]*m.m0inv)
		t[i+n], carry = bits.Add(t[i+n], top, carry)
	}
	copy(x.reset(n).limbs, t[n:])
	x.maybeSubtractModulus(choice(carry), m)
	return x
}

// Exp sets out = x^e mod m, for a big-endian e.
func (out *Nat) Exp(x *Nat, e []byte, m *Modulus) *Nat {
	if !m.odd {
		panic("bigmod: modulus for Exp must be odd")
	}
	base := NewNat().set(x).montgomeryRepresentation(m)
	out.resetFor(m).limbs[0] = 1
	out.montgomeryRepresentation(m)
	if len(out.limbs) <= rt.MaxWords {
		rt.MontPow(out.limbs, base.limbs, m.nat.limbs, e)
		return out.montgomeryReduction(m)
	}
	product := NewNat()
	for i := range 8 * len(e) {
		out.montgomeryMul(out, out, m)
		out.assign(choice(e[i/8]>>(7-i%8)&1), product.montgomeryMul(out, base, m))
	}
	return out.montgomeryReduction(m)
}

// addMulVVW works on halves of limbs, where no sum overflows: the IR has no wide multiplication and no carry flag.
func addMulVVW(z, x []uint, y uint) (carry uint) {
	const half = 1<<32 - 1
	y0, y1 := y&half, y>>32
	for i, v := range x[:len(z)] {
		x0, x1 := v&half, v>>32
		t0 := x0*y0 + z[i]&half + carry&half
		t1 := x1*y0 + z[i]>>32 + t0>>32
		t2 := x0*y1 + carry>>32 + t1&half
		carry, z[i] = x1*y1+t1>>32+t2>>32, t2<<32|t0&half
	}
	return carry
}
