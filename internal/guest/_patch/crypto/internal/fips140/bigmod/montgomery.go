package bigmod

import "math/bits"

// The IR has no wide multiplication and no carry flag, and a load costs as much as several
// additions. So these work on halves of limbs, where no sum overflows, and take four rows
// of a product in one pass. As in Go's code, no branch or index depends on a limb's value.

const half = 1<<32 - 1

// mulAdd returns x*y + z + c, given x and y in halves.
func mulAdd(x0, x1, y0, y1, z, c uint) (hi, lo uint) {
	t0 := x0*y0 + z&half + c&half
	t1 := x1*y0 + z>>32 + t0>>32
	t2 := x0*y1 + c>>32 + t1&half
	return x1*y1 + t1>>32 + t2>>32, t2<<32 | t0&half
}

func addMulVVW(z, x []uint, y uint) (carry uint) {
	y0, y1 := y&half, y>>32
	for i, v := range x[:len(z)] {
		carry, z[i] = mulAdd(v&half, v>>32, y0, y1, z[i], carry)
	}
	return carry
}

// step is mulAdd for halves, and small enough to be inlined.
func step(x, y, z, c uint) (hi, lo uint) {
	t := x*y + z + c
	return t >> 32, t & half
}

// addMulRows adds x*y to z, and returns the limbs that do not fit.
func addMulRows(z, x []uint, y [4]uint) [4]uint {
	y0, y1, y2, y3 := y[0]&half, y[0]>>32, y[1]&half, y[1]>>32
	y4, y5, y6, y7 := y[2]&half, y[2]>>32, y[3]&half, y[3]>>32
	var k0, k1, k2, k3, k4, k5, k6, k7 uint // what is yet to be added to the next eight halves
	for i, v := range x[:len(z)] {
		v0, v1, old := v&half, v>>32, z[i]
		carry, lo := step(v0, y0, old&half, k0)
		carry, k0 = step(v0, y1, carry, k1)
		carry, k1 = step(v0, y2, carry, k2)
		carry, k2 = step(v0, y3, carry, k3)
		carry, k3 = step(v0, y4, carry, k4)
		carry, k4 = step(v0, y5, carry, k5)
		carry, k5 = step(v0, y6, carry, k6)
		k7, k6 = step(v0, y7, carry, k7)

		carry, hi := step(v1, y0, old>>32, k0)
		carry, k0 = step(v1, y1, carry, k1)
		carry, k1 = step(v1, y2, carry, k2)
		carry, k2 = step(v1, y3, carry, k3)
		carry, k3 = step(v1, y4, carry, k4)
		carry, k4 = step(v1, y5, carry, k5)
		carry, k5 = step(v1, y6, carry, k6)
		k7, k6 = step(v1, y7, carry, k7)
		z[i] = hi<<32 | lo
	}
	return [4]uint{k1<<32 | k0, k3<<32 | k2, k5<<32 | k4, k7<<32 | k6}
}

// montgomeryMul sets x = a * b / R mod m. It forms the whole product, and
// then adds the multiple of m that clears its lower half.
func (x *Nat) montgomeryMul(a, b *Nat, m *Modulus) *Nat {
	modulus := m.nat.limbs
	n := len(modulus)
	t, blocks := make([]uint, 2*n), n&^3
	for i := 0; i < blocks; i += 4 {
		*(*[4]uint)(t[i+n:]) = addMulRows(t[i:i+n], a.limbs, [4]uint(b.limbs[i:]))
	}
	for i := blocks; i < n; i++ {
		t[i+n] = addMulVVW(t[i:i+n], a.limbs, b.limbs[i])
	}
	var carry uint
	for i := 0; i < blocks; i += 4 {
		for j, v := range addMulRows(t[i:i+n], modulus, m.clearing([4]uint(t[i:]))) {
			t[i+n+j], carry = bits.Add(t[i+n+j], v, carry)
		}
	}
	for i := blocks; i < n; i++ {
		v := addMulVVW(t[i:i+n], modulus, t[i]*m.m0inv)
		t[i+n], carry = bits.Add(t[i+n], v, carry)
	}
	copy(x.reset(n).limbs, t[n:])
	x.maybeSubtractModulus(choice(carry), m)
	return x
}

// clearing returns the q for which the four lowest limbs of t + q*m are zero.
func (m *Modulus) clearing(t [4]uint) (q [4]uint) {
	limbs := m.nat.limbs
	a0, a1, b0, b1, c0, c1 := limbs[0]&half, limbs[0]>>32, limbs[1]&half, limbs[1]>>32, limbs[2]&half, limbs[2]>>32

	q[0] = t[0] * m.m0inv
	v0, v1 := q[0]&half, q[0]>>32
	carry, _ := mulAdd(v0, v1, a0, a1, t[0], 0)
	carry, t1 := mulAdd(v0, v1, b0, b1, t[1], carry)
	carry, t2 := mulAdd(v0, v1, c0, c1, t[2], carry)
	t3 := t[3] + q[0]*limbs[3] + carry

	q[1] = t1 * m.m0inv
	v0, v1 = q[1]&half, q[1]>>32
	carry, _ = mulAdd(v0, v1, a0, a1, t1, 0)
	carry, t2 = mulAdd(v0, v1, b0, b1, t2, carry)
	t3 += q[1]*limbs[2] + carry

	q[2] = t2 * m.m0inv
	carry, _ = mulAdd(q[2]&half, q[2]>>32, a0, a1, t2, 0)
	q[3] = (t3 + q[2]*limbs[1] + carry) * m.m0inv
	return q
}
