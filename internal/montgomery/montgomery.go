// Package montgomery multiplies modulo an odd number, in Montgomery's form.
//
// A number is a slice of words, the lowest first, as long as its modulus. Values are
// untrusted and may be secret: no branch or index depends on one. Callers check lengths.
package montgomery

import "math/bits"

// A Modulus is an odd number, with room to compute modulo it. It serves one goroutine.
type Modulus struct {
	m []uint64
	// inverse times m is -1, modulo a word.
	inverse uint64
	// left interleaves x with the quotient, and right interleaves y with m in
	// reverse, so that each column of a product is one pass forward over both.
	left, right []uint64
	sum         []uint64
}

// Room is how many words of scratch space a Modulus needs for each of its own.
const Room = 5

// New prepares m. It keeps m and the scratch space, which will hold traces of the operands.
func New(m, scratch []uint64) Modulus {
	n := len(m)
	inverse := m[0] // right in three bits, which each step of Newton's method doubles
	for range 5 {
		inverse *= 2 - m[0]*inverse
	}
	mod := Modulus{m, -inverse, scratch[:2*n], scratch[2*n : 4*n], scratch[4*n : 5*n]}
	for i, w := range m {
		mod.right[2*(n-1-i)+1] = w
	}
	return mod
}

// Exceeds reports whether x is below the modulus.
func (mod *Modulus) Exceeds(x []uint64) bool {
	var borrow uint64
	for i, w := range mod.m {
		_, borrow = bits.Sub64(x[i], w, borrow)
	}
	return borrow == 1
}

// Mul sets z to xy/R, where R is 2 to the number of bits in the words.
// The result is below the modulus if x or y is. Any of them may be the same slice.
func (mod *Modulus) Mul(z, x, y []uint64) {
	m, left, right, sum := mod.m, mod.left, mod.right, mod.sum
	n := len(m)
	if n == 4 {
		mul4((*[4]uint64)(z), (*[4]uint64)(x), (*[4]uint64)(y), (*[4]uint64)(m), mod.inverse)
		return
	}
	for i := range n {
		left[2*i], left[2*i+1], right[2*(n-1-i)] = x[i], 0, y[i]
	}
	// Each low column finds the word of the quotient that clears it.
	var a, b, c uint64
	for k := range n {
		a, b, c = addProducts(a, b, left[:2*k+2], right[2*(n-1-k):])
		q := a * mod.inverse
		left[2*k+1] = q
		_, a, b = addProduct(a, b, c, q, m[0])
	}
	for k := range n {
		sum[k], a, b = addProducts(a, b, left[2*k+2:], right)
	}
	var borrow uint64
	for i, w := range m {
		z[i], borrow = bits.Sub64(sum[i], w, borrow)
	}
	_, borrow = bits.Sub64(a, 0, borrow)
	assign(z, sum, -borrow)
}

// assign sets z to x if the mask is all ones, and leaves it if that is zero.
func assign(z, x []uint64, mask uint64) {
	for i, w := range x[:len(z)] {
		z[i] ^= (z[i] ^ w) & mask
	}
}

// addProduct adds xy to the number whose words are a, b and c.
func addProduct(a, b, c, x, y uint64) (_, _, _ uint64) {
	hi, lo := bits.Mul64(x, y)
	a, carry := bits.Add64(a, lo, 0)
	b, carry = bits.Add64(b, hi, carry)
	c, _ = bits.Add64(c, 0, carry)
	return a, b, c
}

// addProducts adds each x[i]*y[i] to the number whose words are a and b. The length of x is even.
func addProducts(a, b uint64, x, y []uint64) (_, _, c uint64) {
	y = y[:len(x)]
	// More in one turn would not fit the registers.
	for i := 0; i < len(x)-1; i += 2 {
		a, b, c = addProduct(a, b, c, x[i], y[i])
		a, b, c = addProduct(a, b, c, x[i+1], y[i+1])
	}
	return a, b, c
}

// mul4 is Mul for the four words of the commonest curves, where loops would take most of the time.
func mul4(z, x, y, m *[4]uint64, inverse uint64) {
	var s0, s1, s2, s3 uint64
	a, b, c := addProduct(0, 0, 0, x[0], y[0])
	q0 := a * inverse
	_, a, b = addProduct(a, b, c, q0, m[0])

	a, b, c = addProduct(a, b, 0, x[0], y[1])
	a, b, c = addProduct(a, b, c, x[1], y[0])
	a, b, c = addProduct(a, b, c, q0, m[1])
	q1 := a * inverse
	_, a, b = addProduct(a, b, c, q1, m[0])

	a, b, c = addProduct(a, b, 0, x[0], y[2])
	a, b, c = addProduct(a, b, c, x[1], y[1])
	a, b, c = addProduct(a, b, c, x[2], y[0])
	a, b, c = addProduct(a, b, c, q0, m[2])
	a, b, c = addProduct(a, b, c, q1, m[1])
	q2 := a * inverse
	_, a, b = addProduct(a, b, c, q2, m[0])

	a, b, c = addProduct(a, b, 0, x[0], y[3])
	a, b, c = addProduct(a, b, c, x[1], y[2])
	a, b, c = addProduct(a, b, c, x[2], y[1])
	a, b, c = addProduct(a, b, c, x[3], y[0])
	a, b, c = addProduct(a, b, c, q0, m[3])
	a, b, c = addProduct(a, b, c, q1, m[2])
	a, b, c = addProduct(a, b, c, q2, m[1])
	q3 := a * inverse
	_, a, b = addProduct(a, b, c, q3, m[0])

	a, b, c = addProduct(a, b, 0, x[1], y[3])
	a, b, c = addProduct(a, b, c, x[2], y[2])
	a, b, c = addProduct(a, b, c, x[3], y[1])
	a, b, c = addProduct(a, b, c, q1, m[3])
	a, b, c = addProduct(a, b, c, q2, m[2])
	s0, a, b = addProduct(a, b, c, q3, m[1])

	a, b, c = addProduct(a, b, 0, x[2], y[3])
	a, b, c = addProduct(a, b, c, x[3], y[2])
	a, b, c = addProduct(a, b, c, q2, m[3])
	s1, a, b = addProduct(a, b, c, q3, m[2])

	a, b, c = addProduct(a, b, 0, x[3], y[3])
	s2, s3, a = addProduct(a, b, c, q3, m[3])

	d0, borrow := bits.Sub64(s0, m[0], 0)
	d1, borrow := bits.Sub64(s1, m[1], borrow)
	d2, borrow := bits.Sub64(s2, m[2], borrow)
	d3, borrow := bits.Sub64(s3, m[3], borrow)
	_, borrow = bits.Sub64(a, 0, borrow)
	keep := -borrow
	z[0], z[1], z[2], z[3] = d0^(d0^s0)&keep, d1^(d1^s1)&keep, d2^(d2^s2)&keep, d3^(d3^s3)&keep
}
